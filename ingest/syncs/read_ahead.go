package syncs

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	"decant/ingest"
)

// A small object costs a round trip and little else, so the next few are fetched while one is read.
const (
	smallFile  = 1 << 20
	filesAhead = 8
)

type fetch struct {
	done    chan struct{}
	content []byte
	err     error
}

type prefetcher struct {
	inputs  []ingest.Input
	mutex   sync.Mutex
	fetches map[int]*fetch
}

// readAhead returns inputs for which opening one starts to fetch the small ones after it, until ctx ends.
func readAhead(ctx context.Context, inputs []ingest.Input) []ingest.Input {
	p := &prefetcher{inputs: inputs, fetches: map[int]*fetch{}}
	wrapped := slices.Clone(inputs)
	for i, input := range inputs {
		if input.Size > smallFile {
			continue
		}
		wrapped[i].Open = func(openCtx context.Context) (ingest.File, error) {
			f := p.take(ctx, i)
			select {
			case <-f.done:
				return memoryFile{bytes.NewReader(f.content)}, f.err
			case <-openCtx.Done():
				return nil, openCtx.Err()
			}
		}
	}
	return wrapped
}

// take hands over fetch i, so that only those not yet opened stay in memory.
func (p *prefetcher) take(ctx context.Context, i int) *fetch {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for next := i; next < min(i+1+filesAhead, len(p.inputs)); next++ {
		if input := p.inputs[next]; p.fetches[next] == nil && input.Size <= smallFile {
			f := &fetch{done: make(chan struct{})}
			p.fetches[next] = f
			go func() {
				defer close(f.done)
				f.content, f.err = readWhole(ctx, input)
			}()
		}
	}
	f := p.fetches[i]
	delete(p.fetches, i)
	return f
}

func readWhole(ctx context.Context, input ingest.Input) ([]byte, error) {
	file, err := input.Open(ctx)
	if err != nil {
		return nil, err
	}
	content := make([]byte, file.Size())
	_, err = io.ReadFull(io.NewSectionReader(file, 0, file.Size()), content)
	return content, cmp.Or(err, file.Close())
}

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }
