package connectors

import (
	"context"
	"time"
)

// ChangeSource is a database whose changes reach Pinot through a stream. The names of its streams are those of its tables.
type ChangeSource interface {
	StreamSource
	// Capture returns one table's changes as the dataset with that ID gets them. Without an owner, it is what a
	// dataset would get. It contacts nothing.
	Capture(table, owner string) Capture
	// Made names what the captures of these owners have that must not be left behind, such as "the connector X". With an
	// error, it still returns what it could find.
	Made(ctx context.Context, owners []string) ([]string, error)
}

// Capture is the stream of one table's changes, and what fills it. All that it makes is named after its owner, so each
// method is safe to repeat after a crash. As a StreamSource it ignores the name that it is given.
type Capture interface {
	StreamSource
	// Managed reports whether Decant runs what fills the stream. If not, the methods that would change anything do nothing.
	Managed() bool
	// Prerequisites checks the database and the table for a capture that is yet to start.
	Prerequisites(ctx context.Context) ([]Prerequisite, error)
	// Prepare makes the stream, empty.
	Prepare(ctx context.Context) error
	// Start begins to fill it. A problem.Refused error says why that failed.
	Start(ctx context.Context) error
	// Restart goes on from where the capture stopped, with the connection's present settings.
	Restart(ctx context.Context) error
	// State tells what it can; what it could not ask is among the Troubles.
	State(ctx context.Context) CaptureState
	// Remove undoes Prepare and Start, however far they came.
	Remove(ctx context.Context, note func(string)) error
}

// The stages of a ChangeSource's test that follow Read.
const (
	Prerequisites Stage = "prerequisites"
	Kafka         Stage = "kafka"
	KafkaConnect  Stage = "connect"
)

// Prerequisite is one thing that capturing changes needs of a database.
type Prerequisite struct {
	// Kind never changes, so programs may rely on it.
	Kind string `json:"kind"`
	// Need says what must hold.
	Need string `json:"need"`
	Met  bool   `json:"met"`
	// Advisory marks one without which changes are captured all the same.
	Advisory bool `json:"advisory,omitempty"`
	// Fault says what is so instead, and SQL mends it. Both are empty if it is Met.
	Fault string `json:"fault,omitempty"`
	SQL   string `json:"sql,omitempty"`
}

// Blocks reports whether changes cannot be captured until it is met.
func (p Prerequisite) Blocks() bool { return !p.Met && !p.Advisory }

// CaptureState is how the filling of a stream is doing.
type CaptureState struct {
	// Name is the connector's in Kafka Connect, and Task the state of its task there. Both are empty unless it is Managed.
	Name  string `json:"connector,omitempty"`
	Task  string `json:"task,omitempty"`
	Topic string `json:"topic"`
	// TableRows is the database's estimate, or nil.
	TableRows *int64 `json:"table_rows"`
	// BehindBytes is how much of the database's log has not been confirmed as read, and RetainedBytes how much the
	// database keeps on disk for this capture's sake. Each is nil if it is not known.
	BehindBytes   *int64 `json:"behind_bytes"`
	RetainedBytes *int64 `json:"retained_bytes"`
	// Detached says that the capture is not connected to the database's log.
	Detached bool `json:"detached,omitempty"`
	// HeartbeatAt is when the capture last said that it is reading the log.
	HeartbeatAt *time.Time `json:"heartbeat_at,omitempty"`
	// Troubles are not stored.
	Troubles []Trouble `json:"-"`
}

// Trouble is one thing that is wrong with a Capture.
type Trouble struct {
	// Kind never changes.
	Kind string
	// Stops says that no changes arrive meanwhile, and Restartable that Restart may mend it.
	Stops, Restartable bool
	// Detail is an error's own words or the SQL that mends it.
	Cause, Step, Detail string
}

// TopicKeeper is a StreamSource that can make and delete streams. Both are safe to repeat.
type TopicKeeper interface {
	CreateTopic(ctx context.Context, name string, partitions int) error
	DeleteTopics(ctx context.Context, names ...string) error
}
