package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"decant/connectors/all"
	"decant/handlers"
	"decant/handlers/api"
	"decant/jobs"
	"decant/problem"
	"decant/service"
	"decant/sso"
	"decant/store"
)

const (
	headerTimeout   = 10 * time.Second
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 10 * time.Second
)

// server is one process of Decant: the web app, a worker, or both.
type server struct {
	serverSettings
	jobs.Resources
	out      io.Writer
	listener net.Listener
	// clusterName is what the default cluster is called when it is first registered.
	clusterName string
	// provider is nil without single sign-on.
	provider *sso.Provider
}

// newServer does all that is quick and can fail: it checks the settings, takes the port and opens the data folder.
// The caller closes it.
func newServer(cmd *cobra.Command, settings serverSettings) (*server, error) {
	s := &server{serverSettings: settings, out: cmd.OutOrStdout(), clusterName: "Default"}
	s.Connectors, s.AllowAmbient = all.Registry(), s.allowAmbient
	err := s.check()
	if err != nil {
		return nil, err
	}
	if s.Logger, err = s.newLogger(cmd.ErrOrStderr()); err != nil {
		return nil, err
	}
	if s.listen != "" {
		if s.listener, err = listen(cmd.Context(), s.listen); err != nil {
			return nil, err
		}
	}
	if err := s.openDataDir(cmd.Context()); err != nil {
		s.close()
		return nil, err
	}
	if err := s.openSSO(cmd.Context()); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, problem.New(problem.Conflict, "%s is already in use; stop what listens there, or choose another address with --listen.", address)
	case err != nil:
		return nil, problem.New(problem.Invalid, "Cannot listen on %s (%s); choose another address with --listen.", address, errors.Unwrap(err))
	default:
		return listener, nil
	}
}

func (s *server) openDataDir(ctx context.Context) (err error) {
	if err := os.MkdirAll(s.dataDir, 0o700); err != nil {
		return problem.New(problem.Invalid, "Cannot make the data folder (%s); choose another with --data-dir.", err)
	}
	if s.Files, err = s.openFiles(ctx); err != nil {
		return err
	}
	s.Keys, err = s.loadKeys()
	return err
}

func (s *server) close() {
	if s.listener != nil {
		_ = s.listener.Close() // serving has usually closed it
	}
}

// run migrates the database, and then serves and works until ctx ends.
func (s *server) run(ctx context.Context) (err error) {
	if s.Store, err = store.Open(ctx, s.databaseURL); err != nil {
		return err
	}
	defer s.Store.Close()
	s.guardNetwork(s.Store)
	svc, err := service.New(s.Resources, service.Options{
		AdminToken: strings.TrimSpace(os.Getenv(adminTokenVariable)), MaxUploadBytes: s.maxUploadMB << 20, Writes: s.writes.limits(),
	})
	if err != nil {
		return err
	}
	if s.web {
		if err := s.welcome(ctx, svc); err != nil {
			return err
		}
	}
	parts, ctx := errgroup.WithContext(ctx)
	if s.work {
		parts.Go(func() error { return s.runWorker(ctx) })
	}
	if s.listener != nil {
		parts.Go(func() error { return s.serve(ctx, s.handler(svc)) })
	}
	return parts.Wait()
}

// welcome registers the default cluster and says where to go. Requests wait at the open port meanwhile.
func (s *server) welcome(ctx context.Context, svc *service.Service) error {
	if s.controller != "" {
		if err := svc.EnsureDefaultCluster(ctx, s.clusterName, s.controller, s.broker); err != nil {
			return err
		}
	}
	token, err := svc.NewSetupToken(ctx)
	if err != nil {
		return err
	}
	base := s.baseURL(s.listener.Addr())
	message := fmt.Sprintf("Decant is running at %s\n", base)
	if token != "" {
		message += fmt.Sprintf("Create the first administrator with this link, which works once and for %.0f hours:\n\n    %s/setup?token=%s\n\n",
			service.SetupLinkLife.Hours(), base, token)
	}
	fmt.Fprint(s.out, message)
	return nil
}

func (s *server) handler(svc *service.Service) http.Handler {
	monitor := api.NewMonitor(svc, s.Logger)
	routes := api.New(svc, api.Options{Logger: s.Logger, Monitor: monitor})
	if !s.web {
		probes := http.NewServeMux()
		for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
			probes.Handle(path, routes)
		}
		return probes
	}
	return monitor.Watch(handlers.New(svc, handlers.Options{Logger: s.Logger, API: routes, SSO: s.provider, SecureCookies: strings.HasPrefix(s.publicURL, "https:")}))
}

func (s *server) runWorker(ctx context.Context) error {
	links := s.publicURL
	if s.web {
		links = s.baseURL(s.listener.Addr())
	}
	worker, err := jobs.NewWorker(s.Resources, jobs.WorkerOptions{
		Concurrency: s.concurrency, PartBytes: s.partMB << 20, UndoWindow: cmp.Or(time.Duration(s.undoHours)*time.Hour, -1),
		Alerts: jobs.AlertOptions{PublicURL: links}, KeepFiles: cmp.Or(time.Duration(s.keepFilesDays)*24*time.Hour, -1),
	})
	if err != nil {
		return err
	}
	s.Logger.Info("worker started", "concurrency", s.concurrency)
	return worker.Run(ctx)
}

// serve sets no limit on a request's whole time, since an upload may take hours.
func (s *server) serve(ctx context.Context, handler http.Handler) error {
	web := &http.Server{
		Handler: handler, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(s.Logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(s.listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if web.Shutdown(ctx) != nil {
		s.Logger.Warn("some requests were cut off by the shutdown")
		return web.Close()
	}
	return nil
}
