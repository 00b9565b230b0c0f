package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"decant/service"
)

// Monitor logs and measures requests, and holds what /metrics shows.
type Monitor struct {
	logger    *slog.Logger
	durations *prometheus.HistogramVec
	metrics   http.Handler
}

// NewMonitor returns a Monitor with a registry of its own.
func NewMonitor(svc *service.Service, logger *slog.Logger) *Monitor {
	durations := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "decant_http_request_duration_seconds", Help: "Time taken to answer a request.",
	}, []string{"part", "code"})
	registry := prometheus.NewRegistry()
	registry.MustRegister(durations, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), databaseCollector{
		service: svc,
		up:      prometheus.NewDesc("decant_database_up", "Whether Postgres answers.", nil, nil),
		runs:    prometheus.NewDesc("decant_runs", "Runs on record.", []string{"kind", "state"}, nil),
	})
	registry.MustRegister(newGaugeCollector(svc))
	return &Monitor{logger: logger, durations: durations, metrics: promhttp.HandlerFor(registry, promhttp.HandlerOpts{})}
}

// Watch gives each request to next an id, and logs and measures it. The query is left out, since it may hold a token.
func (m *Monitor) Watch(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, started, reply := strings.ToLower(rand.Text()[:12]), time.Now(), &statusRecorder{ResponseWriter: w}
		w.Header().Set(echo.HeaderXRequestID, id)
		next.ServeHTTP(reply, r)

		part, level, took, status := "pages", slog.LevelInfo, time.Since(started), cmp.Or(reply.status, http.StatusOK)
		if Owns(r.URL.Path) {
			part = "api"
		}
		// Reading is mostly polling, which would drown the rest.
		if r.Method == http.MethodGet && status < http.StatusBadRequest {
			level = slog.LevelDebug
		}
		m.durations.WithLabelValues(part, strconv.Itoa(status)).Observe(took.Seconds())
		m.logger.Log(r.Context(), level, "request", "request", id, "method", r.Method, "path", r.URL.Path, "status", status, "ms", took.Milliseconds())
	})
}

type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (r *statusRecorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

// Unwrap serves http.ResponseController.
func (r *statusRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// databaseCollector reads its figures at each scrape, so that every process shows the same.
type databaseCollector struct {
	service  *service.Service
	up, runs *prometheus.Desc
}

func (c databaseCollector) Describe(out chan<- *prometheus.Desc) {
	out <- c.up
	out <- c.runs
}

func (c databaseCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	counts, err := c.service.RunCounts(ctx)
	if err != nil {
		out <- prometheus.MustNewConstMetric(c.up, prometheus.GaugeValue, 0)
		return
	}
	out <- prometheus.MustNewConstMetric(c.up, prometheus.GaugeValue, 1)
	for _, count := range counts {
		out <- prometheus.MustNewConstMetric(c.runs, prometheus.GaugeValue, float64(count.Count), string(count.Kind), string(count.State))
	}
}
