// Package api is the JSON API. One table of routes gives both the handlers and their OpenAPI description.
//
// It reads bearer tokens and never cookies, so it needs no guard against forged requests.
package api

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"decant/problem"
	"decant/service"
)

const (
	prefix          = "/api/v1"
	descriptionPath = prefix + "/openapi.json"
)

// Options adjust New.
type Options struct {
	// Logger receives unexpected errors. The default is slog.Default().
	Logger *slog.Logger
	// Monitor is the source of /metrics. By default that has no figures about requests.
	Monitor *Monitor
}

type server struct {
	service *service.Service
	logger  *slog.Logger
	monitor *Monitor
}

// Owns reports whether path belongs to the API.
func Owns(path string) bool { return strings.HasPrefix(path, "/api/") || isProbe(path) }

func isProbe(path string) bool { return path == "/healthz" || path == "/readyz" || path == "/metrics" }

// New returns the handler of the paths that the API Owns.
func New(svc *service.Service, options Options) http.Handler {
	s := &server{service: svc, logger: cmp.Or(options.Logger, slog.Default()), monitor: options.Monitor}
	if s.monitor == nil {
		s.monitor = NewMonitor(svc, s.logger)
	}
	e := echo.New()
	e.IPExtractor = echo.ExtractIPDirect()
	e.HTTPErrorHandler = s.writeError
	for _, r := range s.routes() {
		e.Add(r.method, r.path, s.serve(r))
	}
	return e
}

func (s *server) routes() []route {
	var described description
	routes := slices.Concat(
		s.accountRoutes(), s.clusterRoutes(), s.replicaRoutes(), s.connectionRoutes(), s.draftRoutes(), s.datasetRoutes(), s.syncRoutes(), s.runRoutes(),
		s.backfillRoutes(), s.alertRoutes(),
		s.manifestRoutes(),
		s.streamRoutes(), s.subscriptionRoutes(), s.writeRoutes(), s.healthRoutes(),
		s.adviceRoutes(), s.changeRoutes(),
		s.accessRoutes(),
		s.expressionRoutes(), s.probeRoutes(),
		tagged("Operations", raw(http.MethodGet, descriptionPath, "getDescription", "This document.", echo.MIMEApplicationJSON,
			func(c call) error { return c.JSON(http.StatusOK, described) }).open()),
	)
	described = describe(routes, s.service.Registry())
	return routes
}

func (s *server) serve(r route) echo.HandlerFunc {
	return func(c echo.Context) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
		c.Response().Header().Set(echo.HeaderXContentTypeOptions, "nosniff")
		request := call{Context: c, ctx: c.Request().Context(), id: c.Param("id"), status: r.status}
		if !r.public {
			scheme, token, _ := strings.Cut(c.Request().Header.Get(echo.HeaderAuthorization), " ")
			if !strings.EqualFold(scheme, "Bearer") {
				return problem.New(problem.Unauthorized,
					"Send the header \"Authorization: Bearer TOKEN\", with an API token, DECANT_ADMIN_TOKEN, or a token from POST %s/sessions.", prefix)
			}
			authenticate := s.service.Authenticate
			if r.takesRows {
				authenticate = s.service.AuthenticateWriter
			}
			if request.actor, err = authenticate(request.ctx, strings.TrimSpace(token)); err != nil {
				return s.refuseToken(r, request, err)
			}
		}
		return s.admit(r, request)
	}
}
