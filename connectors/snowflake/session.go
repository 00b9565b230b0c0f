package snowflake

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	sf "github.com/snowflakedb/gosnowflake/v2"

	"decant/connectors"
	"decant/problem"
)

// quietDriver keeps the driver from probing cloud metadata addresses, loading its native library and logging.
// It has only process-wide switches for these, which it reads when the first connector is made.
var quietDriver = sync.OnceValue(func() error {
	return errors.Join(
		os.Setenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true"),
		os.Setenv("SF_DISABLE_MINICORE", "true"),
		sf.GetLogger().SetLogLevel("OFF"),
	)
})

// sessionParameters overrides what an account or a user could set that would change a read. The time zone is left
// alone, so that a query means what it does in a worksheet; no cell and no cursor depends on it.
func sessionParameters() map[string]*string {
	const timestamp = `YYYY-MM-DD"T"HH24:MI:SS.FF9`
	return map[string]*string{
		"client_telemetry_enabled": new("false"),
		"query_tag":                new("decant"),
		"abort_detached_query":     new("true"),
		"multi_statement_count":    new("1"),
		"rows_per_resultset":       new("0"),
		"go_query_result_format":   new("ARROW"),
		"client_result_chunk_size": new("48"),
		"date_input_format":        new("AUTO"),
		"timestamp_input_format":   new("AUTO"),
		// These spell the values inside a VARIANT, an OBJECT or an ARRAY.
		"date_output_format":          new("YYYY-MM-DD"),
		"time_output_format":          new("HH24:MI:SS.FF9"),
		"timestamp_ntz_output_format": new(timestamp),
		"timestamp_ltz_output_format": new(timestamp + "TZH:TZM"),
		"timestamp_tz_output_format":  new(timestamp + "TZH:TZM"),
		"binary_output_format":        new("HEX"),
		"geography_output_format":     new("WKT"),
		"geometry_output_format":      new("WKT"),
	}
}

type explorer struct {
	user, auth string
	endpoint   connectors.Endpoint
	transport  *http.Transport
	sessions   *sql.DB
	scrub      connectors.Scrubber
	backoff    connectors.Backoff
}

var _ connectors.RowSource = (*explorer)(nil)

func open(_ context.Context, values connectors.Values, _ connectors.Environment) (connectors.DataSourceExplorer, error) {
	if err := quietDriver(); err != nil {
		return nil, err
	}
	address, err := url.Parse(cmp.Or(values["endpoint"], "https://"+strings.ToLower(values["account"])+".snowflakecomputing.com"))
	if err != nil {
		return nil, err
	}
	e := &explorer{user: values["user"], auth: values["auth"], endpoint: connectors.Endpoint{URL: address}, scrub: Connector().Scrubber(values)}
	e.transport = e.endpoint.Transport()

	account, _, _ := strings.Cut(values["account"], ".")
	config := sf.Config{
		Account: account, User: e.user, Role: values["role"], Warehouse: values["warehouse"], Database: values["database"], Schema: values["schema"],
		Protocol: address.Scheme, Host: strings.TrimSuffix(address.Host, ":"+address.Port()), Port: 443,
		Application: "Decant", Transporter: guardedTransport{e.transport}, DisableOCSPChecks: true,
		MaxRetryCount: 1, CleanupTimeout: 3 * time.Second,
		ClientRequestMfaToken: sf.ConfigBoolFalse, ClientStoreTemporaryCredential: sf.ConfigBoolFalse,
	}
	if port, err := strconv.Atoi(address.Port()); err == nil {
		config.Port = port
	} else if address.Scheme == "http" {
		config.Port = 80
	}
	switch e.auth {
	case "key_pair":
		config.Authenticator = sf.AuthTypeJwt
		if config.PrivateKey, err = parsePrivateKey(values["private_key"], values["private_key_passphrase"]); err != nil {
			return nil, err
		}
	case "access_token":
		config.Authenticator, config.Token = sf.AuthTypePat, values["token"]
	case "oauth":
		config.Authenticator, config.Token = sf.AuthTypeOAuth, values["token"]
	default:
		config.Authenticator, config.Password = sf.AuthTypeSnowflake, values["password"]
	}
	e.sessions = sql.OpenDB(sessionMaker{config})
	e.sessions.SetConnMaxIdleTime(5 * time.Minute)
	return e, nil
}

// sessionMaker gives each session parameters of its own, because the driver writes to them.
type sessionMaker struct{ config sf.Config }

func (m sessionMaker) Connect(ctx context.Context) (driver.Conn, error) {
	m.config.Params = sessionParameters()
	return sf.NewConnector(sf.SnowflakeDriver{}, m.config).Connect(ctx)
}

func (sessionMaker) Driver() driver.Driver { return sf.SnowflakeDriver{} }

// guardedTransport sends no telemetry, which the server could switch back on, and follows no redirect to another
// host, which would carry the password there.
type guardedTransport struct{ next http.RoundTripper }

func (t guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Path == "/telemetry/send" {
		return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody, Request: request}, nil
	}
	if redirect := request.Response; redirect != nil {
		if from := redirect.Request.URL; from.Host != request.URL.Host || from.Scheme != request.URL.Scheme {
			return nil, problem.New(problem.Invalid, "The endpoint redirects to another host, where no credential is sent. Enter the account's own URL.")
		}
	}
	return t.next.RoundTrip(request)
}

// session is the part of the driver's connection that is used.
type session interface {
	driver.QueryerContext
	QueryArrowStream(ctx context.Context, query string, bindings ...driver.NamedValue) (sf.ArrowStreamLoader, error)
}

// hold signs in if no session is idle, and calls use until it works or fails for good. The caller closes the session.
func (e *explorer) hold(ctx context.Context, use func(session) error) (conn *sql.Conn, err error) {
	err = e.backoff.Retry(ctx, func() (err error) {
		if conn, err = e.sessions.Conn(ctx); err != nil {
			return e.signInFault(err)
		}
		_ = conn.Raw(func(raw any) error {
			if err = classify(use(raw.(session))); problem.CodeOf(err) == problem.Unavailable {
				return driver.ErrBadConn // The session may have expired, so the pool drops it.
			}
			return nil
		})
		if err != nil {
			_ = conn.Close()
		}
		return err
	})
	return conn, e.scrub.Error(err)
}

// with is hold for work that is over when use returns.
func (e *explorer) with(ctx context.Context, use func(session) error) error {
	conn, err := e.hold(ctx, use)
	if err != nil {
		return err
	}
	return conn.Close()
}

func (e *explorer) Close() error {
	defer e.transport.CloseIdleConnections()
	return e.scrub.Error(e.sessions.Close())
}
