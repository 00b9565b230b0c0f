package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"decant/dataset"
	"decant/ingest"
	"decant/problem"
	"decant/store"
)

// DraftChange is an edit. A nil Spec and an empty ClusterID stay as they are.
type DraftChange struct {
	// Revision is the one that the edit was made on.
	Revision  int           `json:"revision"`
	Spec      *dataset.Spec `json:"spec,omitempty"`
	ClusterID string        `json:"cluster_id,omitempty"`
}

var errStale = errors.New("stale revision")

// UpdateDraft saves an edit. If the edit is invalid, or brings a fault that the draft did not have, it saves nothing and
// returns a problem.List. An edit of an older revision is a problem.Conflict at "revision".
func (s *Service) UpdateDraft(ctx context.Context, actor Actor, id string, change DraftChange) (Draft, error) {
	draft, err := s.editableDraft(ctx, actor, id)
	if err != nil {
		return Draft{}, err
	}
	if change.Revision == 0 {
		return Draft{}, problem.New(problem.Invalid, "Give the revision that the edit was made on; the draft is at %d.", draft.Revision).At("revision")
	}
	if change.Revision != draft.Revision {
		return Draft{}, staleRevision()
	}
	edited := draft
	edited.ClusterID = cmp.Or(change.ClusterID, draft.ClusterID)
	if change.Spec != nil {
		edited.Spec = change.Spec.Clone()
	}
	if edited.Kind != CreateDraft {
		edited.Spec.Name = cmp.Or(edited.Spec.Name, draft.Spec.Name)
	}
	edited.Spec.Name = s.nameAfterSource(ctx, actor, draft, edited)
	if err := s.checkEdit(ctx, actor, draft, edited); err != nil {
		return Draft{}, err
	}
	return transact(ctx, s, actor, edit, func(tx store.Tx) (Draft, error) {
		current, err := lockOpenDraft(ctx, tx, actor, id)
		if err != nil {
			return Draft{}, err
		}
		if current.Revision != draft.Revision {
			return Draft{}, staleRevision()
		}
		if err := tx.SaveDraft(ctx, edited); err != nil {
			return Draft{}, err
		}
		return tx.Draft(ctx, actor.TeamID, id)
	})
}

// EditDraft is UpdateDraft for one choice, which choose makes in a copy of the draft's Spec. With revision 0 the choice
// applies to whatever the draft holds, and choose is called again if someone else got in first.
func (s *Service) EditDraft(ctx context.Context, actor Actor, id string, revision int, choose func(*dataset.Spec) error) (Draft, error) {
	const tries = 5
	for try := 1; ; try++ {
		draft, err := s.editableDraft(ctx, actor, id)
		if err != nil {
			return Draft{}, err
		}
		if err := choose(&draft.Spec); err != nil {
			return Draft{}, err
		}
		draft, err = s.UpdateDraft(ctx, actor, id, DraftChange{Revision: cmp.Or(revision, draft.Revision), Spec: &draft.Spec})
		if revision != 0 || try == tries || !errors.Is(err, errStale) {
			return draft, err
		}
	}
}

func (s *Service) checkEdit(ctx context.Context, actor Actor, before, after Draft) error {
	var faults problem.List
	if before.Kind != CreateDraft && after.ClusterID != before.ClusterID {
		faults.Add("cluster_id", "A dataset stays on its cluster. Create a new dataset to load into another.")
	}
	if before.Kind != CreateDraft && after.Spec.Name != before.Spec.Name {
		faults.Add("name", "Pinot cannot rename a table. Create a new dataset to load under another name.")
	}
	if before.Kind == MendDraft && !reflect.DeepEqual(after.Spec.Reader, before.Spec.Reader) {
		faults.Add("reader", "Rejected rows are found by their line, so the files must be read as before. Change only the Mapping.")
	}
	if err := cmp.Or(faults.Err(), after.Spec.Validate(), checkClusterChoice(ctx, s.db.Queries, actor, after.ClusterID)); err != nil {
		return err
	}
	if after.Spec.Source != before.Spec.Source {
		// Like an uploaded file, a selection is kept even if it cannot be read, and the preview says why.
		return s.checkSourceChoice(ctx, before, after)
	}
	next, err := s.preview(ctx, after, 0)
	if err != nil || len(next.Problems) == 0 {
		return err
	}
	// Faults that were there before do not stop an edit, or a draft with two could never be mended.
	last, err := s.preview(ctx, before, 0)
	if err != nil {
		return err
	}
	for _, fault := range next.Problems {
		known := slices.ContainsFunc(last.Problems, func(old *problem.Error) bool { return old.Message == fault.Message })
		stillUnreadable := last.Report == nil && fault.Code != problem.Invalid
		if !known && !stillUnreadable && fault.Code != problem.Unavailable {
			faults = append(faults, inGivenSpec(fault, next.Report, after.Spec))
		}
	}
	return faults.Err()
}

func staleRevision() error {
	return problem.New(problem.Conflict, "The draft has changed since you last saw it. Look at it again, then repeat this.").At("revision").Because(errStale)
}

// inGivenSpec moves a fault of a report's resolved Spec to the column of the given Spec that it comes from.
func inGivenSpec(fault *problem.Error, report *ingest.Report, given dataset.Spec) *problem.Error {
	var i int
	var key string
	if _, err := fmt.Sscanf(fault.Field, "mapping.columns[%d].%s", &i, &key); err != nil || report == nil {
		return fault
	}
	resolved, moved := report.Spec.Mapping.Columns[i], *fault
	j := slices.IndexFunc(given.Mapping.Columns, func(c dataset.Column) bool {
		if c.IsDerived() || resolved.IsDerived() {
			return c.Name == resolved.Name
		}
		return dataset.MatchKey(c.Field()) == dataset.MatchKey(resolved.Field())
	})
	if j < 0 {
		return moved.At("mapping.columns")
	}
	return moved.At(dataset.ColumnPath(j, key))
}
