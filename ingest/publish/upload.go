package publish

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"decant/pinot"
	"decant/problem"
)

const parallelUploads = 4

func (p *publication) deliver(ctx context.Context) error {
	if err := p.upload(ctx); err != nil || p.Deliver == nil {
		return err
	}
	segments, err := p.Deliver(ctx, p.checkStillOpen)
	if err == nil {
		p.Segments = segments
	}
	return p.blameRival(ctx, err)
}

// upload returns only when no upload is under way any more.
func (p *publication) upload(ctx context.Context) error {
	meter := &uploadMeter{report: p.report, sent: map[string]int64{}}
	defer meter.close()
	group, running := errgroup.WithContext(ctx)
	queue := make(chan Segment, len(p.Segments))
	group.Go(func() error {
		defer close(queue)
		return p.enqueue(running, queue, meter)
	})
	for range parallelUploads {
		group.Go(func() error {
			for segment := range queue {
				if err := p.send(running, segment, meter); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return p.blameRival(ctx, group.Wait())
}

// enqueue passes on each segment that is to be uploaded from here, as soon as it has an archive.
func (p *publication) enqueue(ctx context.Context, queue chan<- Segment, meter *uploadMeter) (err error) {
	var total int64
	for i, segment := range p.Segments {
		if p.NextBuilt != nil {
			if segment, err = p.NextBuilt(ctx); err != nil {
				return err
			}
		}
		if total += segment.Bytes; i == len(p.Segments)-1 {
			meter.open(total)
		}
		if p.Deliver == nil || segment.Path != "" || segment.Fetch != nil {
			queue <- segment
		}
	}
	return nil
}

func (p *publication) send(ctx context.Context, segment Segment, meter *uploadMeter) error {
	if segment.Fetch != nil {
		path, release, err := segment.Fetch(ctx)
		if err != nil {
			return err
		}
		defer release()
		segment.Path = path
	}
	if err := p.checkStillOpen(ctx); err != nil {
		return err
	}
	// An upload cut short leaves nothing, but one sent in full will be stored, and must be waited for.
	sending, cancel := outlive(ctx, func() time.Duration {
		if meter.sentOf(segment.Name) < segment.Bytes {
			return 0
		}
		return p.patience.grace
	})
	defer cancel()
	return p.client.UploadSegment(sending, p.table, segment.Path, func(bytes int64) { meter.set(segment.Name, bytes) })
}

// blameRival replaces an error that only follows from someone's reverting the entry and deleting its segments.
func (p *publication) blameRival(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if entry, unread := p.readOwn(ctx); unread == nil && entry.State == pinot.Reverted {
		return p.superseded()
	}
	return cmp.Or(ctx.Err(), err)
}

// uploadMeter adds up the progress of parallel uploads. It never goes back, although a retry starts from zero. It is
// silent until open, since the total is not known while segments are being built.
type uploadMeter struct {
	mutex          sync.Mutex
	report         func(Step, int64, int64)
	sent           map[string]int64
	done, total    int64
	reported       time.Time
	opened, closed bool
}

const reportEvery = 50 * time.Millisecond

func (m *uploadMeter) open(total int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.total, m.opened = total, true
	m.report(Uploading, m.done, m.total)
}

func (m *uploadMeter) set(segment string, bytes int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.closed || bytes <= m.sent[segment] {
		return
	}
	m.done, m.sent[segment] = m.done+bytes-m.sent[segment], bytes
	if m.opened && (m.done >= m.total || time.Since(m.reported) >= reportEvery) {
		m.reported = time.Now()
		m.report(Uploading, m.done, m.total)
	}
}

func (m *uploadMeter) sentOf(segment string) int64 {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.sent[segment]
}

// close silences the HTTP transport, which may still read a body after its request has failed.
func (m *uploadMeter) close() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.closed = true
}

func (p *publication) awaitOnline(ctx context.Context) error {
	total := int64(len(p.names))
	p.report(Loading, 0, total)
	err := awaitOnline(ctx, p.client, p.table, p.names, p.patience.load, func(ready int) { p.report(Loading, int64(ready), total) })
	return p.blameRival(ctx, err)
}

// awaitOnline waits for every replica of the segments, for as long as one more segment gets ready within limit.
func awaitOnline(ctx context.Context, client *pinot.Client, table string, names []string, limit time.Duration, progress func(ready int)) error {
	for ready := 0; ready < len(names); progress(ready) {
		before := ready
		err := pinot.Poll(ctx, limit, func() (_ bool, err error) {
			ready, err = countReady(ctx, client, table, names)
			return ready > before, err
		})
		if errors.Is(err, pinot.ErrGaveUp) {
			return problem.New(problem.Unavailable, "After %s, only %d of %d segments are online on all their servers. Check that the servers of table %s are running and have room.",
				limit, ready, len(names), table)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func countReady(ctx context.Context, client *pinot.Client, table string, names []string) (ready int, err error) {
	states, err := client.SegmentStates(ctx, table)
	if err != nil {
		return 0, err
	}
	for _, name := range names {
		switch state := states[name]; {
		case state.Failed > 0:
			// The failure is worth reporting even if its reason cannot be fetched.
			reason, _ := client.SegmentFailure(ctx, table, name)
			return 0, problem.New(problem.Refused, "A Pinot server could not load segment %s: %s. Mend that, with the help of the server's log, and load again.",
				name, cmp.Or(reason, "it gave no reason"))
		case state.Wanted == 0:
			return 0, problem.New(problem.Conflict, "Segment %s has been deleted from table %s. Find out who deleted it, and load again.", name, table)
		case state.Ready():
			ready++
		}
	}
	return ready, nil
}
