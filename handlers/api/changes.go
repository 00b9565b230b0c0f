package api

import (
	"net/http"
	"strconv"

	"decant/pinot"
	"decant/service"
)

func (s *server) changeRoutes() []route {
	const dataset = prefix + "/datasets/:id"
	return tagged("Live datasets",
		exchanging(http.MethodPost, dataset+"/change-plan", "planChange", "Say what it takes to give a live dataset another Spec.",
			func(c call, input service.ChangeInput) (service.ChangePlan, error) {
				return s.service.PlanChange(c.ctx, c.actor, c.id, input)
			}),
		exchanging(http.MethodPost, dataset+"/changes", "applyChange", "Queue the run that gives a live dataset another Spec.",
			func(c call, input service.ChangeInput) (service.Run, error) {
				return s.service.ApplyChange(c.ctx, c.actor, c.id, input)
			}),
		listingWhole(dataset+"/outside-changes", "listOutsideChanges", "List the settings that Pinot has otherwise than the Spec says.",
			service.AsGiven[pinot.Difference](),
			func(c call) ([]pinot.Difference, error) { return s.service.OutsideChanges(c.ctx, c.actor, c.id) }),
		replying(http.MethodGet, dataset+"/comparisons/:from/:to", "compareSpecs", "Compare two versions of a dataset's Spec.",
			func(c call) (service.SpecComparison, error) {
				from, _ := strconv.ParseInt(c.Param("from"), 10, 32) // what is no number names no version
				to, _ := strconv.ParseInt(c.Param("to"), 10, 32)
				return s.service.CompareSpecs(c.ctx, c.actor, c.id, int(from), int(to))
			}),
		exchanging(http.MethodPost, dataset+"/query", "queryDataset", "Run SQL that only reads, on the tables of your datasets.",
			func(c call, input service.QueryInput) (service.QueryAnswer, error) {
				return s.service.Query(c.ctx, c.actor, c.id, input)
			}),
		exchanging(http.MethodPost, prefix+"/adoptions", "adoptTable", "Make an existing offline table a dataset.",
			func(c call, input service.AdoptInput) (service.Run, error) {
				return s.service.AdoptTable(c.ctx, c.actor, input)
			}),
	)
}
