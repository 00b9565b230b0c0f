package handlers

import (
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"decant/dataset"
	"decant/web"
)

func (s *site) editFilter(c echo.Context) error {
	err := s.editSpec(c, func(spec *dataset.Spec) error {
		spec.Mapping.Filter = postedExpression(c)
		return nil
	})
	err = renameFields(err, func(field string) string { return strings.Replace(field, "mapping.filter", "expression", 1) })
	return s.showOutcome(c, closingEditor(c), web.EditorForm(web.FilterEditor), err)
}

func (s *site) removeFilter(c echo.Context) error {
	return s.showOutcome(c, closingEditor(c), web.ActionForm, s.editSpec(c, func(spec *dataset.Spec) error {
		spec.Mapping.Filter = ""
		return nil
	}))
}

// reshapeField flattens a nested field, unnests it or keeps it whole. Choices about the columns that it gave before go.
func (s *site) reshapeField(c echo.Context) error {
	path := posted(c, "path")
	within := func(other string) bool { return other == path || strings.HasPrefix(other, path+".") }
	return s.showOutcome(c, closingEditor(c), web.ActionForm, s.editSpec(c, func(spec *dataset.Spec) error {
		m := &spec.Mapping
		m.AddFields = m.IsOpen()
		m.Columns = slices.DeleteFunc(m.Columns, func(column dataset.Column) bool { return !column.IsDerived() && within(column.Field()) })
		m.Flatten, m.Unnest, m.KeepJSON = slices.DeleteFunc(m.Flatten, within), slices.DeleteFunc(m.Unnest, within), slices.DeleteFunc(m.KeepJSON, within)
		switch c.Param("how") {
		case "flatten":
			m.Flatten = append(m.Flatten, path)
		case "unnest":
			m.Unnest = append(m.Unnest, path)
		case "keep":
			m.KeepJSON = append(m.KeepJSON, path)
		default:
			return errNoSuchPage()
		}
		return nil
	}))
}

// resetMapping keeps the settings of the Table step that name no column.
func (s *site) resetMapping(c echo.Context) error {
	return s.showOutcome(c, closingEditor(c), web.ActionForm, s.editSpec(c, func(spec *dataset.Spec) error {
		spec.Mapping = dataset.Mapping{AddFields: true, TimeZone: spec.Mapping.TimeZone, MaxRejected: spec.Mapping.MaxRejected}
		spec.Table.ForgetColumns()
		return nil
	}))
}
