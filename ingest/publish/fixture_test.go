package publish

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/pinot"
	"decant/pinot/pinottest"
	"decant/pinot/segment"
	"decant/problem"
	"decant/testenv"
)

const rowsPerFile = 100

// fixture is a table on both servers of the test cluster, with a column n and a time column.
type fixture struct {
	*testing.T
	table  string
	client *pinot.Client
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, table: testenv.TableName(t)}
	f.client = f.through()
	schema := pinot.Schema{Name: f.table, Dimensions: []pinot.FieldSpec{{Name: "n", DataType: "INT"}}}
	schema.DateTimes = []pinot.FieldSpec{{Name: "at", DataType: "TIMESTAMP", Format: pinot.TimestampFormat, Granularity: pinot.TimestampGranularity}}
	config := pinot.TableConfig{
		Name: f.table, Type: pinot.Offline, Segments: pinot.SegmentsConfig{Replication: "2", TimeColumn: "at"}, Index: pinot.IndexConfig{NullHandlingEnabled: true},
		Ingestion: &pinot.IngestionConfig{Batch: &pinot.BatchIngestionConfig{SegmentIngestionType: pinot.Append}},
	}
	require.NoError(t, f.client.CreateTable(t.Context(), schema, config, nil))
	// The broker learns of a table a moment after the controller.
	require.NoError(t, pinot.Poll(t.Context(), time.Minute, func() (bool, error) {
		_, err := f.count(t.Context())
		return err == nil, nil
	}))
	return f
}

// through returns a client whose requests, to the controller and the broker, meet faults.
func (f *fixture) through(faults ...pinottest.Fault) *pinot.Client {
	cluster := testenv.Pinot(f)
	client, err := pinot.New(pinot.Config{Controller: pinottest.Proxy(f, cluster.Controller, faults...), Broker: pinottest.Proxy(f, cluster.Broker, faults...)})
	require.NoError(f, err)
	f.Cleanup(client.Close)
	return client
}

func file(name string) Input {
	return Input{Name: name + ".csv", Fingerprint: "fingerprint of " + name, Rows: rowsPerFile}
}

// request builds a segment for each file. Its first row is null.
func (f *fixture) request(run string, files ...string) Request {
	var inputs []Input
	for _, name := range files {
		inputs = append(inputs, file(name))
	}
	request := Request{Attempt: NewAttempt(f.table, run, inputs), Nulls: map[string]int64{"n": int64(len(files))}}
	for i, input := range inputs {
		name := request.Attempt.SegmentName(i, "2025-01-01", "2025-01-02")
		request.Segments = append(request.Segments, f.build(name, Provenance{Run: run, Inputs: []Input{input}}.Custom()))
	}
	return request
}

func (f *fixture) build(name string, custom map[string]string) Segment {
	v := &batch.Vector{Type: batch.Int}
	v.AddNullRow()
	for n := 1; n < rowsPerFile; n++ {
		v.AddInt(int64(n))
		v.EndRow()
	}
	var w segment.Writer
	w.Start(segment.Meta{Name: name, Table: f.table, TimeColumn: "at", Custom: custom})
	times := &batch.Vector{Type: batch.Timestamp}
	for row := range int64(rowsPerFile) {
		times.AddInt(segment.MinTime + row)
		times.EndRow()
	}
	require.NoError(f, w.Add(segment.Column{Name: "at", Role: segment.DateTime}, times))
	require.NoError(f, w.Add(segment.Column{Name: "n"}, v))
	out, err := os.Create(filepath.Join(f.TempDir(), "segment.tar.gz"))
	require.NoError(f, err)
	summary, err := w.Finish(out)
	require.NoError(f, err)
	require.NoError(f, out.Close())
	return Segment{Name: name, Path: out.Name(), Bytes: summary.Bytes, Rows: summary.Rows}
}

func (f *fixture) publish(run string, files ...string) error {
	return Publish(f.Context(), f.client, f.request(run, files...))
}

// dieAfter leaves what a run leaves when it is killed after some uploads, and returns its entry's id.
func (f *fixture) dieAfter(uploads int, request Request) string {
	id, err := f.client.StartReplace(f.Context(), f.table, request.Replaces, namesOf(request))
	require.NoError(f, err)
	for _, segment := range request.Segments[:uploads] {
		require.NoError(f, f.client.UploadSegment(f.Context(), f.table, segment.Path, nil))
	}
	return id
}

func namesOf(request Request) []string { return newPublication(nil, request).names }

func (f *fixture) count(ctx context.Context) (int64, error) {
	result, err := f.client.Query(ctx, "SELECT count(*) FROM "+f.table)
	if err != nil || len(result.Rows) == 0 {
		return 0, err
	}
	return result.Rows[0][0].Int()
}

// requireHolds checks both what queries see and what Held says. A file named twice is held twice.
func (f *fixture) requireHolds(files ...string) {
	f.Helper()
	rows, err := f.count(f.Context())
	require.NoError(f, err)
	require.EqualValues(f, len(files)*rowsPerFile, rows)
	want := []Input{}
	for _, name := range slices.Sorted(slices.Values(files)) {
		if last := len(want) - 1; last >= 0 && want[last].Name == file(name).Name {
			want[last].Rows += rowsPerFile
		} else {
			want = append(want, file(name))
		}
	}
	held, err := Held(f.Context(), f.client, f.table)
	require.NoError(f, err)
	require.Equal(f, want, held)
}

func (f *fixture) stateOf(request Request) pinot.LineageState {
	entry, err := newPublication(f.client, request).readOwn(f.Context())
	require.NoError(f, err)
	return entry.State
}

func (f *fixture) requireTakenBack(request Request) {
	f.Helper()
	require.Equal(f, pinot.Reverted, f.stateOf(request))
	states, err := f.client.SegmentStates(f.Context(), f.table)
	require.NoError(f, err)
	for _, name := range namesOf(request) {
		require.NotContains(f, states, name)
	}
}

// watch counts the table's rows over and over. The function it returns stops it and gives each count seen, in order.
func (f *fixture) watch() func() []int64 {
	var counts []int64
	look := func() {
		if rows, err := f.count(f.Context()); assert.NoError(f, err) {
			counts = slices.Compact(append(counts, rows))
		}
	}
	look()
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-f.Context().Done():
				return
			case <-time.After(time.Millisecond):
				look()
			}
		}
	})
	f.Cleanup(watcher.Wait)
	return func() []int64 {
		close(done)
		watcher.Wait()
		look()
		return counts
	}
}

func requireProblem(t *testing.T, err error, code problem.Code, text string) {
	t.Helper()
	require.ErrorContains(t, err, text)
	require.Equal(t, code, problem.CodeOf(err), err.Error())
}
