package handlers

import (
	"io"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"decant/ingest"
	"decant/problem"
	"decant/service"
	"decant/web"
)

func (s *site) showBackfill(c echo.Context) error { return s.showBackfillAfter(c, "", nil) }

// showBackfillAfter shows a backfill as it is now, with the refusal of one of its forms, if there was one.
func (s *site) showBackfillAfter(c echo.Context, formID string, refusal error) (err error) {
	ctx, status := c.Request().Context(), http.StatusOK
	view := web.BackfillView{Kinds: s.service.Registry(), MaxUploadBytes: s.service.MaxUploadBytes()}
	if refusal != nil {
		status = http.StatusUnprocessableEntity
		if view.Form, err = refusedForm(c, formID, refusal); err != nil {
			return err
		}
	}
	if view.Backfill, err = s.service.Backfill(ctx, actor(c), c.Param("id")); err != nil {
		return err
	}
	if view.RunID != "" {
		return redirect(c, web.RunPath(view.RunID))
	}
	if view.Settings.Input == service.FromConnection {
		connections, err := s.service.Connections(ctx, actor(c), service.Paging{Limit: service.MaxPageSize})
		if view.Connections = connections.Items; err != nil {
			return err
		}
	}
	return s.render(c, status, web.BackfillPage(view))
}

func (s *site) showDays(c echo.Context) error {
	days, err := s.service.RowsPerDay(c.Request().Context(), actor(c), c.Param("id"))
	if err != nil && problem.CodeOf(err) == problem.Internal {
		return err
	}
	var around *ingest.Range
	if span, err := ingest.ParseRange(c.QueryParam("from"), c.QueryParam("to")+web.ShiftDay(c.QueryParam("last"), 1)); err == nil {
		around = &span
	}
	return s.show(c, web.DayPicker(c.Param("id"), days, around, problem.All(err).Error()))
}

func (s *site) editBackfill(c echo.Context) error {
	_, err := s.service.EditBackfill(c.Request().Context(), actor(c), c.Param("id"), func(settings *service.BackfillSettings) {
		assign(c, "from", &settings.From)
		assign(c, "to", &settings.To)
		if c.Request().PostForm.Has("last") {
			settings.To = web.ShiftDay(trimmed(c, "last"), 1)
		}
		assign(c, "input", &settings.Input)
		assignSwitch(c, "filter_outside", &settings.FilterOutside)
		assign(c, "mapping.date_order", &settings.Mapping.DateOrder)
		assign(c, "mapping.decimal_mark", &settings.Mapping.DecimalMark)
		assign(c, "mapping.time_zone", &settings.Mapping.TimeZone)
		assign(c, "mapping.max_rejected", &settings.Mapping.MaxRejected)

		source, before := &settings.Source, settings.Source
		assign(c, "source.connection", &source.Connection)
		assign(c, "source.path", &source.Path)
		assign(c, "source.query", &source.Query)
		// Whichever is new replaces what it makes meaningless.
		switch {
		case source.Connection != before.Connection:
			source.Path, source.Query = "", ""
		case source.Query != before.Query && source.Query != "":
			source.Path = ""
		case source.Path != before.Path && source.Path != "":
			source.Query = ""
		}
	})
	return s.showBackfillAfter(c, web.BackfillSettingsForm, err)
}

func (s *site) uploadToBackfill(c echo.Context) error {
	_, err := storeFiles(c, func(name string, content io.Reader) (service.Upload, error) {
		return s.service.AddBackfillUpload(c.Request().Context(), actor(c), c.Param("id"), name, content)
	})
	return s.showBackfillAfter(c, web.UploadForm, err)
}

func (s *site) removeFromBackfill(c echo.Context) error {
	return s.showBackfillAfter(c, web.UploadForm, s.service.RemoveBackfillUpload(c.Request().Context(), actor(c), c.Param("id"), c.Param("upload")))
}

func (s *site) planBackfill(c echo.Context) (err error) {
	ctx, id := c.Request().Context(), c.Param("id")
	if c.QueryParam("filter_outside") == "true" {
		_, err = s.service.EditBackfill(ctx, actor(c), id, func(settings *service.BackfillSettings) { settings.FilterOutside = true })
	}
	if err == nil {
		_, err = s.service.PlanBackfill(ctx, actor(c), id)
	}
	if b, _ := s.service.Backfill(ctx, actor(c), id); web.InWholeDays(b.Settings) {
		for _, fault := range problem.All(err) {
			if fault.Field == "to" {
				fault.Field, fault.Message = "last", "The last day must be a day, and not before the first."
			}
		}
	}
	return s.showBackfillAfter(c, web.PlanForm, err)
}

func (s *site) approveBackfill(c echo.Context) error {
	revision, err := strconv.Atoi(posted(c, "revision"))
	if err != nil || revision < 1 {
		return problem.New(problem.Invalid, "The form could not be read. Reload the page and try again.")
	}
	approval := service.Approval{Revision: revision, AcceptExpiry: posted(c, "accept_expiry") != "", MoveBoundary: posted(c, "move_boundary") != ""}
	_, err = s.service.ApproveBackfill(c.Request().Context(), actor(c), c.Param("id"), approval)
	if problem.CodeOf(err) == problem.Conflict { // the form may be gone from the page
		return s.showBackfillAfter(c, web.PlanForm, err)
	}
	return s.showBackfillAfter(c, web.ApprovalForm, err)
}
