package handlers

import (
	"github.com/labstack/echo/v4"

	"decant/service"
	"decant/web"
)

func (s *site) saveExpression(c echo.Context) error {
	input := service.ExpressionInput{Name: trimmed(c, web.SavedNameField), Expression: postedExpression(c)}
	if _, err := s.service.SaveExpression(c.Request().Context(), actor(c), input); err != nil {
		return s.showOutcome(c, placeOf(c), web.EditorForm(placeOf(c).Open), renameFields(err, func(field string) string {
			if field == "name" {
				return web.SavedNameField
			}
			return field
		}))
	}
	c.Request().PostForm.Del(web.SavedNameField)
	return s.showEditorAsTyped(c)
}

func (s *site) deleteExpression(c echo.Context) error {
	if err := s.service.DeleteExpression(c.Request().Context(), actor(c), c.Param("expression")); err != nil {
		return err
	}
	return s.showEditorAsTyped(c)
}

func (s *site) showEditorAsTyped(c echo.Context) error {
	place := placeOf(c)
	return s.showWizard(c, c.Param("id"), place, web.Form{ID: web.EditorForm(place.Open), Values: c.Request().PostForm})
}
