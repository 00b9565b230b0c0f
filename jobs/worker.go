package jobs

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"decant/ingest"
)

// DefaultConcurrency is how many runs a worker carries out at once. Each run already uses every core.
const DefaultConcurrency = 2

// DefaultUndoWindow is how long a run can be undone.
const DefaultUndoWindow = 72 * time.Hour

const (
	defaultLease = 30 * time.Second
	// longestRun replaces River's timeout of one minute.
	longestRun  = 7 * 24 * time.Hour
	stopTimeout = 30 * time.Second
)

// WorkerOptions adjust a Worker. The zero value holds the defaults.
type WorkerOptions struct {
	Concurrency int
	// Lease is how long a run's worker may be silent before another takes the run over.
	Lease time.Duration
	// RetryDelay is the first pause before a run that met a passing fault is tried again.
	RetryDelay time.Duration
	// UndoWindow is how long a run can be undone. If it is negative, no copies are kept.
	UndoWindow time.Duration
	// PartBytes is the input of one part of a run that workers share.
	PartBytes int64
	// Now is the clock by which schedules and deadlines fall due.
	Now    func() time.Time
	Watch  WatchOptions
	Alerts AlertOptions
	// KeepFiles is how long a finished run keeps its uploads and rejects. If it is negative, that is for ever.
	KeepFiles time.Duration
}

// Worker carries out jobs. Any number of processes may run one on the same database and file store.
type Worker struct {
	Resources
	queue             *Queue
	name              string
	partBytes         int64
	lease, retryDelay time.Duration
	undoWindow        time.Duration
	now               func() time.Time
	watch             WatchOptions
	alerts            AlertOptions
	keepFiles         time.Duration
}

// NewWorker returns a worker that does nothing until Run.
func NewWorker(resources Resources, options WorkerOptions) (*Worker, error) {
	w := &Worker{Resources: resources, lease: cmp.Or(options.Lease, defaultLease), retryDelay: cmp.Or(options.RetryDelay, defaultRetryDelay), now: options.Now, watch: options.Watch}
	if w.now == nil {
		w.now = time.Now
	}
	w.undoWindow = cmp.Or(options.UndoWindow, DefaultUndoWindow)
	w.name, w.partBytes = workerName(), cmp.Or(options.PartBytes, DefaultPartBytes)
	w.alerts, w.keepFiles = options.Alerts, cmp.Or(options.KeepFiles, DefaultKeepFiles)
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(w.workPart))
	river.AddWorker(workers, river.WorkFunc(w.workRun))
	river.AddWorker(workers, river.WorkFunc(w.workPlan))
	river.AddWorker(workers, river.WorkFunc(w.removeFiles))
	river.AddWorker(workers, river.WorkFunc(w.workReplicaCheck))
	river.AddWorker(workers, river.WorkFunc(w.removeTrial))
	client, err := river.NewClient(riverpgxv5.New(resources.Store.Pool), &river.Config{
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			runsQueue:   {MaxWorkers: cmp.Or(options.Concurrency, DefaultConcurrency)},
			plansQueue:  {MaxWorkers: cmp.Or(options.Concurrency, DefaultConcurrency)},
			partsQueue:  {MaxWorkers: ingest.PartSlots()},
			checksQueue: {MaxWorkers: parallelChecks},
			choresQueue: {MaxWorkers: 1},
		},
		JobTimeout:        longestRun,
		FetchCooldown:     20 * time.Millisecond,
		FetchPollInterval: 500 * time.Millisecond,
		Logger:            slog.New(warningsOnly{resources.Logger.Handler()}),
	})
	w.queue = &Queue{client}
	return w, err
}

// Run works until ctx ends. It then interrupts its runs and hands them back to the queue before it returns.
func (w *Worker) Run(ctx context.Context) error {
	if err := w.queue.client.Start(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	defer w.publishWrites(ctx)()
	defer w.consumeSubscriptions(ctx)()
	defer w.watchStreams(ctx)()
	defer w.offerParts(ctx)()
	defer w.tendAlerts(ctx)()
	defer w.tendReplicaChecks(ctx)()
	w.keepHouse(ctx)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	return w.queue.client.StopAndCancel(ctx)
}

// warningsOnly keeps River's routine lines out of the log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
