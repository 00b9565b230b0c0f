package api

import (
	"io"
	"net/http"

	"decant/ingest"
	"decant/service"
)

func (s *server) backfillRoutes() []route {
	const all, one = prefix + "/backfills", prefix + "/backfills/:id"
	upload := replying(http.MethodPost, one+"/uploads", "addBackfillUploads", "Add files: one as the body, or any number as multipart/form-data.",
		func(c call) (service.Page[service.Upload], error) {
			return whole(s.addUploads(c, func(name string, content io.Reader) (service.Upload, error) {
				return s.service.AddBackfillUpload(c.ctx, c.actor, c.id, name, content)
			}))
		}).with("name", "string", "The name of the file that is the body.").answering(http.StatusCreated)
	upload.takesFiles = true

	return tagged("Backfill and undo",
		listingWhole(prefix+"/clusters/:id/offline-tables", "listOfflineTables", "List the names of a cluster's offline tables.",
			service.Ascending(func(name string) string { return name }),
			func(c call) ([]string, error) { return s.service.OfflineTables(c.ctx, c.actor, c.id) }),
		listing(all, "listBackfills", "List the backfills that have not been approved.",
			func(c call, paging service.Paging) (service.Page[service.Backfill], error) {
				return s.service.Backfills(c.ctx, c.actor, paging)
			}),
		exchanging(http.MethodPost, all, "createBackfill", "Start a backfill of a dataset or of any offline table, or take up that of a failed run.",
			func(c call, target service.BackfillTarget) (service.Backfill, error) {
				return s.service.CreateBackfill(c.ctx, c.actor, target)
			}).answering(http.StatusCreated),
		replying(http.MethodGet, one, "getBackfill", "Get a backfill, with its plan once that is made.",
			func(c call) (service.Backfill, error) { return s.service.Backfill(c.ctx, c.actor, c.id) }),
		silent(http.MethodDelete, one, "deleteBackfill", "Discard a backfill and its files.",
			func(c call) error { return s.service.DeleteBackfill(c.ctx, c.actor, c.id) }),
		listingWhole(one+"/days", "countRowsPerDay", "Count the table's rows by day, in UTC.",
			service.Ascending(func(d ingest.DayRows) string { return d.Day }),
			func(c call) ([]ingest.DayRows, error) { return s.service.RowsPerDay(c.ctx, c.actor, c.id) }),
		exchanging(http.MethodPut, one+"/settings", "updateBackfill", "Replace the range and the choice of input. This drops the plan.",
			func(c call, settings service.BackfillSettings) (service.Backfill, error) {
				return s.service.EditBackfill(c.ctx, c.actor, c.id, func(old *service.BackfillSettings) { *old = settings })
			}),
		upload,
		silent(http.MethodDelete, one+"/uploads/:upload_id", "removeBackfillUpload", "Take a file out of a backfill.",
			func(c call) error { return s.service.RemoveBackfillUpload(c.ctx, c.actor, c.id, c.Param("upload_id")) }),
		replying(http.MethodPost, one+"/plan", "planBackfill", "Have the plan made. The backfill's state is planning until it is.",
			func(c call) (service.Backfill, error) { return s.service.PlanBackfill(c.ctx, c.actor, c.id) }).answering(http.StatusAccepted),
		exchanging(http.MethodPost, one+"/approve", "approveBackfill", "Queue the plan's run. Approving twice returns the same run.",
			func(c call, approval service.Approval) (service.Run, error) {
				return s.service.ApproveBackfill(c.ctx, c.actor, c.id, approval)
			}).answering(http.StatusAccepted),
		replying(http.MethodGet, prefix+"/runs/:id/undo", "checkUndo", "Tell what an undo would do, and what stands in its way.",
			func(c call) (service.UndoCheck, error) { return s.service.CheckUndo(c.ctx, c.actor, c.id) }),
		replying(http.MethodPost, prefix+"/runs/:id/undo", "undoRun", "Queue a run that takes this one back. Asking twice returns the same run.",
			func(c call) (service.Run, error) { return s.service.UndoRun(c.ctx, c.actor, c.id) }).answering(http.StatusAccepted),
	)
}
