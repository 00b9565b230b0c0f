package api

import (
	"net/http"

	"decant/service"
)

func (s *server) datasetRoutes() []route {
	const all, one = prefix + "/datasets", prefix + "/datasets/:id"
	return tagged("Datasets",
		listing(all, "listDatasets", "List the datasets.",
			func(c call, paging service.Paging) (service.Page[service.Dataset], error) {
				return s.service.Datasets(c.ctx, c.actor, paging)
			}),
		replying(http.MethodGet, one, "getDataset", "Get a dataset.",
			func(c call) (service.Dataset, error) { return s.service.Dataset(c.ctx, c.actor, c.id) }),
		replying(http.MethodDelete, one, "deleteDataset", "Queue the run that deletes a dataset and its table. Both it and the dataset answer 404 once it is done.",
			func(c call) (service.Run, error) {
				return s.service.DeleteDataset(c.ctx, c.actor, c.id, service.DeleteOptions{
					KeepTable: c.QueryParam("keep_table") == "true", DiscardWaiting: c.QueryParam("discard_waiting") == "true",
				})
			}).with("keep_table", "boolean", "Leave the table in Pinot.").
			with("discard_waiting", "boolean", "With keep_table, go ahead even though written rows have yet to reach the table. They are lost.").answering(http.StatusAccepted),
		listing(one+"/versions", "listSpecVersions", "List the versions of a dataset's Spec.",
			func(c call, paging service.Paging) (service.Page[service.SpecVersion], error) {
				return s.service.SpecVersions(c.ctx, c.actor, c.id, paging)
			}),
		listing(one+"/runs", "listDatasetRuns", "List a dataset's runs.",
			func(c call, paging service.Paging) (service.Page[service.Run], error) {
				return s.service.Runs(c.ctx, c.actor, c.id, paging)
			}),
	)
}
