package handlers

import (
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"decant/problem"
	"decant/service"
	"decant/web"
)

func (s *site) showSetup(c echo.Context) error {
	ctx, token := c.Request().Context(), c.QueryParam("token")
	if needed, err := s.service.SetupNeeded(ctx); err != nil {
		return err
	} else if !needed {
		return redirect(c, "/sign-in")
	}
	if token == "" {
		return s.show(c, web.SetupLinkPage(""))
	}
	if err := s.service.CheckSetupToken(ctx, token); problem.All(err) != nil {
		return s.render(c, http.StatusForbidden, web.SetupLinkPage(err.Error()))
	} else if err != nil {
		return err
	}
	return s.show(c, web.SetupPage(token, web.Form{}))
}

func (s *site) completeSetup(c echo.Context) error {
	input := service.SetupInput{Token: posted(c, "token"), Name: trimmed(c, "name"), Email: trimmed(c, "email"), Password: posted(c, "password")}
	session, err := s.service.CompleteSetup(c.Request().Context(), input)
	if err != nil {
		return s.showRefusal(c, err, func(form web.Form) templ.Component { return web.SetupPage(input.Token, form) })
	}
	return s.startSession(c, session, "/")
}
