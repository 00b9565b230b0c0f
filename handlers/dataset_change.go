package handlers

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"decant/batch"
	"decant/dataset"
	"decant/problem"
	"decant/service"
	"decant/web"
)

func (s *site) routeChanges(private *echo.Group) {
	private.GET("/datasets/:id/query", s.showQuery)
	private.POST("/datasets/:id/query", s.showQuery)
	private.GET("/datasets/:id/change", s.showChange)
	private.POST("/datasets/:id/change", s.showChange)
	private.GET("/datasets/:id/versions", s.showVersions)
	private.GET("/adoptions", s.showAdoption)
	private.POST("/adoptions", s.adoptTable)
}

// showChange keeps nothing between requests: each brings the Spec as text, and at most one edit to make in it.
func (s *site) showChange(c echo.Context) (err error) {
	ctx := c.Request().Context()
	var view web.ChangeView
	if view.Dataset, err = s.service.Dataset(ctx, actor(c), c.Param("id")); err != nil {
		return err
	}
	input := service.ChangeInput{Spec: view.Spec.Clone(), Rebuild: posted(c, "rebuild") != "", Overwrite: posted(c, "overwrite") != ""}
	input.SpecVersion, _ = strconv.Atoi(posted(c, "spec_version"))
	var refusal error
	if view.Text = posted(c, "spec"); view.Text != "" {
		input.Spec, refusal = dataset.Parse([]byte(view.Text))
	}
	if refusal == nil {
		refusal = editLiveSpec(c, &input.Spec)
		view.Text = string(input.Spec.YAML())
	}
	if refusal == nil {
		view.Plan, refusal = s.service.PlanChange(ctx, actor(c), view.ID, input)
	}
	if refusal == nil && posted(c, "apply") != "" {
		var run service.Run
		if run, refusal = s.service.ApplyChange(ctx, actor(c), view.ID, input); refusal == nil {
			return redirect(c, web.RunPath(run.ID))
		}
	}
	view.Edited, view.EditedVersion = input.Spec, cmp.Or(input.SpecVersion, view.SpecVersion)
	if refusal == nil {
		if len(view.Plan.Problems) == 0 {
			view.Edited, view.Text = view.Plan.Spec, string(view.Plan.Spec.YAML())
		}
		return s.show(c, web.ChangePage(view))
	}
	return s.showRefusal(c, refusal, func(form web.Form) templ.Component {
		view.Plan.Problems = form.Errors
		return web.ChangePage(view)
	})
}

// editLiveSpec makes the edit that the request's address names.
func editLiveSpec(c echo.Context, spec *dataset.Spec) error {
	name, edit := c.QueryParam("column"), c.QueryParam("edit")
	if edit == "table" {
		return assignTable(c, spec)
	}
	if edit == "add" && trimmed(c, "new_column") != "" {
		field := trimmed(c, "new_column")
		spec.Mapping.Columns = append(slices.DeleteFunc(spec.Mapping.Columns, func(c dataset.Column) bool { return c.Drop && c.Field() == field }),
			dataset.Column{Name: dataset.SafeName(field), Source: field, Type: batch.Type(posted(c, "new_type"))})
	}
	i := slices.IndexFunc(spec.Mapping.Columns, func(c dataset.Column) bool { return c.Name == name && !c.Drop })
	if i < 0 {
		return nil
	}
	switch column := &spec.Mapping.Columns[i]; edit {
	case "name":
		renamed := trimmed(c, "name."+name)
		if _, taken := spec.Mapping.Column(renamed); renamed == "" || taken {
			return problem.New(problem.Invalid, "Give column %s a name that no other has.", name)
		}
		column.Source, column.Name = column.Field(), renamed
		spec.Table.RenameColumn(name, renamed)
	case "type":
		column.Type = batch.Type(posted(c, "type."+name))
	case "drop":
		column.Drop = true
		spec.Table.RenameColumn(name, "")
	case "index":
		kind := dataset.IndexKind(c.QueryParam("kind"))
		if spec.Table.SetIndex(kind, name, !spec.Table.Has(kind, name)); spec.Table.NeedsDictionary(*column) {
			column.Encoding, column.Codec = dataset.Dictionary, ""
		}
	}
	return nil
}

func (s *site) showVersions(c echo.Context) (err error) {
	ctx, view := c.Request().Context(), web.VersionsView{}
	if view.Dataset, err = s.service.Dataset(ctx, actor(c), c.Param("id")); err != nil {
		return err
	}
	versions, err := s.service.SpecVersions(ctx, actor(c), view.ID, service.Paging{Limit: service.MaxPageSize})
	if view.Versions = versions.Items; err != nil {
		return err
	}
	from, _ := strconv.ParseInt(c.QueryParam("from"), 10, 32)
	to, _ := strconv.ParseInt(c.QueryParam("to"), 10, 32)
	view.Comparison, err = s.service.CompareSpecs(ctx, actor(c), view.ID, cmp.Or(int(from), max(view.SpecVersion-1, 1)), cmp.Or(int(to), view.SpecVersion))
	if err != nil {
		return err
	}
	return s.show(c, web.VersionsPage(view))
}

func (s *site) showAdoption(c echo.Context) error {
	start, err := s.backfillStart(c)
	if err != nil {
		return err
	}
	return s.show(c, web.AdoptionPage(start))
}

func (s *site) adoptTable(c echo.Context) error {
	run, refusal := s.service.AdoptTable(c.Request().Context(), actor(c), service.AdoptInput{ClusterID: c.QueryParam("cluster"), Table: posted(c, "table")})
	if refusal == nil {
		return redirect(c, web.RunPath(run.ID))
	}
	start, err := s.backfillStart(c)
	if err != nil {
		return err
	}
	return s.showRefusal(c, refusal, func(form web.Form) templ.Component {
		start.Form = form
		return web.AdoptionPage(start)
	})
}
