package staging_test

import (
	"bytes"
	"context"
	"io"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/ingest/staging"
	"decant/literal"
)

// exports stands in for the file store.
type exports map[string]*bytes.Buffer

func (e exports) create(name string) io.Writer {
	e[name] = &bytes.Buffer{}
	return e[name]
}

type openExport struct {
	io.ReaderAt
	io.Closer
}

func (e exports) open(_ context.Context, name string) (staging.Export, error) {
	return openExport{bytes.NewReader(e[name].Bytes()), io.NopCloser(nil)}, nil
}

func emptyColumns() (columns []batch.Vector) {
	for _, vector := range newTable(0).vectors {
		columns = append(columns, *vector)
	}
	return columns
}

func (e exports) fetch(t *testing.T, order staging.Order) (*staging.Cut, error) {
	lane, err := staging.NewLane(t.TempDir(), -1)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, lane.Close()) })
	return order.Fetch(t.Context(), lane, len(emptyColumns()), e.open)
}

// planElsewhere plans as if another process had staged the first lane, and a third were to build each cut.
func planElsewhere(t *testing.T, lanes []*staging.Lane, limits staging.Limits) []*staging.Cut {
	files := exports{}
	blocks, err := lanes[0].Export(files.create("lane"), "lane", emptyColumns())
	require.NoError(t, err)
	cuts := staging.Plan(append([]*staging.Lane{staging.Import(blocks)}, lanes[1:]...), limits)
	for n, cut := range cuts {
		order, err := cut.Export(files.create(strconv.Itoa(n)), strconv.Itoa(n), emptyColumns())
		require.NoError(t, err)
		require.Equal(t, cut.IsLocal(), files[strconv.Itoa(n)].Len() > 0)
		cuts[n], err = files.fetch(t, order)
		require.NoError(t, err)
	}
	return cuts
}

func TestADamagedExportIsNoticed(t *testing.T) {
	lanes := stage(t, 1, 100, 5, func() int64 { return 19_000 * literal.MillisPerDay })
	for _, damage := range []func(*bytes.Buffer){
		func(file *bytes.Buffer) { file.Bytes()[file.Len()/2]++ },
		func(file *bytes.Buffer) { file.Truncate(file.Len() - 1) },
	} {
		files := exports{}
		order, err := staging.Plan(lanes, staging.Limits{Rows: 100, Bytes: 1 << 20, Inputs: 1})[0].Export(files.create("cut"), "cut", emptyColumns())
		require.NoError(t, err)
		damage(files["cut"])
		_, err = files.fetch(t, order)
		require.ErrorIs(t, err, staging.ErrDamaged)
	}
}
