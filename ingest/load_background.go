package ingest

import (
	"context"
	"slices"
	"sync"

	"decant/ingest/publish"
)

// backgroundBuild builds a set's segments while those that are done are uploaded.
type backgroundBuild struct {
	// planned are the segments without their archives.
	planned []publish.Segment
	cancel  context.CancelFunc
	built   chan publish.Segment
	// begun is closed when a segment is built, and ended when the build has ended, with err.
	begun, ended chan struct{}
	err          error
}

// buildInBackground returns at once. The caller must stop the build before it removes dir.
func buildInBackground(ctx context.Context, set *segmentSet, dir string) *backgroundBuild {
	b := &backgroundBuild{built: make(chan publish.Segment, len(set.cuts)), begun: make(chan struct{}), ended: make(chan struct{})}
	var outstanding []int
	for n, cut := range set.cuts {
		b.planned, outstanding = append(b.planned, publish.Segment{Name: set.nameOf(n), Rows: cut.Rows}), append(outstanding, n)
	}
	var mutex sync.Mutex
	begin := sync.OnceFunc(func() { close(b.begun) })
	set.built = func(n int) {
		mutex.Lock()
		defer mutex.Unlock()
		// The last is held back, so that nothing is published unless the whole build has succeeded.
		if len(outstanding) > 1 {
			outstanding = slices.DeleteFunc(outstanding, func(other int) bool { return other == n })
			b.built <- set.segments[n]
			begin()
		}
	}
	ctx, b.cancel = context.WithCancel(ctx)
	go func() {
		defer close(b.ended)
		defer close(b.built)
		if b.err = set.build(ctx, dir); b.err == nil {
			for _, n := range outstanding { // all of them, if a crew built them
				b.built <- set.segments[n]
			}
		}
	}()
	return b
}

// awaitFirst keeps Pinot untouched by a build that is known to have failed.
func (b *backgroundBuild) awaitFirst() error {
	select {
	case <-b.begun:
	case <-b.ended:
	}
	select {
	case <-b.ended:
		return b.err
	default:
		return nil
	}
}

// next returns the segments in the order in which they were finished. It may be called once for each.
func (b *backgroundBuild) next(ctx context.Context) (publish.Segment, error) {
	select {
	case segment, more := <-b.built:
		if !more {
			return segment, b.err
		}
		return segment, nil
	case <-ctx.Done():
		return publish.Segment{}, ctx.Err()
	}
}

func (b *backgroundBuild) stop() {
	b.cancel()
	<-b.ended
}
