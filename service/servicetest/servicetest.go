// Package servicetest boots the service and a worker for a test, on a database of its own and the test Pinot.
package servicetest

import (
	"context"
	"io"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/upload"
	"decant/filestore"
	"decant/jobs"
	"decant/secrets"
	"decant/service"
	"decant/store"
	"decant/testenv"
)

// The credentials that an App accepts. Email and Password work after SignUp.
const (
	AdminToken = "admin-token-for-tests"
	Email      = "admin@example.com"
	Password   = "correct horse battery"
)

// Patience is how long a test should wait for a run.
const Patience = 4 * time.Minute

// Options adjust StartWith.
type Options struct {
	Service service.Options
	// Connectors are offered after uploads. Pass connectors of your own, or those of package all.
	Connectors connectors.Registry
	// NoWorker and NoCluster leave those for the test to add.
	NoWorker, NoCluster bool
	// DatabaseURL names a database of the test's own, in place of a new one on the shared server.
	DatabaseURL string
	// Log receives the log, in place of the test's output.
	Log io.Writer
}

// App is a running service.
type App struct {
	jobs.Resources
	Service *service.Service
	// Admin is the actor behind AdminToken.
	Admin                service.Actor
	DatabaseURL, DataDir string
}

// Start returns an App with a worker, the test Pinot as its default cluster, and no user. It stops when the test ends.
func Start(t testing.TB) *App {
	t.Helper()
	return StartWith(t, Options{})
}

// StartWith is Start with options.
func StartWith(t testing.TB, options Options) *App {
	t.Helper()
	if options.Log == nil {
		options.Log = t.Output()
	}
	if options.DatabaseURL == "" {
		options.DatabaseURL = testenv.Database(t)
	}
	app := &App{DatabaseURL: options.DatabaseURL, DataDir: t.TempDir()}
	app.Logger = slog.New(slog.NewTextHandler(options.Log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	app.Connectors = connectors.Registry{upload.Connector()}
	for _, connector := range options.Connectors {
		if connector.Kind != upload.Kind {
			app.Connectors = append(app.Connectors, connector)
		}
	}
	var err error
	app.Store, err = store.Open(t.Context(), app.DatabaseURL)
	require.NoError(t, err)
	t.Cleanup(app.Store.Close)
	app.Files, err = filestore.Open(app.DataDir)
	require.NoError(t, err)
	app.Keys, err = secrets.ParseKeys(secrets.NewKey())
	require.NoError(t, err)

	options.Service.AdminToken = AdminToken
	app.Service, err = service.New(app.Resources, options.Service)
	require.NoError(t, err)
	app.Admin, err = app.Service.Authenticate(t.Context(), AdminToken)
	require.NoError(t, err)
	if !options.NoCluster {
		cluster := testenv.Pinot(t)
		require.NoError(t, app.Service.EnsureDefaultCluster(t.Context(), "Test Pinot", cluster.Controller, cluster.Broker))
	}
	if !options.NoWorker {
		app.StartWorker(t, jobs.WorkerOptions{})
	}
	return app
}

// StartWorker runs one more worker until stop is called or the test ends.
func (a *App) StartWorker(t testing.TB, options jobs.WorkerOptions) (stop func()) {
	t.Helper()
	worker, err := jobs.NewWorker(a.Resources, options)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, worker.Run(ctx)) })
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// SetupToken returns the token of a new set-up link.
func (a *App) SetupToken(t testing.TB) string {
	t.Helper()
	token, err := a.Service.NewSetupToken(t.Context())
	require.NoError(t, err)
	return token
}

// SignUp sets up the first administrator, with Email and Password, and returns their session.
func (a *App) SignUp(t testing.TB) service.Session {
	t.Helper()
	session, err := a.Service.CompleteSetup(t.Context(), service.SetupInput{Token: a.SetupToken(t), Name: "Admin", Email: Email, Password: Password})
	require.NoError(t, err)
	return session
}

// Await returns a run once it has finished.
func (a *App) Await(t testing.TB, runID string) service.RunDetail {
	t.Helper()
	return a.AwaitUntil(t, runID, func(run service.RunDetail) bool { return run.State.Finished() })
}

// AwaitUntil returns a run once reached is true of it. The test fails if the run finishes otherwise.
func (a *App) AwaitUntil(t testing.TB, runID string, reached func(service.RunDetail) bool) service.RunDetail {
	t.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(25 * time.Millisecond) {
		run, err := a.Service.Run(t.Context(), a.Admin, runID)
		require.NoError(t, err)
		if reached(run) {
			return run
		}
		require.False(t, run.State.Finished() || time.Now().After(deadline), "the run is %s: %+v, %v", run.State, run.Progress, run.Error)
	}
}

// Dump returns every row of every table in the database, the job queue's included, as JSON.
func (a *App) Dump(t testing.TB) string {
	t.Helper()
	rows, _ := a.Store.Pool.Query(t.Context(), `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`)
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	var dump strings.Builder
	for _, table := range tables {
		var text string
		query := `SELECT coalesce(json_agg(t)::text, '') FROM ` + pgx.Identifier{table}.Sanitize() + ` t`
		require.NoError(t, a.Store.Pool.QueryRow(t.Context(), query).Scan(&text))
		dump.WriteString(text)
	}
	return dump.String()
}
