package store

import (
	"time"

	"decant/ingest"
	"decant/problem"
)

// RunKind is what a run does.
type RunKind string

// The kinds of run.
const (
	// LoadRun loads files.
	LoadRun RunKind = "load"
	// MendRun loads only the rows that an earlier run rejected.
	MendRun RunKind = "mend"
	// SyncRun makes the table follow its source.
	SyncRun RunKind = "sync"
	// BackfillRun replaces the rows of a range of time.
	BackfillRun RunKind = "backfill"
	// UndoRun takes back what an earlier run did to the table.
	UndoRun RunKind = "undo"
	// DeleteRun drops the table and then removes the dataset, itself included.
	DeleteRun RunKind = "delete"
)

// RunState is where a run is in its life.
type RunState string

// The states of a run.
const (
	Queued    RunState = "queued"
	Running   RunState = "running"
	Succeeded RunState = "succeeded"
	Failed    RunState = "failed"
	Canceled  RunState = "canceled"
)

// Finished reports whether the state is final.
func (s RunState) Finished() bool { return s != Queued && s != Running }

// Run is one execution of one Spec version.
type Run struct {
	ID          string `json:"id"`
	TeamID      string `json:"-"`
	DatasetID   string `json:"dataset_id"`
	DatasetName string `json:"dataset_name"`
	// Number counts a dataset's runs from 1.
	Number      int      `json:"number"`
	Kind        RunKind  `json:"kind"`
	State       RunState `json:"state"`
	SpecVersion int      `json:"spec_version"`
	// Again loads files even if the table holds them already.
	Again bool `json:"again"`
	// AcceptExpiry loads rows even if the table's retention will delete them.
	AcceptExpiry bool `json:"accept_expiry"`
	// Scheduled says that the schedule started the run, as opposed to a person.
	Scheduled bool `json:"scheduled"`
	// KeepTable makes a DeleteRun leave Pinot alone.
	KeepTable bool `json:"keep_table,omitempty"`
	// MendsRunID is the run whose rejects a MendRun loads.
	MendsRunID string `json:"mends_run_id,omitempty"`
	// UndoesRunID is the run that an UndoRun takes back, and UndoneByID the reverse.
	UndoesRunID string `json:"undoes_run_id,omitempty"`
	UndoneByID  string `json:"undone_by_id,omitempty"`
	// UndoUntil is the deadline for an undo. It is null unless the run has succeeded and changed the table.
	UndoUntil *time.Time `json:"undo_until"`
	// FilesPruned says that the run is so old that its uploads and its stored rejects have been removed.
	FilesPruned bool `json:"files_pruned"`
	// RetryOfID is the run that this one repeats.
	RetryOfID       string `json:"retry_of_id,omitempty"`
	CancelRequested bool   `json:"cancel_requested"`
	// Attempt counts the times that a worker has taken the run up.
	Attempt  int      `json:"attempt"`
	Progress Progress `json:"progress"`
	// Result is set on success, and on a failure for too many rejects.
	Result *RunResult     `json:"result"`
	Error  *problem.Error `json:"error"`
	// Uploads are left out of lists.
	Uploads    []Upload   `json:"uploads,omitempty" db:"-"`
	CreatedBy  string     `json:"created_by"`
	CreatedAt  time.Time  `json:"created_at"`
	StartedAt  *time.Time `json:"started_at"`
	FinishedAt *time.Time `json:"finished_at"`

	// OriginID is the id under which Pinot knows the load. A retry keeps it, and so doubles nothing.
	OriginID string `json:"-"`
	// JobID is the queue's job that should next work on the run.
	JobID int64 `json:"-"`
	// Faults and Outages count the attempts that ended in an error and were queued again.
	Faults  int `json:"-"`
	Outages int `json:"-"`
	// HasSwap says that an attempt has published, or has begun to and is not known to have failed.
	HasSwap bool `json:"-"`
}

// Progress is a run's live position. While the run is queued only Note is set, and says what it waits for.
type Progress struct {
	ingest.Progress
	RowsPerSecond float64 `json:"rows_per_second"`
	// SecondsLeft estimates the rest of the current stage. It is null when unknown.
	SecondsLeft *float64 `json:"seconds_left"`
}

// RunResult is the outcome of a load.
type RunResult struct {
	ingest.Result
	// SpecVersion is the resolved Spec that the rows were built with. It is 0 unless the run succeeded.
	SpecVersion int `json:"spec_version"`
	// Changes are sentences about each way in which reading every row overturned the preview.
	Changes []string `json:"changes"`
	// StoredRejects counts the rejects that can be listed and downloaded.
	StoredRejects int64 `json:"stored_rejects"`
	// Sync is set for a SyncRun.
	Sync *SyncSummary `json:"sync,omitempty"`
}

// SyncSummary is what a sync found in its source.
type SyncSummary struct {
	// UpToDate says that there was nothing to do.
	UpToDate     bool `json:"up_to_date"`
	NewFiles     int  `json:"new_files"`
	ChangedFiles int  `json:"changed_files"`
	DeletedFiles int  `json:"deleted_files"`
	// Cursor is the greatest value that has been loaded, if the dataset has a cursor.
	Cursor string `json:"cursor,omitempty"`
	// Version is the one that the table now equals, if the source has versions.
	Version string `json:"version,omitempty"`
}

// MayHavePublished reports whether the run's rows may be in the table after so many attempts that did not finish it. A
// sync needs no such care, since the next one finds out.
func (r Run) MayHavePublished(attempts int) bool {
	return r.Kind != SyncRun && (attempts > r.Faults+r.Outages || r.HasSwap)
}
