package handlers

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"decant/problem"
	"decant/service"
	"decant/web"
)

func (s *site) showDeleteDataset(c echo.Context) error {
	d, err := s.service.Dataset(c.Request().Context(), actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	return s.show(c, web.DeleteDatasetPage(d, web.Form{}))
}

func (s *site) deleteDataset(c echo.Context) error {
	ctx := c.Request().Context()
	d, err := s.service.Dataset(ctx, actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	page := func(form web.Form) templ.Component { return web.DeleteDatasetPage(d, form) }
	if trimmed(c, "confirm") != d.Name {
		return s.showRefusal(c, problem.New(problem.Invalid, "That is not the table's name; type %s.", d.Name).At("confirm"), page)
	}
	options := service.DeleteOptions{KeepTable: posted(c, "keep_table") != "", DiscardWaiting: posted(c, "discard_waiting") != ""}
	run, err := s.service.DeleteDataset(ctx, actor(c), d.ID, options)
	if err != nil {
		return s.showRefusal(c, err, page)
	}
	return redirect(c, web.DeletionPath(run.ID))
}

// showDeletion follows a run whose last act is to remove itself.
func (s *site) showDeletion(c echo.Context) error {
	err := s.showRun(c)
	if err != nil && problem.CodeOf(err) == problem.NotFound {
		return s.redirectWithNotice(c, "/", datasetDeleted)
	}
	return err
}
