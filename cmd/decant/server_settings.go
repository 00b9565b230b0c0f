package main

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"decant/jobs"
	"decant/pinot"
	"decant/problem"
	"decant/secrets"
	"decant/service"
)

const (
	// These two are secrets, so they have no flags, which any user of the machine could read.
	adminTokenVariable = "DECANT_ADMIN_TOKEN"
	secretKeyVariable  = "DECANT_SECRET_KEY"

	defaultListen = "127.0.0.1:8080"
	maxUploadMB   = 1 << 30
)

// serverSettings are the flags of up, serve and worker.
type serverSettings struct {
	// web and work say which parts the process runs.
	web, work bool

	databaseURL, dataDir string
	logLevel, logFormat  string
	listen, publicURL    string
	controller, broker   string
	maxUploadMB          int64
	concurrency          int
	undoHours            uint16
	keepFilesDays        uint16
	scaleSettings
	networkSettings
	allowAmbient bool
	writes       writeSettings
	sso          ssoSettings
}

func (s *serverSettings) addStorageFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&s.databaseURL, "database-url", "", "`URL` of the Postgres database")
	flags.StringVar(&s.dataDir, "data-dir", defaultDataDir(), "`folder` for uploads, rejected rows and the secret key")
	allowVariables(flags, "database-url", "data-dir")
}

func (s *serverSettings) addFlags(cmd *cobra.Command, logLevel string) {
	s.addStorageFlags(cmd)
	s.addScaleFlags(cmd)
	s.addNetworkFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&s.allowAmbient, "allow-ambient-credentials", false, "let connections use this machine's own cloud identity")
	flags.StringVar(&s.logLevel, "log-level", logLevel, "least `level` to log: debug, info, warn or error")
	flags.StringVar(&s.logFormat, "log-format", "text", "`format` of the log: text or json")
	allowVariables(flags, "allow-ambient-credentials", "log-level", "log-format")
	flags.StringVar(&s.publicURL, "public-url", "", "`URL` at which people reach Decant, for links; with https, cookies are kept to HTTPS")
	allowVariables(flags, "public-url")
	if s.web {
		flags.StringVar(&s.listen, "listen", defaultListen, "`address` to serve on")
		flags.StringVar(&s.controller, "controller", "", "`URL` of the default cluster's controller")
		flags.StringVar(&s.broker, "broker", "", "`URL` of the default cluster's broker")
		flags.Int64Var(&s.maxUploadMB, "max-upload-mb", service.DefaultMaxUploadBytes>>20, "largest file to accept, in `MiB`")
		allowVariables(flags, "listen", "controller", "broker", "max-upload-mb")
		cmd.MarkFlagsRequiredTogether("controller", "broker")
		s.writes.addFlags(cmd)
		s.sso.addFlags(cmd)
	} else {
		flags.StringVar(&s.listen, "probe-listen", "", "`address` at which to serve /healthz, /readyz and /metrics")
		allowVariables(flags, "probe-listen")
	}
	if s.work {
		flags.IntVar(&s.concurrency, "concurrency", jobs.DefaultConcurrency, "most `runs` to carry out at once")
		flags.Uint16Var(&s.undoHours, "undo-hours", uint16(jobs.DefaultUndoWindow.Hours()), "`hours` for which a run can be undone; 0 keeps no copies")
		flags.Uint16Var(&s.keepFilesDays, "keep-files-days", uint16(jobs.DefaultKeepFiles.Hours()/24), "`days` for which a finished run keeps its uploads and rejected rows; 0 is for ever")
		allowVariables(flags, "concurrency", "undo-hours", "keep-files-days")
	}
}

// defaultDataDir follows the system's custom.
func defaultDataDir() string {
	home, err := os.UserHomeDir()
	switch xdg := os.Getenv("XDG_DATA_HOME"); {
	case xdg != "":
		return filepath.Join(xdg, "decant")
	case err != nil:
		return "/var/lib/decant"
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Application Support", "decant")
	default:
		return filepath.Join(home, ".local", "share", "decant")
	}
}

func (s *serverSettings) keyFile() string { return filepath.Join(s.dataDir, "secret.key") }

func (s *serverSettings) loadKeys() (*secrets.Keyring, error) {
	if keys := os.Getenv(secretKeyVariable); keys != "" {
		return secrets.ParseKeys(keys)
	}
	return secrets.LoadKeyFile(s.keyFile())
}

// check finds what is wrong with the flags, before anything slow starts.
func (s *serverSettings) check() error {
	public, err := url.Parse(s.publicURL)
	switch {
	case s.dataDir == "":
		return problem.New(problem.Usage, "--data-dir must name a folder.")
	case s.work && s.concurrency < 1:
		return problem.New(problem.Usage, "--concurrency must be at least 1.")
	case s.web && (s.maxUploadMB < 1 || s.maxUploadMB > maxUploadMB):
		return problem.New(problem.Usage, "--max-upload-mb must be from 1 to %d.", maxUploadMB)
	case s.web && s.writes.check() != nil:
		return s.writes.check()
	case s.publicURL != "" && (err != nil || public.Host == "" || strings.Trim(public.Path, "/") != "" || public.Scheme != "http" && public.Scheme != "https"):
		return problem.New(problem.Usage, "--public-url must be a URL without a path, such as https://decant.example.com.")
	}
	if _, _, err := net.SplitHostPort(s.listen); err != nil && (s.web || s.listen != "") {
		return problem.New(problem.Usage, "%q is not an address to listen on; write it like %s.", s.listen, defaultListen)
	}
	if s.controller != "" || s.broker != "" {
		if _, err := pinot.New(pinot.Config{Controller: s.controller, Broker: s.broker}); err != nil {
			return problem.New(problem.Usage, "%s", err)
		}
	}
	return s.checkScale()
}

func (s *serverSettings) newLogger(out io.Writer) (*slog.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(s.logLevel)); err != nil {
		return nil, problem.New(problem.Usage, "--log-level must be debug, info, warn or error.")
	}
	switch options := (&slog.HandlerOptions{Level: level}); s.logFormat {
	case "text":
		return slog.New(slog.NewTextHandler(out, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(out, options)), nil
	default:
		return nil, problem.New(problem.Usage, "--log-format must be text or json.")
	}
}

// baseURL is the address to give people for a server that listens at bound.
func (s *serverSettings) baseURL(bound net.Addr) string {
	if s.publicURL != "" {
		return strings.TrimRight(s.publicURL, "/")
	}
	if tcp, ok := bound.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		return fmt.Sprintf("http://localhost:%d", tcp.Port)
	}
	return "http://" + bound.String()
}
