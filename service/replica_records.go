package service

import (
	"encoding/json"

	"decant/pinot"
	"decant/pinot/upsert"
	"decant/store"
)

// What checks of replicas take and find. Packages store, pinot and upsert describe them.
//
//nolint:revive // one comment serves all the aliases
type (
	CheckRequest      = store.CheckRequest
	Onset             = store.Onset
	ServerAddress     = pinot.ServerAddress
	ReplicaVerdict    = upsert.Verdict
	ReplicaReport     = upsert.Report
	ReplicaTally      = upsert.Tally
	ReplicaSegment    = upsert.Segment
	ReplicaComparison = upsert.Comparison
	Replica           = upsert.Replica
	DocIDs            = upsert.IDs
	SnapshotCapture   = upsert.Capture
	SnapshotFile      = upsert.File
	SnapshotFiles     = upsert.Files
)

// The values that those hold.
const (
	ReplicasConsistent = upsert.Consistent
	ReplicasDiverged   = upsert.Diverged
	ComparedByKey      = upsert.PrimaryKeys
	NoPartition        = upsert.NoPartition
)

// ReplicaCheck is one check of an upsert table's replicas.
type ReplicaCheck struct {
	store.ReplicaCheck
	// Summary is set once the check has Succeeded.
	Summary *upsert.Summary `json:"summary"`
}

func presentCheck(stored store.ReplicaCheck) ReplicaCheck {
	check := ReplicaCheck{ReplicaCheck: stored}
	// Only a check without a verdict has nothing to decode.
	_ = json.Unmarshal(stored.Summary, &check.Summary)
	return check
}

// ReplicaCheckDetail is a check and its report, which only the newest and those at which a difference began keep.
type ReplicaCheckDetail struct {
	ReplicaCheck
	Report *ReplicaReport `json:"report"`
}

// UpsertTable is an upsert table of a cluster, a dataset's or not, and what is known of its replicas.
type UpsertTable struct {
	Name string `json:"name"`
	// Config is in a list only, and there only for a table that Pinot has.
	Config *pinot.UpsertTable `json:"config,omitempty"`
	store.CheckedTable
	// Latest is the newest check that Succeeded.
	Latest *ReplicaCheck `json:"latest"`
}
