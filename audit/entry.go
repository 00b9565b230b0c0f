// Package audit describes the entries of the audit log: how changed rows become changes without secrets, and how entries
// are exported.
package audit

import "time"

// Outcome says whether an attempt was allowed.
type Outcome string

// The outcomes.
const (
	Done    Outcome = "done"
	Refused Outcome = "refused"
)

// Entry is one thing that somebody did or tried.
type Entry struct {
	ID       string    `json:"id"`
	At       time.Time `json:"at"`
	TeamID   string    `json:"team_id"`
	TeamName string    `json:"team_name"`
	UserID   string    `json:"user_id"`
	Actor    string    `json:"actor"`
	Email    string    `json:"email"`
	// Token is the name of the API token that was used, if one was.
	Token   string `json:"token"`
	Address string `json:"address"`
	// Request is the method and the path, without the query.
	Request string `json:"request"`
	// Action is an operation, such as update_connection, or a route where no operation was reached.
	Action  string  `json:"action"`
	Outcome Outcome `json:"outcome"`
	// Note is the reason of a refusal, or what was asked of another system.
	Note       string   `json:"note"`
	ObjectKind string   `json:"object_kind"`
	ObjectID   string   `json:"object_id"`
	ObjectName string   `json:"object_name"`
	Changes    []Change `json:"changes"`
}

// Change is what became of one record.
type Change struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
	Name string `json:"name"`
	// Verb is created, changed or deleted.
	Verb   string  `json:"verb"`
	Fields []Field `json:"fields"`
}

// Field is one value that changed. Before or After is empty where there was none.
type Field struct {
	Path   string `json:"path"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// RelatedIDs lists the records by which a search finds the entry.
func (e Entry) RelatedIDs() []string {
	ids := []string{e.ObjectID}
	for _, change := range e.Changes {
		ids = append(ids, change.ID)
		for _, field := range change.Fields {
			if field.Path == "dataset_id" {
				ids = append(ids, field.Before+field.After)
			}
		}
	}
	return ids
}
