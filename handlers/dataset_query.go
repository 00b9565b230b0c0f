package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"decant/service"
	"decant/web"
)

// showQuery shows the editor and, for a POST, what its statement gave.
func (s *site) showQuery(c echo.Context) (err error) {
	ctx, view, status := c.Request().Context(), web.QueryView{SQL: c.QueryParam("sql")}, http.StatusOK
	if view.Dataset, err = s.service.Dataset(ctx, actor(c), c.Param("id")); err != nil {
		return err
	}
	if c.Request().Method == http.MethodPost {
		view.SQL = posted(c, "sql")
		if refusal := s.answerQuery(c, &view); refusal != nil {
			if view.Form, err = refusedForm(c, "", renameFields(refusal, func(string) string { return "sql" })); err != nil {
				return err
			}
			status = http.StatusUnprocessableEntity
		}
	}
	if view.Saved, err = s.service.SavedQueries(ctx, actor(c), view.ID); err != nil {
		return err
	}
	return s.render(c, status, web.QueryPage(view))
}

func (s *site) answerQuery(c echo.Context, view *web.QueryView) error {
	ctx := c.Request().Context()
	if action := posted(c, "action"); action != "" {
		advised, err := s.service.AdviseDataset(ctx, actor(c), view.ID, service.AdviceInput{SQL: view.SQL, Save: action == "save"})
		if err == nil {
			view.Advice = &advised
		}
		return err
	}
	answer, err := s.service.Query(ctx, actor(c), view.ID, service.QueryInput{SQL: view.SQL})
	if err == nil {
		view.Answer = &answer
	}
	return err
}
