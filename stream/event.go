package stream

import (
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Operation is what a change event does, in Debezium's letter.
type Operation string

// The operations. SnapshotRead is a row that the table had when its capture began.
const (
	SnapshotRead Operation = "r"
	Insert       Operation = "c"
	Update       Operation = "u"
	Delete       Operation = "d"
	Truncate     Operation = "t"
)

// HasRow reports whether the operation is about one row.
func (o Operation) HasRow() bool {
	return o == SnapshotRead || o == Insert || o == Update || o == Delete
}

// Unavailable is what Debezium writes for a large value that an update left alone and Postgres did not log.
const Unavailable = "__debezium_unavailable_value"

// FilePositionDigits is how many of a MySQL position's digits are the offset in its file. Those before them are the
// file's number, so that positions go on growing when the log moves to the next file.
const FilePositionDigits = 10

// Event is one of Debezium's change events.
type Event struct {
	Operation Operation
	Database  Database
	Wrapped   bool
	// Before and After are JSON objects, or empty.
	Before, After string
	// Position orders the changes to one row. It is -1 if the event does not tell.
	Position int64
	// Snapshot is "false" or empty for a change that was read from the log, "last" for a snapshot's last row, and
	// "incremental" for one that is read while changes go on.
	Snapshot string
	// ChangedAt is the database's time, and CapturedAt when Debezium read the change.
	ChangedAt, CapturedAt time.Time
}

// ParseEvent reports false for a message that is no change event. It does not check that the JSON is valid.
func ParseEvent(message []byte) (Event, bool) {
	var event Event
	envelope := gjson.ParseBytes(message)
	if payload := envelope.Get("payload"); payload.IsObject() && !envelope.Get("op").Exists() {
		envelope, event.Wrapped = payload, true
	}
	source := envelope.Get("source")
	event.Operation, event.Database = Operation(envelope.Get("op").Str), Database(source.Get("connector").Str)
	if event.Operation == "" || event.Database == "" {
		return Event{}, false
	}
	if event.Database == "mariadb" {
		event.Database = MySQL
	}
	if before := envelope.Get("before"); before.IsObject() {
		event.Before = before.Raw
	}
	if after := envelope.Get("after"); after.IsObject() {
		event.After = after.Raw
	}
	event.Snapshot, event.Position = source.Get("snapshot").String(), event.positionIn(source)
	event.ChangedAt, event.CapturedAt = time.UnixMilli(source.Get("ts_ms").Int()).UTC(), time.UnixMilli(envelope.Get("ts_ms").Int()).UTC()
	return event, true
}

func (e Event) positionIn(source gjson.Result) int64 {
	switch lsn := source.Get("lsn"); {
	case e.Database == MySQL:
		return FilePosition(source.Get("file").Str, source.Get("pos").Int())
	case e.Operation == SnapshotRead:
		// A transaction that commits after the snapshot may have logged its changes before the snapshot's position.
		return 0
	case lsn.Type == gjson.Number && lsn.Int() >= 0:
		return lsn.Int()
	default:
		return -1
	}
}

// FilePosition returns the position of an offset in one of MySQL's log files, such as binlog.000042, or -1 if it has none.
func FilePosition(file string, offset int64) int64 {
	number, digits := file[len(strings.TrimRight(file, "0123456789")):], strconv.FormatInt(offset, 10)
	if offset < 0 || len(digits) > FilePositionDigits {
		return -1
	}
	position, err := strconv.ParseInt(number+strings.Repeat("0", FilePositionDigits-len(digits))+digits, 10, 64)
	if err != nil {
		return -1
	}
	return position
}

// InSnapshot reports whether more rows of a snapshot are to follow before any change does.
func (e Event) InSnapshot() bool {
	return e.Operation == SnapshotRead && !strings.HasPrefix(e.Snapshot, "last") && e.Snapshot != "incremental"
}
