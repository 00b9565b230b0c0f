package handlers

import "github.com/labstack/echo/v4"

// Routes lists the methods and path patterns of the pages, so that a test of every route cannot miss a new one.
func Routes() (routes [][2]string) {
	e := echo.New()
	(&site{}).route(e)
	for _, route := range e.Routes() {
		if route.Method != echo.RouteNotFound {
			routes = append(routes, [2]string{route.Method, route.Path})
		}
	}
	return routes
}
