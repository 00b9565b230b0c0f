package web

import (
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	"decant/connectors"
	"decant/ingest"
	"decant/service"
)

// The ids of a backfill's forms.
const (
	BackfillSettingsForm = "backfill-settings"
	PlanForm             = "make-plan"
	ApprovalForm         = "approval"
)

// mostPlanRows bounds the days and segments that a plan's page lists. The API has them all.
const mostPlanRows = 400

// BackfillPath is the address of a backfill's page.
func BackfillPath(id string) string { return "/backfills/" + url.PathEscape(id) }

// BackfillView is a backfill with what its page offers.
type BackfillView struct {
	service.Backfill
	Form           Form
	Connections    []service.Connection
	Kinds          connectors.Registry
	MaxUploadBytes int64
}

func (v BackfillView) action(path string) string { return BackfillPath(v.ID) + "/" + path }

// settingsForm returns the submission whose errors may belong to the settings: their own, or the request for a plan.
func (v BackfillView) settingsForm() Form {
	if v.Form.ID == PlanForm {
		return Form{Errors: v.Form.Errors}
	}
	return v.Form.only(BackfillSettingsForm)
}

func (v BackfillView) connectionOptions() []option {
	options := []option{{"", "Choose a connection"}}
	for _, connection := range v.Connections {
		if kind, _ := v.Kinds.Lookup(connection.Kind); kind.Files || kind.Rows {
			options = append(options, option{connection.ID, connection.Name + " (" + kind.Label + ")"})
		}
	}
	return options
}

func (v BackfillView) connector() (kind connectors.Connector) {
	for _, connection := range v.Connections {
		if connection.ID == v.Settings.Source.Connection {
			kind, _ = v.Kinds.Lookup(connection.Kind)
		}
	}
	return kind
}

// settingsControls are the fields whose errors show at a control.
func (v BackfillView) settingsControls() []string {
	controls := []string{"from", "to", "last", "mapping.date_order", "mapping.decimal_mark", "mapping.time_zone", "mapping.max_rejected"}
	if v.Settings.Input == service.FromConnection {
		controls = append(controls, "source.connection", "source.path", "source.query")
	}
	return controls
}

// ShiftDay returns the day that lies some days from another, and any other text as it is. A page names the last day of
// a range, where a backfill names the first one after it.
func ShiftDay(day string, days int) string {
	parsed, err := time.Parse(time.DateOnly, day)
	if err != nil {
		return day
	}
	return parsed.AddDate(0, 0, days).Format(time.DateOnly)
}

// InWholeDays is false for a range with times of day, which only the API can set.
func InWholeDays(settings service.BackfillSettings) bool {
	return !strings.Contains(settings.From+settings.To, "T")
}

func rangeText(settings service.BackfillSettings) string {
	span, err := ingest.ParseRange(settings.From, settings.To)
	const date = "2 Jan 2006"
	switch last := span.To.AddDate(0, 0, -1); {
	case err != nil:
		return "No range yet"
	case !InWholeDays(settings):
		return span.String()
	case last.Equal(span.From):
		return last.Format(date)
	default:
		return span.From.Format(date) + " to " + last.Format(date)
	}
}

func dayPoint(day string, rows int64) ChartPoint {
	at, err := time.Parse(time.DateOnly, day)
	if err != nil { // a year of more than four digits
		return ChartPoint{At: time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC), Value: float64(rows)}
	}
	return ChartPoint{At: at, Value: float64(rows)}
}

// daysChart draws all days, or with a range only those around it.
func daysChart(days []ingest.DayRows, around *ingest.Range) Chart {
	c := Chart{ID: "days", Title: "Rows per day", Bar: oneDay, Series: []ChartSeries{{Name: "Rows"}}, Empty: "The table has no rows here. Enter the days below."}
	if around != nil {
		const margin = 7
		c.From, c.To = around.From.AddDate(0, 0, -margin), around.To.AddDate(0, 0, margin)
	}
	for _, day := range days {
		if point := dayPoint(day.Day, day.Rows); around == nil || !point.At.Before(c.From) && point.At.Before(c.To) {
			c.Series[0].Points = append(c.Series[0].Points, point)
		}
	}
	return c
}

func planChart(plan *ingest.Plan) Chart {
	c := Chart{ID: "plan-chart", Title: "Rows per day", Bar: oneDay, Series: []ChartSeries{{Name: "Before"}, {Name: "After"}}}
	for _, day := range plan.Days {
		c.Series[0].Points = append(c.Series[0].Points, dayPoint(day.Day, day.Before.Rows))
		c.Series[1].Points = append(c.Series[1].Points, dayPoint(day.Day, day.After.Rows))
	}
	return c
}

// sumText spells one of a day's metric totals.
func sumText(totals ingest.Totals, metric int) string {
	if metric >= len(totals.Sums) || totals.Rows == 0 {
		return "0"
	}
	sum := totals.Sums[metric]
	if size := math.Abs(sum); size < 1000 || !(size < 1e15) {
		return strconv.FormatFloat(sum, 'g', 6, 64)
	}
	whole, cents, _ := strings.Cut(strconv.FormatFloat(sum, 'f', 2, 64), ".")
	units, _ := strconv.ParseInt(whole, 10, 64) // it is below 1e15
	return strings.TrimSuffix(number(units)+"."+cents, ".00")
}

func segmentDays(segment ingest.PlannedSegment) string {
	if segment.FirstDay == segment.LastDay {
		return segment.FirstDay
	}
	return segment.FirstDay + " to " + segment.LastDay
}

func approvalVerb(plan *ingest.Plan) string {
	switch loaded := plan.Receipt.Loaded; {
	case loaded == 0:
		return "Remove " + count(plan.Removed, "row")
	case plan.Removed == 0:
		return "Add " + count(loaded, "row")
	default:
		return "Replace " + count(plan.Removed, "row") + " with " + number(loaded)
	}
}

func backfillState(b service.Backfill) (tone, string) {
	switch {
	case b.Error != nil:
		return bad, "Needs a change"
	case b.State == service.Planning:
		return live, "Planning"
	case b.State == service.Planned:
		return asking, "Awaits approval"
	default:
		return waiting, "Not planned"
	}
}
