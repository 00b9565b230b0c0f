package handlers

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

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
	assignSettings(c, &faults, &spec.Table)
	if faults == nil {
		return nil
	}
	return append(faults, problem.All(spec.Validate())...)
}

func assignSettings(c echo.Context, faults *problem.List, table *dataset.Table) {
	const defaultPartitions = 4
	assignCount(c, faults, "table.replication", "copies", &table.Replication)
	assignCount(c, faults, "table.retention_days", "days", &table.RetentionDays)
	assignCount(c, faults, "table.segment_rows", "rows", &table.SegmentRows)
	assignCount(c, faults, "table.segment_mb", "MB", &table.SegmentMB)
	assignCount(c, faults, "table.partition.count", "partitions", &table.Partition.Count)
	assign(c, "table.tenants.broker", &table.Tenants.Broker)
	assign(c, "table.tenants.server", &table.Tenants.Server)
	assign(c, "table.partition.column", &table.Partition.Column)
	if table.Partition.Count = cmp.Or(table.Partition.Count, defaultPartitions); table.Partition.Column == "" {
		table.Partition = dataset.Partition{}
	}
	wasDimension := table.Dimension
	assignSwitch(c, "table.dimension", &table.Dimension)
	if table.Dimension && c.Request().PostForm.Has("table.primary_key") {
		table.PrimaryKey = splitAtCommas(posted(c, "table.primary_key"))
		assign(c, "table.duplicate_keys", &table.DuplicateKeys)
	} else if wasDimension && !table.Dimension {
		table.PrimaryKey, table.DuplicateKeys = nil, ""
	}
}

// assignCount is assign for a number from 1, which an empty box leaves at its default.
func assignCount(c echo.Context, faults *problem.List, name, unit string, target *int) {
	if !c.Request().PostForm.Has(name) {
		return
	}
	text := trimmed(c, name)
	if groupedDigits.MatchString(text) {
		text = strings.ReplaceAll(text, ",", "")
	}
	n, err := strconv.Atoi(text)
	if text != "" && (err != nil || n < 1) {
		faults.Add(name, "Enter a whole number of %s, from 1.", unit)
		n = 0
	}
	*target = n
}

var groupedDigits = regexp.MustCompile(`^\d{1,3}(,\d{3})+$`)
