package store

import (
	"context"

	"decant/dataset"
	"decant/problem"
)

const selectRun = `SELECT r.id, r.team_id, r.dataset_id, d.name AS dataset_name, r.number, r.kind, r.state, r.spec_version,
	r.again, r.scheduled, r.keep_table, r.origin_id, coalesce(r.mends_run_id, '') AS mends_run_id, coalesce(r.retry_of_id, '') AS retry_of_id,
	r.cancel_requested, r.job_id, r.attempt, r.progress, r.result, r.error, r.created_by, r.created_at, r.started_at, r.finished_at,
	r.accept_expiry, r.files_pruned, r.faults, r.outages, r.undo_until, coalesce(r.undoes_run_id, '') AS undoes_run_id, coalesce(r.undone_by_id, '') AS undone_by_id,
	EXISTS (SELECT FROM swaps WHERE origin_id = r.origin_id AND happened IS NOT false) AS has_swap
	FROM runs r JOIN datasets d ON d.id = r.dataset_id `

// Run returns one run with its uploads.
func (q Queries) Run(ctx context.Context, team, id string) (Run, error) {
	run, err := one[Run](ctx, q, "run", selectRun+`WHERE r.team_id = $1 AND r.id = $2`, team, id)
	if err != nil {
		return Run{}, err
	}
	run.Uploads, err = q.runUploads(ctx, id)
	return run, err
}

// LockRun locks a run's dataset, which guards all its runs, and returns both.
func (tx Tx) LockRun(ctx context.Context, team, id string) (Run, Dataset, error) {
	datasetID, err := value[string](ctx, tx.Queries, `SELECT dataset_id FROM runs WHERE team_id = $1 AND id = $2`, team, id)
	if err != nil {
		return Run{}, Dataset{}, orNotFound(err, "run")
	}
	owner, err := tx.LockDataset(ctx, team, datasetID)
	if err != nil {
		return Run{}, Dataset{}, err
	}
	run, err := tx.Run(ctx, team, id)
	return run, owner, err
}

// Runs lists the runs of a dataset, or of the whole team if datasetID is empty.
func (q Queries) Runs(ctx context.Context, team, datasetID string, window Window) ([]Run, error) {
	if datasetID == "" {
		return many[Run](ctx, q, selectRun+`WHERE r.team_id = $1 AND r.id < $2 ORDER BY r.id DESC LIMIT $3`, team, window.before(), window.Limit)
	}
	return many[Run](ctx, q, selectRun+`WHERE r.team_id = $1 AND r.dataset_id = $4 AND r.id < $2 ORDER BY r.id DESC LIMIT $3`,
		team, window.before(), window.Limit, datasetID)
}

// InsertRun queues a run, with its Uploads, behind the others of its locked dataset. previewed is the Spec that the
// preview resolved, if there was one; a retry inherits it.
func (tx Tx) InsertRun(ctx context.Context, r Run, previewed *dataset.Spec) error {
	err := tx.exec(ctx, `INSERT INTO runs (id, team_id, dataset_id, number, kind, spec_version, again, keep_table, origin_id,
			mends_run_id, retry_of_id, job_id, progress, created_by, previewed, scheduled, undoes_run_id, accept_expiry)
		VALUES ($1, $2, $3, $15, $4, $5, $6, $7, $8,
			nullif($9, ''), nullif($10, ''), $11, $12, $13, coalesce($14, (SELECT previewed FROM runs WHERE id = $10)), $16, nullif($17, ''), $18)`,
		r.ID, r.TeamID, r.DatasetID, r.Kind, r.SpecVersion, r.Again, r.KeepTable, r.OriginID,
		r.MendsRunID, r.RetryOfID, r.JobID, r.Progress, r.CreatedBy, previewed, r.Number, r.Scheduled, r.UndoesRunID, r.AcceptExpiry)
	if violates(err, "runs_one_mend") {
		return problem.New(problem.Conflict, "Another run has already taken up these rejected rows. Open that run to mend what it left.")
	}
	if err != nil {
		return err
	}
	return tx.exec(ctx, `INSERT INTO run_uploads (run_id, upload_id) SELECT $1, unnest($2::text[])`, r.ID, UploadIDs(r.Uploads))
}

// PreviewedSpec returns what InsertRun was given, which may be nil.
func (q Queries) PreviewedSpec(ctx context.Context, runID string) (*dataset.Spec, error) {
	return value[*dataset.Spec](ctx, q, `SELECT previewed FROM runs WHERE id = $1`, runID)
}

// Sequels are what followed from a run. An id is empty when there is no such thing.
type Sequels struct {
	RetryID string
	// MendID is the run that has loaded, or is about to load, this run's rejects.
	MendID string
	// DraftID is the draft that the run was turned back into, and Relaunched says whether that has become a run.
	DraftID    string
	Relaunched bool
	// BackfillID is the backfill that was opened in the place of this run's. Replanned says that the table had changed.
	BackfillID string
	Replanned  bool
	// UndoID is the run that is about to undo this one.
	UndoID string
}

// Sequels returns what followed from a run.
func (q Queries) Sequels(ctx context.Context, runID string) (Sequels, error) {
	return one[Sequels](ctx, q, "run", `SELECT
		coalesce((SELECT id FROM runs WHERE retry_of_id = $1), '') AS retry_id,
		coalesce((SELECT id FROM runs WHERE mends_run_id = $1 AND state IN ('queued', 'running', 'succeeded')), '') AS mend_id,
		coalesce((SELECT id FROM drafts WHERE reopens_run_id = $1), '') AS draft_id,
		coalesce((SELECT id FROM backfills WHERE follows_run_id = $1), '') AS backfill_id,
		EXISTS (SELECT FROM backfills WHERE follows_run_id = $1 AND replanned) AS replanned,
		coalesce((SELECT min(id) FROM runs WHERE undoes_run_id = $1 AND state IN ('queued', 'running')), '') AS undo_id,
		EXISTS (SELECT FROM drafts WHERE reopens_run_id = $1 AND run_id IS NOT NULL
			UNION SELECT FROM backfills WHERE follows_run_id = $1 AND run_id IS NOT NULL) AS relaunched`, runID)
}

// CancelRuns cancels a locked dataset's queued runs and asks the running one to stop. If runID is set, it touches only that run.
func (tx Tx) CancelRuns(ctx context.Context, datasetID, runID string) error {
	return tx.exec(ctx, `UPDATE runs SET cancel_requested = true,
			state       = CASE state WHEN 'queued' THEN 'canceled' ELSE state END,
			finished_at = CASE state WHEN 'queued' THEN now() END,
			progress    = CASE state WHEN 'queued' THEN '{}' ELSE progress END
		WHERE dataset_id = $1 AND state IN ('queued', 'running') AND $2 IN ('', id::text)`, datasetID, runID)
}

// RunCount is the number of runs of one kind in one state.
type RunCount struct {
	Kind  RunKind
	State RunState
	Count int64
}

// CountRuns counts every team's runs.
func (q Queries) CountRuns(ctx context.Context) ([]RunCount, error) {
	return many[RunCount](ctx, q, `SELECT kind, state, count(*) AS count FROM runs GROUP BY kind, state`)
}
