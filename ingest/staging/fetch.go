package staging

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sync/atomic"

	"github.com/klauspost/compress/snappy"
	"golang.org/x/sync/errgroup"
)

// ErrDamaged means that an export is not as it was written.
var ErrDamaged = errors.New("an export of staged rows is damaged")

// parallelFetches hides the round trips to a bucket, of which a segment needs some for each export.
const parallelFetches = 4

// Export is an exported file, open for reading.
type Export interface {
	io.ReaderAt
	io.Closer
}

// Fetch copies the Order's rows, which have so many columns, into a new Lane. The Cut can be read
// until that is closed.
func (o Order) Fetch(ctx context.Context, into *Lane, columns int, open func(ctx context.Context, file string) (Export, error)) (*Cut, error) {
	cut := &Cut{Rows: o.rows, Bytes: o.bytes, FirstDay: o.firstDay, LastDay: o.lastDay, Inputs: o.inputs}
	runs, byFile := map[Block]*run{}, map[string][]Block{}
	for _, s := range o.stretches {
		if runs[s.block] == nil {
			runs[s.block] = &run{file: into.lastFile(), rows: s.block.rows, columns: make([]section, columns)}
			byFile[s.block.file] = append(byFile[s.block.file], s.block)
		}
		cut.pieces = append(cut.pieces, piece{run: runs[s.block], from: s.from, to: s.to})
	}
	var end atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelFetches)
	for file, blocks := range byFile {
		group.Go(func() error {
			export, err := open(ctx, file)
			if err != nil {
				return err
			}
			defer export.Close()
			slices.SortFunc(blocks, func(a, b Block) int { return cmp.Compare(a.offset, b.offset) })
			f := fetcher{export: export, end: &end}
			for i := 0; err == nil && i < len(blocks); i++ {
				err = cmp.Or(f.fetch(blocks[i], runs[blocks[i]]), ctx.Err())
			}
			return err
		})
	}
	return cut, group.Wait()
}

// fetcher copies blocks of one export to the end of a file that it shares with others.
type fetcher struct {
	export          Export
	end             *atomic.Int64
	compressed, raw []byte
}

func (f *fetcher) fetch(block Block, into *run) (err error) {
	f.compressed = slices.Grow(f.compressed[:0], int(block.length))[:block.length]
	n, err := f.export.ReadAt(f.compressed, block.offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if n < len(f.compressed) || crc32.ChecksumIEEE(f.compressed) != block.checksum {
		return ErrDamaged
	}
	words := make([]int64, sectionWords*len(into.columns))
	if f.raw, err = snappy.Decode(f.raw[:cap(f.raw)], f.compressed); err != nil || len(f.raw) < len(bytesOf(words)) {
		return ErrDamaged
	}
	values := f.raw[:len(f.raw)-len(bytesOf(words))]
	copy(bytesOf(words), f.raw[len(values):])
	start := f.end.Add(int64(len(values))) - int64(len(values))
	for i := range into.columns {
		w := words[sectionWords*i:]
		into.columns[i] = section{nulls: -1, rowEnds: start + w[1], ends: start + w[2], values: start + w[3], textBytes: w[4]}
		if w[0] >= 0 {
			into.columns[i].nulls = start + w[0]
		}
	}
	_, err = into.file.WriteAt(values, start)
	return err
}
