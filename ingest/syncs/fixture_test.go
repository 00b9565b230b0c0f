package syncs_test

import (
	"context"
	"errors"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/connectors"
	"decant/dataset"
	"decant/ingest"
	"decant/ingest/syncs"
	"decant/pinot"
	"decant/testenv"
)

// These tests pair real Pinot with sources in memory. The connectors' own tests, and the server's, use real sources.

var errCrash = errors.New("the process died")

type ledger struct {
	files    map[string]string
	bookmark []byte
	// writesLeft, when it reaches 0 from above, makes that write fail as if the process had died before it.
	writesLeft int
}

func (l *ledger) crashes() bool {
	l.writesLeft--
	return l.writesLeft == 0
}

func (l *ledger) Files(context.Context) (map[string]string, error) { return maps.Clone(l.files), nil }
func (l *ledger) Bookmark(context.Context) ([]byte, error)         { return l.bookmark, nil }

func (l *ledger) SetFiles(_ context.Context, versions map[string]string, removed []string) error {
	if l.crashes() {
		return errCrash
	}
	maps.Copy(l.files, versions)
	for _, name := range removed {
		delete(l.files, name)
	}
	return nil
}

func (l *ledger) SetBookmark(_ context.Context, bookmark []byte) error {
	if l.crashes() {
		return errCrash
	}
	l.bookmark = bookmark
	return nil
}

// bucket has each file's content, which is also its version.
type bucket struct {
	connectors.DataSourceExplorer
	files map[string]string
	opens atomic.Int64
}

type content struct{ *strings.Reader }

func (content) Close() error { return nil }

func (b *bucket) Files(context.Context, connectors.Selection) iter.Seq2[connectors.File, error] {
	return func(yield func(connectors.File, error) bool) {
		for _, name := range slices.Sorted(maps.Keys(b.files)) {
			text := b.files[name]
			if !yield(connectors.File{Name: name, Version: "v" + text, Size: int64(len(text)), Open: func(context.Context) (connectors.Content, error) {
				b.opens.Add(1)
				return content{strings.NewReader(text)}, nil
			}}, nil) {
				return
			}
		}
	}
}

// warehouse has rows whose first cell is a time of one width, the cursor, and whose others are numbers.
type warehouse struct {
	connectors.DataSourceExplorer
	connectors.RowSource
	fields []string
	rows   [][]string
}

type oneBatch struct {
	fill func(*batch.Records)
}

func (b *oneBatch) Close() error { return nil }

func (b *oneBatch) Next(records *batch.Records) error {
	if b.fill == nil {
		return io.EOF
	}
	b.fill(records)
	b.fill = nil
	return nil
}

func (w *warehouse) Read(_ context.Context, _ connectors.Selection, from *connectors.Cursor) (connectors.Rows, error) {
	return &oneBatch{fill: func(records *batch.Records) {
		fields := make([]batch.Field, len(w.fields))
		for i, name := range w.fields {
			fields[i].Name = name
		}
		records.Reset(fields)
		for _, row := range slices.Backward(w.rows) {
			if from != nil && row[0] < from.Value {
				continue
			}
			for i, text := range row {
				kind := map[bool]batch.Kind{true: batch.TimeCell, false: batch.NumberCell}[i == 0]
				records.Columns[i] = append(records.Columns[i], records.Store(kind, []byte(text)))
			}
			records.Lines = append(records.Lines, int64(records.Len()+1))
		}
	}}, nil
}

// follower is one dataset, kept as the server keeps it.
type follower struct {
	syncs.Request
	t      *testing.T
	ledger *ledger
}

func follow(t *testing.T, source connectors.DataSourceExplorer, document string) *follower {
	t.Helper()
	t.Parallel()
	cluster := testenv.Pinot(t)
	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	spec, err := dataset.Parse([]byte(document))
	require.NoError(t, err)
	spec.Name, spec.Source.Path = testenv.TableName(t), "source"
	l := &ledger{files: map[string]string{}}
	options := ingest.Options{Owner: spec.Name, MustCreate: true, TempDir: t.TempDir()}
	return &follower{t: t, ledger: l, Request: syncs.Request{Client: client, Source: source, Spec: spec, Ledger: l, Options: options}}
}

func (f *follower) try() (*syncs.Result, error) {
	result, err := syncs.Run(f.t.Context(), f.Request)
	if err == nil {
		f.Spec.Mapping, f.Spec.Table = result.Spec.Mapping, result.Spec.Table
	}
	return result, err
}

func (f *follower) sync() *syncs.Result {
	f.t.Helper()
	result, err := f.try()
	require.NoError(f.t, err)
	return result
}

// column returns a column's values in order, joined by spaces.
func (f *follower) column(name, filter string) string {
	f.t.Helper()
	result, err := f.Client.Query(f.t.Context(), "SELECT "+name+" FROM "+pinot.Quote(f.Spec.Name)+" "+filter+" ORDER BY "+name+" LIMIT 10000")
	require.NoError(f.t, err)
	values := make([]string, len(result.Rows))
	for i, row := range result.Rows {
		values[i] = row[0].Text
	}
	return strings.Join(values, " ")
}
