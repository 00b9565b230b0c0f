package web

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"decant/dataset"
	"decant/ingest/streams"
	"decant/service"
)

// StreamView is a stream dataset with its progress over the last Minutes.
type StreamView struct {
	DatasetView
	Progress service.StreamProgress
	Minutes  int
}

func (v StreamView) path(minutes int) string {
	return withQuery(DatasetPath(v.ID), "minutes", strconv.Itoa(minutes), "cursor", v.Cursor)
}

func (v StreamView) actionPath(action streams.Action) string {
	return DatasetPath(v.ID) + "/stream/" + string(action)
}

type streamSpan struct {
	minutes int
	label   string
}

func streamSpans() []streamSpan {
	return []streamSpan{{15, "15 min"}, {60, "1 hour"}, {6 * 60, "6 hours"}, {24 * 60, "1 day"}, {7 * 24 * 60, "7 days"}, {30 * 24 * 60, "30 days"}}
}

// streamActions has each action's button, and what is said once it has been asked for.
var streamActions = map[streams.Action]struct{ label, notice string }{
	streams.Pause:     {"Pause", "Pinot is sealing its segments and will then stop."},
	streams.Resume:    {"Resume", "Pinot is starting its consumers."},
	streams.Commit:    {"Force commit", "Pinot is sealing its segments and starting new ones."},
	streams.Reset:     {"Reset to the start", "Pinot is reading the stream from its start."},
	streams.Skip:      {"Skip to the end", "Pinot is going on at the end of the stream."},
	streams.Reconnect: {"Send the connection to Pinot again", "Pinot has the connection's present settings, and uses them for new segments."},
	streams.Restart:   {"Restart the connector", "Kafka Connect has the connection's present settings, and is starting the connector."},
	streams.Dismiss:   {"Dismiss", "Dismissed. Anything new will be reported again."},
}

// StreamNotice says what follows the action of that name, and is empty for any other name.
func StreamNotice(action string) string { return streamActions[streams.Action(action)].notice }

func streamLevel(level streams.Level) (tone, string) {
	switch level {
	case streams.Healthy:
		return good, "Consuming"
	case streams.Paused:
		return passedOver, "Paused"
	case streams.Warning:
		return caution, "Needs a look"
	case streams.Failing:
		return bad, "Failing"
	default:
		return asking, "Unknown"
	}
}

func findingTone(finding streams.Finding) tone {
	t, _ := streamLevel(finding.Level)
	return t
}

func streamState(state streams.State) (tone, string) {
	tones := map[streams.State]tone{streams.Consuming: good, streams.Starting: waiting, streams.Failed: bad, streams.Unassigned: waiting}
	if t, found := tones[state]; found {
		return t, capital(string(state))
	}
	return passedOver, capital(string(state))
}

func partitionState(p streams.Partition, status *streams.Status) (tone, string) {
	switch {
	case status.Level == streams.Unknown:
		return asking, "Unknown"
	case p.State == streams.Sealed && status.Paused:
		return passedOver, "Paused"
	case p.State == streams.Sealed:
		return waiting, "Stopped"
	case p.State == streams.Consuming && p.End != "" && p.Offset.Compare(p.End) > 0:
		return bad, "Past the end"
	default:
		return streamState(p.State)
	}
}

func streamMode(spec dataset.Spec) string {
	modes := map[dataset.StreamMode]string{dataset.Upsert: "upsert", dataset.PartialUpsert: "partial upsert", dataset.Dedup: "dedup"}
	if mode, keyed := modes[spec.Stream.Mode]; keyed {
		return mode + " by " + nameList(spec.Table.PrimaryKey)
	}
	return "append"
}

func perSecond(rate float64, known bool) string {
	if !known {
		return "–"
	}
	return ChartUnit(0).exact(rate)
}

func partitionRate(p streams.Partition) string { return perSecond(orNaN(p.Rate), p.Rate != nil) }

func waitingMessages(partitions ...streams.Partition) string {
	lag, known := streams.Status{Partitions: partitions}.Lag()
	switch {
	case !known:
		return "–"
	case slices.ContainsFunc(partitions, func(p streams.Partition) bool { return p.LagIsAtLeast }):
		return number(lag) + "+"
	default:
		return number(lag)
	}
}

// age is to the second, since freshness is often under a minute.
func age(then *time.Time, now time.Time) string {
	if then == nil {
		return "–"
	}
	if elapsed := now.Sub(*then); elapsed >= 48*time.Hour {
		return count(int(elapsed.Hours()/24), "day")
	}
	return duration(now.Sub(*then))
}

// shortOffset keeps the end of a Kinesis sequence number, which has 56 digits.
func shortOffset[T ~string](offset T) string {
	const most = 19
	switch {
	case offset == "":
		return "–"
	case len(offset) > most:
		return string(offset[:4]) + "…" + string(offset[len(offset)-10:])
	default:
		return string(offset)
	}
}

func orNaN[T int64 | float64](value *T) float64 {
	if value == nil {
		return math.NaN()
	}
	return float64(*value)
}

// chartedPartitions is as many lines as one chart keeps apart.
const chartedPartitions = 8

func (v StreamView) charts(now time.Time) []Chart {
	freshness := v.line("Age of the newest row", func(p streams.Point) float64 { return orNaN(p.Freshness) })
	charts := []Chart{
		{ID: "rows-chart", Title: "Rows", Series: v.byPartition(func(p streams.PartitionPoint) float64 { return float64(p.Rows) })},
		{ID: "rate-chart", Title: "Messages a second", Series: v.byPartition(func(p streams.PartitionPoint) float64 { return orNaN(p.Rate) })},
		{ID: "lag-chart", Title: "Messages waiting", Series: v.byPartition(func(p streams.PartitionPoint) float64 { return orNaN(p.Lag) })},
		{ID: "freshness-chart", Title: "Age of the newest row", Unit: InSeconds, Series: []ChartSeries{freshness}},
	}
	from := now.Add(-time.Duration(v.Minutes) * time.Minute)
	if v.CreatedAt.After(from) {
		from = v.CreatedAt
	}
	for i := range charts {
		charts[i].From, charts[i].To, charts[i].Empty = from, now, "Nothing has been recorded in this time."
	}
	return charts
}

func (v StreamView) line(name string, value func(streams.Point) float64) ChartSeries {
	series := ChartSeries{Name: name}
	for _, point := range v.Progress.History {
		series.Points = append(series.Points, ChartPoint{At: point.At, Value: value(point)})
	}
	return series
}

// byPartition gives the partitions with the highest values a line each, and the others one for their sum.
func (v StreamView) byPartition(value func(streams.PartitionPoint) float64) (series []ChartSeries) {
	peaks, ids := map[int]float64{}, []int{}
	for _, point := range v.Progress.History {
		for _, p := range point.Partitions {
			if _, seen := peaks[p.ID]; !seen {
				peaks[p.ID], ids = 0, append(ids, p.ID)
			}
			if value(p) > peaks[p.ID] {
				peaks[p.ID] = value(p)
			}
		}
	}
	sum := func(name string, ids ...int) ChartSeries {
		return v.line(name, func(point streams.Point) float64 {
			total := math.NaN()
			for _, p := range point.Partitions {
				if part := value(p); slices.Contains(ids, p.ID) && math.IsNaN(total) {
					total = part
				} else if slices.Contains(ids, p.ID) && !math.IsNaN(part) {
					total += part
				}
			}
			return total
		})
	}
	var rest []int
	if len(ids) > chartedPartitions {
		slices.SortStableFunc(ids, func(a, b int) int { return cmp.Compare(peaks[b], peaks[a]) })
		ids, rest = ids[:chartedPartitions-1], ids[chartedPartitions-1:]
	}
	for _, id := range slices.Sorted(slices.Values(ids)) {
		series = append(series, sum(fmt.Sprintf("Partition %d", id), id))
	}
	if len(rest) > 0 {
		series = append(series, sum(fmt.Sprintf("The other %d together", len(rest)), rest...))
	}
	return series
}
