package ingest

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"decant/wording"
)

// How many rejects a Report or Result shows.
const (
	listedRejects    = 1000
	examplesPerCause = 3
	listedRecordSize = 2000
)

// rejectLog keeps one lane's first rejects and their causes in memory and, if asked, all of them in a file.
type rejectLog struct {
	first  []Reject
	causes []RejectCause

	file    *os.File
	buffer  *bufio.Writer
	encoder *gob.Encoder
	// stored, if set, opens the file as the worker that read the lane left it.
	stored func() (io.ReadCloser, error)
}

// keepAllIn makes replay possible.
func (l *rejectLog) keepAllIn(dir string) (err error) {
	if l.file, err = os.CreateTemp(dir, "decant-rejects-"); err != nil {
		return diskProblem(err)
	}
	l.buffer = bufio.NewWriter(l.file)
	l.encoder = gob.NewEncoder(l.buffer)
	return os.Remove(l.file.Name())
}

func (l *rejectLog) add(reject Reject) error {
	short := reject
	short.Record = strings.Clone(wording.Clip(reject.Record, listedRecordSize))
	if len(l.first) < listedRejects {
		l.first = append(l.first, short)
	}
	l.causes = addCause(l.causes, RejectCause{Column: reject.Column, Cause: reject.Cause, Count: 1, Examples: []Reject{short}})
	if l.encoder == nil {
		return nil
	}
	return l.encoder.Encode(reject)
}

func addCause(causes []RejectCause, more RejectCause) []RejectCause {
	i := slices.IndexFunc(causes, func(c RejectCause) bool { return c.Column == more.Column && c.Cause == more.Cause })
	if i < 0 {
		i, causes = len(causes), append(causes, RejectCause{Column: more.Column, Cause: more.Cause})
	}
	cause := &causes[i]
	cause.Count += more.Count
	cause.Examples = append(cause.Examples, more.Examples[:min(len(more.Examples), examplesPerCause-len(cause.Examples))]...)
	return causes
}

// open returns all the rejects, encoded.
func (l *rejectLog) open() (io.ReadCloser, error) {
	if l.stored != nil {
		return l.stored()
	}
	return io.NopCloser(io.NewSectionReader(l.file, 0, math.MaxInt64)), diskProblem(l.buffer.Flush())
}

func (l *rejectLog) replay(receive func(Reject) error) error {
	if len(l.causes) == 0 {
		return nil
	}
	file, err := l.open()
	if err != nil {
		return err
	}
	defer file.Close()
	for decoder := gob.NewDecoder(file); ; {
		var reject Reject
		if err := decoder.Decode(&reject); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := receive(reject); err != nil {
			return err
		}
	}
}

func (l *rejectLog) release() {
	if l.file != nil {
		_ = l.file.Close() // nothing in it is needed any more
	}
}

// rejects returns the first rejects, and all causes with the commonest first.
func (o *outcome) rejects() ([]Reject, []RejectCause) {
	first, causes := []Reject{}, []RejectCause{}
	for _, outlet := range o.outlets() {
		first = append(first, outlet.rejects.first...)
		for _, cause := range outlet.rejects.causes {
			causes = addCause(causes, cause)
		}
	}
	slices.SortStableFunc(causes, func(a, b RejectCause) int { return cmp.Compare(b.Count, a.Count) })
	return first[:min(len(first), listedRejects)], causes
}
