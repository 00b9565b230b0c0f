package api

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"decant/ingest"
	"decant/service"
)

const rowsHelp = "The most rows to return: 20 by default, and up to 1000."

func (s *server) runRoutes() []route {
	const all, one = prefix + "/runs", prefix + "/runs/:id"
	return tagged("Runs",
		listing(all, "listRuns", "List the runs of all datasets.",
			func(c call, paging service.Paging) (service.Page[service.Run], error) {
				return s.service.Runs(c.ctx, c.actor, "", paging)
			}),
		replying(http.MethodGet, one, "getRun", "Get a run, with its progress or its result.",
			func(c call) (service.RunDetail, error) { return s.service.Run(c.ctx, c.actor, c.id) }),
		replying(http.MethodPost, one+"/cancel", "cancelRun", "Ask a run to stop.",
			func(c call) (service.Run, error) { return s.service.CancelRun(c.ctx, c.actor, c.id) }).answering(http.StatusAccepted),
		replying(http.MethodPost, one+"/retry", "retryRun", "Repeat a failed or canceled run as a new one.",
			func(c call) (service.Run, error) { return s.service.RetryRun(c.ctx, c.actor, c.id) }).answering(http.StatusAccepted),
		replying(http.MethodPost, one+"/accept-expiry", "acceptExpiry", "Repeat a load that stopped at rows older than the table's retention, and load them too.",
			func(c call) (service.Run, error) { return s.service.AcceptExpiry(c.ctx, c.actor, c.id) }).answering(http.StatusAccepted),
		replying(http.MethodPost, one+"/reopen", "reopenRun", "Turn a failed or canceled run back into a draft.",
			func(c call) (service.Draft, error) { return s.service.ReopenRun(c.ctx, c.actor, c.id) }).answering(http.StatusCreated),
		replying(http.MethodGet, one+"/rows", "getFirstRows", "Get some of the run's rows, as Pinot returns them.",
			func(c call) (service.Rows, error) {
				return s.service.FirstRows(c.ctx, c.actor, c.id, c.number("limit"))
			}).with("limit", "integer", rowsHelp),
		withRejectFilter(listing(one+"/rejects", "listRejects", "List the rejected rows.",
			func(c call, paging service.Paging) (service.Page[ingest.Reject], error) {
				return s.service.Rejects(c.ctx, c.actor, c.id, rejectFilter(c), paging)
			})),
		withRejectFilter(raw(http.MethodGet, one+"/rejects.csv", "downloadRejects", "Download the rejected rows, safe to open in a spreadsheet.", "text/csv",
			func(c call) error {
				c.Response().Header().Set(echo.HeaderContentType, "text/csv; charset=utf-8")
				c.Response().Header().Set(echo.HeaderContentDisposition, `attachment; filename="rejects.csv"`)
				return s.service.WriteRejects(c.ctx, c.actor, c.id, rejectFilter(c), c.Response())
			})),
	)
}

func withRejectFilter(r route) route {
	return r.with("column", "string", "Keep only this column's rejects.").with("cause", "string", "Keep only one cause of result.reject_causes.")
}

func rejectFilter(c call) service.RejectFilter {
	return service.RejectFilter{Column: c.QueryParam("column"), Cause: c.QueryParam("cause")}
}
