package service

import (
	"context"

	"decant/inference/advice"
	"decant/ingest"
	"decant/ingest/trial"
	"decant/problem"
	"decant/store"
)

// mostTrials bounds the trials that one process runs at once, each with a sample in memory and two tables in Pinot.
const mostTrials = 2

// TryDraft loads a sample of a new dataset into two scratch tables, with and without its indexes, and runs its queries
// on both. The tables are removed before it returns or, after a crash, by a worker.
func (s *Service) TryDraft(ctx context.Context, actor Actor, draftID string) (*trial.Result, error) {
	draft, err := s.editableDraft(ctx, actor, draftID)
	switch {
	case err != nil:
		return nil, err
	case draft.Kind != CreateDraft:
		return nil, problem.New(problem.Conflict, "This draft adds to a table, which keeps its indexes. Only a new dataset's can be tried.")
	case len(draft.Uploads) == 0 && !selects(draft.Spec):
		return nil, problem.New(problem.Invalid, "There are no rows to try the indexes on. Choose a source first.").At("file")
	case draft.ClusterID == "":
		return nil, problem.New(problem.Invalid, "A trial needs a Pinot cluster. Choose one first.").At("cluster_id")
	case len(draft.Spec.Table.Advice.Queries) == 0:
		return nil, problem.New(problem.Invalid, "There is no query to try. Add one first.").At("table.advice.queries")
	case !s.trying.TryAcquire(1):
		return nil, problem.New(problem.Unavailable, "%d other trials are running. Try again in a minute.", mostTrials)
	}
	defer s.trying.Release(1)
	var data advice.Data
	preview, err := s.cachedPreview(ctx, draft, ingest.InspectOptions{Sample: true, TempDir: s.resources.Files.ScratchDir(), TrialSample: &data})
	if err != nil {
		return nil, err
	}
	if err := preview.Problems.Err(); err != nil {
		return nil, err
	}
	client, err := s.connect(ctx, actor, draft.ClusterID)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	id := trial.NewID()
	err = s.change(ctx, actor, edit, func(tx store.Tx) error { return s.queue.RemoveTrial(ctx, tx, actor.TeamID, draft.ClusterID, id) })
	if err != nil {
		return nil, err
	}
	return trial.Run(ctx, client, id, preview.Report.Spec, data.Sample, s.resources.Files.ScratchDir())
}
