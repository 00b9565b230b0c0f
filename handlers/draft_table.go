package handlers

import (
	"strconv"

	"github.com/labstack/echo/v4"

	"decant/dataset"
	"decant/problem"
	"decant/service"
	"decant/web"
)

func (s *site) editTable(c echo.Context) error {
	ctx := c.Request().Context()
	draft, err := s.service.Draft(ctx, actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	spec := draft.Spec.Clone()
	awaited := assignSync(c, &spec.Sync)
	if err = assignTable(c, &spec); err == nil {
		change := service.DraftChange{Revision: draft.Revision, Spec: &spec, ClusterID: posted(c, "cluster_id")}
		_, err = s.service.UpdateDraft(ctx, actor(c), draft.ID, change)
	}
	if err == nil && awaited {
		return s.showWizard(c, draft.ID, placeOf(c), web.Form{ID: web.TableForm, Values: c.Request().PostForm})
	}
	return s.showOutcome(c, placeOf(c), web.TableForm, err)
}

func assignTable(c echo.Context, spec *dataset.Spec) error {
	var faults problem.List
	assign(c, "name", &spec.Name)
	assign(c, "table.time_column", &spec.Table.TimeColumn)
	assign(c, "table.sorted_column", &spec.Table.SortedColumn)
	assign(c, "mapping.time_zone", &spec.Mapping.TimeZone)
	assign(c, "mapping.max_rejected", &spec.Mapping.MaxRejected)
	form := c.Request().PostForm
	if form.Has("name") && spec.Name == "" {
		faults.Add("name", "Give the table a name.")
	}
	if form.Has("table.replication") {
		text := trimmed(c, "table.replication")
		copies, err := strconv.Atoi(text)
		if text != "" && (err != nil || copies < 1) {
			faults.Add("table.replication", "Enter a whole number of copies, from 1.")
			copies = 0
		}
		spec.Table.Replication = copies
	}
	if faults == nil {
		return nil
	}
	return append(faults, problem.All(spec.Validate())...)
}
