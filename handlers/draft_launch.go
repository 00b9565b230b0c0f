package handlers

import (
	"strconv"

	"github.com/labstack/echo/v4"

	"decant/service"
	"decant/web"
)

// launchDraft loads the revision that the person reviewed, and no later one.
func (s *site) launchDraft(c echo.Context) error {
	revision, _ := strconv.Atoi(posted(c, "revision"))
	run, err := s.service.Launch(c.Request().Context(), actor(c), c.Param("id"), service.LaunchInput{Revision: revision, Again: posted(c, "again") != ""})
	if err != nil {
		return s.showOutcome(c, placeOf(c), web.LaunchForm, err)
	}
	if run.Kind == service.OpenRun || run.Kind == service.StreamRun {
		return redirect(c, web.DatasetPath(run.DatasetID))
	}
	return redirect(c, web.RunPath(run.ID))
}
