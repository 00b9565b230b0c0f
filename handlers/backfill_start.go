package handlers

import (
	"cmp"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"decant/problem"
	"decant/service"
	"decant/web"
)

func (s *site) routeBackfills(private *echo.Group) {
	private.GET("/backfills", s.listBackfills)
	private.POST("/backfills", s.createBackfill)
	private.GET("/backfills/:id", s.showBackfill)
	private.GET("/backfills/:id/days", s.showDays)
	private.POST("/backfills/:id/settings", s.editBackfill)
	private.POST("/backfills/:id/files", s.uploadToBackfill)
	private.POST("/backfills/:id/files/:upload/remove", s.removeFromBackfill)
	private.POST("/backfills/:id/plan", s.planBackfill)
	private.POST("/backfills/:id/approve", s.approveBackfill)
	private.POST("/backfills/:id/discard", s.discardBackfill)
	private.POST("/runs/:id/accept-expiry", s.acceptExpiry)
	private.GET("/runs/:id/undo", s.checkUndo)
	private.POST("/runs/:id/undo", s.undoRun)
}

func (s *site) backfillStart(c echo.Context) (start web.BackfillStart, err error) {
	ctx := c.Request().Context()
	start.Cursor = c.QueryParam("cursor")
	if start.Open, err = s.service.Backfills(ctx, actor(c), service.Paging{Cursor: start.Cursor}); err != nil {
		return start, err
	}
	clusters, err := s.service.Clusters(ctx, actor(c), service.Paging{Limit: service.MaxPageSize})
	if start.Clusters = clusters.Items; err != nil || len(start.Clusters) == 0 {
		return start, err
	}
	start.ClusterID = cmp.Or(c.QueryParam("cluster"), start.Clusters[0].ID)
	if start.Tables, err = s.service.OfflineTables(ctx, actor(c), start.ClusterID); err != nil && problem.CodeOf(err) == problem.Internal {
		return start, err
	}
	start.Failure = problem.All(err).Error()
	return start, nil
}

func (s *site) listBackfills(c echo.Context) error {
	start, err := s.backfillStart(c)
	if err != nil {
		return err
	}
	return s.show(c, web.BackfillsPage(start))
}

func (s *site) createBackfill(c echo.Context) error {
	target := service.BackfillTarget{DatasetID: c.QueryParam("dataset"), RunID: c.QueryParam("run"), ClusterID: c.QueryParam("cluster"), Table: posted(c, "table")}
	b, refusal := s.service.CreateBackfill(c.Request().Context(), actor(c), target)
	if refusal == nil {
		return redirect(c, web.BackfillPath(b.ID))
	}
	if target.ClusterID == "" {
		return refusal
	}
	start, err := s.backfillStart(c)
	if err != nil {
		return err
	}
	return s.showRefusal(c, refusal, func(form web.Form) templ.Component {
		start.Form = form
		return web.BackfillsPage(start)
	})
}

func (s *site) discardBackfill(c echo.Context) error {
	ctx := c.Request().Context()
	b, err := s.service.Backfill(ctx, actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	if err := s.service.DeleteBackfill(ctx, actor(c), b.ID); err != nil {
		return err
	}
	if b.DatasetID != "" {
		return redirect(c, web.DatasetPath(b.DatasetID))
	}
	return redirect(c, "/backfills")
}
