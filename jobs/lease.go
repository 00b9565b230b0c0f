package jobs

import (
	"context"
	"errors"
	"sync"
	"time"

	"decant/ingest"
	"decant/problem"
)

// heartbeatInterval is also how often progress is stored and a request to cancel is noticed.
const heartbeatInterval = 400 * time.Millisecond

var (
	errCancelRequested = errors.New("a person canceled the run")
	errLeaseLost       = errors.New("the run's lease was lost")
)

// hold renews the attempt's lease until release is called. The context ends when a person cancels the run, or before
// another worker could take the run over.
func (w *Worker) hold(parent context.Context, a *attempt) (ctx context.Context, release func()) {
	ctx, interrupt := context.WithCancelCause(parent)
	// The lease outlives the work's context, since canceled work still has to clean up.
	holding, stop := context.WithCancel(context.WithoutCancel(parent))
	patience := w.lease * 2 / 3
	giveUp := time.AfterFunc(patience, func() { interrupt(errLeaseLost) })
	var beats sync.WaitGroup
	beats.Go(func() {
		ticker := time.NewTicker(heartbeatInterval)
		defer ticker.Stop()
		for {
			select {
			case <-holding.Done():
				return
			case <-ticker.C:
			}
			progress := a.meter.read()
			canceled, err := w.Store.Heartbeat(holding, a.run, progress)
			switch {
			case problem.CodeOf(err) == problem.NotFound:
				interrupt(errLeaseLost)
			case err == nil:
				giveUp.Reset(patience)
			}
			// While a run verifies, its rows are already in the table: calling it canceled would be untrue.
			if canceled && progress.Stage != ingest.Verifying {
				interrupt(errCancelRequested)
			}
		}
	})
	return ctx, func() {
		stop()
		beats.Wait()
		giveUp.Stop()
		interrupt(nil)
	}
}
