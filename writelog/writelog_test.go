package writelog_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/ingest"
	"decant/ingest/publish"
	"decant/jobs"
	"decant/pinot"
	"decant/pinot/pinottest"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
	"decant/writelog"
)

// fixture is a dataset that takes writes, with no publisher yet. Its rows have the ids 0, 1, 2 and so on.
type fixture struct {
	*servicetest.App
	t         *testing.T
	id, table string
	client    *pinot.Client
	written   int64
	// backfilled is the id below which the rows of the 2nd of March are gone.
	backfilled int64
}

func start(t *testing.T, faults ...pinottest.Fault) *fixture {
	t.Parallel()
	cluster := testenv.Pinot(t)
	f := &fixture{t: t, table: testenv.TableName(t), App: servicetest.StartWith(t, servicetest.Options{NoWorker: true, NoCluster: true})}
	require.NoError(t, f.Service.EnsureDefaultCluster(t.Context(), "Test", pinottest.Proxy(t, cluster.Controller, faults...), cluster.Broker))
	stop := f.StartWorker(t, jobs.WorkerOptions{})
	f.id = f.OpenForWrites(t, dataset.Spec{Name: f.table, Table: dataset.Table{SortedColumn: "city"}}, "id,city,at\n1,Oslo,2024-03-01T10:00:00Z\n")
	stop()
	var err error
	f.client, err = pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	return f
}

func (f *fixture) startPublisher() (stop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		writelog.Publisher{Store: f.Store, Keys: f.Keys, Logger: f.Logger, TempDir: f.DataDir, Gather: time.Millisecond}.Run(ctx)
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	f.t.Cleanup(stop)
	return stop
}

func (f *fixture) write(rows int) {
	var body strings.Builder
	for range rows {
		fmt.Fprintf(&body, `{"id":%d,"city":"city %d","at":"2024-03-0%dT10:00:00Z"}`+"\n", f.written, f.written%7, 1+f.written%3)
		f.written++
	}
	_, err := f.Service.WriteRows(f.t.Context(), f.Admin, f.id, service.WriteInput{Body: strings.NewReader(body.String())})
	require.NoError(f.t, err)
}

func (f *fixture) await(reached func(service.WriteReport) bool) (report service.WriteReport) {
	f.t.Helper()
	err := pinot.Poll(f.t.Context(), servicetest.Patience, func() (_ bool, err error) {
		report, err = f.Service.Writes(f.t.Context(), f.Admin, f.id)
		return reached(report), err
	})
	require.NoError(f.t, err, "%+v", report)
	return report
}

func (f *fixture) writeSegment() {
	f.t.Helper()
	f.write(10)
	f.await(func(r service.WriteReport) bool { return r.Waiting == 0 })
}

// awaitEachRowOnce also checks that sorting has kept each row's values together.
func (f *fixture) awaitEachRowOnce() {
	f.t.Helper()
	report := f.await(func(r service.WriteReport) bool { return r.Waiting == 0 })
	assert.Equal(f.t, f.written, report.Published)
	var want []string
	for id := range f.written {
		if id >= f.backfilled || id%3 != 1 {
			want = append(want, fmt.Sprintf("%d city %d", id, id%7))
		}
	}
	require.EventuallyWithT(f.t, func(t *assert.CollectT) {
		result, err := f.client.Query(f.t.Context(), "SELECT id, city FROM "+f.table+" ORDER BY id LIMIT 100000")
		require.NoError(t, err)
		require.Len(t, result.Rows, len(want))
		for i, row := range result.Rows {
			require.Equal(t, want[i], row[0].Text+" "+row[1].Text)
		}
	}, servicetest.Patience, 100*time.Millisecond)
}

func (f *fixture) segments() []string {
	names, err := f.client.Segments(f.t.Context(), f.table)
	require.NoError(f.t, err)
	return names
}

func (f *fixture) entries(state pinot.LineageState) []pinot.LineageEntry {
	lineage, err := f.client.Lineage(f.t.Context(), f.table)
	require.NoError(f.t, err)
	return slices.DeleteFunc(lineage, func(entry pinot.LineageEntry) bool { return entry.State != state })
}

func (f *fixture) writeUntil(done func() bool) {
	f.t.Helper()
	// The limit is in segments, so that it stretches on a slow machine.
	for segments := 0; !done(); segments++ {
		require.Less(f.t, segments, 150, "gave up")
		f.writeSegment()
	}
}

func TestSmallSegmentsAreMergedAndDeletedWhileTwoWorkersPublish(t *testing.T) {
	f := start(t)
	f.startPublisher()
	f.startPublisher()
	f.writeSegment()
	assert.Empty(t, f.entries(pinot.Completed), "a lone segment needs no lineage")
	var first string // not always the oldest, which stays unmerged if a slow machine had it sent twice
	f.writeUntil(func() bool {
		if merges := f.entries(pinot.Completed); first == "" && len(merges) > 0 {
			first = merges[0].From[0]
		}
		return first != "" && !slices.Contains(f.segments(), first)
	})
	require.NoError(t, pinot.Poll(t.Context(), servicetest.Patience, func() (bool, error) {
		// A round that begins before the last small segment is deleted leaves the entry to the next.
		err := f.client.StartRetention(t.Context(), f.table)
		return !slices.ContainsFunc(f.entries(pinot.Completed), func(entry pinot.LineageEntry) bool { return slices.Contains(entry.From, first) }), err
	}), "retention drops the entry of a merge whose small segments are deleted")
	f.awaitEachRowOnce()
	owner, err := f.Service.Dataset(t.Context(), f.Admin, f.id)
	require.NoError(t, err)
	assert.Equal(t, f.written, owner.Rows)
}

func TestAMergeThatWasCutShortIsWithdrawnAndDoneAgain(t *testing.T) {
	var outage atomic.Bool
	f := start(t, func(w http.ResponseWriter, r *http.Request, controller http.Handler) {
		if outage.Load() && (strings.HasSuffix(r.URL.Path, "/endReplaceSegments") || strings.HasSuffix(r.URL.Path, "/revertReplaceSegments")) {
			pinottest.Reply(http.StatusBadRequest, "{}")(w, r, controller)
		} else {
			controller.ServeHTTP(w, r)
		}
	})
	outage.Store(true)
	f.startPublisher()
	f.writeUntil(func() bool { return len(f.entries(pinot.InProgress)) > 0 })
	assert.Equal(t, service.Ailing, f.await(func(r service.WriteReport) bool { return r.MergeProblem != "" }).Health.Level)
	f.writeSegment()
	f.awaitEachRowOnce()

	outage.Store(false)
	f.await(func(r service.WriteReport) bool { return r.MergeProblem == "" })
	assert.Empty(t, f.entries(pinot.InProgress))
	assert.NotEmpty(t, f.entries(pinot.Completed))
	f.awaitEachRowOnce()
}

func TestAnUnfinishedBackfillStallsNeitherWritesNorMerges(t *testing.T) {
	f := start(t)
	f.startPublisher()
	f.writeSegment()
	held := f.segments()
	id, err := f.client.StartReplace(t.Context(), f.table, held, []string{publish.NewAttempt(f.table, "backfill", nil).SegmentName(0, "", "")})
	require.NoError(t, err)
	f.writeUntil(func() bool { return len(f.entries(pinot.Completed)) > 0 })
	f.awaitEachRowOnce()
	open := f.entries(pinot.InProgress)
	assert.True(t, slices.ContainsFunc(open, func(entry pinot.LineageEntry) bool { return entry.ID == id }), "the backfill's entry is left alone")
}

func TestRowsWrittenDuringABackfillArePublishedAndSurviveIt(t *testing.T) {
	f := start(t)
	f.startPublisher()
	f.writeSegment()
	f.writeSegment()
	day, err := ingest.ParseRange("2024-03-02", "2024-03-03")
	require.NoError(t, err)
	request := ingest.BackfillRequest{Range: day, Draft: dataset.Spec{Name: f.table}, Review: func(*ingest.Plan) error {
		f.writeSegment()
		f.awaitEachRowOnce()
		return nil
	}}
	result, err := ingest.Backfill(t.Context(), f.client, request, ingest.Options{TempDir: t.TempDir()})
	require.NoError(t, err)
	assert.Len(t, result.Replaced, 2)
	f.backfilled = 20
	f.writeSegment()
	f.awaitEachRowOnce()
}

func TestRowsWaitOutAnOutageAndLostRepliesDoubleNothing(t *testing.T) {
	var lossy atomic.Bool
	f := start(t, pinottest.Every(http.MethodPost, "/v2/segments", func(w http.ResponseWriter, r *http.Request, controller http.Handler) {
		if lossy.Load() {
			pinottest.LoseReply(w, r, controller)
		}
		pinottest.Reply(http.StatusServiceUnavailable, "")(w, r, controller)
	}))
	f.startPublisher()
	f.write(25)
	stalled := f.await(func(r service.WriteReport) bool { return r.Problem != "" })
	assert.Equal(t, service.Failing, stalled.Health.Level)
	assert.Contains(t, stalled.Health.Reason, "25 rows wait safely")
	assert.EqualValues(t, 25, stalled.Accepted)

	f.write(5)
	lossy.Store(true)
	f.awaitEachRowOnce()
	assert.Len(t, f.segments(), 2, "the later write has not joined the segment that was under way")
	assert.Equal(t, service.Healthy, f.await(func(r service.WriteReport) bool { return r.Problem == "" }).Health.Level)
}

func TestRowsNeverGoToAnotherTableOfTheSameName(t *testing.T) {
	f := start(t)
	owner, err := f.Service.Dataset(t.Context(), f.Admin, f.id)
	require.NoError(t, err)
	require.NoError(t, f.client.DeleteTable(t.Context(), f.table, func(string) {}))
	require.NoError(t, f.client.CreateTable(t.Context(), owner.Spec.Schema(), owner.Spec.TableConfig(), func(string) {}))
	f.write(3)
	f.startPublisher()
	assert.Contains(t, f.await(func(r service.WriteReport) bool { return r.Problem != "" }).Problem, "no longer has the table")
	assert.Empty(t, f.segments())
}
