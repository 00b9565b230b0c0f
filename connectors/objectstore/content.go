package objectstore

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"decant/connectors"
)

const (
	// memoryBudget bounds what one open object holds, besides the blocks that callers are waiting for.
	memoryBudget = 32 << 20
	// A run's blocks start at firstBlock and double. They are smaller when many runs share the budget.
	smallestBlock = 32 << 10
	firstBlock    = 256 << 10
	largestBlock  = 4 << 20
	// readAheadAfter is how far a run goes before blocks are fetched ahead of it. A sample stops sooner.
	readAheadAfter = 4 << 20
)

// content serves ReadAt from ranged requests. It follows each run of consecutive reads on its own, because text is
// one run and Parquet has one for each column. What it fetches ahead of a run never exceeds what the run has read.
type content struct {
	size    int64
	fill    func(ctx context.Context, data []byte, offset int64) error
	ctx     context.Context
	cancel  context.CancelFunc
	fetches sync.WaitGroup

	mu   sync.Mutex
	runs []*run // the most recently used is last
	held int64  // bytes in the runs' blocks
	read int64  // bytes asked for so far, as a clock
}

type run struct {
	start   int64
	reached int64    // the end of the furthest read
	blocks  []*block // consecutive, and never none
	usedAt  int64
}

type block struct {
	offset int64
	data   []byte
	err    error
	done   chan struct{}
	cancel context.CancelFunc
	// wanted is set once a caller waits for the block, which is then never canceled on its own.
	wanted bool
}

func (b *block) end() int64 { return b.offset + int64(len(b.data)) }
func (r *run) end() int64   { return r.blocks[len(r.blocks)-1].end() }

func newContent(ctx context.Context, size int64, fill func(context.Context, []byte, int64) error) *content {
	ctx, cancel := context.WithCancel(ctx)
	return &content{size: size, fill: fill, ctx: ctx, cancel: cancel}
}

func (c *content) Size() int64 { return c.size }

func (c *content) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, errors.New("read at a negative offset")
	}
	n := 0
	for n < len(p) {
		if offset >= c.size {
			return n, io.EOF
		}
		from, b, err := c.blockAt(offset, int64(len(p)-n))
		if err != nil {
			return n, err
		}
		if <-b.done; b.err != nil {
			c.mu.Lock()
			c.drop(from)
			c.mu.Unlock()
			return n, b.err
		}
		copied := copy(p[n:], b.data[offset-b.offset:])
		n, offset = n+copied, offset+int64(copied)
	}
	return n, nil
}

// blockAt returns the block that holds offset, having started whatever fetches are due.
func (c *content) blockAt(offset, length int64) (*run, *block, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := connectors.Interrupted(c.ctx); err != nil {
		return nil, nil, err
	}
	r := c.takeRun(offset)
	share := memoryBudget / int64(len(c.runs))
	progress := offset - r.start
	blockSize := min(max(progress, firstBlock), max(share/2, smallestBlock), largestBlock)

	if len(r.blocks) == 0 || offset == r.end() {
		size, start := max(blockSize, min(length, largestBlock)), offset
		if len(r.blocks) == 0 {
			// A footer is read backwards from the end, so one block there should hold it all.
			start = max(0, min(offset, c.size-size))
		}
		c.fetch(r, start, size)
	}
	for r.blocks[0].end() <= offset {
		c.release(r.blocks[0])
		r.blocks = slices.Delete(r.blocks, 0, 1)
	}
	b := r.blocks[0]
	b.wanted = true
	length = min(length, b.end()-offset)
	c.read += length
	r.usedAt, r.reached = c.read, max(r.reached, offset+length)
	for len(c.runs) > 1 && (c.held > memoryBudget || c.read-c.runs[0].usedAt > memoryBudget) {
		c.drop(c.runs[0])
	}
	for progress >= readAheadAfter && r.end() < c.size && c.held+blockSize <= memoryBudget && r.end()+blockSize-b.end() <= min(progress, share) {
		c.fetch(r, r.end(), blockSize)
	}
	return r, b, nil
}

// takeRun makes the run that holds offset, or else one that ends there, or else a new one, the most recently used.
func (c *content) takeRun(offset int64) *run {
	// A jump ahead is the next column, not progress. Were it followed, each turn through many small columns would fetch
	// the whole row group again. Within the file's last block there is nothing to lose by following it.
	follows := func(r *run) bool { return offset <= r.reached+smallestBlock || r.blocks[0].end() == c.size }
	i := slices.IndexFunc(c.runs, func(r *run) bool { return r.blocks[0].offset <= offset && offset < r.end() && follows(r) })
	if i < 0 {
		i = slices.IndexFunc(c.runs, func(r *run) bool { return offset == r.end() && follows(r) })
	}
	if i < 0 {
		c.runs = append(c.runs, &run{start: offset})
	} else {
		r := c.runs[i]
		c.runs = append(slices.Delete(c.runs, i, i+1), r)
	}
	return c.runs[len(c.runs)-1]
}

func (c *content) fetch(r *run, offset, size int64) {
	ctx, cancel := context.WithCancel(c.ctx)
	b := &block{offset: offset, data: make([]byte, min(size, c.size-offset)), done: make(chan struct{}), cancel: cancel}
	r.blocks = append(r.blocks, b)
	c.held += int64(len(b.data))
	c.fetches.Go(func() {
		defer close(b.done)
		defer cancel()
		b.err = c.fill(ctx, b.data, offset)
	})
}

func (c *content) release(b *block) {
	c.held -= int64(len(b.data))
	if !b.wanted {
		b.cancel()
	}
}

func (c *content) drop(r *run) {
	if i := slices.Index(c.runs, r); i >= 0 {
		c.runs = slices.Delete(c.runs, i, i+1)
		for _, b := range r.blocks {
			c.release(b)
		}
	}
}

// Close ends the requests in flight, and waits for them.
func (c *content) Close() error {
	c.mu.Lock()
	c.cancel()
	c.runs = nil
	c.mu.Unlock()
	c.fetches.Wait()
	return nil
}
