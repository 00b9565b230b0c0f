package pinot

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/pinot/pinottest"
	"decant/problem"
	"decant/testenv"
)

func connect(t *testing.T, config Config) *Client {
	client, err := New(config)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

// realClient reaches the test cluster's controller through faults.
func realClient(t *testing.T, faults ...pinottest.Fault) *Client {
	cluster := testenv.Pinot(t)
	return connect(t, Config{Controller: pinottest.Proxy(t, cluster.Controller, faults...), Broker: cluster.Broker})
}

// mockClient reaches a server that plays both roles.
func mockClient(t *testing.T, config Config, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	config.Controller, config.Broker = server.URL, server.URL
	return connect(t, config)
}

func replying(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { pinottest.Reply(status, body)(w, r, nil) }
}

func requireProblem(t *testing.T, err error, code problem.Code, field, text string) {
	t.Helper()
	faults := problem.All(err)
	require.Len(t, faults, 1, "%v", err)
	assert.Equal(t, code, faults[0].Code, faults[0].Message)
	assert.Equal(t, field, faults[0].Field, faults[0].Message)
	assert.Contains(t, faults[0].Message, text)
}

func assertHides(t *testing.T, err error, secret string) {
	t.Helper()
	for ; err != nil; err = errors.Unwrap(err) {
		assert.NotContains(t, err.Error(), secret)
	}
}

func TestNewNamesTheFaultyField(t *testing.T) {
	const address = "http://127.0.0.1:1"
	first, second := newIdentity(t), newIdentity(t)
	for _, c := range []struct {
		field, text string
		config      Config
	}{
		{"controller", "missing", Config{Controller: " "}},
		{"controller", "not an http", Config{Controller: "localhost:9000"}},
		{"controller", "user name or password", Config{Controller: "http://admin:hunter2@localhost:9000"}},
		{"controller", "user name or password", Config{Controller: "http://admin:hunter2/x@localhost:9000"}},
		{"controller", "after ? or #", Config{Controller: "http://localhost:9000/?token=hunter2"}},
		{"ca_cert", "PEM", Config{Controller: address, CACert: "hunter2"}},
		{"client_cert", "PEM", Config{Controller: address, ClientCert: first.key, ClientKey: first.cert}},
		{"client_cert", "needs its certificate", Config{Controller: address, ClientKey: first.key}},
		{"client_key", "needs its private key", Config{Controller: address, ClientCert: first.cert}},
		{"client_key", "not the certificate's", Config{Controller: address, ClientCert: first.cert, ClientKey: second.key}},
		{"token", "not both", Config{Controller: address, Token: "hunter2", Username: "a"}},
		{"token", "one line", Config{Controller: address, Token: "hunter2\r\nX-Other: 1"}},
		{"username", "needs a user name", Config{Controller: address, Password: "hunter2"}},
		{"username", "colon", Config{Controller: address, Username: "a:hunter2"}},
	} {
		c.config.Broker = address
		_, err := New(c.config)
		requireProblem(t, err, problem.Invalid, c.field, c.text)
		assertHides(t, err, "hunter2")
	}
	_, err := New(Config{})
	assert.Len(t, problem.All(err), 2)
}

func TestCheckReadsTheRelease(t *testing.T) {
	capabilities, err := realClient(t).Check(t.Context())
	require.NoError(t, err)
	assert.Regexp(t, `^\d+\.\d+\.\d+$`, capabilities.Version)
}

func TestCapabilitiesFollowTheRelease(t *testing.T) {
	of := func(reply string) Capabilities {
		capabilities, err := mockClient(t, Config{}, replying(http.StatusOK, reply)).Capabilities(t.Context())
		require.NoError(t, err)
		return capabilities
	}
	assert.Zero(t, of(`{}`))
	assert.Equal(t, Capabilities{Version: "0.11.0"}, of(`{"pinot-avro":"1.5.1-a","pinot-controller":"0.11.0-1b4d"}`))
	between := of(`{"pinot-distribution":"1.2.0-cc33"}`)
	assert.True(t, between.NullsInQueries)
	assert.False(t, between.AtomicTableCreation)
	newest := reflect.ValueOf(of(`{"pinot-csv":"1.10.0-SNAPSHOT-a"}`))
	for field, value := range newest.Fields() {
		assert.False(t, value.IsZero(), "1.10 lacks %s", field.Name)
	}
	_, err := mockClient(t, Config{}, replying(http.StatusOK, `{"pinot-controller":"0.9.3"}`)).Check(t.Context())
	requireProblem(t, err, problem.Invalid, "controller", "0.11 or later")
}

func TestCheckRecognisesTheWrongPort(t *testing.T) {
	cluster := testenv.Pinot(t)
	_, err := connect(t, Config{Controller: cluster.Broker, Broker: cluster.Broker}).Check(t.Context())
	requireProblem(t, err, problem.Invalid, "controller", "is a Pinot broker")
	_, err = connect(t, Config{Controller: cluster.Broker, Broker: cluster.Broker}).Table(t.Context(), "events")
	requireProblem(t, err, problem.Invalid, "controller", "is a Pinot broker")
	_, err = connect(t, Config{Controller: cluster.Controller, Broker: cluster.Controller}).Check(t.Context())
	requireProblem(t, err, problem.Invalid, "broker", "is a Pinot controller")

	for _, other := range []http.HandlerFunc{replying(http.StatusOK, "<html>"), replying(http.StatusOK, "{}"), http.NotFound} {
		address := mockClient(t, Config{}, other).controller.url
		_, err = connect(t, Config{Controller: address, Broker: cluster.Broker}).Check(t.Context())
		requireProblem(t, err, problem.Invalid, "controller", "not as a Pinot controller")
		_, err = connect(t, Config{Controller: cluster.Controller, Broker: address}).Check(t.Context())
		requireProblem(t, err, problem.Invalid, "broker", "not as a Pinot broker")
	}
}

func TestClosedPortIsUnavailable(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	_, err := connect(t, Config{Controller: closed.URL, Broker: closed.URL}).Check(t.Context())
	requireProblem(t, err, problem.Unavailable, "controller", "nothing listens")
}

func TestOnlyRepeatableCallsAreRetried(t *testing.T) {
	var calls atomic.Int32
	client := mockClient(t, Config{}, func(w http.ResponseWriter, _ *http.Request) {
		switch calls.Add(1) % 3 {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 2:
			panic(http.ErrAbortHandler)
		default:
			fmt.Fprint(w, `{"tables":["a"]}`)
		}
	})
	tables, err := client.Tables(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"a"}, tables)

	_, err = client.StartReplace(t.Context(), "a", nil, []string{"s"})
	requireProblem(t, err, problem.Unavailable, "controller", "busy or down")
	assert.EqualValues(t, 4, calls.Load())
}

func TestCancelGivesTheContextsError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	client := mockClient(t, Config{}, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	_, err := client.Tables(ctx)
	assert.Equal(t, context.Canceled, err)
}

func TestRedirectIsNotFollowed(t *testing.T) {
	elsewhere := mockClient(t, Config{}, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }).controller.url
	client := mockClient(t, Config{Token: "hunter2"}, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere+"/login?state=private", http.StatusTemporaryRedirect)
	})
	_, err := client.Check(t.Context())
	requireProblem(t, err, problem.Invalid, "controller", "redirects to "+elsewhere+",")
}

func TestRefusalRepeatsNoSecret(t *testing.T) {
	for body, want := range map[string]string{
		`{"code":400,"error":"Bad login hunter2 in YWRtaW46aHVudGVyMg=="}`:           "Bad login [hidden] in [hidden]",
		`{"error":"Unexpected token\n at [Source: (String)\"password=hunter2b\"]"}`:  "Unexpected token. Mend",
		`{"error":"Invalid TableConfigs: {\"sasl.jaas.config\":\"hunter\"}"}`:        "Invalid TableConfigs. Mend",
		`{"message":"Cannot fetch s3://key:hunter@bucket/a\n\tat org.apache.pinot"}`: "Cannot fetch s3://bucket/a. Mend",
		`<html>hunter</html>`: "400 Bad Request",
	} {
		_, err := mockClient(t, Config{Username: "admin", Password: "hunter2"}, replying(http.StatusBadRequest, body)).Tables(t.Context())
		requireProblem(t, err, problem.Refused, "", want)
		assertHides(t, err, "hunter")
	}
}

func TestPollGivesUp(t *testing.T) {
	calls := 0
	err := Poll(t.Context(), 30*time.Millisecond, func() (bool, error) { calls++; return false, nil })
	assert.ErrorIs(t, err, ErrGaveUp)
	assert.Greater(t, calls, 1)
}
