package service

import (
	"cmp"
	"context"

	"decant/connectors"
	"decant/dataset"
	"decant/problem"
	"decant/store"
)

// SyncSettings are the parts of a synced dataset's Spec that can be edited.
type SyncSettings struct {
	Sync dataset.Sync `json:"sync"`
	// MaxRejected is the error budget; its faults are at "mapping.max_rejected".
	MaxRejected string `json:"max_rejected,omitempty"`
	// Path, if set, replaces that of a source of files. A file that no longer matches counts as deleted.
	Path string `json:"path,omitempty"`
	// DateOrder and DecimalMark, if set, answer the questions that later rows raise.
	DateOrder   dataset.DateOrder `json:"date_order,omitempty"`
	DecimalMark string            `json:"decimal_mark,omitempty"`
	// SpecVersion, if set, is the one that the edit was made on.
	SpecVersion int `json:"spec_version,omitempty"`
}

func (settings SyncSettings) applyTo(spec *dataset.Spec) {
	mapping := &spec.Mapping
	spec.Sync, spec.Source.Path, mapping.MaxRejected = settings.Sync, cmp.Or(settings.Path, spec.Source.Path), settings.MaxRejected
	mapping.DateOrder, mapping.DecimalMark = cmp.Or(settings.DateOrder, mapping.DateOrder), cmp.Or(settings.DecimalMark, mapping.DecimalMark)
}

// DriftAnswer says what to do about a dataset's NewFields.
type DriftAnswer struct {
	// Choice is dataset.AddColumns or dataset.IgnoreFields.
	Choice dataset.DriftPolicy `json:"choice"`
}

// SyncNow queues a sync, even of a paused dataset. If one is queued or running, it returns that one.
func (s *Service) SyncNow(ctx context.Context, actor Actor, datasetID string) (Run, error) {
	return transact(ctx, s, actor, edit, func(tx store.Tx) (Run, error) {
		owner, err := synced(tx.LockDataset(ctx, actor.TeamID, datasetID))
		if err != nil {
			return Run{}, err
		}
		if owner.LastRun.Kind == SyncRun && !owner.LastRun.State.Finished() {
			return *owner.LastRun, nil
		}
		return s.enqueue(ctx, tx, actor, owner, Run{Kind: SyncRun, SpecVersion: owner.SpecVersion}, nil)
	})
}

// PauseSync stops a dataset's schedule. A sync that has started goes on.
func (s *Service) PauseSync(ctx context.Context, actor Actor, datasetID string) (Dataset, error) {
	return s.changeSchedule(ctx, actor, datasetID, func(_ store.Tx, owner *Dataset) error {
		owner.Paused = true
		return nil
	})
}

// ResumeSync starts a dataset's schedule again, from its next time.
func (s *Service) ResumeSync(ctx context.Context, actor Actor, datasetID string) (Dataset, error) {
	return s.changeSchedule(ctx, actor, datasetID, func(_ store.Tx, owner *Dataset) error {
		owner.Paused = false
		return nil
	})
}

// UpdateSync gives a synced dataset a new Spec version with these settings.
func (s *Service) UpdateSync(ctx context.Context, actor Actor, datasetID string, settings SyncSettings) (Dataset, error) {
	if err := actor.may(edit); err != nil {
		return Dataset{}, err
	}
	seen, err := synced(s.db.Dataset(ctx, actor.TeamID, datasetID))
	if err != nil {
		return Dataset{}, err
	}
	cursor, engine := seen.Spec.Sync.Cursor, seen.Spec.Sync.Engine
	if settings.Path != "" && settings.Path != seen.Spec.Source.Path {
		if _, err := s.CountFiles(ctx, actor, seen.ConnectionID, connectors.Selection{Path: settings.Path}); err != nil {
			for _, fault := range problem.All(err) {
				fault.Field = "source.path"
			}
			return Dataset{}, err
		}
	}
	settings.applyTo(&seen.Spec)
	err = seen.Spec.Validate()
	switch {
	case err != nil || settings.Sync.Cursor == cursor:
	case seen.Loaded && cursor != "" && settings.Sync.Cursor != "":
		err = problem.New(problem.Invalid, "Earlier syncs went by column %s, and another cursor would lose or double rows. "+
			"Sync once without a cursor, which replaces all rows, and then choose the new one.", cursor).At("sync.cursor")
	default:
		err = s.checkSync(ctx, actor.TeamID, seen.Spec)
	}
	if err == nil {
		err = s.checkEngine(ctx, actor, seen, engine)
	}
	if err != nil {
		return Dataset{}, err
	}
	return s.changeSchedule(ctx, actor, datasetID, func(tx store.Tx, owner *Dataset) (err error) {
		if owner.SpecVersion != cmp.Or(settings.SpecVersion, owner.SpecVersion) {
			return problem.New(problem.Conflict, "The dataset has changed since you last saw it. Look at it again, then repeat this.").At("spec_version")
		}
		settings.applyTo(&owner.Spec)
		if cmp.Or(settings.Sync.OnDrift, dataset.AskFirst) != dataset.AskFirst {
			owner.NewFields = nil // the policy is the answer
		}
		owner.SpecVersion, err = tx.EnsureSpecVersion(ctx, owner.ID, owner.Spec, actor.Name)
		return err
	})
}

// AnswerDrift settles a dataset's NewFields, queues the sync that they stopped, and lets the schedule go on. Fields that
// appear later are asked about again.
func (s *Service) AnswerDrift(ctx context.Context, actor Actor, datasetID string, answer DriftAnswer) (Run, error) {
	var run Run
	_, err := s.changeSchedule(ctx, actor, datasetID, func(tx store.Tx, owner *Dataset) error {
		spec := owner.Spec.Clone()
		switch {
		case len(owner.NewFields) == 0:
			return problem.New(problem.Conflict, "Dataset %s has no new fields to decide on. Someone may have answered already.", owner.Name)
		case !owner.LastRun.State.Finished():
			return problem.New(problem.Conflict, "Run %d has not finished. Answer when it has.", owner.LastRun.Number)
		case answer.Choice == dataset.AddColumns:
			spec.Sync.OnDrift = dataset.AddColumns
		case answer.Choice == dataset.IgnoreFields:
			for _, field := range owner.NewFields {
				spec.Mapping.Columns = append(spec.Mapping.Columns, dataset.Column{Source: field, Drop: true})
			}
		default:
			return problem.New(problem.Invalid, "The choice must be %s or %s.", dataset.AddColumns, dataset.IgnoreFields).At("choice")
		}
		version, err := tx.EnsureSpecVersion(ctx, owner.ID, spec, actor.Name)
		if err != nil {
			return err
		}
		if owner.NewFields = nil; answer.Choice == dataset.IgnoreFields {
			owner.SpecVersion = version
		}
		run, err = s.enqueue(ctx, tx, actor, *owner, Run{Kind: SyncRun, SpecVersion: version}, nil)
		return err
	})
	return run, err
}

func (s *Service) changeSchedule(ctx context.Context, actor Actor, datasetID string, change func(store.Tx, *Dataset) error) (Dataset, error) {
	return transact(ctx, s, actor, edit, func(tx store.Tx) (Dataset, error) {
		owner, err := synced(tx.LockDataset(ctx, actor.TeamID, datasetID))
		if err != nil {
			return Dataset{}, err
		}
		if err := change(tx, &owner); err != nil {
			return Dataset{}, err
		}
		if err := tx.SaveSchedule(ctx, owner, s.now()); err != nil {
			return Dataset{}, err
		}
		return tx.Dataset(ctx, actor.TeamID, datasetID)
	})
}

func synced(owner Dataset, err error) (Dataset, error) {
	switch {
	case err != nil:
		return Dataset{}, err
	case owner.Spec.ReadsMessages():
		return Dataset{}, problem.New(problem.Conflict, "Dataset %s is filled from a stream, so it has no syncs.", owner.Name)
	case owner.ConnectionID == "":
		return Dataset{}, problem.New(problem.Conflict, "Dataset %s is filled by uploads, so it has no syncs. Add files to it instead.", owner.Name)
	case owner.State != Active:
		return Dataset{}, beingDeleted(owner)
	default:
		return owner, nil
	}
}
