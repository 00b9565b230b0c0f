package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"decant/clusters"
	"decant/pinot/upsert"
	"decant/problem"
	"decant/store"
)

const (
	// checksQueue keeps a check, which mostly waits, from standing behind loads.
	checksQueue    = "replica_checks"
	parallelChecks = 4
	reloadPatience = 5 * time.Minute
)

type replicaCheckArgs struct {
	CheckID string `json:"check_id"`
}

func (replicaCheckArgs) Kind() string { return "replica_check" }

// StartReplicaCheck records a check of a locked table, with its job. If the table has an Open check, it returns that one.
func (q *Queue) StartReplicaCheck(ctx context.Context, tx store.Tx, table store.CheckedTable, request store.CheckRequest, actor string) (check store.ReplicaCheck, err error) {
	newest, err := tx.ReplicaChecks(ctx, table.TeamID, table.ClusterID, table.Name, store.Window{Limit: 1})
	if err != nil {
		return check, err
	} else if len(newest) > 0 && newest[0].Open() {
		return newest[0], nil
	}
	check = store.ReplicaCheck{ID: store.NewID(), TeamID: table.TeamID, ClusterID: table.ClusterID, Table: table.Name, CheckRequest: request, CreatedBy: actor}
	if check.JobID, err = q.insertCheckJob(ctx, tx, check.ID); err != nil {
		return check, err
	}
	return tx.InsertReplicaCheck(ctx, check)
}

func (q *Queue) insertCheckJob(ctx context.Context, tx store.Tx, id string) (int64, error) {
	inserted, err := q.client.InsertTx(ctx, tx.Pgx, replicaCheckArgs{CheckID: id}, &river.InsertOpts{Queue: checksQueue, MaxAttempts: 1})
	if err != nil {
		return 0, err
	}
	return inserted.Job.ID, nil
}

// workReplicaCheck is safe to run twice, since only one job can claim a check.
func (w *Worker) workReplicaCheck(ctx context.Context, job *river.Job[replicaCheckArgs]) error {
	check, err := w.Store.ClaimReplicaCheck(ctx, job.Args.CheckID)
	if problem.CodeOf(err) == problem.NotFound {
		return nil
	} else if err != nil {
		return err
	}
	held, note, release := w.holdCheck(ctx, check.ID)
	defer release()
	report, err := w.compareReplicas(held, check, note)
	ctx = context.WithoutCancel(ctx)
	if err == nil {
		return w.Store.InTx(ctx, func(tx store.Tx) error { return recordVerdict(ctx, tx, check, report) })
	}
	check.State, check.Error = store.Failed, problem.New(problem.CodeOf(err), "%s", err)
	if errors.Is(err, context.Canceled) {
		check.Error = checkInterrupted()
	} else if check.Error.Code == problem.Internal {
		w.Logger.Error("a check of replicas failed", "check", check.ID, "error", err)
		check.Error.Message = "Something went wrong in the worker, and its log has the details. Check again."
	}
	return w.Store.InTx(ctx, func(tx store.Tx) error {
		_, err := tx.FinishReplicaCheck(ctx, check, nil)
		return err
	})
}

func checkInterrupted() *problem.Error {
	return problem.New(problem.Unavailable, "The worker stopped during this check. Check again.")
}

// holdCheck renews the lease until release is called. The context ends if the check has been given up for dead.
func (w *Worker) holdCheck(parent context.Context, id string) (ctx context.Context, note func(string), release func()) {
	ctx, interrupt := context.WithCancel(parent)
	// The lease outlives the work's context, since a canceled check still has to resume its table.
	holding, stop := context.WithCancel(context.WithoutCancel(parent))
	var latest atomic.Pointer[string]
	latest.Store(new("Starting."))
	var beats sync.WaitGroup
	beats.Go(func() {
		every(holding, heartbeatInterval, func() {
			if held, err := w.Store.TouchReplicaCheck(holding, id, *latest.Load()); err == nil && !held {
				interrupt()
			}
		})
	})
	return ctx, func(text string) { latest.Store(&text) }, func() {
		stop()
		beats.Wait()
		interrupt()
	}
}

func (w *Worker) compareReplicas(ctx context.Context, check store.ReplicaCheck, note func(string)) (*upsert.Report, error) {
	table, err := w.Store.CheckedTable(ctx, check.TeamID, check.ClusterID, check.Table)
	if err != nil {
		return nil, err
	}
	options := upsert.Options{Thorough: check.Thorough, KnownPartitions: table.Partitions, Progress: note}
	if options.Addresses, err = clusters.ServerAddresses(ctx, w.Store.Queries, check.ClusterID); err != nil {
		return nil, err
	}
	client, err := clusters.Connect(ctx, w.Store, w.Keys, check.TeamID, check.ClusterID)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	if check.ReloadSegment != "" {
		note("Reloading segment " + check.ReloadSegment + ".")
		if err := client.ReloadStreamSegment(ctx, check.Table, check.ReloadSegment, reloadPatience); err != nil {
			return nil, err
		}
	}
	if check.Exact {
		return upsert.CheckExactly(ctx, client, check.Table, storedGuard{w.Store, check.ID}, options)
	}
	return upsert.Check(ctx, client, check.Table, options)
}

// storedGuard keeps the debt of a resumption in Postgres, where any worker finds it.
type storedGuard struct {
	db      *store.Store
	checkID string
}

func (g storedGuard) Arm(ctx context.Context) error {
	held, err := g.db.OweResume(ctx, g.checkID)
	if err == nil && !held {
		return checkInterrupted()
	}
	return err
}

func (g storedGuard) Release(ctx context.Context) error { return g.db.SettleResume(ctx, g.checkID) }

func recordVerdict(ctx context.Context, tx store.Tx, check store.ReplicaCheck, report *upsert.Report) error {
	table, err := tx.LockCheckedTable(ctx, check.TeamID, check.ClusterID, check.Table)
	if err != nil {
		return err
	}
	onsets := map[string]store.Onset{}
	var fresh []string
	for _, segment := range report.Segments {
		if known, ok := table.Onsets[segment.Name]; ok && segment.Verdict != upsert.Consistent {
			onsets[segment.Name] = known
		} else if segment.Verdict == upsert.Diverged {
			fresh = append(fresh, segment.Name)
		}
	}
	if len(fresh) > 0 {
		agreed, err := lastAgreement(ctx, tx, check)
		if err != nil {
			return err
		}
		for _, name := range fresh {
			onsets[name] = store.Onset{CheckID: check.ID, SeenAt: check.CreatedAt, AgreedAt: agreed[name]}
		}
	}
	check.State, check.Verdict, check.Began = store.Succeeded, string(report.Verdict), len(fresh)
	whole, err := json.Marshal(report)
	if err != nil {
		return err
	}
	if check.Summary, err = json.Marshal(report.Summary); err != nil {
		return err
	}
	if finished, err := tx.FinishReplicaCheck(ctx, check, whole); err != nil || !finished {
		return err
	}
	table.Onsets, table.Partitions = onsets, report.Partitions
	return tx.SaveCheckedTable(ctx, table)
}

// lastAgreement gives the time of the check before this one for each segment that it found consistent.
func lastAgreement(ctx context.Context, tx store.Tx, check store.ReplicaCheck) (map[string]*time.Time, error) {
	agreed := map[string]*time.Time{}
	previous, err := tx.LatestVerdict(ctx, check.TeamID, check.ClusterID, check.Table)
	if problem.CodeOf(err) == problem.NotFound {
		return agreed, nil
	} else if err != nil {
		return nil, err
	}
	text, err := tx.ReplicaReport(ctx, check.TeamID, previous.ID)
	if err != nil {
		return nil, err
	}
	var report upsert.Report
	err = json.Unmarshal(text, &report)
	for _, segment := range report.Segments {
		if segment.Verdict == upsert.Consistent {
			agreed[segment.Name] = &previous.CreatedAt
		}
	}
	return agreed, err
}
