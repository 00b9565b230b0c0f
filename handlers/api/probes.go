package api

import (
	"context"
	"net/http"
	"time"
)

const probeTimeout = 3 * time.Second

type health struct {
	Status string `json:"status"`
}

func (s *server) probeRoutes() []route {
	return tagged("Operations",
		replying(http.MethodGet, "/healthz", "getHealth", "Answer while the process is alive.",
			func(call) (health, error) { return health{"ok"}, nil }).open(),
		replying(http.MethodGet, "/readyz", "getReadiness", "Answer 200 while Postgres does, and otherwise 503.",
			func(c call) (health, error) {
				ctx, cancel := context.WithTimeout(c.ctx, probeTimeout)
				defer cancel()
				return health{"ok"}, s.service.Ready(ctx)
			}).open(),
		raw(http.MethodGet, "/metrics", "getMetrics", "Give totals in Prometheus's format. They name no dataset and no person.", "text/plain",
			func(c call) error {
				s.monitor.metrics.ServeHTTP(c.Response(), c.Request())
				return nil
			}).open(),
	)
}
