package endtoend

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/all"
	"decant/dataset"
	"decant/handlers"
	"decant/handlers/api"
	"decant/pinot"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
	"decant/testenv/objectstores"
	"decant/testenv/s3server"
	"decant/testenv/warehouses"
)

// site is the whole web app. Its log and every reply go into one transcript.
type site struct {
	*servicetest.App
	t          testing.TB
	url        string
	browser    *http.Client
	transcript *os.File
}

func start(t testing.TB) site { return startWith(t, servicetest.Options{}) }

func startWith(t testing.TB, options servicetest.Options) site {
	transcript, err := os.Create(filepath.Join(t.TempDir(), "transcript"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, transcript.Close()) })
	options.Connectors, options.Log = all.Registry(), transcript
	app := servicetest.StartWith(t, options)
	monitor := api.NewMonitor(app.Service, app.Logger)
	routes := api.New(app.Service, api.Options{Logger: app.Logger, Monitor: monitor})
	server := httptest.NewServer(monitor.Watch(handlers.New(app.Service, handlers.Options{Logger: app.Logger, API: routes})))
	t.Cleanup(server.Close)
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	return site{App: app, t: t, url: server.URL, browser: &http.Client{Jar: jar}, transcript: transcript}
}

func (s site) read(response *http.Response, err error) []byte {
	s.t.Helper()
	require.NoError(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(io.TeeReader(response.Body, s.transcript))
	require.NoError(s.t, err)
	require.Less(s.t, response.StatusCode, 300, "%s: %s", response.Request.URL, body)
	return body
}

func call[Out, In any](s site, method, path string, in In) Out {
	s.t.Helper()
	body, err := json.Marshal(in)
	require.NoError(s.t, err)
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+"/api/v1/"+path, bytes.NewReader(body))
	require.NoError(s.t, err)
	request.Header.Set("Authorization", "Bearer "+servicetest.AdminToken)
	var out Out
	require.NoError(s.t, json.Unmarshal(s.read(http.DefaultClient.Do(request)), &out))
	return out
}

type nothing struct{}

func (s site) page(path string) string {
	s.t.Helper()
	return string(s.read(s.browser.Get(s.url + path)))
}

func (s site) signIn() {
	s.SignUp(s.t)
	form := url.Values{"email": {servicetest.Email}, "password": {servicetest.Password}}
	for _, hidden := range regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`).FindAllStringSubmatch(s.page("/sign-in"), -1) {
		form.Set(hidden[1], hidden[2])
	}
	s.read(s.browser.PostForm(s.url+"/sign-in", form))
}

func (s site) connect(kind string, values connectors.Values) string {
	return call[service.Connection](s, http.MethodPost, "connections", service.ConnectionInput{Kind: kind, Name: "Source", Settings: values}).ID
}

// queue returns the first run of a new dataset.
func (s site) queue(spec dataset.Spec) service.Run {
	s.t.Helper()
	draft := "drafts/" + call[service.Draft](s, http.MethodPost, "drafts", nothing{}).ID
	call[service.Draft](s, http.MethodPatch, draft, service.DraftChange{Revision: 1, Spec: &spec})
	return call[service.Run](s, http.MethodPost, draft+"/launch", nothing{})
}

func (s site) succeed(run service.Run) service.RunDetail {
	s.t.Helper()
	finished := s.Await(s.t, run.ID)
	require.Equal(s.t, service.Succeeded, finished.State, "%v", finished.Error)
	return finished
}

func countRows(t testing.TB, table string) string {
	cluster := testenv.Pinot(t)
	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	defer client.Close()
	result, err := client.Query(t.Context(), "SELECT COUNT(*) FROM "+pinot.Quote(table))
	require.NoError(t, err)
	return result.Rows[0][0].Text
}

// source has two rows until grow adds a third.
type source struct {
	kind, path, cursor string
	values, wrong      connectors.Values
	grow               func()
}

func bucket(t *testing.T) source {
	server := s3server.Start(t)
	name := server.NewBucket(t)
	server.Put(t, name, "orders/a.csv", []byte("id,city\n1,Oslo\n2,Lima\n"))
	return source{
		kind: "s3", path: name + "/orders/*.csv", values: server.Settings(), wrong: connectors.Values{"secret_access_key": "planted-wrong-secret"},
		grow: func() { server.Put(t, name, "orders/b.csv", []byte("id,city\n3,Pune\n")) },
	}
}

func objectStore(kind string, startEmulator func(testing.TB) *objectstores.Store) func(*testing.T) source {
	return func(t *testing.T) source {
		store := startEmulator(t)
		store.Put(t, "orders/a.csv", []byte("id,city\n1,Oslo\n2,Lima\n"))
		return source{
			kind: kind, path: objectstores.Bucket + "/orders/*.csv", values: store.Values, wrong: store.WrongValues,
			grow: func() { store.Put(t, "orders/b.csv", []byte("id,city\n3,Pune\n")) },
		}
	}
}

func warehouse(kind, cursor string, startEmulator func(testing.TB) *warehouses.Warehouse) func(*testing.T) source {
	return func(t *testing.T) source {
		w := startEmulator(t)
		table := w.Schema + ".ORDERS"
		w.Exec(t, "CREATE TABLE "+table+" (ID INTEGER, CITY STRING)")
		w.Exec(t, "INSERT INTO "+table+" VALUES (1, 'Oslo'), (2, 'Lima')")
		return source{
			kind: kind, path: table, cursor: cursor, values: w.Values, wrong: w.WrongValues,
			grow: func() { w.Exec(t, "INSERT INTO "+table+" VALUES (2, 'Pune')") },
		}
	}
}

func TestEachSourceSyncsAndLeaksNoSecret(t *testing.T) {
	for name, prepare := range map[string]func(*testing.T) source{
		"s3": bucket, "bigquery": warehouse("bigquery", "", warehouses.BigQuery), "snowflake": warehouse("snowflake", "ID", warehouses.Snowflake),
		"gcs": objectStore("gcs", objectstores.GCS), "azure-blob": objectStore("azure-blob", func(t testing.TB) *objectstores.Store { return objectstores.Azure(t).Store }),
	} {
		t.Run(name, func(t *testing.T) {
			table, from, s := testenv.TableName(t), prepare(t), start(t)
			id := s.connect(from.kind, from.values)
			connection, selection := "connections/"+id, connectors.Selection{Path: from.path}
			status := call[service.ConnectionStatus](s, http.MethodPost, connection+"/test", selection)
			require.True(t, status.OK, "%+v", status.Checks)
			assert.NotEmpty(t, call[service.Page[connectors.Node]](s, http.MethodGet, connection+"/nodes", nothing{}).Items)
			if strings.HasSuffix(from.path, ".csv") {
				assert.EqualValues(t, 1, call[connectors.Tally](s, http.MethodPost, connection+"/count", selection).Files)
			} else {
				assert.Len(t, call[connectors.Description](s, http.MethodPost, connection+"/describe", selection).Columns, 2)
			}

			first := s.succeed(s.queue(dataset.Spec{Name: table, Source: dataset.Source{Connection: id, Path: from.path}, Sync: dataset.Sync{Cursor: from.cursor}}))
			syncNow := func() service.Run {
				return call[service.Run](s, http.MethodPost, "datasets/"+first.DatasetID+"/sync/run", nothing{})
			}
			from.grow()
			s.succeed(syncNow())
			assert.True(t, s.succeed(syncNow()).Result.Sync.UpToDate)
			assert.Equal(t, "3", countRows(t, table))
			assert.EqualValues(t, 3, call[service.Dataset](s, http.MethodGet, "datasets/"+first.DatasetID, nothing{}).Rows)

			call[service.Connection](s, http.MethodPost, connection+"/rotate", service.ConnectionInput{Settings: from.wrong})
			assert.False(t, call[service.ConnectionStatus](s, http.MethodPost, connection+"/test", selection).OK)
			refused := s.Await(t, syncNow().ID)
			assert.Equal(t, service.Failed, refused.State)
			assert.Equal(t, 1, refused.Attempt, "a wrong credential is not tried again")

			s.signIn()
			for _, path := range []string{"connections", connection, "datasets/" + first.DatasetID, "runs/" + refused.ID} {
				call[json.RawMessage](s, http.MethodGet, path, nothing{})
				assert.NotContains(t, s.page("/"+path), `action="/sign-in"`)
			}
			s.requireNoSecret(from)
		})
	}
}

func (s site) requireNoSecret(from source) {
	said, err := os.ReadFile(s.transcript.Name())
	require.NoError(s.t, err)
	everything := string(said) + s.Dump(s.t)
	require.Contains(s.t, everything, "run failed")
	connector, err := s.Connectors.Lookup(from.kind)
	require.NoError(s.t, err)
	for _, values := range []connectors.Values{from.values, from.wrong} {
		_, secrets := connector.Split(values)
		require.NotEmpty(s.t, secrets)
		// A key file is searched for piece by piece, since it would appear escaped.
		for _, secret := range secrets {
			if key := regexp.MustCompile(`[A-Za-z0-9+/]{64}`).FindAllString(secret, -1); key != nil {
				secret = key[len(key)/2]
			}
			require.Zero(s.t, strings.Count(everything, secret), "the secret of %s leaked", from.kind)
		}
	}
}
