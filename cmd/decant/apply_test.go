package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors/all"
	"decant/handlers/api"
	"decant/manifest"
	"decant/manifest/manifesttest"
	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
	"decant/testenv/s3server"
)

// managed is a server that a test works through apply and export.
type managed struct {
	*servicetest.App
	t   *testing.T
	url string
	// said is all that the commands printed.
	said strings.Builder
}

func startManaged(t *testing.T, options servicetest.Options) *managed {
	t.Helper()
	t.Setenv(apiTokenVariable, servicetest.AdminToken)
	options.Connectors = all.Registry()
	app := servicetest.StartWith(t, options)
	server := httptest.NewServer(api.New(app.Service, api.Options{Logger: app.Logger}))
	t.Cleanup(server.Close)
	return &managed{App: app, t: t, url: server.URL}
}

func (m *managed) command(args ...string) commandOutput {
	output := runCommand(m.t, append(args, "--server", m.url)...)
	m.said.WriteString(output.stdout + output.stderr)
	return output
}

func (m *managed) tryApply(file string, flags ...string) commandOutput {
	return m.command(append([]string{"apply", "-f", saveFile(m.t, "decant.yaml", file)}, flags...)...)
}

// apply requires the entries' actions to be these, as one line.
func (m *managed) apply(actions, file string, flags ...string) manifest.Plan {
	m.t.Helper()
	plan := decodeOutput[manifest.Plan](m.t, 0, m.tryApply(file, append(flags, "--json")...))
	var got []string
	for _, entry := range plan.Entries {
		got = append(got, string(entry.Action))
	}
	require.Equal(m.t, actions, strings.Join(got, " "), "%+v", plan)
	return plan
}

func (m *managed) export(args ...string) string {
	m.t.Helper()
	output := m.command(append([]string{"export"}, args...)...)
	require.Zero(m.t, output.status, output.stderr)
	require.NoError(m.t, manifesttest.Check(m.t, []byte(output.stdout)), output.stdout)
	return output.stdout
}

func replaced(t *testing.T, text, from, to string) string {
	t.Helper()
	require.Contains(t, text, from)
	return strings.ReplaceAll(text, from, to)
}

func lakeConnection(bucket *s3server.Server) string {
	return fmt.Sprintf(`connections:
  - {name: My lake, kind: s3, settings: {endpoint: %q, access_key_id: %q, secret_access_key: "${MY_LAKE_SECRET_ACCESS_KEY}"}}
`, bucket.Endpoint, bucket.Keys.ID)
}

func TestAManifestIsAppliedChangedAndMovedToAnotherServer(t *testing.T) {
	synced, streamed, written := testenv.TableName(t), testenv.TableName(t), testenv.TableName(t)
	copies := []string{synced, testenv.TableName(t), streamed, testenv.TableName(t), written, testenv.TableName(t)}
	bucket, kafka := s3server.Start(t), testenv.Kafka(t)
	topic := kafka.Topic(t, 1)
	kafka.Produce(t, topic, 0, `{"id":1,"clicked_at":"2024-01-01T00:00:00Z","page":"a"}`, `{"id":2,"clicked_at":"2024-01-02T00:00:00Z","page":"b"}`)
	bucket.Put(t, s3server.Bucket, "orders/a.csv", []byte("id,Placed At,city,amount\n1,2024-05-01 10:00:00,Oslo,3\n2,2024-05-02 10:00:00,Rome,4\n"))
	t.Setenv("MY_LAKE_SECRET_ACCESS_KEY", bucket.Keys.Secret)
	file := lakeConnection(bucket) + fmt.Sprintf(`  - {name: Clicks, kind: kafka, settings: {brokers: %q}}
datasets:
  - name: %s
    source: {connection: My lake, path: "%s/orders/*.csv"}
    sync: {schedule: "@monthly"}
    mapping: {add_fields: true, columns: [{source: amount, type: INT}]}
  - name: %s
    source: {connection: Clicks, path: %s}
  - name: %s
    writes: {enabled: true}
    mapping:
      columns: [{name: sent_at, type: TIMESTAMP}, {name: who, type: STRING}, {name: tags, type: STRING, multi_value: true}]
`, kafka.Address, synced, s3server.Bucket, streamed, topic, written)
	require.NoError(t, manifesttest.Check(t, []byte(file)))
	const created, same = "create create create create create", "unchanged unchanged unchanged unchanged unchanged"

	m := startManaged(t, servicetest.Options{})
	m.apply(created, file, "--dry-run")
	assert.NotContains(t, m.Dump(t), "My lake")
	m.apply(created, file, "--no-wait")
	plan := m.apply(same, file)
	orders, err := m.Service.Dataset(t.Context(), m.Admin, plan.Entries[2].ID)
	require.NoError(t, err)
	assert.EqualValues(t, 2, orders.Rows)
	const row = `{"sent_at": "2024-05-01T10:00:00Z", "who": "Ada", "tags": ["a", "b"]}`
	outcome, err := callAPI[service.WriteOutcome](t.Context(), &apiClient{m.url}, http.MethodPost, "datasets/"+plan.Entries[4].ID+"/rows", []byte(row))
	require.NoError(t, err)
	assert.EqualValues(t, 1, outcome.Receipt.Loaded)

	exported := m.export("--all")
	assert.Contains(t, exported, "time_column: sent_at")
	m.apply(same, file)
	m.apply(same, exported)
	m.apply("unchanged unchanged", m.export(synced, "--json"))
	assert.Equal(t, exported, m.export("--all"))
	m.apply(same, file)

	file = replaced(t, file, `sync: {schedule: "@monthly"}`, "table: {indexes: [{column: city, kind: bloom}]}")
	shown := m.tryApply(file, "--dry-run").stdout
	t.Log(shown)
	assert.Contains(t, shown, `- sync.schedule: "@monthly"`)
	assert.Contains(t, shown, "+ table.indexes[bloom:city]")
	m.apply("unchanged unchanged update unchanged unchanged", file)
	m.apply(same, file)
	assert.NotContains(t, m.export(synced), "schedule")

	file = replaced(t, file, "type: INT", "type: DOUBLE")
	assert.Contains(t, m.tryApply(file).stderr, "--allow-rebuild")
	assert.NotContains(t, m.export(synced), "DOUBLE")
	m.apply("unchanged unchanged rebuild unchanged unchanged", file, "--allow-rebuild")
	m.apply(same, file)
	assert.Contains(t, m.export(synced), "DOUBLE")

	other, moved := startManaged(t, servicetest.Options{}), strings.NewReplacer(copies...).Replace(exported)
	other.apply(created, moved)
	other.apply(same, moved)
	want, err := manifest.Parse("moved", []byte(moved))
	require.NoError(t, err)
	got, err := manifest.Parse("exported", []byte(other.export("--all")))
	require.NoError(t, err)
	assert.Equal(t, want.Connections, got.Connections)
	assert.ElementsMatch(t, want.Datasets, got.Datasets)
	assert.NotContains(t, m.said.String()+other.said.String()+m.Dump(t), bucket.Keys.Secret)
}

func TestAFaultyManifestChangesNothingAndAFailedDatasetIsCreatedAgain(t *testing.T) {
	table, bucket := testenv.TableName(t), s3server.Start(t)
	m, lake := startManaged(t, servicetest.Options{}), lakeConnection(bucket)
	t.Setenv("MY_LAKE_SECRET_ACCESS_KEY", "")
	assert.Contains(t, m.tryApply(lake).stderr, "MY_LAKE_SECRET_ACCESS_KEY is not set")
	t.Setenv("MY_LAKE_SECRET_ACCESS_KEY", "wrong-secret")
	source := fmt.Sprintf("source: {connection: My lake, path: %s/a.csv}", s3server.Bucket)
	for entry, says := range map[string]string{
		source:                                   "fails its test",
		"source: {connection: Pond, path: a}":    `No connection is named "Pond"`,
		"cluster: Far":                           `No cluster is named "Far"`,
		"table: {replication: 1}":                "cannot upload files",
		"writes: {enabled: true}":                "List them",
		"sync: {schedule: sometimes}, " + source: "sync.schedule: The schedule",
	} {
		for _, flags := range [][]string{nil, {"--dry-run"}} {
			output := m.tryApply(fmt.Sprintf("%sdatasets: [{name: %s, %s}]", lake, table, entry), flags...)
			assert.Equal(t, exitFailed, output.status)
			assert.Contains(t, output.stderr, says)
		}
	}
	assert.NotContains(t, m.Dump(t), "My lake")

	m.apply("create", lake)
	viewer, editor := m.Admin, m.Admin
	viewer.Role, editor.Role = service.Viewer, service.Editor
	parsed, err := manifest.Parse("lake", []byte(lake))
	require.NoError(t, err)
	guess := manifest.Request{Manifest: parsed, Secrets: map[string]string{"MY_LAKE_SECRET_ACCESS_KEY": "a guess"}}
	_, err = m.Service.PlanManifest(t.Context(), viewer, guess)
	assert.Equal(t, problem.Forbidden, problem.CodeOf(err))
	plan, err := m.Service.ApplyManifest(t.Context(), editor, guess)
	require.NoError(t, err)
	assert.Equal(t, manifest.Unchanged, plan.Entries[0].Action, "an editor learns nothing of a secret")
	t.Setenv("MY_LAKE_SECRET_ACCESS_KEY", bucket.Keys.Secret)
	m.apply("update", lake)
	t.Setenv("MY_LAKE_SECRET_ACCESS_KEY", "")
	assert.Contains(t, m.apply("unchanged", lake).Entries[0].Notes[0], "is kept")
	assert.Contains(t, m.tryApply(replaced(t, lake, bucket.Endpoint, bucket.Endpoint+"/moved")).stderr, "must be entered again")

	bucket.Put(t, s3server.Bucket, "a.csv", []byte("id,n\n1,1\n2,two\n"))
	file := fmt.Sprintf("datasets: [{name: %s, %s, mapping: {max_rejected: 0, add_fields: true, columns: [{source: n, type: INT}]}}]", table, source)
	assert.Contains(t, m.tryApply(file).stderr, "did not succeed")
	file = replaced(t, file, "INT", "STRING")
	m.apply("create", file)
	m.apply("unchanged", file)

	assert.Contains(t, m.command("export", "nothing").stderr, `no dataset named "nothing"`)
	assert.Equal(t, exitUsage, m.command("export").status)
	t.Setenv(apiTokenVariable, "stale")
	assert.Contains(t, m.command("export", table).stderr, "refused the token")
	assert.NotContains(t, m.said.String(), "wrong-secret")
	assert.NotContains(t, m.said.String(), bucket.Keys.Secret)
}
