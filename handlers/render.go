package handlers

import (
	"bytes"
	"net/http"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"decant/web"
)

func isHTMX(c echo.Context) bool { return c.Request().Header.Get("Hx-Request") == "true" }

func (s *site) render(c echo.Context, status int, component templ.Component) error {
	state := stateOf(c)
	visit := web.Visit{
		Email: state.actor.Email, Actor: state.actor, Allows: allowedRequests(c), CSRF: state.csrf,
		Fragment: isHTMX(c), Now: time.Now(), SingleSignOn: s.sso.Name(),
	}
	if theme := cookieValue(c, themeCookie); theme == "light" || theme == "dark" {
		visit.Theme = theme
	}
	if !visit.Fragment {
		visit.Notice = s.takeNotice(c)
	}
	var page bytes.Buffer
	if err := component.Render(web.WithVisit(c.Request().Context(), visit), &page); err != nil {
		return err
	}
	return c.HTMLBlob(status, page.Bytes())
}

func (s *site) show(c echo.Context, component templ.Component) error {
	return s.render(c, http.StatusOK, component)
}

// redirect sends the whole window to path, also from an htmx request.
func redirect(c echo.Context, path string) error {
	if isHTMX(c) {
		c.Response().Header().Set("Hx-Redirect", path)
		return c.NoContent(http.StatusNoContent)
	}
	return c.Redirect(http.StatusSeeOther, path)
}
