package jobs

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/riverqueue/river"

	"decant/clusters"
	"decant/connectors"
	"decant/dataset"
	"decant/filestore"
	"decant/ingest"
	"decant/ingest/syncs"
	"decant/problem"
	"decant/store"
)

var errPlanSuperseded = errors.New("the backfill has been edited, discarded or given to another job")

// planning is one job's work on a backfill.
type planning struct {
	*Worker
	job   *river.Job[planArgs]
	meter *meter
}

// workPlan makes a backfill's plan. It changes nothing in Pinot, and stops when the backfill is edited or discarded.
func (w *Worker) workPlan(ctx context.Context, job *river.Job[planArgs]) error {
	p := planning{Worker: w, job: job, meter: newMeter(time.Now)}
	b, err := p.update(ctx, func(_ store.Tx, b *store.Backfill) error {
		b.Attempt++
		return nil
	})
	if err == nil {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		go p.beat(ctx, b, stop)
		plan, failure := p.plan(ctx, b)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // if the plan is still wanted, recovery gives it to another job
		}
		_, err = p.update(ctx, func(_ store.Tx, b *store.Backfill) error {
			if b.State, b.Plan, b.Error = store.Planned, plan, p.explain(failure); plan == nil {
				b.State = store.Editing
			}
			return nil
		})
	}
	if errors.Is(err, errPlanSuperseded) {
		return nil
	}
	return err
}

// update changes the backfill, provided that this job is still the one to plan it.
func (p planning) update(ctx context.Context, change func(store.Tx, *store.Backfill) error) (b store.Backfill, err error) {
	err = p.Store.InTx(ctx, func(tx store.Tx) error {
		b, err = tx.LockBackfill(ctx, p.job.Args.TeamID, p.job.Args.BackfillID)
		if problem.CodeOf(err) == problem.NotFound || err == nil && (b.State != store.Planning || b.JobID != p.job.ID) {
			return errPlanSuperseded
		}
		if err == nil {
			err = change(tx, &b)
		}
		if err == nil {
			b, err = tx.SaveBackfill(ctx, b)
		}
		return err
	})
	return b, err
}

func (p planning) beat(ctx context.Context, b store.Backfill, stop func()) {
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if wanted, err := p.Store.PlanHeartbeat(ctx, b, p.meter.read()); err == nil && !wanted {
			stop()
		}
	}
}

func (p planning) explain(err error) *problem.Error {
	if err == nil {
		return nil
	}
	id, faults := p.job.Args.BackfillID, problem.All(err)
	if len(faults) == 0 {
		p.Logger.Error("planning failed", "backfill", id, "error", err)
		return problem.New(problem.Internal, "The plan met an unexpected error. The worker's log has the details under backfill %s.", id)
	}
	return &problem.Error{Code: faults[0].Code, Message: faults.Error(), Field: faults[0].Field}
}

func (p planning) plan(ctx context.Context, b store.Backfill) (_ *ingest.Plan, err error) {
	client, err := clusters.Connect(ctx, p.Store, p.Keys, b.TeamID, b.ClusterID)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	var (
		owner    store.Dataset
		followed *dataset.Spec
	)
	if b.DatasetID != "" {
		if owner, err = p.Store.Dataset(ctx, b.TeamID, b.DatasetID); err != nil {
			return nil, err
		}
		followed = followedSpec(owner, owner.Spec)
	}
	if b.Settings.Input == store.FromConnection && len(b.Fetched) == 0 {
		if b, err = p.fetch(ctx, b); err != nil {
			return nil, err
		}
	}
	request, source, err := p.backfillRequest(ctx, b, b.Inputs(), followed)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	scratch, err := os.MkdirTemp(p.Files.ScratchDir(), "plan-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	plan, err := ingest.PlanBackfill(ctx, client, request, ingest.Options{TempDir: scratch, Progress: p.meter.update})
	p.warnOfSyncs(plan, owner)
	return plan, err
}

// fetch stores a warehouse's rows with the backfill: a query may be billed, and may not give the same rows twice.
func (p planning) fetch(ctx context.Context, b store.Backfill) (store.Backfill, error) {
	source, err := p.Connections().Open(ctx, b.TeamID, b.Settings.Source.Connection)
	if err != nil {
		return b, err
	}
	defer source.Close()
	rows, hasRows := source.(connectors.RowSource)
	if _, hasFiles := source.(connectors.FileSource); hasFiles || !hasRows {
		return b, nil
	}
	id := store.NewID()
	file, err := p.Files.Create(filestore.UploadKey(id))
	if err != nil {
		return b, err
	}
	defer file.Discard()
	input, err := syncs.Fetch(ctx, rows, dataset.Spec{Source: b.Settings.Source}, file, p.meter.update)
	if err != nil {
		return b, err
	}
	if err := file.CommitContext(ctx); err != nil {
		return b, err
	}
	fetched := store.Upload{ID: id, Name: input.Name, Size: input.Size, Fingerprint: input.Fingerprint}
	b, err = p.update(ctx, func(tx store.Tx, b *store.Backfill) error {
		_, err := tx.InsertBackfillUpload(ctx, *b, fetched, true)
		return err
	})
	if errors.Is(err, errPlanSuperseded) {
		err = cmp.Or(p.Files.Remove(filestore.UploadKey(id)), err)
	}
	return b, err
}
