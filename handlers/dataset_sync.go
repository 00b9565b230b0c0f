package handlers

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"decant/dataset"
	"decant/problem"
	"decant/service"
	"decant/web"
)

// assignSync reports whether the form asks for a cron expression that it does not hold yet.
func assignSync(c echo.Context, sync *dataset.Sync) (awaited bool) {
	assign(c, "sync.time_zone", &sync.TimeZone)
	assignExactly(c, "sync.cursor", &sync.Cursor)
	assign(c, "sync.on_delete", &sync.OnDelete)
	assign(c, "sync.on_drift", &sync.OnDrift)
	assign(c, dataset.EngineField, &sync.Engine)
	return assignChoice(c, "sync.schedule", &sync.Schedule)
}

func (s *site) syncForm(c echo.Context) (form web.SyncForm, err error) {
	if form.Dataset, err = s.service.Dataset(c.Request().Context(), actor(c), c.Param("id")); err == nil {
		_, form.Connector, err = s.connection(c, form.Dataset.ConnectionID)
	}
	return form, err
}

func (s *site) showSync(c echo.Context) error {
	form, err := s.syncForm(c)
	if err != nil {
		return err
	}
	return s.show(c, web.SyncPage(form))
}

// editSync saves the settings, or only draws the form again with their next times.
func (s *site) editSync(c echo.Context) error {
	view, err := s.syncForm(c)
	if err != nil {
		return err
	}
	sync := &view.Dataset.Spec.Sync
	awaited := assignSync(c, sync)
	if c.QueryParam("intent") == "redraw" {
		view.Form.Values = c.Request().PostForm
		return s.show(c, web.SyncPage(view))
	}
	if awaited {
		err = problem.New(problem.Invalid, "Enter a cron expression, such as 30 2 * * *.").At("sync.schedule")
	} else {
		settings := service.SyncSettings{
			Sync: *sync, MaxRejected: trimmed(c, "mapping.max_rejected"), Path: trimmed(c, "source.path"),
			DateOrder: dataset.DateOrder(trimmed(c, "mapping.date_order")), DecimalMark: trimmed(c, "mapping.decimal_mark"),
		}
		_, err = s.service.UpdateSync(c.Request().Context(), actor(c), view.Dataset.ID, settings)
	}
	if err != nil {
		return s.showRefusal(c, err, func(form web.Form) templ.Component {
			view.Form = form
			return web.SyncPage(view)
		})
	}
	return redirect(c, web.DatasetPath(view.Dataset.ID))
}

func (s *site) syncNow(c echo.Context) error {
	run, err := s.service.SyncNow(c.Request().Context(), actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	return redirect(c, web.RunPath(run.ID))
}

func (s *site) pauseSync(c echo.Context) error {
	if _, err := s.service.PauseSync(c.Request().Context(), actor(c), c.Param("id")); err != nil {
		return err
	}
	return redirect(c, web.DatasetPath(c.Param("id")))
}

func (s *site) resumeSync(c echo.Context) error {
	if _, err := s.service.ResumeSync(c.Request().Context(), actor(c), c.Param("id")); err != nil {
		return err
	}
	return redirect(c, web.DatasetPath(c.Param("id")))
}

func (s *site) answerDrift(c echo.Context) error {
	answer := service.DriftAnswer{Choice: dataset.DriftPolicy(c.QueryParam("choice"))}
	run, err := s.service.AnswerDrift(c.Request().Context(), actor(c), c.Param("id"), answer)
	if err != nil {
		return err
	}
	return redirect(c, web.RunPath(run.ID))
}
