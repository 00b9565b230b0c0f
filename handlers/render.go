package handlers

import (
	"bytes"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"decant/problem"
	"decant/web"
)

func isHTMX(c echo.Context) bool { return c.Request().Header.Get("Hx-Request") == "true" }

// posted returns a form value as it was typed.
func posted(c echo.Context, name string) string { return c.Request().PostForm.Get(name) }

// trimmed returns a form value in which spaces at the ends mean nothing.
func trimmed(c echo.Context, name string) string { return strings.TrimSpace(posted(c, name)) }

func (s *site) render(c echo.Context, status int, component templ.Component) error {
	state := stateOf(c)
	visit := web.Visit{Email: state.actor.Email, CSRF: state.csrf, Fragment: isHTMX(c), Now: time.Now()}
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

// refusedForm turns an error that the person can mend into the form to show again. It returns any other error as it is.
func refusedForm(c echo.Context, id string, err error) (web.Form, error) {
	switch problem.CodeOf(err) {
	case problem.Internal, problem.Forbidden, problem.Canceled:
		return web.Form{}, err
	case problem.NotFound:
		if problem.All(err)[0].Field == "" {
			return web.Form{}, err
		}
	}
	values := c.Request().PostForm
	if values == nil {
		values = url.Values{}
	}
	return web.Form{ID: id, Values: values, Errors: problem.All(err)}, nil
}

// showRefusal shows a page's only form again, with what is wrong with it.
func (s *site) showRefusal(c echo.Context, err error, page func(web.Form) templ.Component) error {
	form, err := refusedForm(c, "", err)
	if err != nil {
		return err
	}
	return s.render(c, http.StatusUnprocessableEntity, page(form))
}

// renameFields gives each problem in err the name of the control that shows it.
func renameFields(err error, rename func(field string) string) error {
	problems := problem.All(err)
	if problems == nil {
		return err
	}
	renamed := make(problem.List, len(problems))
	for i, e := range problems {
		clone := *e
		renamed[i] = clone.At(rename(e.Field))
	}
	return renamed
}
