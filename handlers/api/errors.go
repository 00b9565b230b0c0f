package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"decant/problem"
	"decant/service"
)

// statusClientLeft is the customary status, for logs, of a request whose sender has gone.
const statusClientLeft = 499

// errorReply is the one shape of every failure.
type errorReply struct {
	Error failure `json:"error"`
}

type failure struct {
	Code    problem.Code `json:"code"`
	Message string       `json:"message"`
	Field   string       `json:"field,omitempty"`
	// Problems lists each fault when there are several.
	Problems problem.List `json:"problems,omitempty"`
}

// Status returns the HTTP status for an operation's error.
func Status(err error) int {
	switch problem.CodeOf(err) {
	case problem.Usage:
		return http.StatusBadRequest
	case problem.Unauthorized:
		return http.StatusUnauthorized
	case problem.Forbidden:
		return http.StatusForbidden
	case problem.NotFound:
		return http.StatusNotFound
	case problem.Conflict, problem.Canceled:
		return http.StatusConflict
	case problem.Limit:
		if errors.Is(err, service.ErrTooOften) {
			return http.StatusTooManyRequests
		}
		return http.StatusRequestEntityTooLarge
	case problem.Invalid, problem.BadInput, problem.Question, problem.OverBudget, problem.Refused:
		return http.StatusUnprocessableEntity
	case problem.Unverified:
		return http.StatusBadGateway
	case problem.Unavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

// writeError answers with the error, and logs in its place one that is not fit to show.
func (s *server) writeError(err error, c echo.Context) {
	err = service.Explain(err)
	request, status, faults := c.Request(), Status(err), problem.All(err)
	switch {
	case errors.Is(err, echo.ErrNotFound):
		status, faults = http.StatusNotFound, problem.List{problem.New(problem.NotFound, "There is no such route. See %s.", descriptionPath)}
	case errors.Is(err, echo.ErrMethodNotAllowed):
		status, faults = http.StatusMethodNotAllowed, problem.List{problem.New(problem.Usage, "This route does not take that method. See %s.", descriptionPath)}
	case errors.Is(err, context.Canceled) && request.Context().Err() != nil:
		status, faults = statusClientLeft, problem.List{problem.New(problem.Canceled, "The request was canceled.")}
	case len(faults) == 0:
		id := c.Response().Header().Get(echo.HeaderXRequestID)
		s.logger.Error("request failed", "request", id, "method", request.Method, "path", request.URL.Path, "error", err)
		faults = problem.List{problem.New(problem.Internal, "Something unexpected went wrong. The server's log has the details under request %s.", id)}
	}
	if c.Response().Committed {
		// Breaking the connection is the only way left to tell the client that a download is not whole.
		panic(http.ErrAbortHandler)
	}
	reply := failure{Code: faults[0].Code, Message: faults.Error(), Field: faults[0].Field}
	if len(faults) > 1 {
		reply.Problems = faults
	}
	header := c.Response().Header()
	header.Del(echo.HeaderContentType)
	header.Del(echo.HeaderContentDisposition)
	if status == http.StatusUnauthorized {
		header.Set(echo.HeaderWWWAuthenticate, "Bearer")
	}
	_ = c.JSON(status, errorReply{reply}) // the client has gone
}
