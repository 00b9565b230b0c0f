package web

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"decant/batch"
	"decant/dataset"
	"decant/ingest"
)

// columnsPerPage keeps the step quick when a file has hundreds of columns.
const columnsPerPage = 50

// column joins what the person chose for one column, what that resolved to, and the evidence.
type column struct {
	Key              ColumnKey
	Chosen, Resolved dataset.Column
	Report           ingest.ColumnReport
	// Stored is the column's place in a row, and Rejected counts the previewed rows that fail at it.
	Stored   int
	Rejected int64
	// Problem stops a load.
	Problem string
}

// changed reports whether there is anything to put back.
func (c column) changed() bool {
	return !reflect.DeepEqual(c.Chosen, dataset.Column{}) && !c.Chosen.IsDerived()
}

// editable is false for a derived column of a table that files are being added to: it comes from the table's own Spec.
func (c column) editable() bool { return c.Chosen.IsDerived() == c.Resolved.IsDerived() }

func (c column) id(part string) string { return part + "-" + string(c.Key) }

func (c column) why() string {
	typeReason, roleReason := c.Report.Reason, c.Report.RoleReason
	if c.Chosen.Type != "" {
		typeReason = "you chose the type"
	}
	if c.Chosen.Role != "" {
		roleReason = "you chose the role"
	}
	return strings.TrimSpace(sentence(typeReason) + " " + sentence(roleReason))
}

// columns lists every column, dropped ones too, in the source's order.
func (w *Wizard) columns() []column {
	r := w.report()
	chosen := map[ColumnKey]dataset.Column{}
	for _, c := range w.Draft.Spec.Mapping.Columns {
		chosen[KeyOf(c)] = c
	}
	rejected := map[string]int64{}
	for _, cause := range r.RejectCauses {
		rejected[cause.Column] += cause.Count
	}
	columns := make([]column, len(r.Spec.Mapping.Columns))
	stored := 0
	for i, resolved := range r.Spec.Mapping.Columns {
		c := column{Key: KeyOf(resolved), Resolved: resolved}
		c.Chosen = chosen[c.Key]
		if !resolved.Drop && stored < len(r.Columns) {
			c.Report, c.Stored, c.Rejected = r.Columns[stored], stored, rejected[resolved.Name]
			stored++
		}
		for _, e := range r.Problems {
			if strings.HasPrefix(e.Field, dataset.ColumnPath(i, "")) {
				c.Problem = e.Message
			}
		}
		columns[i] = c
	}
	return columns
}

// columnPage is the part of the columns that a Place shows.
type columnPage struct {
	Columns []column
	// First counts from 0 among the Matches of the search.
	First, Matches, Page int
}

func (w *Wizard) columnPage() columnPage {
	search := strings.ToLower(strings.TrimSpace(w.Place.Search))
	matches := slices.DeleteFunc(w.columns(), func(c column) bool {
		return !strings.Contains(strings.ToLower(c.Resolved.Name+"\n"+c.Resolved.Source), search)
	})
	page := min(max(w.Place.Page, 0), max(len(matches)-1, 0)/columnsPerPage)
	if open := slices.IndexFunc(matches, func(c column) bool { return string(c.Key) == w.Place.Open }); open >= 0 {
		page = open / columnsPerPage
	}
	first := page * columnsPerPage
	return columnPage{Columns: matches[first:min(first+columnsPerPage, len(matches))], First: first, Matches: len(matches), Page: page}
}

func (p columnPage) String() string {
	return fmt.Sprintf("Columns %s to %s of %s", number(p.First+1), number(p.First+len(p.Columns)), number(p.Matches))
}

func (w *Wizard) pagePath(page int) string {
	return Place{Step: w.Place.Step, Search: w.Place.Search, Page: page}.Path(w.Draft.ID)
}

func (w *Wizard) columnAction(key ColumnKey, verb string) string {
	return w.action("columns/" + string(key) + verb)
}

// toggling is the address that opens an editor, or closes it if it is open.
func (w *Wizard) toggling(editor string) string {
	if w.Place.Open == editor {
		return w.opening("")
	}
	return w.opening(editor)
}

func roleName(role dataset.Role) string {
	if role == dataset.DateTime {
		return "Date-time"
	}
	return capital(string(role))
}

func roleOptions() []option {
	var options []option
	for _, role := range []dataset.Role{dataset.Dimension, dataset.Metric, dataset.DateTime} {
		options = append(options, option{string(role), roleName(role)})
	}
	return options
}

func dateOrderOptions() []option {
	return []option{{string(dataset.DayFirst), "Day first"}, {string(dataset.MonthFirst), "Month first"}, {string(dataset.YearFirst), "Year first"}}
}

func decimalMarkOptions() []option { return []option{{".", "Point: 1,234.5"}, {",", "Comma: 1.234,5"}} }

func columnEncodingOptions() []option {
	return []option{{string(dataset.Dictionary), "Dictionary"}, {string(dataset.Raw), "Raw"}}
}

func timeFormats() []option {
	return optionsOf([]string{
		"yyyy-MM-dd", "yyyy-MM-dd HH:mm:ss", "dd/MM/yyyy", "MM/dd/yyyy", "dd.MM.yyyy HH:mm", "yyyyMMdd", "yyyyMMddHH",
		"epoch_days", "epoch_hours", "epoch_minutes", "epoch_seconds", "epoch_millis", "epoch_micros", "epoch_nanos", "spreadsheet_serial",
	})
}

// hasTimeOptions and hasNumberOptions also hold for a setting that outlived a change of type, so that it can be cleared.
func (c column) hasTimeOptions() bool {
	return c.Resolved.Type == batch.Timestamp || cmp.Or(c.Chosen.TimeFormat, c.Chosen.TimeZone, string(c.Chosen.DateOrder)) != ""
}

func (c column) hasNumberOptions() bool {
	return c.Resolved.Type.IsNumber() || cmp.Or(c.Chosen.DecimalMark, c.Chosen.Symbol) != "" || c.Chosen.Padded
}

func (c column) defaultValue() string {
	if c.Chosen.Default == nil {
		return ""
	}
	return *c.Chosen.Default
}

// NullMarkers spells a column's null markers as its control does.
func NullMarkers(markers []string) string { return strings.Join(markers, ", ") }

func detectedOr(found, otherwise string) string {
	if found == "" {
		return otherwise
	}
	return found + " (detected)"
}

// nesting is what becomes of one nested field.
type nesting struct {
	Path     string
	Unnested bool
}

// nestings lists the objects that are flattened and the lists that are unnested, at any depth.
func (w *Wizard) nestings() []nesting {
	m := w.Draft.Spec.Mapping
	if w.Report != nil {
		m = w.Report.Spec.Mapping
	}
	var list []nesting
	seen := map[string]bool{"*": true}
	add := func(path string, unnested bool) {
		if !seen[path] {
			seen[path] = true
			list = append(list, nesting{path, unnested})
		}
	}
	for _, path := range m.Unnest {
		add(path, true)
	}
	for _, path := range m.Flatten {
		add(path, false)
	}
	everything := slices.Contains(m.Flatten, "*")
	for _, c := range m.Columns {
		field, within := c.Field(), everything
		for i := range len(field) {
			if field[i] == '.' && (within || seen[field[:i]]) {
				within = true
				add(field[:i], false)
			}
		}
	}
	return list
}
