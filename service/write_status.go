package service

import (
	"context"

	"decant/problem"
	"decant/store"
)

// OpenRun creates the empty table of a dataset that takes writes.
const OpenRun = store.OpenRun

// WriteReport is what has become of the rows written to a dataset.
type WriteReport struct {
	store.WriteStatus
	Health Health      `json:"health"`
	Limits WriteLimits `json:"limits"`
	// Rejects are the latest, newest first.
	Rejects []store.WriteReject `json:"rejects"`
}

// Writes reports on a dataset that takes writes. It asks Postgres only.
func (s *Service) Writes(ctx context.Context, actor Actor, datasetID string) (WriteReport, error) {
	owner, err := s.Dataset(ctx, actor, datasetID)
	if err != nil {
		return WriteReport{}, err
	}
	statuses, err := s.db.WriteStatuses(ctx, []string{datasetID})
	if err != nil {
		return WriteReport{}, err
	}
	if len(statuses) == 0 {
		return WriteReport{}, problem.New(problem.Conflict, "Dataset %s does not take writes, or its table has not been created yet. See its page.", owner.Name)
	}
	report := WriteReport{WriteStatus: statuses[0], Health: writeHealth(statuses[0], s.now()), Limits: s.writes.WriteLimits}
	report.Rejects, err = s.db.WriteRejects(ctx, datasetID)
	return report, err
}
