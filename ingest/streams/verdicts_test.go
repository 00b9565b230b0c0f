package streams

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"decant/connectors"
	"decant/pinot"
	"decant/problem"
)

// judged gives each Status its verdict in turn, a minute apart, and returns the last.
func judged(t *testing.T, statuses ...Status) (last Status) {
	for i, status := range statuses {
		status.At = time.Unix(1_700_000_000+60*int64(i), 0)
		l := &look{WatchOptions: WatchOptions{Now: status.At, StallAfter: DefaultStallAfter}, previous: last, status: status, errs: []pinot.ConsumerError{}}
		l.judge(t.Context())
		last = l.status
	}
	return last
}

func kindsOf(status Status) (kinds []string) {
	for _, finding := range status.Findings {
		kinds = append(kinds, finding.Kind)
	}
	return kinds
}

func consumedTo(offset connectors.Offset, rows int64, segments ...Segment) Status {
	return Status{Rows: rows, Segments: segments, Partitions: []Partition{{State: Consuming, Offset: offset, Lag: new(int64(0))}}}
}

func TestATableThatStoresNothingIsFailing(t *testing.T) {
	first := Segment{Name: "a", State: Consuming, Start: "5", Serving: 1}
	empty, next := Segment{Name: "a", State: Sealed, Start: "5", End: "20", Serving: 1}, Segment{Name: "b", State: Consuming, Start: "20", Serving: 1}
	expired := empty
	expired.Rows = 15
	for name, looks := range map[string][]Status{
		"a quiet stream":          {consumedTo("20", 0, first), consumedTo("20", 0, first)},
		"a stream that is busy":   {consumedTo("20", 0, first), consumedTo("90", 0, first)},
		"an empty sealed segment": {consumedTo("20", 0, empty, next), consumedTo("20", 0, empty, next)},
	} {
		assert.Equal(t, []string{"nothing_stored"}, kindsOf(judged(t, looks...)), name)
	}
	for name, looks := range map[string][]Status{
		"no message yet":         {consumedTo("5", 0, first), consumedTo("5", 0, first)},
		"rows that are to show":  {consumedTo("5", 0, first), consumedTo("20", 0, first)},
		"rows":                   {consumedTo("20", 0, first), consumedTo("20", 15, first)},
		"rows that have expired": {consumedTo("20", 0, expired, next), consumedTo("20", 0, expired, next)},
	} {
		assert.Equal(t, Healthy, judged(t, looks...).Level, name)
	}
}

func TestASegmentThatNoServerServesAtTwoLooksIsFailing(t *testing.T) {
	servedBy := func(replicas, segments int) Status {
		status := consumedTo("9", 9)
		for i := range segments {
			status.Segments = append(status.Segments, Segment{Name: string(rune('a' + i)), State: Starting, End: "9", Serving: replicas, Wanted: 2})
		}
		return status
	}
	assert.Empty(t, kindsOf(judged(t, servedBy(2, 1), servedBy(0, 1))), "it may be moving")
	assert.Empty(t, kindsOf(judged(t, servedBy(1, 1), servedBy(1, 1))))
	down := judged(t, servedBy(0, 1), servedBy(0, 1))
	assert.Equal(t, []string{"segments_unserved"}, kindsOf(down))
	assert.Equal(t, Failing, down.Level)
	assert.Contains(t, judged(t, servedBy(0, shownFaults), servedBy(0, shownFaults)).Summary, "at least 20 segments")
}

func TestALagThatIsUnknownIsNotCalledZero(t *testing.T) {
	status := consumedTo("9", 9)
	assert.Equal(t, "Pinot has read every message.", judged(t, status).Summary)
	status.Partitions[0].Lag = nil
	assert.Contains(t, judged(t, status).Summary, "cannot tell")
	status.Paused = true
	assert.Equal(t, "Consumption is paused.", judged(t, status).Summary)
}

func TestAThinnedHistoryKeepsTheBurstsInItsRates(t *testing.T) {
	var previous Status
	var points []Point
	for i, offset := range []connectors.Offset{"100", "100", "700", "700"} {
		status := consumedTo(offset, 0)
		status.At = time.Unix(10*int64(i), 0)
		l := &look{WatchOptions: WatchOptions{Now: status.At}, previous: previous, stream: map[int]connectors.Partition{0: {Counted: true}}}
		l.setRate(&status.Partitions[0], find(previous.Partitions, 0))
		previous, points = status, append(points, status.Point())
	}
	thinned := []Point{points[1], points[3]}
	assert.Equal(t, new(0.0), thinned[1].Partitions[0].Rate)
	AverageRates(thinned)
	assert.Equal(t, new(30.0), thinned[1].Partitions[0].Rate)
}

func TestATableThatIsGoneHasNeitherRowsNorConsumers(t *testing.T) {
	before := consumedTo("9", 9)
	gone := Unreachable(before, time.Now(), problem.New(problem.NotFound, "No such table."))
	assert.Zero(t, gone.Rows)
	assert.Equal(t, Failed, gone.Partitions[0].State)
	assert.EqualValues(t, 9, Unreachable(before, time.Now(), problem.New(problem.Unavailable, "No answer.")).Rows)
}
