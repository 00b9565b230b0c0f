package api

import (
	"net/http"

	"decant/ingest/trial"
	"decant/service"
)

func (s *server) adviceRoutes() []route {
	const draft, dataset = prefix + "/drafts/:id", prefix + "/datasets/:id"
	return tagged("Indexes",
		listingWhole(draft+"/index-choices", "getIndexChoices", "List each column's indexes, with the reason for each that it cannot have.",
			service.AsGiven[service.ColumnIndexes](),
			func(c call) ([]service.ColumnIndexes, error) {
				preview, err := s.service.Preview(c.ctx, c.actor, c.id, service.PreviewInput{})
				return preview.IndexChoices(), err
			}),
		replying(http.MethodPost, draft+"/trial", "tryDraft", "Run the Spec's queries on a sample in two scratch tables, with and without the indexes.",
			func(c call) (*trial.Result, error) { return s.service.TryDraft(c.ctx, c.actor, c.id) }),
		exchanging(http.MethodPost, dataset+"/advice", "adviseDataset", "Advise on a dataset's queries and any further ones, and save those if asked.",
			func(c call, input service.AdviceInput) (service.DatasetAdvice, error) {
				return s.service.AdviseDataset(c.ctx, c.actor, c.id, input)
			}),
		listingWhole(dataset+"/queries", "listSavedQueries", "List a dataset's saved queries.",
			service.Ascending(func(q service.SavedQuery) string { return q.ID }),
			func(c call) ([]service.SavedQuery, error) { return s.service.SavedQueries(c.ctx, c.actor, c.id) }),
		silent(http.MethodDelete, dataset+"/queries/:query_id", "deleteSavedQuery", "Delete a saved query.",
			func(c call) error { return s.service.DeleteSavedQuery(c.ctx, c.actor, c.id, c.Param("query_id")) }),
	)
}
