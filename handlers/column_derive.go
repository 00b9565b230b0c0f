package handlers

import (
	"strings"

	"github.com/labstack/echo/v4"

	"decant/dataset"
	"decant/problem"
	"decant/web"
)

// postedExpression keeps leading spaces and has the line breaks of the text box, so that an error counts the
// characters that the person sees.
func postedExpression(c echo.Context) string {
	expression := strings.TrimRight(strings.ReplaceAll(posted(c, "expression"), "\r\n", "\n"), " \t\n")
	c.Request().PostForm.Set("expression", expression)
	return expression
}

// assignOrigin takes a derived column's expression or path pattern from whichever editor was submitted.
func assignOrigin(c echo.Context, column *dataset.Column) (faults problem.List) {
	if c.Request().PostForm.Has("from_path") {
		if column.FromPath = posted(c, "from_path"); column.FromPath == "" {
			faults.Add("from_path", "Enter a pattern; .* takes the whole name.")
		}
	} else if column.Expression = postedExpression(c); column.Expression == "" {
		faults.Add("expression", "Enter an expression, such as upper(city) or price * quantity.")
	}
	return faults
}

func (s *site) addColumn(c echo.Context) error {
	column, index := dataset.Column{Name: trimmed(c, "name")}, -1
	err := s.editSpec(c, func(spec *dataset.Spec) error {
		faults := assignOrigin(c, &column)
		if column.Name == "" {
			faults.Add("name", "Give the column a name.")
		}
		mapping := &spec.Mapping
		mapping.AddFields = mapping.IsOpen()
		index, mapping.Columns = len(mapping.Columns), append(mapping.Columns, column)
		return faults.Err()
	})
	// Its editor stays open, under the new column, which the preview scrolls to.
	place := web.Place{Step: web.ColumnsStep, Open: string(web.KeyOf(column))}
	return s.showOutcome(c, place, web.EditorForm(placeOf(c).Open), atColumn(err, index))
}

func (s *site) editColumnOrigin(c echo.Context) error {
	err := s.changeColumn(c, func(_ *dataset.Spec, column *dataset.Column) error { return assignOrigin(c, column).Err() })
	return s.showOutcome(c, placeOf(c), web.EditorForm(string(keyOf(c))), err)
}
