package handlers

import (
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"decant/problem"
	"decant/service"
	"decant/web"
)

const checksPerPage = 15

func (s *site) routeReplicas(private *echo.Group) {
	const tables = "/clusters/:id/upsert-tables"
	private.GET(tables, s.listUpsertTables)
	private.GET(tables+"/:table", s.showReplicas)
	private.POST(tables+"/:table/checks", s.checkReplicas)
	private.POST(tables+"/:table/schedule", s.scheduleChecks)
	private.GET("/replica-checks/:id", s.showSegmentDetail)
	private.GET("/clusters/:id/server-addresses", s.showServerAddresses)
	private.POST("/clusters/:id/server-addresses", s.saveServerAddresses)
	private.GET("/snapshots", s.showSnapshots)
	private.POST("/snapshots", s.compareSnapshots)
}

func (s *site) listUpsertTables(c echo.Context) (err error) {
	var list web.UpsertTableList
	if list.Cluster, err = s.service.Cluster(c.Request().Context(), actor(c), c.Param("id")); err != nil {
		return err
	}
	if list.Tables, err = s.service.UpsertTables(c.Request().Context(), actor(c), list.Cluster.ID); err != nil && problem.CodeOf(err) == problem.Internal {
		return err
	}
	list.Fault = problem.All(err).Error()
	return s.show(c, web.UpsertTablesPage(list))
}

func (s *site) replicas(c echo.Context) (view web.Replicas, err error) {
	ctx := c.Request().Context()
	view.Query = c.QueryParams()
	if view.Cluster, err = s.service.Cluster(ctx, actor(c), c.Param("id")); err != nil {
		return view, err
	}
	// The newest check is read before the verdict, so that a page which has stopped polling cannot show the one before.
	newest, err := s.service.ReplicaChecks(ctx, actor(c), view.Cluster.ID, c.Param("table"), service.Paging{Limit: 1})
	if err != nil {
		return view, err
	} else if len(newest.Items) > 0 {
		view.Newest = &newest.Items[0]
	}
	if view.Table, err = s.service.UpsertTable(ctx, actor(c), view.Cluster.ID, c.Param("table")); err != nil {
		return view, err
	}
	paging := service.Paging{Cursor: c.QueryParam("cursor"), Limit: checksPerPage}
	if view.History, err = s.service.ReplicaChecks(ctx, actor(c), view.Cluster.ID, view.Table.Name, paging); err != nil {
		return view, err
	}
	id := c.QueryParam("check")
	if id == "" && view.Table.Latest == nil {
		return view, nil
	} else if id == "" {
		id = view.Table.Latest.ID
	}
	shown, err := s.service.ReplicaCheck(ctx, actor(c), id)
	if err == nil && (shown.ClusterID != view.Cluster.ID || shown.Table != view.Table.Name) {
		err = errNoSuchPage()
	}
	view.Shown = &shown
	return view, err
}

func (s *site) showReplicas(c echo.Context) error {
	view, err := s.replicas(c)
	if err != nil {
		return err
	}
	return s.show(c, web.ReplicasPage(view))
}

func (s *site) checkReplicas(c echo.Context) error {
	request := service.CheckRequest{Exact: c.QueryParam("exact") == "true", Thorough: c.QueryParam("thorough") == "true", ReloadSegment: c.QueryParam("reload")}
	check, err := s.service.CheckReplicas(c.Request().Context(), actor(c), c.Param("id"), c.Param("table"), request)
	if err != nil {
		return err
	}
	return redirect(c, web.ReplicasPath(check.ClusterID, check.Table))
}

func (s *site) scheduleChecks(c echo.Context) (err error) {
	var input service.CheckSchedule
	if assignChoice(c, "schedule", &input.Schedule) {
		err = problem.New(problem.Invalid, "Enter a cron expression, such as 30 2 * * *.").At("schedule")
	} else if _, err = s.service.ScheduleReplicaChecks(c.Request().Context(), actor(c), c.Param("id"), c.Param("table"), input); err == nil {
		return redirect(c, web.ReplicasPath(c.Param("id"), c.Param("table")))
	}
	view, viewErr := s.replicas(c)
	if viewErr != nil {
		return viewErr
	}
	return s.showRefusal(c, err, func(form web.Form) templ.Component {
		view.Form = form
		return web.ReplicasPage(view)
	})
}

func (s *site) showSegmentDetail(c echo.Context) (err error) {
	var view web.SegmentDetail
	ctx := c.Request().Context()
	if view.Check, err = s.service.ReplicaCheck(ctx, actor(c), c.Param("id")); err != nil {
		return err
	}
	at := -1
	if report := view.Check.Report; report != nil {
		at = slices.IndexFunc(report.Segments, func(segment service.ReplicaSegment) bool { return segment.Name == c.QueryParam("segment") })
	}
	if at < 0 {
		return problem.New(problem.NotFound, "This check has no details on that segment, or they are no longer kept. Open the table's latest check.")
	}
	view.Segment = view.Check.Report.Segments[at]
	if view.Cluster, err = s.service.Cluster(ctx, actor(c), view.Check.ClusterID); err != nil {
		return err
	}
	if view.Table, err = s.service.UpsertTable(ctx, actor(c), view.Cluster.ID, view.Check.Table); err != nil {
		return err
	}
	return s.show(c, web.SegmentDetailPage(view))
}
