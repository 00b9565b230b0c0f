package ingest_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/ingest"
	"decant/ingest/publish"
	"decant/pinot"
	"decant/pinot/pinottest"
	"decant/testenv"
)

const (
	patience = 3 * time.Minute
	// salesSpec keeps the types of small files from being a matter of inference.
	salesSpec = `{mapping: {columns: [{name: at, type: TIMESTAMP}, {name: n, type: LONG, role: metric}]}, table: {time_column: at, segment_rows: 20}}`
)

// sales returns ten rows for each of these days of January 2024, all with the same n.
func sales(n int, days ...int) string {
	return lines("at,n", 10*len(days), func(i int) string { return fmt.Sprintf("2024-01-%02dT%02d:00:00Z,%d", days[i/10], 2*(i%10), n) })
}

// january returns the range from one day of January 2024 until another.
func january(from, to int) ingest.Range {
	return ingest.Range{From: time.Date(2024, 1, from, 0, 0, 0, 0, time.UTC), To: time.Date(2024, 1, to, 0, 0, 0, 0, time.UTC)}
}

func (tb table) controller() pinottest.Controller {
	return pinottest.Controller(testenv.Pinot(tb.t).Controller)
}

// through returns the table with a client whose requests meet faults.
func (tb table) through(faults ...pinottest.Fault) table {
	cluster := testenv.Pinot(tb.t)
	client, err := pinot.New(pinot.Config{Controller: pinottest.Proxy(tb.t, cluster.Controller, faults...), Broker: pinottest.Proxy(tb.t, cluster.Broker, faults...)})
	require.NoError(tb.t, err)
	tb.t.Cleanup(client.Close)
	tb.client = client
	return tb
}

func (tb table) request(r ingest.Range, contents ...string) ingest.BackfillRequest {
	return ingest.BackfillRequest{Range: r, Inputs: files(tb.t, contents...), Draft: dataset.Spec{Name: tb.name}}
}

func (tb table) plan(request ingest.BackfillRequest) *ingest.Plan {
	tb.t.Helper()
	plan, err := ingest.PlanBackfill(tb.t.Context(), tb.client, request, ingest.Options{})
	require.NoError(tb.t, err)
	return plan
}

func (tb table) backfill(request ingest.BackfillRequest, options ingest.Options) *ingest.Result {
	tb.t.Helper()
	result, err := ingest.Backfill(tb.t.Context(), tb.client, request, options)
	require.NoError(tb.t, err)
	require.True(tb.t, result.Verified)
	return result
}

// rows returns a query's answer, a line for each row. TABLE stands for the table.
func (tb table) rows(sql string) ([]string, error) {
	result, err := tb.client.QueryWith(tb.t.Context(), strings.ReplaceAll(sql, "TABLE", pinot.Quote(tb.name)), pinot.QueryOptions{Timeout: time.Minute})
	if err != nil {
		return nil, err
	}
	var rows []string
	for _, row := range result.Rows {
		var cells []string
		for _, cell := range row {
			if cell.List != nil {
				cell.Text = fmt.Sprint(cell.List)
			}
			cells = append(cells, cell.Text)
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return rows, nil
}

func (tb table) mustRows(sql string) []string {
	tb.t.Helper()
	rows, err := tb.rows(sql)
	require.NoError(tb.t, err)
	return rows
}

// byN asks how many rows of sales have each n.
const byN = "SELECT n, count(*) FROM TABLE GROUP BY n ORDER BY n LIMIT 1000"

func (tb table) requireSales(want ...string) {
	tb.t.Helper()
	require.Equal(tb.t, want, tb.mustRows(byN))
}

// watch repeats a query. The function it returns stops it and gives each different answer, in order.
func (tb table) watch(sql string, every time.Duration) func() []string {
	var answers []string
	look := func() {
		if rows, err := tb.rows(sql); tb.t.Context().Err() == nil && assert.NoError(tb.t, err) {
			answers = slices.Compact(append(answers, strings.Join(rows, ", ")))
		}
	}
	look()
	ctx, stop := context.WithCancel(tb.t.Context())
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(every) {
			look()
		}
	})
	tb.t.Cleanup(watcher.Wait)
	return func() []string {
		stop()
		watcher.Wait()
		look()
		return answers
	}
}

func (tb table) eventually(what string, done func() bool) {
	tb.t.Helper()
	require.NoError(tb.t, pinot.Poll(tb.t.Context(), patience, func() (bool, error) { return done(), nil }), what)
}

func (tb table) lineage() []pinot.LineageEntry {
	lineage, err := tb.client.Lineage(tb.t.Context(), tb.name)
	require.NoError(tb.t, err)
	return lineage
}

func (tb table) visible() (names []string) {
	holdings, err := publish.Holdings(tb.t.Context(), tb.client, tb.name)
	require.NoError(tb.t, err)
	for _, h := range holdings {
		names = append(names, h.Name)
	}
	return names
}

func (tb table) unfinished() []pinot.LineageEntry {
	return slices.DeleteFunc(tb.lineage(), func(entry pinot.LineageEntry) bool { return entry.State != pinot.InProgress })
}

// requireNothingLeft has Pinot's retention task tidy up, which must leave no lineage entry and no hidden segment.
func (tb table) requireNothingLeft() {
	tb.t.Helper()
	require.Empty(tb.t, tb.unfinished())
	visible := tb.visible()
	tb.eventually("an empty lineage", func() bool {
		tb.controller().StartRetention(tb.t, tb.name)
		time.Sleep(500 * time.Millisecond)
		return len(tb.lineage()) == 0
	})
	all, err := tb.client.Segments(tb.t.Context(), tb.name)
	require.NoError(tb.t, err)
	require.Equal(tb.t, visible, all)
}

// shelf is a Keeper in a folder.
type shelf struct {
	Dir  string
	Swap ingest.Swap
}

func newShelf(t *testing.T) *shelf { return &shelf{Dir: t.TempDir()} }

func (s *shelf) Keep(_ context.Context, segment string, archive io.Reader) error {
	content, err := io.ReadAll(archive)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.Dir, segment), content, 0o600)
}

func (s *shelf) Intend(_ context.Context, swap ingest.Swap) error {
	s.Swap = swap
	return nil
}

func (s *shelf) restore(ctx context.Context, client *pinot.Client, options ingest.Options) (*ingest.Result, error) {
	return ingest.Restore(ctx, client, s.Swap, func(_ context.Context, segment string) (io.ReadCloser, error) {
		return os.Open(filepath.Join(s.Dir, segment))
	}, options)
}

func (tb table) undo(s *shelf) {
	tb.t.Helper()
	result, err := s.restore(tb.t.Context(), tb.client, ingest.Options{})
	require.NoError(tb.t, err)
	require.True(tb.t, result.Verified)
}
