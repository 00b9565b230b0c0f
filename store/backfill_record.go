package store

import (
	"time"

	"decant/dataset"
	"decant/ingest"
	"decant/problem"
)

// ExistingTable is the Connector of a dataset that only holds the runs on a table which Decant did not create.
const ExistingTable = "existing-table"

// BackfillState is where a backfill stands before it runs.
type BackfillState string

// The states of a backfill. Any edit leads back to Editing.
const (
	Editing  BackfillState = "editing"
	Planning BackfillState = "planning"
	Planned  BackfillState = "planned"
	Approved BackfillState = "approved"
)

// BackfillInput is where the new rows come from.
type BackfillInput string

// The inputs of a backfill.
const (
	FromUploads    BackfillInput = "uploads"
	FromConnection BackfillInput = "connection"
	// FromNothing empties the range.
	FromNothing BackfillInput = "none"
)

// BackfillSettings are what a person chooses for a backfill.
type BackfillSettings struct {
	// From is the first day to replace and To the first to leave alone, in UTC. Each may also be an RFC 3339 time.
	From  string        `json:"from"`
	To    string        `json:"to"`
	Input BackfillInput `json:"input"`
	// Source is read if the Input is a connection.
	Source dataset.Source `json:"source,omitzero"`
	// Reader and Mapping amend the way in which the table's input is usually read.
	Reader  dataset.Reader  `json:"reader,omitzero"`
	Mapping dataset.Mapping `json:"mapping,omitzero"`
	// FilterOutside leaves out the input's rows outside the range, which would otherwise stop the backfill.
	FilterOutside bool `json:"filter_outside,omitempty"`
}

// Backfill is the replacement of a range of time in a table, from its first setting until it is approved.
type Backfill struct {
	ID          string `json:"id"`
	TeamID      string `json:"-"`
	ClusterID   string `json:"cluster_id"`
	ClusterName string `json:"cluster_name"`
	Table       string `json:"table"`
	// DatasetID is empty for a table that has no dataset yet.
	DatasetID string           `json:"dataset_id,omitempty"`
	Settings  BackfillSettings `json:"settings"`
	Uploads   []Upload         `json:"uploads" db:"-"`
	State     BackfillState    `json:"state"`
	// Revision grows with each edit and each plan.
	Revision int `json:"revision"`
	// Progress is that of the planning.
	Progress Progress     `json:"progress"`
	Plan     *ingest.Plan `json:"plan"`
	// Error is why there is no plan, or why the plan cannot be approved.
	Error *problem.Error `json:"error"`
	// Replanned says that the table changed after an earlier plan, and that this one was made in its place.
	Replanned    bool `json:"replanned"`
	MoveBoundary bool `json:"move_boundary"`
	// RunID is set once the backfill is approved, after which it cannot change.
	RunID     string    `json:"run_id,omitempty"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`

	// Fetched has the rows that the plan read from a warehouse, so that the run loads those very rows.
	Fetched []Upload `json:"-" db:"-"`
	// JobID is the queue's job that should make the plan, and Attempt counts the times that one has begun to.
	JobID   int64 `json:"-"`
	Attempt int   `json:"-"`
}

// Inputs returns the stored files that the backfill reads.
func (b Backfill) Inputs() []Upload {
	switch b.Settings.Input {
	case FromUploads:
		return b.Uploads
	case FromConnection:
		return b.Fetched
	default:
		return nil
	}
}
