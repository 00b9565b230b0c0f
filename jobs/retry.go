package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"decant/clusters"
	"decant/problem"
	"decant/store"
	"decant/wording"
)

const (
	// A run that meets a passing fault is tried again this often, after pauses that grow by retryGrowth.
	retries           = 4
	retryGrowth       = 4
	defaultRetryDelay = 15 * time.Second
	// During an outage the pause stays at twice the first, so that the run goes on soon after its end.
	outageRetries = 120
	probePatience = 15 * time.Second
)

func isRetried(kind store.RunKind) bool {
	return slices.Contains([]store.RunKind{store.LoadRun, store.MendRun, store.SyncRun, store.BackfillRun, store.UndoRun}, kind)
}

// prepare settles what earlier attempts left. After an outage it first asks the cluster, since a source may bill each reading.
func (w *Worker) prepare(ctx context.Context, a *attempt) error {
	if !isRetried(a.run.Kind) {
		return nil
	}
	if a.run.Outages > 0 {
		if err := w.probeCluster(ctx, a.dataset); err != nil {
			return err
		}
	}
	return w.settle(ctx, a.dataset)
}

func (w *Worker) probeCluster(ctx context.Context, owner store.Dataset) error {
	client, err := clusters.Connect(ctx, w.Store, w.Keys, owner.TeamID, owner.ClusterID)
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	if _, err = client.Check(ctx); problem.All(err) == nil && errors.Is(err, context.DeadlineExceeded) {
		return problem.New(problem.Unavailable, "The cluster does not answer.").At("controller").Because(err)
	}
	return err
}

// diagnose turns an attempt's error into the failure to record, and notes whether an outage caused it.
func (w *Worker) diagnose(ctx context.Context, a *attempt, err error) *problem.Error {
	failure := failureOf(err, a.run)
	switch unexplained := problem.All(err) == nil; {
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT):
		// A sync would read its source at each try, until the disk is full again.
		a.outage = a.run.Kind != store.SyncRun
		return problem.New(problem.Unavailable, "The disk that holds Decant's data folder is full. Free some space.")
	case unexplained && lostDatabase(err):
		a.outage = true
		return problem.New(problem.Unavailable, "Decant's database stopped answering during the run.")
	case failure.Code == problem.Unavailable && (failure.Field == "controller" || failure.Field == "broker"):
		a.outage = true
	case failure.Code == problem.Unavailable || failure.Code == problem.Unverified:
		a.outage = isRetried(a.run.Kind) && problem.CodeOf(w.probeCluster(ctx, a.dataset)) == problem.Unavailable
	}
	return failure
}

// lostDatabase takes a broken connection for Postgres's, since the other clients explain their own.
func lostDatabase(err error) bool {
	_, broken := errors.AsType[*net.OpError](err)
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	const diskFull = "53100"
	return broken || store.Unreachable(err) || pgconn.SafeToRetry(err) || errors.Is(err, io.ErrUnexpectedEOF) || refused && refusal.Code == diskFull
}

// retryLater queues a run again after a fault that may pass, and reports whether it did.
func (w *Worker) retryLater(ctx context.Context, tx store.Tx, run store.Run, failure *problem.Error, outage bool) (bool, error) {
	if !isRetried(run.Kind) || run.CancelRequested || failure == nil || failure.Code != problem.Unavailable && !outage {
		return false, nil
	}
	count, most, delay := tx.CountFault, retries, w.retryDelay
	if outage {
		count, most, delay = tx.CountOutage, outageRetries, 2*w.retryDelay
	}
	tries, err := count(ctx, run.ID)
	if err != nil || tries > most {
		return false, err
	}
	for i := 1; i < tries && !outage; i++ {
		delay *= retryGrowth
	}
	return true, w.requeue(ctx, tx, run, delay, fmt.Sprintf("%s Decant tries again in %s (retry %d of %d).", failure.Message, spellDelay(delay), tries, most))
}

func spellDelay(delay time.Duration) string {
	if delay < 2*time.Minute {
		return wording.Count(int64(delay.Round(time.Second).Seconds()), "second", "seconds")
	}
	return wording.Count(int64(delay.Round(time.Minute).Minutes()), "minute", "minutes")
}
