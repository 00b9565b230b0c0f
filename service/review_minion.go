package service

import (
	"context"
	"slices"

	"decant/connectors"
	"decant/dataset"
	"decant/ingest"
	"decant/ingest/syncs"
)

// reviewEngine gives a review the Spec and the notes of the minion engine, if the draft chooses that.
func (s *Service) reviewEngine(ctx context.Context, actor Actor, r *Review) error {
	if r.Draft.Spec.Sync.Engine != dataset.Minion {
		return nil
	}
	verdict, err := s.askMinions(ctx, actor, r.Draft.ClusterID, r.Draft.Spec, nil)
	if err != nil {
		return err
	}
	report := *r.Report
	report.Spec, report.TimeColumn = verdict.Spec, verdict.Spec.Table.Time()
	report.Columns = slices.Clone(report.Columns)
	for i, column := range verdict.Spec.Mapping.Stored() {
		if i < len(report.Columns) && report.Columns[i].Source == column.Source {
			report.Columns[i].Name = column.Name
		}
	}
	r.Report, r.Notes = &report, append(r.Notes, verdict.Notes...)
	return nil
}

// checkEngine refuses to move a dataset to the minion engine if that would misread its files.
func (s *Service) checkEngine(ctx context.Context, actor Actor, owner Dataset, before dataset.Engine) error {
	if owner.Spec.Sync.Engine != dataset.Minion || before == dataset.Minion {
		return nil
	}
	var existing *dataset.Spec
	if owner.Loaded {
		existing = &owner.Spec
	}
	_, err := s.askMinions(ctx, actor, owner.ClusterID, owner.Spec, existing)
	return err
}

// askMinions judges by a sample of the source's files. A run examines them all.
func (s *Service) askMinions(ctx context.Context, actor Actor, clusterID string, spec dataset.Spec, existing *dataset.Spec) (ingest.MinionVerdict, error) {
	client, err := s.connect(ctx, actor, clusterID)
	if err != nil {
		return ingest.MinionVerdict{}, err
	}
	defer client.Close()
	return withSource(ctx, s, actor.TeamID, spec.Source.Connection, func(ctx context.Context, source connectors.DataSourceExplorer) (verdict ingest.MinionVerdict, _ error) {
		access, err := ingest.MinionAccess(source, spec.Source.Path)
		if err != nil {
			return verdict, err
		}
		inputs, err := syncs.Sample(ctx, source, spec)
		if err != nil {
			return verdict, inSource(err)
		}
		if err := s.inspecting.Acquire(ctx, 1); err != nil {
			return verdict, err
		}
		defer s.inspecting.Release(1)
		verdict, err = ingest.CheckMinion(ctx, client, inputs, spec, existing, s.resources.Files.ScratchDir())
		if access.KeyID != "" {
			verdict.Notes = append(verdict.Notes, "The connection's keys go to Pinot with each task. For a day, anyone who can read the controller's API can see them there, "+
				"so use keys that can only read this bucket.")
		} else {
			verdict.Notes = append(verdict.Notes, "Pinot's controller and minions read the bucket with their own AWS identity, which must be allowed to.")
		}
		return verdict, err
	})
}
