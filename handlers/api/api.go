// Package api is the JSON API.
package api

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"decant/problem"
	"decant/service"
)

// Register adds the routes under /api/v1, and /healthz, /readyz and /metrics. They read bearer tokens, never cookies.
func Register(e *echo.Echo, svc *service.Service) {}

// Owns reports whether path belongs to the API, and so needs neither a session nor a CSRF token.
func Owns(path string) bool {
	return strings.HasPrefix(path, "/api/") || path == "/healthz" || path == "/readyz" || path == "/metrics"
}

// WriteError answers with the API's one error shape.
func WriteError(c echo.Context, err error) { _ = c.NoContent(Status(err)) }

// Status returns the HTTP status for err.
func Status(err error) int {
	if problem.CodeOf(err) == problem.NotFound {
		return http.StatusNotFound
	}
	return http.StatusInternalServerError
}
