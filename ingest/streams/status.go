package streams

import (
	"slices"
	"time"

	"decant/connectors"
)

// Status is one look at a stream table, with what earlier looks found that still matters.
type Status struct {
	At    time.Time `json:"at"`
	Level Level     `json:"level"`
	// Summary is the gravest finding's cause, or says that all is well.
	Summary  string    `json:"summary"`
	Findings []Finding `json:"findings"`
	Paused   bool      `json:"paused"`
	// Rows is what a query counts, over both halves.
	Rows int64 `json:"rows"`
	// Newest is the greatest value of the time column, if there are rows.
	Newest *time.Time `json:"newest"`
	// Isolation is read_committed or read_uncommitted, for Kafka.
	Isolation  string      `json:"isolation,omitempty"`
	Partitions []Partition `json:"partitions"`
	// Segments are the newest few of each partition, and any others that are not served. Sealed counts all that are complete.
	Segments []Segment `json:"segments"`
	Sealed   int       `json:"sealed_segments"`
	// OfflineUntil is the newest time in a hybrid table's offline half, and MoveAskedAt when a move was last asked for.
	OfflineUntil *time.Time `json:"offline_until,omitempty"`
	MoveAskedAt  *time.Time `json:"move_asked_at,omitempty"`
	Gaps         []Gap      `json:"gaps"`
	Check        Check      `json:"check"`
	// Capture is set for a stream of a database's changes.
	Capture *Capture `json:"capture,omitempty"`
	// FirstPartitions is how many the stream had at the first look.
	FirstPartitions int `json:"first_partitions"`
}

// Partition is how far Pinot has come in one partition or shard.
type Partition struct {
	ID    int   `json:"id"`
	State State `json:"state"`
	// Offset is the slowest replica's position. End is the stream's, where it tells.
	Offset connectors.Offset `json:"offset"`
	End    connectors.Offset `json:"end"`
	// Estimate is set when the Offset is worked out from the rows that Pinot has stored.
	Estimate *Estimate `json:"estimate,omitempty"`
	// Rows is those of the real-time half. RowsAreStale says that they may have changed since they could be counted.
	Rows         int64 `json:"rows"`
	RowsAreStale bool  `json:"rows_are_stale,omitempty"`
	// Read counts the messages that Pinot has read since the first look.
	Read int64 `json:"read"`
	// Rate is the messages a second since the last look. It and Lag are nil when they are not known.
	Rate *float64 `json:"rate"`
	// Lag is the messages that wait. With LagIsAtLeast there are more than were counted.
	Lag          *int64 `json:"lag"`
	LagIsAtLeast bool   `json:"lag_is_at_least,omitempty"`
	// OldestWaiting is when the next message to read was written.
	OldestWaiting *time.Time `json:"oldest_waiting,omitempty"`
	// StuckSince is when messages were first seen waiting at this Offset.
	StuckSince *time.Time `json:"stuck_since,omitempty"`
	// CaughtUpTo is the End at the last look that found nothing waiting.
	CaughtUpTo connectors.Offset `json:"caught_up_to,omitempty"`
}

// State is that of a segment, or of a partition by its newest segment.
type State string

// The states.
const (
	Consuming State = "consuming"
	// Starting means that a server has yet to take the segment up, and Failed that one gave up on it.
	Starting State = "starting"
	Failed   State = "failed"
	Sealed   State = "sealed"
	// Unassigned is a partition without segments, and Finished a closed shard that has been read to its end.
	Unassigned State = "unassigned"
	Finished   State = "finished"
)

// Segment is one segment of the real-time half.
type Segment struct {
	Name      string `json:"name"`
	Partition int    `json:"partition"`
	State     State  `json:"state"`
	// Start and End are offsets. End and Rows are set once it is sealed.
	Start   connectors.Offset `json:"start"`
	End     connectors.Offset `json:"end"`
	Rows    int64             `json:"rows"`
	Created time.Time         `json:"created"`
	// Serving counts the replicas that answer queries, of those Wanted.
	Serving int `json:"serving"`
	Wanted  int `json:"wanted"`
}

// Gap is a stretch of a partition that the stream deleted before Pinot read it.
type Gap struct {
	Partition int       `json:"partition"`
	From      int64     `json:"from"`
	To        int64     `json:"to"`
	SeenAt    time.Time `json:"seen_at"`
}

// Level is how well a stream table is doing.
type Level string

// The levels, from the best to the gravest.
const (
	Healthy Level = "healthy"
	Paused  Level = "paused"
	// Warning means that rows arrive, but not all of them or not on time.
	Warning Level = "warning"
	// Unknown means that Pinot could not be asked.
	Unknown Level = "unknown"
	Failing Level = "failing"
)

// Finding is one thing that is wrong.
type Finding struct {
	// Kind never changes, so programs may rely on it.
	Kind  string `json:"kind"`
	Level Level  `json:"level"`
	Explanation
	// Action, if set, is the one that takes the Step.
	Action Action `json:"action,omitempty"`
}

// Lag returns the messages that wait in all partitions, and whether that is known.
func (s Status) Lag() (lag int64, known bool) {
	for _, p := range s.Partitions {
		if p.Lag == nil {
			return 0, false
		}
		lag += *p.Lag
	}
	return lag, len(s.Partitions) > 0
}

// Rate returns the messages a second of all partitions, and whether that is known.
func (s Status) Rate() (rate float64, known bool) {
	for _, p := range s.Partitions {
		if p.Rate != nil {
			rate, known = rate+*p.Rate, true
		}
	}
	return rate, known
}

// Point is what history keeps of a Status.
type Point struct {
	At   time.Time `json:"at"`
	Rows int64     `json:"rows"`
	// Freshness is the age of the newest row, in seconds.
	Freshness  *float64         `json:"freshness"`
	Partitions []PartitionPoint `json:"partitions"`
}

// PartitionPoint is what history keeps of a Partition.
type PartitionPoint struct {
	ID   int      `json:"id"`
	Rows int64    `json:"rows"`
	Read int64    `json:"read"`
	Rate *float64 `json:"rate"`
	Lag  *int64   `json:"lag"`
}

// Point returns the figures of the Status.
func (s Status) Point() Point {
	point := Point{At: s.At, Rows: s.Rows, Partitions: []PartitionPoint{}}
	if s.Newest != nil {
		point.Freshness = new(max(0, s.At.Sub(*s.Newest).Seconds()))
	}
	for _, p := range s.Partitions {
		point.Partitions = append(point.Partitions, PartitionPoint{ID: p.ID, Rows: p.Rows, Read: p.Read, Rate: p.Rate, Lag: p.Lag})
	}
	return point
}

// AverageRates makes each point's rates those since the point before. A history leaves looks out, and a single look's
// rate would hide the bursts between them.
func AverageRates(history []Point) {
	for i := 1; i < len(history); i++ {
		earlier, point := history[i-1], history[i]
		for j, p := range point.Partitions {
			if k := slices.IndexFunc(earlier.Partitions, func(e PartitionPoint) bool { return e.ID == p.ID }); k >= 0 && p.Rate != nil {
				point.Partitions[j].Rate = new(float64(p.Read-earlier.Partitions[k].Read) / point.At.Sub(earlier.At).Seconds())
			}
		}
	}
}
