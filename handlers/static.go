package handlers

import (
	"io/fs"
	"net/http"

	"github.com/labstack/echo/v4"

	"decant/web"
)

func serveStatic(c echo.Context) error {
	name := "static/" + c.Param("*")
	if info, err := fs.Stat(web.Static(), name); err != nil || info.IsDir() {
		return errNoSuchPage()
	}
	// During an upgrade a page of one release may ask a server of another, whose answer must not be kept.
	if c.Param("version") == web.StaticVersion() {
		c.Response().Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(c.Response(), c.Request(), web.Static(), name)
	return nil
}
