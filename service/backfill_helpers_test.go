package service_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/connectors"
	"decant/dataset"
	"decant/pinot"
	"decant/service"
	"decant/service/servicetest"
)

// sales returns a CSV file with a row for each id, whose tens are its day in May 2024.
func sales(ids ...int) string {
	file := "id,sold_at,amount\n"
	for _, id := range ids {
		file += fmt.Sprintf("%d,2024-05-%02d 10:00:00,%d\n", id, id/10, id)
	}
	return file
}

// idsIn returns a table's ids in order, joined by spaces.
func idsIn(t *testing.T, table string) string {
	t.Helper()
	result, err := pinotClient(t).Query(t.Context(), "SELECT id FROM "+pinot.Quote(table)+" ORDER BY id LIMIT 1000")
	require.NoError(t, err)
	ids := make([]string, len(result.Rows))
	for i, row := range result.Rows {
		ids[i] = row[0].Text
	}
	return strings.Join(ids, " ")
}

// backfillOfDay returns a backfill of one day in May 2024 from these files, or with none one that empties the day.
func (u user) backfillOfDay(target service.BackfillTarget, day int, contents ...string) service.Backfill {
	u.t.Helper()
	b, err := u.Service.CreateBackfill(u.t.Context(), u.Admin, target)
	require.NoError(u.t, err)
	b = u.editBackfill(b, func(s *service.BackfillSettings) {
		s.From, s.To, s.Input = fmt.Sprintf("2024-05-%02d", day), fmt.Sprintf("2024-05-%02d", day+1), service.FromNothing
	})
	for _, content := range contents {
		_, err := u.Service.AddBackfillUpload(u.t.Context(), u.Admin, b.ID, "fix.csv", strings.NewReader(content))
		require.NoError(u.t, err)
	}
	return b
}

func (u user) editBackfill(b service.Backfill, choose func(*service.BackfillSettings)) service.Backfill {
	u.t.Helper()
	b, err := u.Service.EditBackfill(u.t.Context(), u.Admin, b.ID, choose)
	require.NoError(u.t, err)
	return b
}

func (u user) planned(b service.Backfill) service.Backfill {
	u.t.Helper()
	b, err := u.Service.PlanBackfill(u.t.Context(), u.Admin, b.ID)
	for deadline := time.Now().Add(servicetest.Patience); err == nil && b.State == service.Planning && time.Now().Before(deadline); {
		time.Sleep(25 * time.Millisecond)
		b, err = u.Service.Backfill(u.t.Context(), u.Admin, b.ID)
	}
	require.NoError(u.t, err)
	return b
}

func (u user) approve(b service.Backfill) service.Run {
	u.t.Helper()
	require.Nil(u.t, b.Error)
	run, err := u.Service.ApproveBackfill(u.t.Context(), u.Admin, b.ID, service.Approval{Revision: b.Revision})
	require.NoError(u.t, err)
	return run
}

func (u user) replaceDay(datasetID string, day int, contents ...string) service.RunDetail {
	u.t.Helper()
	return u.succeed(u.approve(u.planned(u.backfillOfDay(service.BackfillTarget{DatasetID: datasetID}, day, contents...))))
}

func (u user) undo(run service.RunDetail) service.RunDetail {
	u.t.Helper()
	undo, err := u.Service.UndoRun(u.t.Context(), u.Admin, run.ID)
	require.NoError(u.t, err)
	return u.succeed(undo)
}

// assertBlockedBy checks that an undo is refused beforehand, and that the later run is named.
func (u user) assertBlockedBy(run, later service.RunDetail) {
	u.t.Helper()
	check, err := u.Service.CheckUndo(u.t.Context(), u.Admin, run.ID)
	require.NoError(u.t, err)
	require.False(u.t, check.Possible)
	assert.Equal(u.t, later.ID, check.Obstacles[0].RunID, check.Obstacles)
	_, err = u.Service.UndoRun(u.t.Context(), u.Admin, run.ID)
	assert.ErrorContains(u.t, err, fmt.Sprintf("Run %d ", later.Number))
}

// salesTable is a warehouse in memory with the rows of sales. Its cursor is the id.
type salesTable struct {
	connectors.DataSourceExplorer
	mutex sync.Mutex
	ids   []int
}

func (s *salesTable) set(ids ...int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.ids = ids
}

func (*salesTable) Close() error { return nil }

func (*salesTable) Describe(context.Context, connectors.Selection) (connectors.Description, error) {
	return connectors.Description{Columns: []connectors.Column{{Name: "id", CanBeCursor: true}}}, nil
}

func (s *salesTable) Sample(ctx context.Context, selection connectors.Selection) (connectors.Sample, error) {
	rows, err := s.Read(ctx, selection, nil)
	return connectors.Sample{Rows: rows}, err
}

func (s *salesTable) Read(_ context.Context, _ connectors.Selection, from *connectors.Cursor) (connectors.Rows, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var rows salesRows
	for _, id := range s.ids {
		if from == nil || fmt.Sprint(id) >= from.Value {
			rows = append(rows, id)
		}
	}
	return &rows, nil
}

type salesRows []int

func (*salesRows) Close() error { return nil }

func (r *salesRows) Next(records *batch.Records) error {
	if len(*r) == 0 {
		return io.EOF
	}
	records.Reset([]batch.Field{{Name: "id"}, {Name: "sold_at"}})
	for _, id := range *r {
		records.Columns[0] = append(records.Columns[0], records.Store(batch.NumberCell, fmt.Append(nil, id)))
		records.Columns[1] = append(records.Columns[1], records.Store(batch.TimeCell, fmt.Appendf(nil, "2024-05-%02dT10:00:00Z", id/10)))
		records.Lines = append(records.Lines, int64(records.Len()+1))
	}
	*r = nil
	return nil
}

// startWithSales returns an app, and a draft that follows a warehouse with these rows.
func startWithSales(t *testing.T, table string, settings dataset.Sync, ids ...int) (user, *salesTable, service.Draft) {
	t.Helper()
	source := &salesTable{ids: ids}
	u := start(t, servicetest.Options{Connectors: connectors.Registry{{
		Kind: "sales", Rows: true, Settings: []connectors.Setting{{Key: "host", Label: "Host", Type: connectors.Line}},
		Open: func(context.Context, connectors.Values, connectors.Environment) (connectors.DataSourceExplorer, error) {
			return source, nil
		},
	}}})
	connection, err := u.Service.CreateConnection(t.Context(), u.Admin, service.ConnectionInput{Kind: "sales", Name: "Sales"})
	require.NoError(t, err)
	return u, source, u.syncedTable(connection, table, settings)
}
