package streams_test

import (
	"crypto/rand"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/debezium"
	"decant/ingest"
	"decant/ingest/streams"
	servers "decant/testenv/debezium"
)

// captured is a fixture whose stream is the changes of a database's table.
type captured struct {
	*fixture
	db servers.Database
	// planned is the connection, through which a preview reads the source table as it is now.
	planned connectors.StreamSource
}

func onTable(t *testing.T, db servers.Database, settings connectors.Values, table string) *captured {
	connector := debezium.Postgres()
	if db.Kind == debezium.MySQLKind {
		connector = debezium.MySQL()
	}
	f := onStream(t, connector, settings, table)
	f.Owner = rand.Text()
	return &captured{fixture: f, db: db, planned: f.Source}
}

// plan previews and reviews a draft, and binds the fixture to the capture that its dataset would get.
func (c *captured) plan(draft string) *ingest.Report {
	c.Helper()
	report := c.preview(draft)
	require.Empty(c, report.Problems)
	require.Empty(c, report.Questions)
	require.Empty(c, report.Rejects)
	c.Source = streams.SourceOf(c.planned, c.Spec, "")
	_, err := c.Review(c.Context())
	require.NoError(c, err)
	c.Source = streams.SourceOf(c.planned, c.Spec, c.Owner)
	c.Cleanup(func() { assert.NoError(c, c.insist(c.Remove)) })
	return report
}

func (c *captured) start(draft string) *ingest.Report {
	c.Helper()
	report := c.plan(draft)
	require.NoError(c, c.insist(c.Create))
	return report
}

func (c *captured) run(statements string) {
	c.Helper()
	c.db.Run(c, statements)
}

var ownColumns = regexp.MustCompile(`cdc_(changed_at|position|deleted)=\[[^]]*\] `)

// alike undoes two differences that are meant: Pinot writes JSON anew, and only some envelopes have a field named source.
var alike = strings.NewReplacer(`[1, 2]`, `[1,2]`, `\": 1`, `\":1`, " source=", " source_value=")

// live leaves out the rows that are marked as deleted, and the columns that the source table lacks.
func live(rows []string) (kept []string) {
	for _, row := range rows {
		if !strings.Contains(row, `cdc_deleted=["true"]`) {
			kept = append(kept, alike.Replace(ownColumns.ReplaceAllString(row, "")))
		}
	}
	slices.Sort(kept)
	return kept
}

// await polls until Pinot gives what is wanted. It may answer with errors for a moment.
func (f *fixture) await(want []string, get func() ([]string, error)) {
	f.Helper()
	var (
		rows []string
		err  error
	)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(300 * time.Millisecond) {
		if rows, err = get(); err == nil && slices.Equal(want, rows) {
			return
		}
	}
	require.NoError(f, err)
	require.Equal(f, want, rows, "%+v", f.Watch(f.Context(), streams.Status{}, streams.WatchOptions{Now: time.Now()}).Findings)
}

// awaitRows waits until a table that seals no segment has just these rows, as live spells them.
func (f *fixture) awaitRows(want []string) {
	f.Helper()
	f.await(want, func() ([]string, error) {
		if rows, err := f.selectLive("cdc_position"); err != nil || len(rows) == 0 {
			return nil, err
		}
		return live(f.stored()), nil
	})
}

// selectLive returns the rows that are not deleted, sorted, with | between their values. It filters only where a
// person would have to.
func (f *fixture) selectLive(columns string) (rows []string, err error) {
	where := ""
	if !f.release.UpsertDeletes {
		where = " WHERE cdc_deleted = false"
	}
	result, err := f.Pinot.Query(f.Context(), "SELECT "+columns+" FROM "+f.Spec.Name+where+" LIMIT 100000")
	if err != nil {
		return nil, err
	}
	for _, values := range result.Rows {
		texts := make([]string, len(values))
		for i, value := range values {
			texts[i] = value.Text
		}
		rows = append(rows, strings.Join(texts, "|"))
	}
	slices.Sort(rows)
	return rows, nil
}

// awaitSource waits until Pinot's columns equal what a query of the source gives in its one column.
func (c *captured) awaitSource(columns, query string) (want []string) {
	c.Helper()
	rows, err := c.db.QueryContext(c.Context(), query)
	require.NoError(c, err)
	defer rows.Close()
	for rows.Next() {
		var row string
		require.NoError(c, rows.Scan(&row))
		want = append(want, row)
	}
	require.NoError(c, rows.Err())
	slices.Sort(want)
	c.await(want, func() ([]string, error) { return c.selectLive(columns) })
	return want
}

func (c *captured) count(query string) (n int) {
	c.Helper()
	require.NoError(c, c.db.QueryRowContext(c.Context(), query).Scan(&n))
	return n
}

func (c *captured) healthy() streams.Status {
	c.Helper()
	return c.until("health", func(s streams.Status) bool {
		lag, known := s.Lag()
		return known && lag == 0 && s.Level == streams.Healthy && s.Capture.Phase == streams.Following
	})
}
