package handlers

import (
	"github.com/labstack/echo/v4"

	"decant/dataset"
	"decant/web"
)

func (s *site) dropColumn(c echo.Context) error {
	place := placeOf(c)
	if place.Open == string(keyOf(c)) {
		place.Open = ""
	}
	return s.showOutcome(c, place, keyOf(c).RowForm(), s.changeColumn(c, func(spec *dataset.Spec, column *dataset.Column) error {
		column.Drop = true
		followRename(spec, posted(c, "shown_name"), "")
		return nil
	}))
}

func (s *site) restoreColumn(c echo.Context) error {
	return s.showOutcome(c, placeOf(c), keyOf(c).RowForm(), s.changeColumn(c, func(_ *dataset.Spec, column *dataset.Column) error {
		column.Drop = false
		return nil
	}))
}

// resetColumn forgets every choice about a column. A derived column is nothing but choices, so it goes.
func (s *site) resetColumn(c echo.Context) error {
	place := placeOf(c)
	if _, readsField := keyOf(c).Field(); !readsField {
		place.Open = ""
	}
	return s.showOutcome(c, place, web.ActionForm, s.changeColumn(c, func(spec *dataset.Spec, column *dataset.Column) error {
		followRename(spec, column.Name, "")
		*column = dataset.Column{Source: column.Field()}
		return nil
	}))
}
