package upsert_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/pinot"
	"decant/pinot/upsert"
	"decant/pinot/upsert/upserttest"
	"decant/problem"
	"decant/testenv/corpus"
)

type (
	held = upserttest.Copy
	ids  = []uint32
)

var hasty = upsert.Options{CatchUp: 50 * time.Millisecond, Settle: time.Millisecond}

func check(t *testing.T, mock *upserttest.Mock, options upsert.Options) *upsert.Report {
	t.Helper()
	report, err := upsert.Check(t.Context(), mock.Client(t), upserttest.Table, options)
	require.NoError(t, err)
	return report
}

// closedAddress is one at which this test hangs up on every caller.
func closedAddress(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func onBothReleases(t *testing.T, servers int, test func(*testing.T, *upserttest.Mock)) {
	t.Parallel()
	for _, version := range []string{"0.11.0", "1.5.1"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			mock := upserttest.NewMock(t, servers)
			mock.Version = version
			test(t, mock)
		})
	}
}

// Case R54.
func TestReplicasThatDisagreeAreNamed(t *testing.T) {
	onBothReleases(t, 2, func(t *testing.T, mock *upserttest.Mock) {
		fine := mock.Seal(0, held{Live: ids{4}}, held{Live: ids{4}})
		alsoFine := mock.Seal(1, held{}, held{})
		emptied := mock.Seal(1, held{Live: ids{1, 2}}, held{})
		equalCounts := mock.Seal(1, held{Live: ids{1, 2}}, held{Live: ids{1, 3}})
		report := check(t, mock, hasty)
		assert.Equal(t, upsert.Diverged, report.Verdict)
		assert.Equal(t, upsert.Tally{Consistent: 2, Diverged: 2}, report.Live)
		for i, name := range []string{emptied, equalCounts, alsoFine, fine} {
			assert.Equal(t, name, report.Segments[i].Name, "the worst partition and segments come first")
		}
		assert.Equal(t, "2 rows are valid on Server_a but not on Server_b.", report.Segments[0].Reason)
		second := report.Segments[1]
		assert.Equal(t, "1 row is valid on Server_a but not on Server_b. 1 row is valid on Server_b but not on Server_a.", second.Reason)
		assert.Equal(t, []upsert.Row{{DocID: 3, Key: []string{"key-3"}, Values: []string{"<b>Oslo</b>"}}}, second.Replicas[1].Only.Rows)
		assert.Equal(t, second.Replicas[0].Valid, second.Replicas[1].Valid)
		assert.Contains(t, second.Remedy, "Reload")
	})
}

func TestDifferentSegmentCRCsAreComparedByKey(t *testing.T) {
	onBothReleases(t, 2, func(t *testing.T, mock *upserttest.Mock) {
		mock.Seal(0, held{Live: ids{0}, Keys: []string{"a", "b"}}, held{CRC: "2", Live: ids{0}, Keys: []string{"b", "a"}})
		mock.Seal(0, held{Live: ids{0}, Keys: []string{"a", "b"}, Snapshot: ids{0}}, held{CRC: "2", Live: ids{1}, Keys: []string{"b", "a"}, Snapshot: ids{1}})
		report := check(t, mock, hasty)
		sameIDs, sameKeys := report.Segments[0], report.Segments[1]
		assert.Equal(t, upsert.Diverged, sameIDs.Verdict)
		assert.Equal(t, upsert.PrimaryKeys, sameIDs.Basis)
		assert.Equal(t, []string{"b"}, sameIDs.Replicas[1].Only.Rows[0].Key)
		assert.Equal(t, upsert.Consistent, sameKeys.Verdict)
		assert.Zero(t, report.Snapshots.Diverged+report.Snapshots.Consistent, "snapshots of different files say nothing")
	})
}

func TestQueriesPageThroughALargeSegment(t *testing.T) {
	t.Parallel()
	mock := upserttest.NewMock(t, 2)
	mock.Version = "0.11.0"
	many := make(ids, 250_002)
	for i := range many {
		many[i] = uint32(2 * i)
	}
	mock.Seal(0, held{Live: many}, held{Live: many[:250_001]})
	assert.Equal(t, ids{500_002}, check(t, mock, hasty).Segments[0].Replicas[0].Only.DocIDs)
}

func TestAReplicaThatIsBehindGivesNoVerdict(t *testing.T) {
	for name, lag := range map[string]func(*upserttest.Mock, string){
		"it is at offset 99 of partition 0, and another replica has reached 100": func(m *upserttest.Mock, _ string) { m.Servers[1].Offset = "99" },
		"reports no offset": func(m *upserttest.Mock, _ string) { m.Servers[1].Offset = "" },
		// Equal offsets are no watermark.
		"in state CONSUMING": func(m *upserttest.Mock, last string) { m.Servers[1].Copies[last].State = "CONSUMING" },
		"in state ERROR":     func(m *upserttest.Mock, last string) { m.Servers[1].Copies[last].State = "ERROR" },
	} {
		mock := upserttest.NewMock(t, 2)
		mock.Seal(0, held{Live: ids{1}}, held{Live: ids{1, 2}})
		lag(mock, mock.Seal(0, held{Live: ids{1}, Snapshot: ids{1}}, held{Live: ids{1}, Snapshot: ids{1}}))
		report := check(t, mock, hasty)
		assert.Equal(t, upsert.Tally{Unknown: 2}, report.Live, name)
		assert.Equal(t, upsert.Tally{Unknown: 2}, report.Snapshots, name)
		assert.Contains(t, report.Reason, "Server_b is behind")
		assert.Contains(t, report.Reason, name)
	}
}

func TestUnreachableServerAndItsOverride(t *testing.T) {
	onBothReleases(t, 3, func(t *testing.T, mock *upserttest.Mock) {
		mock.Seal(0, held{Live: ids{1}}, held{Live: ids{2}}, held{Live: ids{1}})
		mock.Seal(0, held{Live: ids{1}}, held{Live: ids{1}}, held{Live: ids{1}})
		options := hasty
		options.Addresses = map[string]pinot.ServerAddress{"Server_c": {Admin: "http://" + closedAddress(t)}}
		report := check(t, mock, options)
		assert.Equal(t, upsert.Tally{Diverged: 1, Unknown: 1}, report.Live, "two that answer can disagree, but cannot speak for the third")
		assert.Contains(t, report.Segments[1].Reason, "Cannot reach the Pinot server")
		assert.NotEmpty(t, report.Servers[2].Fault)

		mock.Change(func() { mock.Servers[2].AdminPort = -1 })
		assert.Contains(t, check(t, mock, hasty).Segments[1].Reason, "Give its address as an override")
		options.Addresses["Server_c"] = pinot.ServerAddress{Admin: mock.Servers[2].AdminURL}
		assert.Equal(t, upsert.Tally{Diverged: 1, Consistent: 1}, check(t, mock, options).Live)
	})
}

// Each download finds that more rows have been replaced, so no two are ever equal.
func TestTrafficIsNoDifferenceAndHidesNone(t *testing.T) {
	t.Parallel()
	for seed := range uint64(20) {
		mock, random := upserttest.NewMock(t, 3), rand.New(rand.NewPCG(seed, 0))
		var rows ids
		for id := range uint32(200) {
			rows = append(rows, id)
		}
		stray := rows
		if seed%2 == 1 {
			stray = append(slices.Clone(rows), 1000)
		}
		segment := mock.Seal(0, held{Live: rows}, held{Live: stray}, held{Live: rows})
		mock.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
			if upserttest.IsBitmapRequest(r, "IN_MEMORY") {
				mock.Change(func() {
					replaced := 1 + random.IntN(5)
					for _, server := range mock.Servers {
						server.Copies[segment].Live = server.Copies[segment].Live[replaced:]
					}
				})
			}
			return false
		}
		found := check(t, mock, hasty).Segments[0]
		if seed%2 == 0 {
			require.Equal(t, upsert.Consistent, found.Verdict, found.Reason)
			continue
		}
		require.Equal(t, upsert.Diverged, found.Verdict)
		assert.Nil(t, found.Replicas[0].Only)
		assert.Equal(t, ids{1000}, found.Replicas[1].Only.DocIDs)
	}
}

func TestDeletionsAreComparedAsTheirOwnType(t *testing.T) {
	t.Parallel()
	mock := upserttest.NewMock(t, 2)
	mock.DeleteColumn = "gone"
	mock.Seal(0, held{Live: ids{1, 2}, Queryable: ids{1}}, held{Live: ids{1, 2}, Queryable: ids{1, 2}})
	segment := check(t, mock, hasty).Segments[0]
	assert.Equal(t, upsert.Diverged, segment.Verdict)
	assert.Equal(t, upsert.InMemoryWithDelete, segment.Bitmap)
	assert.Len(t, segment.Snapshots, 2)
}

func TestSnapshotsAreJudgedBesideLiveState(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		a, b    ids
		verdict upsert.Verdict
		reason  string
	}{
		{ids{1, 2}, ids{1, 2}, upsert.Consistent, "same rows"},
		{ids{1, 2}, nil, upsert.Unknown, "Server_b has no snapshot"},
		{ids{1, 2}, ids{1}, upsert.Unknown, "as an older one would"},
		{ids{1, 2}, ids{1, 3}, upsert.Diverged, "ages cannot explain"},
		{ids{1, 2}, ids{}, upsert.Diverged, "The snapshot on Server_b lacks 1 row that is valid in its memory"},
	} {
		mock := upserttest.NewMock(t, 2)
		mock.Seal(0, held{Live: ids{1}, Snapshot: c.a}, held{Live: ids{1}, Snapshot: c.b})
		report := check(t, mock, hasty)
		assert.Equal(t, upsert.Consistent, report.Verdict)
		assert.Equal(t, c.verdict, report.Segments[0].Snapshots[0].Verdict, c.reason)
		assert.Contains(t, report.Segments[0].Snapshots[0].Reason, c.reason)
	}
}

func diagnosed(rows ids, kind, more string) held {
	return held{Live: rows[:1], Snapshot: rows, Diagnostics: fmt.Sprintf(`{"docIdsCrc":%d,"docIdsType":%q,"snapshotCapturedAtMs":1700000000000%s}`,
		upsert.Fingerprint(roaring.BitmapOf(rows...)), kind, more)}
}

func TestDiagnosticsChooseWhatToDownload(t *testing.T) {
	t.Parallel()
	const valid, triggered = "VALID_DOC_IDS", `,"snapshotAgeMs":90000000000,"snapshotConsumingSegmentName":"orders__0__9__x","snapshotConsumedUpToOffset":"123"`
	forged := diagnosed(ids{1, 2}, valid, "")
	forged.Snapshot = ids{1, 3}
	for name, c := range map[string]struct {
		other             held
		downloads         int64
		verdict, thorough upsert.Verdict
		reason            string
	}{
		"equal CRCs":      {diagnosed(ids{1, 2}, valid, ""), 0, upsert.Unknown, upsert.Consistent, "Same fingerprint"},
		"colliding CRCs":  {forged, 0, upsert.Unknown, upsert.Diverged, "Same fingerprint"},
		"equal offsets":   {diagnosed(ids{1, 3}, valid, triggered), 2, upsert.Diverged, upsert.Diverged, "ages cannot explain"},
		"an older file":   {held{Live: ids{1}, Snapshot: ids{1, 2}}, 2, upsert.Consistent, upsert.Consistent, "same rows"},
		"odd diagnostics": {held{Live: ids{1}, Snapshot: ids{1, 2}, Diagnostics: `{"docIdsCrc":"x"}`}, 2, upsert.Consistent, upsert.Consistent, "same rows"},
		"another type":    {diagnosed(ids{1, 2}, "QUERYABLE_DOC_IDS", ""), 0, upsert.Unknown, upsert.Unknown, "different types"},
	} {
		mock := upserttest.NewMock(t, 2)
		mock.Seal(0, diagnosed(ids{1, 2}, valid, triggered), c.other)
		var downloads atomic.Int64
		mock.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
			if upserttest.IsBitmapRequest(r, "SNAPSHOT") {
				downloads.Add(1)
			}
			return false
		}
		snapshot := check(t, mock, hasty).Segments[0].Snapshots[0]
		assert.Equal(t, c.verdict, snapshot.Verdict, name)
		assert.Contains(t, snapshot.Reason, c.reason, name)
		assert.Equal(t, c.downloads, downloads.Load(), name)
		assert.Equal(t, &upsert.Capture{
			Fingerprint: upsert.Fingerprint(roaring.BitmapOf(1, 2)), Type: valid, At: time.UnixMilli(1700000000000).UTC(),
			AgeMillis: new(int64(90000000000)), ConsumingSegment: "orders__0__9__x", ConsumedUpTo: "123",
		}, snapshot.Replicas[0].Capture)
		assert.Equal(t, c.thorough, check(t, mock, upsert.Options{Thorough: true}).Segments[0].Snapshots[0].Verdict, name)
	}
}

func TestNothingToCompare(t *testing.T) {
	t.Parallel()
	mock := upserttest.NewMock(t, 1)
	assert.Contains(t, check(t, mock, hasty).Reason, "no sealed segment")
	mock.Seal(0, held{Live: ids{1}})
	report := check(t, mock, hasty)
	assert.Equal(t, upsert.Unknown, report.Verdict)
	assert.Contains(t, report.Reason, "one replica")
	_, err := upsert.Check(t.Context(), mock.Client(t), "other", hasty)
	assert.Equal(t, problem.NotFound, problem.CodeOf(err))
}

func TestRecordedRepliesOfARealCluster(t *testing.T) {
	t.Parallel()
	file, err := os.Open(corpus.Shared(t, "pinot", "upsert-replies-1.5.1.jsonl"))
	require.NoError(t, err)
	defer file.Close()
	mock, options := upserttest.NewMock(t, 2), hasty
	options.Addresses = map[string]pinot.ServerAddress{}
	speakers := map[string]string{mock.URL: "controller"}
	for i, id := range []string{"Server_127.0.0.1_29010", "Server_127.0.0.1_29020"} {
		speakers[mock.Servers[i].AdminURL] = id
		options.Addresses[id] = pinot.ServerAddress{Admin: mock.Servers[i].AdminURL, Query: closedAddress(t)}
	}
	replies := map[string]json.RawMessage{}
	for lines := bufio.NewScanner(file); lines.Scan(); {
		var line struct {
			From, Request string
			Body          json.RawMessage
		}
		require.NoError(t, json.Unmarshal(lines.Bytes(), &line))
		replies[line.From+" "+line.Request] = line.Body
	}
	mock.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		reply, recorded := replies[speakers["http://"+r.Host]+" "+r.Method+" "+strings.Replace(r.RequestURI, "idealstate", "externalview", 1)]
		_, _ = w.Write(reply)
		return recorded
	}
	report := check(t, mock, options)
	assert.Equal(t, upsert.Tally{Consistent: 1, Diverged: 1}, report.Live)
	assert.Equal(t, upsert.Tally{Unknown: 2}, report.Snapshots)
	assert.Equal(t, "orders__0__0__20261225T0903Z", report.Segments[0].Name)
	assert.Equal(t, ids{1}, report.Segments[0].Replicas[0].Only.DocIDs)
}

type memoryGuard struct{ armed, released int }

func (g *memoryGuard) Arm(context.Context) error     { g.armed++; return nil }
func (g *memoryGuard) Release(context.Context) error { g.released++; return nil }

func TestExactCheckResumesWhateverHappens(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		failing       string
		cancel        bool
		paused, after bool
		guard         memoryGuard
		message       string
	}{
		"success":          {guard: memoryGuard{1, 1}},
		"a failed check":   {failing: "/idealstate", guard: memoryGuard{1, 1}, message: "Pinot refused"},
		"a canceled check": {cancel: true, guard: memoryGuard{1, 1}, message: "canceled"},
		"a failed resume":  {failing: "/resumeConsumption", after: true, guard: memoryGuard{1, 0}, message: "is still paused"},
		"another's pause":  {paused: true, after: true},
	} {
		mock, guard := upserttest.NewMock(t, 2), memoryGuard{}
		mock.Seal(0, held{Live: ids{1}}, held{Live: ids{1}})
		ctx, cancel := context.WithCancel(t.Context())
		mock.Paused = c.paused
		mock.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if c.cancel && strings.HasSuffix(r.URL.Path, "/pauseConsumption") {
				cancel()
			}
			fails := c.failing != "" && strings.HasSuffix(r.URL.Path, c.failing)
			if fails {
				w.WriteHeader(http.StatusInternalServerError)
			}
			return fails
		}
		report, err := upsert.CheckExactly(ctx, mock.Client(t), upserttest.Table, &guard, hasty)
		cancel()
		if c.message == "" {
			require.NoError(t, err, name)
			assert.True(t, report.Exact && report.Verdict == upsert.Consistent, name)
		} else {
			assert.ErrorContains(t, err, c.message, name)
		}
		assert.Equal(t, c.after, mock.IsPaused(), name)
		assert.Equal(t, c.guard, guard, name)
	}
}

func TestAnExactCheckReportsOnlyADifferenceThatOutlastsItsPause(t *testing.T) {
	for heals, verdict := range map[bool]upsert.Verdict{true: upsert.Consistent, false: upsert.Diverged} {
		mock := upserttest.NewMock(t, 2)
		segment := mock.Seal(0, held{Live: ids{1, 2}}, held{Live: ids{1}})
		mock.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
			if heals && strings.HasSuffix(r.URL.Path, "/resumeConsumption") {
				mock.Change(func() { mock.Servers[0].Copies[segment].Live = ids{1} })
			}
			return false
		}
		report, err := upsert.CheckExactly(t.Context(), mock.Client(t), upserttest.Table, &memoryGuard{}, hasty)
		require.NoError(t, err)
		assert.Equal(t, verdict, report.Verdict)
		assert.Equal(t, !heals, report.Exact)
		assert.Equal(t, heals, strings.Contains(strings.Join(report.Warnings, " "), "differed while the table was paused"))
		assert.False(t, mock.IsPaused())
	}
}

func manySegments(t testing.TB, count int, diagnostics bool) *upserttest.Mock {
	mock, random := upserttest.NewMock(t, 3), rand.New(rand.NewPCG(1, 2))
	for i := range count {
		rows := make(ids, 500)
		for j := range rows {
			rows[j] = uint32(200*j + random.IntN(200))
		}
		same := diagnosed(rows, "VALID_DOC_IDS", "")
		if same.Live = rows; !diagnostics {
			same.Diagnostics = ""
		}
		last := same
		if i == count/2 {
			last.Live = rows[1:]
		}
		mock.Seal(i%16, same, same, last)
	}
	return mock
}

func TestRequestsInFlightAreBounded(t *testing.T) {
	t.Parallel()
	mock := manySegments(t, 100, false)
	mock.Intercept = func(http.ResponseWriter, *http.Request) bool {
		time.Sleep(2 * time.Millisecond)
		return false
	}
	assert.Equal(t, upsert.Tally{Consistent: 99, Diverged: 1}, check(t, mock, hasty).Live)
	assert.Greater(t, mock.PeakInFlight.Load(), int64(1))
	assert.LessOrEqual(t, mock.PeakInFlight.Load(), int64(upsert.MaxInFlight))
}

// The time includes the mocks' own work, and the pauses between three looks at the one segment that differs.
func BenchmarkCheck10000Segments(b *testing.B) {
	for _, diagnostics := range []bool{true, false} {
		b.Run(fmt.Sprintf("diagnostics=%t", diagnostics), func(b *testing.B) {
			mock := manySegments(b, 10_000, diagnostics)
			client := mock.Client(b)
			for b.Loop() {
				report, err := upsert.Check(b.Context(), client, upserttest.Table, upsert.Options{})
				require.NoError(b, err)
				require.Equal(b, upsert.Tally{Consistent: 9_999, Diverged: 1}, report.Live)
			}
			b.ReportMetric(float64(mock.PeakInFlight.Load()), "peak-requests")
			assert.LessOrEqual(b, mock.PeakInFlight.Load(), int64(upsert.MaxInFlight))
			assert.Less(b, b.Elapsed()/time.Duration(b.N), 10*time.Second)
		})
	}
}
