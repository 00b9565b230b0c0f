package handlers

import (
	"net/http"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"decant/problem"
	"decant/web"
)

// posted returns a form value as it was typed.
func posted(c echo.Context, name string) string { return c.Request().PostForm.Get(name) }

// trimmed returns a form value in which spaces at the ends mean nothing.
func trimmed(c echo.Context, name string) string { return strings.TrimSpace(posted(c, name)) }

// assign copies a form value to target, unless the form has no such control.
func assign[T ~string](c echo.Context, name string, target *T) {
	if c.Request().PostForm.Has(name) {
		*target = T(trimmed(c, name))
	}
}

// assignExactly is assign for a value that may be, or end in, a space.
func assignExactly(c echo.Context, name string, target *string) {
	if c.Request().PostForm.Has(name) {
		*target = posted(c, name)
	}
}

// assignChoice is assign for a select whose last choice opens a box. It reports whether that box is still to be filled.
func assignChoice(c echo.Context, name string, target *string) (awaited bool) {
	if posted(c, name) == web.OtherChoice {
		if name += web.OtherSuffix; posted(c, name) == "" {
			return true
		}
	}
	assignExactly(c, name, target)
	return false
}

// assignSwitch is assign for a checkbox, which comes with a hidden "false".
func assignSwitch(c echo.Context, name string, target *bool) {
	if values, sent := c.Request().PostForm[name]; sent {
		*target = slices.Contains(values, "true")
	}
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
	return web.Form{ID: id, Values: c.Request().PostForm, Errors: problem.All(err)}, nil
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
