package streams

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"decant/connectors"
	"decant/stream"
	"decant/wording"
)

const (
	// scansPerLook bounds a look's reading. What is left waits for the next.
	scansPerLook = 5
	// snapshotSilence is how long after its last row another's connector is taken to have ended its snapshot.
	snapshotSilence = 5 * time.Minute
)

// Phase is how far the capture of a table's changes has come.
type Phase string

// The phases, in order.
const (
	Connecting   Phase = "connecting"
	Snapshotting Phase = "snapshot"
	Following    Phase = "following"
)

// Capture is how a database's changes reach the stream.
type Capture struct {
	connectors.CaptureState
	Phase Phase `json:"phase"`
	// SnapshotRows counts the rows that the snapshot has written to the stream, while it lasts.
	SnapshotRows int64 `json:"snapshot_rows"`
	// LastChange is when the database made the newest change, and Delay the seconds until Debezium had read that one.
	LastChange *time.Time `json:"last_change"`
	Delay      *float64   `json:"delay"`
	// Incidents has the latest of each kind of event that leaves the table unlike its source, by the Kind of its Finding.
	Incidents map[string]Incident `json:"incidents"`
	// Scanned is how far the events have been searched for those, and Newest the latest change among them.
	Scanned connectors.Positions `json:"scanned"`
	Newest  Incident             `json:"newest,omitzero"`
	// NewestIn has the latest of MySQL's changes in each partition.
	NewestIn map[int]Incident `json:"newest_in,omitempty"`
}

// Incident is one event, by its place in the database's log.
type Incident struct {
	At       time.Time `json:"at"`
	Position int64     `json:"position,string"`
	SeenAt   time.Time `json:"seen_at"`
}

// The kinds of incidents.
const (
	truncated        = "truncated"
	valuesMissing    = "values_missing"
	snapshotRepeated = "snapshot_repeated"
	logRewound       = "log_rewound"
)

func (l *look) watchCapture(ctx context.Context) {
	if !l.Spec.Stream.HasChanges() {
		return
	}
	c := *cmp.Or(l.previous.Capture, &Capture{Phase: Connecting})
	incidents, scanned := map[string]Incident{}, connectors.Positions{}
	maps.Copy(incidents, c.Incidents)
	maps.Copy(scanned, c.Scanned)
	newestIn := map[int]Incident{}
	maps.Copy(newestIn, c.NewestIn)
	c.Incidents, c.Scanned, c.NewestIn, c.CaptureState = incidents, scanned, newestIn, connectors.CaptureState{Topic: l.Spec.Source.Path}
	if l.status.Capture = &c; l.capture() != nil {
		c.CaptureState = l.capture().State(ctx)
		l.compareColumns(ctx)
	}
	if l.streamErr == nil {
		l.streamErr = l.findPhase(ctx)
	}
	if l.streamErr == nil {
		l.streamErr = l.scanEvents(ctx)
	}
}

// compareColumns finds the columns whose type has changed in a way that Pinot's transforms cannot follow.
func (l *look) compareColumns(ctx context.Context) {
	if !l.isManaged() {
		return
	}
	format, err := l.Source.Detect(ctx, nil, stream.Format{})
	if err != nil {
		return // the capture's own state has the cause
	}
	var changed []string
	was, is := l.Spec.Stream.Format.Changes, format.Changes
	for _, field := range was.Fields {
		if name := l.Spec.ColumnOf(field.Name); name != "" && !isAlike(field, is.Field(field.Name)) {
			changed = append(changed, field.Name)
		}
	}
	trouble := connectors.Trouble{Kind: "table_altered", Step: "Later changes may be dropped or stored wrongly. Delete this dataset and create it again."}
	switch {
	case !slices.Equal(was.Key, is.Key):
		trouble.Cause = "The primary key of " + l.Spec.Source.Path + " is now " + wording.List(is.Key) + "."
	case len(changed) > 0:
		trouble.Cause = "In " + l.Spec.Source.Path + ", " + wording.List(changed) + " no longer exists or has another type."
	default:
		return
	}
	l.status.Capture.Troubles = append(l.status.Capture.Troubles, trouble)
}

// isAlike allows for another scale where each value spells its own.
func isAlike(was, is stream.Field) bool {
	if was.Form == stream.Digits {
		was.Scale = is.Scale
	}
	return was == is
}

func (l *look) findPhase(ctx context.Context) error {
	c := l.status.Capture
	newest, err := l.Source.Latest(ctx, l.Spec.Source.Path, 2*len(l.stream)) // the last of a partition may be a tombstone
	if err != nil {
		return err
	}
	isSnapshot := len(newest) > 0
	for _, message := range newest {
		event, _ := stream.ParseEvent(message.Value)
		isSnapshot = isSnapshot && event.InSnapshot()
		if event.Operation.HasRow() && event.Operation != stream.SnapshotRead && (c.LastChange == nil || event.ChangedAt.After(*c.LastChange)) {
			c.LastChange, c.Delay = &event.ChangedAt, new(max(0, event.CapturedAt.Sub(event.ChangedAt).Seconds()))
		}
	}
	isSnapshot = isSnapshot && (l.isManaged() || slices.ContainsFunc(newest, func(m connectors.Message) bool { return l.Now.Sub(m.Time) < snapshotSilence }))
	switch {
	case c.Phase == Following:
	case isSnapshot:
		// The ends were asked for first, so all before them is the snapshot's and needs no scan.
		c.Phase, c.SnapshotRows = Snapshotting, 0
		for id, p := range l.stream {
			end, _ := p.End.Count()
			if c.SnapshotRows += end; l.isManaged() {
				c.Scanned[id] = p.End
			}
		}
	case len(newest) > 0 || c.HeartbeatAt != nil:
		c.Phase, c.SnapshotRows = Following, 0
	}
	return nil
}

// scanEvents reads every event, where the check of messages takes a sample: one missed TRUNCATE leaves every row wrong.
func (l *look) scanEvents(ctx context.Context) error {
	c := l.status.Capture
	for range scansPerLook {
		from := connectors.Positions{}
		for id, p := range l.stream {
			if position := cmp.Or(c.Scanned[id], p.First); position != p.End {
				from[id] = position
			}
		}
		if len(from) == 0 {
			return nil
		}
		reading, err := l.Source.ReadOn(ctx, l.Spec.Source.Path, from, connectors.MaxMessages)
		if err != nil {
			return err
		}
		for _, message := range reading.Messages {
			l.noteEvent(message)
		}
		if maps.Copy(c.Scanned, reading.Next); len(reading.Behind) == 0 {
			break
		}
	}
	return nil
}

func (l *look) noteEvent(message connectors.Message) {
	event, isEvent := stream.ParseEvent(message.Value)
	if !isEvent {
		return
	}
	c, incident := l.status.Capture, Incident{At: event.ChangedAt, Position: event.Position, SeenAt: l.Now}
	// Partitions are read side by side and Debezium may repeat itself, so only the database's clock tells what came later.
	isLater := !c.Newest.At.IsZero() && event.ChangedAt.After(c.Newest.At)
	switch {
	case event.Operation == stream.SnapshotRead:
		if isLater && event.Snapshot != "incremental" {
			c.Incidents[snapshotRepeated] = incident
		}
		return
	case event.Operation == stream.Truncate:
		c.Incidents[truncated] = incident
	case strings.Contains(event.After, stream.Unavailable):
		c.Incidents[valuesMissing] = incident
	}
	if isLater || c.Newest.At.IsZero() {
		c.Newest = incident
	}
	// MySQL logs a long transaction after shorter ones that began later, so only within a partition is a later change sure to lie further on.
	if last := c.NewestIn[message.Partition]; event.Database == stream.MySQL && event.Position >= 0 && event.ChangedAt.After(last.At) {
		if c.NewestIn[message.Partition] = incident; event.Position < last.Position {
			c.Incidents[logRewound] = incident
		}
	}
}

func (l *look) judgeCapture() {
	c := l.status.Capture
	if c == nil {
		return
	}
	troubles := c.Troubles
	// A connector that cannot reach its database may try again for ever, and be called running meanwhile.
	isExplained := slices.ContainsFunc(troubles, func(t connectors.Trouble) bool { return t.Stops })
	if before := l.previous.Capture; !isExplained && before != nil && before.Phase == Following && before.Detached && c.Detached {
		troubles = append(troubles, connectors.Trouble{
			Kind: "connector_detached", Stops: true, Restartable: true,
			Cause: "Debezium is not connected to the database's log, so no changes arrive.", Step: "Look for the cause in Kafka Connect's log, or restart it.",
		})
	}
	for _, trouble := range troubles {
		level, action := Warning, Action("")
		if trouble.Stops {
			level = Failing
		}
		if trouble.Restartable {
			action = Restart
		}
		l.report(trouble.Kind, level, action, Explanation{Cause: trouble.Cause, Step: trouble.Step, Detail: trouble.Detail})
	}
	for _, kind := range slices.Sorted(maps.Keys(c.Incidents)) {
		if incident := c.Incidents[kind]; incident.SeenAt.After(l.Dismissed) {
			l.report(kind, Warning, Dismiss, l.explainIncident(kind, incident))
		}
	}
}

func (l *look) explainIncident(kind string, incident Incident) Explanation {
	const recreate = "delete this dataset and create it again"
	at := incident.At.Format("2 Jan 15:04 UTC")
	switch kind {
	case truncated:
		return Explanation{
			Cause:  "The source table was truncated on " + at + ", and Pinot still has the rows from before.",
			Step:   "Add this condition to each query, or " + recreate + ".",
			Detail: fmt.Sprintf("%s > %d", l.Spec.Stream.ComparisonColumn, incident.Position),
		}
	case valuesMissing:
		return Explanation{
			Cause: "An update on " + at + " lacked a large value that it left alone, so Pinot holds " + stream.Unavailable + " in its place.",
			Step:  "Give the source table REPLICA IDENTITY FULL, then update those rows again.",
		}
	case snapshotRepeated:
		return Explanation{
			Cause: "Debezium took another snapshot on " + at + ", as it does when it has lost its place. A snapshot deletes no row, and in PostgreSQL replaces none that had changed before.",
			Step:  "If changes were missed meanwhile, " + recreate + ".",
		}
	default:
		return Explanation{
			Cause: "On " + at + " the database's log went back to an earlier position, as after a failover. Pinot takes newer changes for older ones, and ignores them.",
			Step:  "To go on, " + recreate + ".",
		}
	}
}

// captureSummary is empty once there is no more to say than of any stream.
func (l *look) captureSummary() string {
	switch c := l.status.Capture; {
	case c == nil || c.Phase == Following:
		return ""
	case c.Phase == Snapshotting:
		return "Debezium is taking its snapshot, and has read " + wording.Count(c.SnapshotRows, "row", "rows") + "."
	default:
		return "Debezium has sent nothing yet. Its snapshot starts when the transactions that are open in the database have ended."
	}
}
