// Package alerts words a notice and hands it to a webhook, to Slack or to a mail server.
package alerts

import "time"

// Kind is what an alert is about.
type Kind string

// The kinds. They appear in webhooks, so they never change.
const (
	RunFailed        Kind = "run_failed"
	StreamStuck      Kind = "stream_stuck"
	StreamLagging    Kind = "stream_lagging"
	SourceDrift      Kind = "source_drift"
	ConfigDrift      Kind = "config_drift"
	ReplicasDiverged Kind = "replicas_diverged"
	// Test is the kind of a message that a person asked for.
	Test Kind = "test"
)

// Kinds returns those that a destination can ask for.
func Kinds() []Kind {
	return []Kind{RunFailed, StreamStuck, StreamLagging, SourceDrift, ConfigDrift, ReplicasDiverged}
}

// Label is the kind in a few words.
func (k Kind) Label() string {
	return map[Kind]string{
		RunFailed: "Run failed", StreamStuck: "Stream stuck", StreamLagging: "Stream lagging", SourceDrift: "Source's columns changed",
		ConfigDrift: "Table changed outside Decant", ReplicasDiverged: "Replicas diverged", Test: "Test",
	}[k]
}

// Status says whether a message tells of trouble or of its end.
type Status string

// The statuses.
const (
	Firing   Status = "firing"
	Resolved Status = "resolved"
)

// Message is one notice. It is also the body of a webhook.
type Message struct {
	// ID is the same in every try at one message, and AlertID in an alert's two messages.
	ID      string `json:"id"`
	AlertID string `json:"alert_id"`
	Status  Status `json:"status"`
	Kind    Kind   `json:"kind"`
	Table   string `json:"table"`
	Cluster string `json:"cluster"`
	Text    string `json:"message"`
	// URL is empty when Decant does not know its own address.
	URL        string     `json:"url"`
	StartedAt  time.Time  `json:"started_at"`
	ResolvedAt *time.Time `json:"resolved_at"`
}

func (m Message) title() string {
	title := m.Kind.Label()
	if m.Table != "" {
		title += ": " + m.Table + " on " + m.Cluster
	}
	if m.Status == Resolved {
		return "[Resolved] " + title
	}
	return title
}
