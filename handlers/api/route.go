package api

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"decant/problem"
	"decant/service"
	"decant/wording"
)

// route is one operation: how to serve it, and all that its description says.
type route struct {
	method, path, id, summary, tag string

	public bool
	query  []parameter
	// request and response are the types of the JSON bodies, or nil.
	request, response reflect.Type
	// takesFiles and media describe bodies that are not JSON.
	takesFiles bool
	// takesRows marks the Write API's route, the only one that a write token may call.
	takesRows bool
	media     string
	status    int
	handle    func(call) error
}

// parameter is a query parameter whose kind is "string", "integer" or "boolean".
type parameter struct{ name, kind, help string }

// call is one request, after its credentials and query have been checked.
type call struct {
	echo.Context
	ctx   context.Context
	actor service.Actor
	// id is the path's :id, and status the route's status on success.
	id     string
	status int
}

// number returns an integer parameter, or 0 if it is absent.
func (c call) number(name string) int {
	n, _ := strconv.Atoi(c.QueryParam(name))
	return n
}

const cursorHelp = "The next_cursor of the page before."

func (c call) paging() service.Paging {
	return service.Paging{Cursor: c.QueryParam("cursor"), Limit: c.number("limit")}
}

func (r route) checkQuery(c echo.Context) error {
	if r.public {
		return nil // probes and scrapers add parameters of their own
	}
	var faults problem.List
	for name, values := range c.QueryParams() {
		i := slices.IndexFunc(r.query, func(p parameter) bool { return p.name == name })
		_, numberErr := strconv.Atoi(values[0])
		switch {
		case i < 0:
			// A misspelled keep_table must not drop a table.
			faults.Add(name, "This route has no parameter %s. See %s.", wording.Value(name), descriptionPath)
		case r.query[i].kind == "integer" && numberErr != nil:
			faults.Add(name, "The parameter %s must be a whole number.", name)
		case r.query[i].kind == "boolean" && values[0] != "true" && values[0] != "false":
			faults.Add(name, "The parameter %s must be true or false.", name)
		}
	}
	return faults.Err()
}

// raw makes a route whose handler writes a reply of this media type itself.
func raw(method, path, id, summary, media string, handle func(call) error) route {
	return route{method: method, path: path, id: id, summary: summary, media: media, status: http.StatusOK, handle: handle}
}

// replying makes a route without a JSON request.
func replying[Out any](method, path, id, summary string, operation func(call) (Out, error)) route {
	r := raw(method, path, id, summary, echo.MIMEApplicationJSON, func(c call) error {
		out, err := operation(c)
		if err != nil {
			return err
		}
		return c.JSON(c.status, out)
	})
	r.response = reflect.TypeFor[Out]()
	return r
}

// exchanging makes a route with a JSON request and a JSON reply.
func exchanging[In, Out any](method, path, id, summary string, operation func(call, In) (Out, error)) route {
	r := replying(method, path, id, summary, func(c call) (Out, error) {
		in, err := decode[In](c)
		if err != nil {
			return *new(Out), err
		}
		return operation(c, in)
	})
	r.request = reflect.TypeFor[In]()
	return r
}

// silent makes a route that replies without a body.
func silent(method, path, id, summary string, operation func(call) error) route {
	return raw(method, path, id, summary, "", func(c call) error {
		if err := operation(c); err != nil {
			return err
		}
		return c.NoContent(c.status)
	}).answering(http.StatusNoContent)
}

// listing makes a route that replies with one page of a list.
func listing[T any](path, id, summary string, operation func(call, service.Paging) (service.Page[T], error)) route {
	return replying(http.MethodGet, path, id, summary, func(c call) (service.Page[T], error) { return operation(c, c.paging()) }).
		with("cursor", "string", cursorHelp).
		with("limit", "integer", fmt.Sprintf("The most items to return: %d by default, and up to %d.", service.DefaultPageSize, service.MaxPageSize))
}

// listingWhole makes a route that replies with all of a list, unless the request asks for a page.
func listingWhole[T any](path, id, summary string, order service.Order[T], operation func(call) ([]T, error)) route {
	return replying(http.MethodGet, path, id, summary, func(c call) (service.Page[T], error) {
		items, err := operation(c)
		if query := c.QueryParams(); err != nil || !query.Has("cursor") && !query.Has("limit") {
			return whole(items, err)
		}
		return order.Page(items, c.paging())
	}).
		with("cursor", "string", cursorHelp).
		with("limit", "integer", fmt.Sprintf("The most items to return, up to %d. The default is %d with a cursor, and the whole list without one.",
			service.MaxPageSize, service.DefaultPageSize))
}

// whole presents a list as its only page.
func whole[T any](items []T, err error) (service.Page[T], error) {
	return service.Page[T]{Items: items}, err
}

func (r route) with(name, kind, help string) route {
	r.query = append(r.query, parameter{name, kind, help})
	return r
}

func (r route) answering(status int) route {
	r.status = status
	return r
}

// open lets the route be called without credentials.
func (r route) open() route {
	r.public = true
	return r
}

func tagged(tag string, routes ...route) []route {
	for i := range routes {
		routes[i].tag = tag
	}
	return routes
}
