package handlers_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/all"
	"decant/dataset"
	"decant/pinot/upsert/upserttest"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
	"decant/testenv/s3server"
	"decant/web"
)

// trap is a formula, and would end an attribute, a string of SQL or a text area if it were not kept as text.
const trap = `=1+1'"><img src=x onerror=alert(1)>`

func checked[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

// trapCSV has the trap in a header, in a cell and in a row that column n rejects.
func trapCSV(day int) string {
	quoted := `"` + strings.ReplaceAll(trap, `"`, `""`) + `"`
	return fmt.Sprintf("sold_at,n,%[1]s\n2024-05-01,1,%[1]s\n2024-05-01,%[1]s,b\n2024-05-01,%[2]d,c\n", quoted, day)
}

// crawl follows every link from the given pages, and returns the routes on which it met the trap as text.
func crawl(c *client, queue ...string) (shown map[string]bool) {
	shown = map[string]bool{}
	c.followLinks(queue, func(path string, page answer) {
		assert.Less(c.t, page.status, http.StatusInternalServerError, path)
		route := pageName(path)
		switch media := page.header.Get("Content-Type"); {
		case strings.HasPrefix(media, "text/csv"):
			for _, row := range checked(csv.NewReader(strings.NewReader(page.body)).ReadAll())(c.t) {
				for _, cell := range row {
					assert.False(c.t, strings.HasPrefix(cell, "="), "%s has the formula %s", path, cell)
					shown[route] = shown[route] || strings.Contains(cell, "<img src=x")
				}
			}
		case strings.HasPrefix(media, "text/html"):
			assert.False(c.t, strings.Contains(page.body, "<img src=x") || strings.Contains(page.body, `1'"`), "%s has the trap as markup", path)
			shown[route] = shown[route] || strings.Contains(page.body, "&lt;img src=x")
		}
	})
	return shown
}

func assertShownOn(t *testing.T, shown map[string]bool, routes ...string) {
	t.Helper()
	for _, route := range routes {
		assert.True(t, shown[route], "%s never showed the trap, unlike those that are true in %v", route, shown)
	}
}

// trapped fills a site with the trap.
type trapped struct {
	*site
	t *testing.T
}

func (s trapped) draft(id string, choose func(*dataset.Spec)) string {
	if id == "" {
		id = checked(s.Service.CreateDraft(s.t.Context(), s.Admin, service.DraftInput{}))(s.t).ID
	}
	checked(s.Service.EditDraft(s.t.Context(), s.Admin, id, 0, func(spec *dataset.Spec) error {
		choose(spec)
		return nil
	}))(s.t)
	return id
}

func (s trapped) succeed(run service.Run, err error) service.Run {
	s.t.Helper()
	require.NoError(s.t, err)
	finished := s.Await(s.t, run.ID)
	require.Equal(s.t, service.Succeeded, finished.State, "%v", finished.Error)
	return run
}

func (s trapped) launch(draftID string) service.Run {
	s.t.Helper()
	return s.succeed(s.Service.Launch(s.t.Context(), s.Admin, draftID, service.LaunchInput{}))
}

func (s trapped) backfill(datasetID string, day int) service.Backfill {
	ctx, t := s.t.Context(), s.t
	id := checked(s.Service.CreateBackfill(ctx, s.Admin, service.BackfillTarget{DatasetID: datasetID}))(t).ID
	checked(s.Service.EditBackfill(ctx, s.Admin, id, func(settings *service.BackfillSettings) {
		require.NoError(t, json.Unmarshal([]byte(`{"from": "2024-05-01", "to": "2024-05-02", "input": "uploads"}`), settings))
	}))(t)
	checked(s.Service.AddBackfillUpload(ctx, s.Admin, id, trap+".csv", strings.NewReader(trapCSV(day))))(t)
	planned := checked(s.Service.PlanBackfill(ctx, s.Admin, id))(t)
	for deadline := time.Now().Add(servicetest.Patience); planned.State == service.Planning && time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		planned = checked(s.Service.Backfill(ctx, s.Admin, id))(t)
	}
	require.NotNil(t, planned.Plan, "%v", planned.Error)
	return planned
}

func readingTrapCSV(table string) func(*dataset.Spec) {
	return func(spec *dataset.Spec) {
		spec.Name, spec.Mapping.Columns = table, []dataset.Column{{Source: "n", Type: "INT"}, {Source: trap, Name: "note"}}
		spec.Table.Advice.Queries = []string{"SELECT count(*) FROM " + table + " WHERE note = " + trapLiteral}
	}
}

var trapLiteral = "'" + strings.ReplaceAll(trap, "'", "''") + "'"

func TestMarkupQuotesAndFormulasStayTextAroundFiles(t *testing.T) {
	t.Parallel()
	table, ctx := testenv.TableName(t), t.Context()
	site, c := signedIn(t)
	s := trapped{site, t}
	open := s.draft(s.draftWith(t, trap+".csv", trapCSV(3)), readingTrapCSV(testenv.TableName(t)))
	_, err := s.Service.EditDraft(ctx, s.Admin, open, 0, func(spec *dataset.Spec) error { spec.Name = trap; return nil })
	require.Error(t, err, "a dataset's name is a table's")
	checked(s.Service.SaveExpression(ctx, s.Admin, service.ExpressionInput{Name: "trap", Expression: trapLiteral, Description: trap}))(t)
	load := s.launch(s.draft(s.draftWith(t, trap+".csv", trapCSV(3)), readingTrapCSV(table)))
	assert.EqualValues(t, 1, askPinot(t, "SELECT count(*) FROM "+table+" WHERE note = "+trapLiteral))
	planned := s.backfill(load.DatasetID, 4)
	swap := s.succeed(s.Service.ApproveBackfill(ctx, s.Admin, planned.ID, service.Approval{Revision: planned.Revision}))
	waiting := s.backfill(load.DatasetID, 5)

	query, queryPage := "SELECT note FROM "+table+" WHERE note = "+trapLiteral, web.DatasetPath(load.DatasetID)+"/query"
	for _, action := range []string{"", "save"} {
		page := c.post(queryPage, "sql", query, "action", action)
		require.Equal(t, http.StatusOK, page.status)
		assert.NotContains(t, page.body, "<img src=x")
		assert.GreaterOrEqual(t, strings.Count(page.body, "&lt;img src=x"), 2, "in the statement, and in its answer or its saved copy")
	}
	shown := crawl(c, "/", "/backfills/"+waiting.ID, web.RunPath(swap.ID)+"/undo", web.RunPath(load.ID)+"/rows", web.RunPath(load.ID)+"/rejects", web.DraftPath(open)+"/indexes", queryPage+"?sql="+url.QueryEscape(query))
	assertShownOn(t, shown, "/drafts/:id/source", "/drafts/:id/reader", "/drafts/:id/columns", "/drafts/:id/indexes", "/drafts/:id/review",
		"/datasets/:id", "/datasets/:id/query", "/datasets/:id/change", "/runs/:id", "/runs/:id/rows", "/runs/:id/rejects", "/runs/:id/rejects.csv", "/backfills/:id")
}

func TestMarkupQuotesAndFormulasStayTextAroundSources(t *testing.T) {
	t.Parallel()
	synced, streamed, written, ctx := testenv.TableName(t), testenv.TableName(t), testenv.TableName(t), t.Context()
	bucket, kafka := s3server.Start(t), testenv.Kafka(t)
	site, c := signedInWith(t, servicetest.Options{Connectors: all.Registry()})
	s := trapped{site, t}
	source := func(kind, path string, settings connectors.Values) dataset.Source {
		connection := checked(s.Service.CreateConnection(ctx, s.Admin, service.ConnectionInput{Kind: kind, Name: kind + trap, Settings: settings}))(t)
		return dataset.Source{Connection: connection.ID, Path: path}
	}
	bucket.Put(t, s3server.Bucket, "in/"+trap+".csv", []byte(trapCSV(3)))
	lake := source("s3", s3server.Bucket+"/in/", bucket.Settings())
	browsed := s.draft("", func(spec *dataset.Spec) { spec.Source = lake })
	s.launch(s.draft("", func(spec *dataset.Spec) { readingTrapCSV(synced)(spec); spec.Source = lake }))

	text := string(checked(json.Marshal(trap))(t))
	good, bad := `{"sold_at":"2024-05-01T00:00:00Z","n":1,`+text+`:`+text+"}\n", `{"sold_at":"2024-05-01T00:00:00Z","n":`+text+"}\n"
	topic := kafka.Topic(t, 1)
	kafka.Produce(t, topic, 0, `{"sold_at":"2024-05-01T00:00:00Z","n":1,"note":`+text+"}")
	events := source("kafka", topic, connectors.Values{"brokers": kafka.Address})
	s.draft("", func(spec *dataset.Spec) { spec.Source = events })
	stream := s.launch(s.draft("", func(spec *dataset.Spec) { spec.Name, spec.Source = streamed, events }))
	kafka.Produce(t, topic, 0, bad, good)

	target := s.OpenForWrites(t, dataset.Spec{Name: written}, good)
	checked(s.Service.CreateWriteToken(ctx, s.Admin, target, service.WriteTokenInput{Name: trap}))(t)
	checked(s.Service.WriteRows(ctx, s.Admin, target, service.WriteInput{Body: strings.NewReader(good + bad), Length: int64(len(good + bad)), MediaType: "application/x-ndjson"}))(t)
	require.Eventually(t, func() bool {
		progress, err := s.Service.StreamProgress(ctx, s.Admin, stream.DatasetID, 0)
		status, _ := json.Marshal(progress.Status)
		return err == nil && strings.Contains(string(status), "onerror")
	}, servicetest.Patience, 250*time.Millisecond, "the watch finds the message that fails")

	shown := crawl(c, "/", web.DraftPath(browsed)+"/browse?name=in&path="+url.QueryEscape(lake.Path), web.DatasetPath(target)+"/writes", web.DatasetPath(target)+"/write-tokens")
	assertShownOn(t, shown, "/connections", "/connections/:id", "/connections/:id/edit", "/drafts/:id/browse", "/drafts/:id/columns",
		"/datasets/:id", "/datasets/:id/writes", "/datasets/:id/write-tokens", "/runs/:id/rejects.csv")
}

func TestMarkupStaysTextAroundReplicas(t *testing.T) {
	t.Parallel()
	mock, ctx := upserttest.NewMock(t, 2), t.Context()
	mock.Seal(0, upserttest.Copy{Live: []uint32{1}}, upserttest.Copy{Live: []uint32{2}})
	s, c := signedInWith(t, servicetest.Options{NoCluster: true})
	cluster := checked(s.Service.CreateCluster(ctx, s.Admin, service.ClusterInput{Name: trap, Controller: mock.URL, Broker: mock.URL}))(t)
	assertShownOn(t, crawl(c, "/clusters", web.ReplicasPath(cluster.ID, upserttest.Table), web.ReplicasPath(cluster.ID, trap)),
		"/clusters", "/clusters/:id", "/clusters/:id/upsert-tables", "/clusters/:id/upsert-tables/:table")
	compared := c.upload("/snapshots", c.csrf, trap, "not a snapshot").body
	assert.Contains(t, compared, "&lt;img src=x")
	assert.NotContains(t, compared, "<img src=x")
}
