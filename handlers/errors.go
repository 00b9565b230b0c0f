package handlers

import (
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"

	"github.com/labstack/echo/v4"

	"decant/handlers/api"
	"decant/problem"
	"decant/service"
	"decant/web"
)

func panicAsError(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		return next(c)
	}
}

// showError answers every failure: with a page, or for htmx with a message over the page that asked.
func (s *site) showError(err error, c echo.Context) {
	request := c.Request()
	if request.Context().Err() != nil {
		return // Nobody is listening.
	}
	if _, fromRouter := errors.AsType[*echo.HTTPError](err); fromRouter {
		err = errNoSuchPage()
	}
	cause := err
	err = service.Explain(err)
	status, message := api.Status(err), problem.All(err).Error()
	if problem.CodeOf(cause) == problem.Internal {
		s.logger.ErrorContext(request.Context(), "request failed", "request", c.Response().Header().Get(echo.HeaderXRequestID), "method", request.Method, "route", c.Path(), "error", cause)
	}
	if problem.CodeOf(err) == problem.Internal {
		message = "Something went wrong on the server, and its log has the details. Try again in a moment."
	}
	if c.Response().Committed {
		// Breaking the connection keeps half a download from passing for a whole one.
		panic(http.ErrAbortHandler)
	}
	c.Response().Header().Del(echo.HeaderContentDisposition)
	c.Response().Header().Del(echo.HeaderContentType)
	if isHTMX(c) {
		c.Response().Header().Set("Hx-Retarget", "#toast")
		c.Response().Header().Set("Hx-Reswap", "innerHTML")
		err = s.render(c, status, web.ErrorToast(message))
	} else {
		err = s.render(c, status, web.ErrorPage(errorTitle(status), message, wayBack(c, status)))
	}
	if err != nil {
		s.logger.DebugContext(request.Context(), "error page not sent", "error", err)
	}
}

func errNoSuchPage() error {
	return problem.New(problem.NotFound, "There is no page at this address. Check the link, or start from the datasets.")
}

func errorTitle(status int) string {
	switch {
	case status == http.StatusNotFound:
		return "Not found"
	case status >= http.StatusInternalServerError:
		return "That did not work"
	default:
		return "That was refused"
	}
}

// wayBack is the page on which to try again, or "" where that cannot help.
func wayBack(c echo.Context, status int) string {
	if c.Request().Method == http.MethodGet && status < http.StatusInternalServerError {
		return ""
	}
	return pageBehind(c)
}
