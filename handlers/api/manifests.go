package api

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"decant/manifest"
)

func (s *server) manifestRoutes() []route {
	const path = prefix + "/manifest"
	return tagged("Datasets as code",
		replying(http.MethodGet, path, "exportManifest", "Export datasets with their connections. Secrets are references to the environment.",
			func(c call) (manifest.Manifest, error) {
				return s.service.Export(c.ctx, c.actor, c.QueryParams()["name"])
			}).with("name", "string", "A dataset's name; it may be repeated. Without it, all datasets and connections are exported."),
		exchanging(http.MethodPost, path+"/plan", "planManifest", "Say what applying a manifest would do, and what stands in its way.",
			func(c call, request manifest.Request) (manifest.Plan, error) {
				return s.service.PlanManifest(c.ctx, c.actor, request)
			}),
		exchanging(http.MethodPost, path+"/apply", "applyManifest", "Create and change what a manifest describes, and queue the runs. Applying twice changes nothing.",
			func(c call, request manifest.Request) (manifest.Plan, error) {
				return s.service.ApplyManifest(c.ctx, c.actor, request)
			}),
		raw(http.MethodGet, path+".schema.json", "getManifestSchema", "The JSON Schema of a manifest, for editors.", echo.MIMEApplicationJSON,
			func(c call) error { return c.JSONBlob(http.StatusOK, manifest.Schema) }).open(),
	)
}
