package jobs

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"decant/clusters"
	"decant/connectors"
	"decant/dataset"
	"decant/ingest"
	"decant/ingest/streams"
	"decant/problem"
	"decant/store"
)

// DefaultWatchInterval is the time between two looks at a stream table.
const DefaultWatchInterval = 15 * time.Second

const (
	parallelLooks = 8
	lookTimeout   = time.Minute
	claimPoll     = time.Second
	pruneInterval = time.Hour
)

// WatchOptions adjust how stream tables are watched. The zero value holds the defaults.
type WatchOptions struct {
	Interval time.Duration
	// StallAfter is as in streams.WatchOptions.
	StallAfter time.Duration
}

// WithStream opens the cluster and the stream of a resolved Spec for work. The dataset need not exist yet.
func (r Resources) WithStream(ctx context.Context, owner store.Dataset, work func(streams.Table) error) error {
	client, err := clusters.Connect(ctx, r.Store, r.Keys, owner.TeamID, owner.ClusterID)
	if err != nil {
		return err
	}
	defer client.Close()
	return withSource(ctx, r, owner, dataset.NotAStream(), func(source connectors.StreamSource) error {
		return work(streams.Table{Spec: owner.Spec, Pinot: client, Source: streams.SourceOf(source, owner.Spec, owner.ID), Owner: owner.ID})
	})
}

// withSource opens a dataset's connection for work, and fails with unfit if it is not that kind of Source.
func withSource[Source any](ctx context.Context, r Resources, owner store.Dataset, unfit error, work func(Source) error) error {
	explorer, err := r.Connections().Open(ctx, owner.TeamID, owner.Spec.Source.Connection)
	if err != nil {
		return err
	}
	defer explorer.Close()
	source, fits := explorer.(Source)
	if !fits {
		return unfit
	}
	return work(source)
}

// startStream creates a stream's table. Its dataset has the Spec that the review resolved.
func (w *Worker) startStream(ctx context.Context, a *attempt) error {
	err := w.WithStream(ctx, a.dataset, func(table streams.Table) error { return table.Create(ctx, a.meter.note) })
	if err != nil {
		return err
	}
	a.result = &store.RunResult{Result: *ingest.NewResult(a.dataset.Spec), Changes: []string{}}
	return w.Store.StartWatching(ctx, a.dataset.ID)
}

// watchStreams starts looking at stream tables until ctx ends. The caller waits for that to stop. Every worker does
// so, and a claim in Postgres gives each look to one.
func (w *Worker) watchStreams(ctx context.Context) (wait func()) {
	var running sync.WaitGroup
	running.Go(func() {
		interval, slots := cmp.Or(w.watch.Interval, DefaultWatchInterval), make(chan struct{}, parallelLooks)
		ticker := time.NewTicker(min(claimPoll, interval))
		defer ticker.Stop()
		for pruned := (time.Time{}); ; {
			watches, err := w.Store.ClaimStreams(ctx, interval, lookTimeout+recordTimeout, parallelLooks-len(slots))
			for _, watch := range watches {
				slots <- struct{}{}
				running.Go(func() {
					defer func() { <-slots }()
					w.warnOfWatch(ctx, w.lookAt(ctx, watch))
				})
			}
			if err == nil && time.Since(pruned) > pruneInterval {
				pruned, err = time.Now(), w.Store.PruneStreamHistory(ctx, time.Now())
			}
			w.warnOfWatch(ctx, err)
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
		}
	})
	return running.Wait
}

func (w *Worker) warnOfWatch(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && problem.CodeOf(err) != problem.NotFound {
		w.Logger.Warn("watching a stream failed and will be tried again", "error", err)
	}
}

func (w *Worker) lookAt(ctx context.Context, watch store.StreamWatch) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic while watching dataset %s: %v", watch.DatasetID, cause)
		}
	}()
	owner, err := w.Store.Dataset(ctx, watch.TeamID, watch.DatasetID)
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	// Postgres keeps microseconds, and a dismissal is compared with this time.
	previous, now := *cmp.Or(watch.Status, &streams.Status{}), time.Now().UTC().Truncate(time.Microsecond)
	var status streams.Status
	if err := w.WithStream(limited, owner, func(table streams.Table) error {
		status = table.Watch(limited, previous, streams.WatchOptions{Now: now, StallAfter: w.watch.StallAfter, Dismissed: watch.DismissedAt})
		return nil
	}); err != nil {
		status = streams.Unreachable(previous, now, err)
	}
	if status.Level != previous.Level && ctx.Err() == nil {
		w.Logger.Info("a stream's health changed", "dataset", owner.Name, "level", status.Level)
	}
	return w.Store.SaveStreamStatus(ctx, owner.ID, status)
}
