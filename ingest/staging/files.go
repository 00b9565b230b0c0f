package staging

import (
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"
)

// rowFile holds some of a Lane's runs. With several, disk space can be given back while segments are still being built,
// often before the system has written the rows out at all.
type rowFile struct {
	*os.File
	// readers counts the cuts that hold it.
	readers atomic.Int64
	// free returns once the file is closed, whoever began that.
	free func() error
}

func (l *Lane) addFile() error {
	file, err := os.CreateTemp(l.dir, "decant-rows-")
	if err != nil {
		return err
	}
	// Without a name, the file disappears with the process, however that ends.
	if err := os.Remove(file.Name()); err != nil {
		return errors.Join(err, file.Close())
	}
	l.files = append(l.files, &rowFile{File: file, free: sync.OnceValue(file.Close)})
	l.earlier, l.written = l.earlier+l.written, 0
	l.out.Reset(file)
	return nil
}

func (l *Lane) lastFile() *rowFile { return l.files[len(l.files)-1] }

// fileIsFull lets the files grow with the Lane, so that a terabyte keeps under a hundred open.
func (l *Lane) fileIsFull() bool { return l.written >= max(32<<20, l.earlier/8) }

// Close gives the disk space back.
func (l *Lane) Close() (err error) {
	for _, file := range l.files {
		err = errors.Join(err, file.free())
	}
	return err
}

// FreeWhenDone says that these cuts, all of one Plan, are the last to read their lanes.
func FreeWhenDone(cuts []*Cut) {
	for _, c := range cuts {
		for _, p := range c.pieces {
			if file := p.run.file; file != nil && !slices.Contains(c.held, file) {
				file.readers.Add(1)
				c.held = append(c.held, file)
			}
		}
	}
}

// Done says that the Cut has been read. After FreeWhenDone, that frees the files which no other needs.
func (c *Cut) Done() {
	for _, file := range c.held {
		if file.readers.Add(-1) == 0 {
			go file.free() //nolint:errcheck // it can wait for the disk; the Lane's Close reports on it
		}
	}
	c.held = nil
}

// Prefetch asks the system to bring back the Cut's rows if they have left its cache. Read takes them a column at a time,
// which from a disk means many short waits.
func (c *Cut) Prefetch() {
	for _, p := range c.pieces {
		if r := p.run; r.file != nil && 2*(p.to-p.from) > r.rows {
			willNeed(r.file.File, r.offset, r.size)
		}
	}
}
