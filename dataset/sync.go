package dataset

import (
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"decant/problem"
)

// Source is where a dataset's rows come from. The zero Source means files that a person uploads or names.
type Source struct {
	// Connection is the id of one of the team's connections.
	Connection string `json:"connection,omitempty" yaml:"connection,omitempty"`
	// Path is a file, folder, glob or table, written as the connection's kind does. Query stands in its place.
	Path  string `json:"path,omitempty" yaml:"path,omitempty"`
	Query string `json:"query,omitempty" yaml:"query,omitempty"`
}

// Sync says how a table follows its Source.
type Sync struct {
	// Schedule is a cron expression of five fields, or @hourly, @daily, @weekly or @monthly. Without one, a sync
	// runs only when a person asks.
	Schedule string `json:"schedule,omitempty" yaml:"schedule,omitempty"`
	// TimeZone is the Schedule's. The default is UTC.
	TimeZone string `json:"time_zone,omitempty" yaml:"time_zone,omitempty"`
	// Cursor is a warehouse column that grows as rows are added. Without one, each sync replaces all rows.
	Cursor   string       `json:"cursor,omitempty" yaml:"cursor,omitempty"`
	OnDelete DeletePolicy `json:"on_delete,omitempty" yaml:"on_delete,omitempty"`
	OnDrift  DriftPolicy  `json:"on_drift,omitempty" yaml:"on_drift,omitempty"`
	Engine   Engine       `json:"engine,omitempty" yaml:"engine,omitempty"`
}

// DeletePolicy is what becomes of the rows of a file that the source no longer has.
type DeletePolicy string

// The policies; the default is KeepRows.
const (
	KeepRows   DeletePolicy = "keep"
	RemoveRows DeletePolicy = "remove"
)

// DriftPolicy is what a sync does about fields that the table has no column for.
type DriftPolicy string

// The policies; the default is AskFirst.
const (
	AddColumns   DriftPolicy = "add"
	IgnoreFields DriftPolicy = "ignore"
	AskFirst     DriftPolicy = "ask"
)

// Next returns when the Schedule is next due after the given time, or false if it is empty, wrong or never due.
func (s Sync) Next(after time.Time) (time.Time, bool) {
	zone, known := Zone(s.TimeZone)
	// The library would also take a zone, or a period such as @every 1s, within the expression.
	if !known || strings.Contains(s.Schedule, "=") || strings.HasPrefix(s.Schedule, "@every") {
		return time.Time{}, false
	}
	schedule, err := cron.ParseStandard(s.Schedule)
	if err != nil {
		return time.Time{}, false
	}
	next := schedule.Next(after.In(zone))
	return next, !next.IsZero()
}

func (s Spec) validateSync(faults *problem.List) {
	s.validateEngine(faults)
	if s.Source.Path != "" && s.Source.Query != "" {
		faults.Add("source.query", "The source has both a path and a query; keep one.")
	}
	if !validateZone(faults, "sync.time_zone", s.Sync.TimeZone) {
		return
	}
	// Any time will do from which a 29th of February is in reach.
	if _, isDue := s.Sync.Next(time.Unix(0, 0)); !isDue && s.Sync.Schedule != "" {
		faults.Add("sync.schedule", "The schedule %q is never due; write minute, hour, day, month and weekday, as in 30 2 * * *, or @hourly or @daily.", s.Sync.Schedule)
	}
	if !slices.Contains([]DeletePolicy{"", KeepRows, RemoveRows}, s.Sync.OnDelete) {
		faults.Add("sync.on_delete", "The choice %q for deleted files is unknown; choose keep or remove.", s.Sync.OnDelete)
	}
	if !slices.Contains([]DriftPolicy{"", AddColumns, IgnoreFields, AskFirst}, s.Sync.OnDrift) {
		faults.Add("sync.on_drift", "The choice %q for new fields is unknown; choose add, ignore or ask.", s.Sync.OnDrift)
	}
}
