package handlers

import (
	"strings"

	"github.com/labstack/echo/v4"

	"decant/handlers/rules"
)

// allowedRequests returns the test by which a page leaves out what the routes' rules would refuse its visitor.
func allowedRequests(c echo.Context) func(method, address string) bool {
	acting, pages := actor(c), c.Echo()
	return func(method, address string) bool {
		path, _, _ := strings.Cut(address, "?")
		match := pages.NewContext(nil, nil)
		pages.Router().Find(method, path, match)
		return acting.Admitted(rules.Of(method, match.Path()), match.Param("id"))
	}
}
