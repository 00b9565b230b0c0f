package service

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"decant/dataset"
	"decant/problem"
	"decant/store"
)

// DraftInput says what a new draft is for. When it is empty, that is a new dataset on the default cluster.
type DraftInput struct {
	ClusterID string `json:"cluster_id,omitempty"`
	// DatasetID asks for a draft that adds files to this dataset.
	DatasetID string `json:"dataset_id,omitempty"`
	// MendsRunID asks for a draft that loads this run's rejected rows. If one is open, that one is returned.
	MendsRunID string `json:"mends_run_id,omitempty"`
}

// DraftChange is an edit. A nil Spec and an empty ClusterID stay as they are.
type DraftChange struct {
	// Revision is the one that the edit was made on.
	Revision  int           `json:"revision"`
	Spec      *dataset.Spec `json:"spec,omitempty"`
	ClusterID string        `json:"cluster_id,omitempty"`
}

var errStale = errors.New("stale revision")

// CreateDraft starts a draft.
func (s *Service) CreateDraft(ctx context.Context, actor Actor, input DraftInput) (Draft, error) {
	return transact(ctx, s, actor, edit, func(tx store.Tx) (Draft, error) {
		if input.MendsRunID != "" {
			return mendDraft(ctx, tx, actor, input.MendsRunID)
		}
		draft := Draft{
			TeamID: actor.TeamID, Kind: CreateDraft, ClusterID: input.ClusterID, CreatedBy: actor.Name,
			Spec: dataset.Spec{Mapping: dataset.Mapping{AddFields: true}},
		}
		if input.DatasetID != "" {
			owner, err := tx.LockDataset(ctx, actor.TeamID, input.DatasetID)
			if err != nil {
				return Draft{}, err
			}
			if err := checkTakesFiles(owner); err != nil {
				return Draft{}, err
			}
			draft.Kind, draft.DatasetID, draft.ClusterID, draft.Spec.Name = AppendDraft, owner.ID, owner.ClusterID, owner.Name
		} else if err := checkClusterChoice(ctx, tx.Queries, actor, input.ClusterID); err != nil {
			return Draft{}, err
		}
		return tx.InsertDraft(ctx, draft, "")
	})
}

func mendDraft(ctx context.Context, tx store.Tx, actor Actor, runID string) (Draft, error) {
	detail, owner, err := lockRunDetail(ctx, tx, actor, runID)
	if err != nil {
		return Draft{}, err
	}
	if !detail.CanMend {
		return Draft{}, problem.New(problem.Conflict, "Run %d has no rejected rows left to load. Only those of a successful run can be mended, once.", detail.Number)
	}
	if open, err := tx.DraftMending(ctx, runID); problem.CodeOf(err) != problem.NotFound {
		return open, err
	}
	version, err := tx.SpecVersion(ctx, owner.ID, detail.Result.SpecVersion)
	if err != nil {
		return Draft{}, err
	}
	return tx.InsertDraft(ctx, Draft{
		TeamID: actor.TeamID, Kind: MendDraft, Spec: version.Spec, ClusterID: owner.ClusterID, DatasetID: owner.ID,
		MendsRunID: runID, Uploads: detail.Uploads, CreatedBy: actor.Name,
	}, "")
}

func checkTakesFiles(owner Dataset) error {
	switch {
	case owner.State != Active:
		return problem.New(problem.Conflict, "Dataset %s is being deleted. Create a new one.", owner.Name)
	case !owner.Loaded:
		return problem.New(problem.Conflict, "The first run of %s has not succeeded. Wait for it, retry it, or go back to its draft.", owner.Name)
	default:
		return nil
	}
}

func checkClusterChoice(ctx context.Context, q store.Queries, actor Actor, id string) error {
	if id == "" {
		return nil
	}
	_, err := q.Cluster(ctx, actor.TeamID, id)
	if problem.CodeOf(err) == problem.NotFound {
		return problem.New(problem.Invalid, "That cluster is not registered. Choose another.").At("cluster_id")
	}
	return err
}

// Drafts lists the team's drafts that have not been launched.
func (s *Service) Drafts(ctx context.Context, actor Actor, paging Paging) (Page[Draft], error) {
	return list(actor, paging, func(d Draft) string { return d.ID }, func(window store.Window) ([]Draft, error) {
		return s.db.Drafts(ctx, actor.TeamID, window)
	})
}

// Draft returns one draft. One that was launched has a RunID and no Uploads.
func (s *Service) Draft(ctx context.Context, actor Actor, id string) (Draft, error) {
	if err := actor.may(view); err != nil {
		return Draft{}, err
	}
	return s.db.Draft(ctx, actor.TeamID, id)
}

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
		if !known && !stillUnreadable {
			faults = append(faults, fault)
		}
	}
	return faults.Err()
}

// DeleteDraft discards a draft, with the files that nothing else uses.
func (s *Service) DeleteDraft(ctx context.Context, actor Actor, id string) error {
	return s.change(ctx, actor, edit, func(tx store.Tx) error {
		draft, err := lockOpenDraft(ctx, tx, actor, id)
		if err != nil {
			return err
		}
		if err := tx.DeleteDraft(ctx, id); err != nil {
			return err
		}
		return s.releaseUploads(ctx, tx, store.UploadIDs(draft.Uploads))
	})
}

func (s *Service) editableDraft(ctx context.Context, actor Actor, id string) (Draft, error) {
	if err := actor.may(edit); err != nil {
		return Draft{}, err
	}
	return unlessLaunched(s.db.Draft(ctx, actor.TeamID, id))
}

func lockOpenDraft(ctx context.Context, tx store.Tx, actor Actor, id string) (Draft, error) {
	return unlessLaunched(tx.LockDraft(ctx, actor.TeamID, id))
}

func unlessLaunched(draft Draft, err error) (Draft, error) {
	if err == nil && draft.RunID != "" {
		return Draft{}, problem.New(problem.Conflict, "This draft has been launched and can no longer change. Open its run.")
	}
	return draft, err
}

func staleRevision() error {
	return problem.New(problem.Conflict, "The draft has changed since you last saw it. Look at it again, then repeat this.").At("revision").Because(errStale)
}
