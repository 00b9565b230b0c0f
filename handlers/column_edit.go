package handlers

import (
	"reflect"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"decant/dataset"
	"decant/problem"
	"decant/web"
)

func keyOf(c echo.Context) web.ColumnKey { return web.ColumnKey(c.Param("key")) }

func indexOf(mapping dataset.Mapping, key web.ColumnKey) int {
	return slices.IndexFunc(mapping.Columns, func(column dataset.Column) bool { return web.KeyOf(column) == key })
}

// changeColumn edits the draft's entry for the request's column. The entry exists only while it holds a choice, so
// that everything else is still inferred. Errors about this column come back with the bare names of its controls.
func (s *site) changeColumn(c echo.Context, change func(*dataset.Spec, *dataset.Column) error) error {
	index := -1
	err := s.editSpec(c, func(spec *dataset.Spec) error {
		mapping := &spec.Mapping
		mapping.AddFields = mapping.IsOpen()
		if index = indexOf(*mapping, keyOf(c)); index < 0 {
			field, readsField := keyOf(c).Field()
			if !readsField {
				return problem.New(problem.NotFound, "The draft no longer has this column. Reload the page.")
			}
			index, mapping.Columns = len(mapping.Columns), append(mapping.Columns, dataset.Column{Source: field})
		}
		column := &mapping.Columns[index]
		if err := change(spec, column); err != nil {
			return err
		}
		if mapping.AddFields && reflect.DeepEqual(*column, dataset.Column{Source: column.Source}) {
			mapping.Columns, index = slices.Delete(mapping.Columns, index, index+1), -1
		}
		return nil
	})
	return atColumn(err, index)
}

func atColumn(err error, index int) error {
	return renameFields(err, func(field string) string { return strings.TrimPrefix(field, dataset.ColumnPath(index, "")) })
}

// followRename keeps the table's settings on a column that gets another name, or clears them if it gets none.
func followRename(spec *dataset.Spec, from, to string) {
	spec.Table.RenameColumn(from, to)
	spec.Stream.RenameColumn(from, to)
}

func (s *site) editColumn(c echo.Context) error {
	place := placeOf(c)
	err := s.changeColumn(c, func(spec *dataset.Spec, column *dataset.Column) error {
		assign(c, "type", &column.Type)
		assign(c, "role", &column.Role)
		// The box holds the guessed name too, which becomes a choice only when it is changed.
		if name, shown := trimmed(c, "name"), posted(c, "shown_name"); name != shown && c.Request().PostForm.Has("name") {
			column.Source, column.Name = column.Field(), name
			followRename(spec, shown, name)
		}
		if place.Open == string(keyOf(c)) {
			place.Open = string(web.KeyOf(*column))
		}
		return nil
	})
	return s.showOutcome(c, place, keyOf(c).RowForm(), err)
}

func (s *site) editColumnOptions(c echo.Context) error {
	err := s.changeColumn(c, func(_ *dataset.Spec, column *dataset.Column) error {
		assign(c, "time_format", &column.TimeFormat)
		assign(c, "date_order", &column.DateOrder)
		assign(c, "time_zone", &column.TimeZone)
		assign(c, "decimal_mark", &column.DecimalMark)
		assign(c, "symbol", &column.Symbol)
		assign(c, "encoding", &column.Encoding)
		assignExactly(c, "split", &column.Split)
		assignSwitch(c, "trim", &column.Trim)
		assignSwitch(c, "padded", &column.Padded)
		// A Spec can hold an empty default, or a marker with a comma. These controls cannot, so untouched they change neither.
		if value := posted(c, "default"); value != "" {
			column.Default = &value
		} else if column.Default != nil && *column.Default != "" {
			column.Default = nil
		}
		if markers := posted(c, "null_values"); markers != web.NullMarkers(column.NullValues) {
			column.NullValues = splitAtCommas(markers)
		}
		return nil
	})
	return s.showOutcome(c, placeOf(c), web.EditorForm(string(keyOf(c))), err)
}

func splitAtCommas(text string) (values []string) {
	for value := range strings.SplitSeq(text, ",") {
		if value = strings.TrimSpace(value); value != "" {
			values = append(values, value)
		}
	}
	return values
}
