// Package lake is what the table formats share: their settings, the store under them, browsing, and the reading of a
// Parquet file as its table sees it. A format supplies only the reading of its log.
package lake

import (
	"context"
	"fmt"
	"time"

	"decant/problem"
	"decant/wording"
)

// MaxFiles bounds the files of one version, since they are all held in memory.
const MaxFiles = 1_000_000

// Table is a table's log.
type Table interface {
	// Read returns a version, or the latest if that is empty.
	Read(ctx context.Context, version string) (State, error)
	// Versions returns those that can be chosen, the latest first.
	Versions(ctx context.Context) ([]Version, error)
}

// Version is an entry of a table's history.
type Version struct {
	// ID is what Read takes.
	ID string
	// Kind is the format's word for it, such as snapshot or tag.
	Kind string
	// Operation, such as append, may be empty.
	Operation string
	Committed time.Time
}

// State is one version of a table.
type State struct {
	Version string
	Schema  Schema
	Files   []DataFile
	// Identify, if set, returns what tells a field from its siblings, whatever it is called.
	Identify func(Field) string
}

// nameFields adds the path of each field and of its members to names, by their ids.
func (s State) nameFields(names map[string]string, fields []Field, parentID, parentPath string) {
	for _, field := range fields {
		id, path, inner := parentID+s.Identify(field), parentPath+field.Name, field.Type
		names[id] = path
		for inner.Kind == List {
			inner = *inner.Element
		}
		s.nameFields(names, inner.Members, id+"/", path+".")
	}
}

// DataFile is a Parquet file of a State.
type DataFile struct {
	Location
	Size int64
	// Rows counts those that are not deleted, or is UnknownRows.
	Rows int64
	// Constants are the values that the log holds for it.
	Constants []Constant
	// Deletes, if set, returns the rows to leave out. DeletesID changes whenever they do.
	Deletes   func(context.Context) (Deletes, error)
	DeletesID string
}

// UnknownRows is the Rows of a file that only reading it would count.
const UnknownRows = -1

// Constant is the value of a partition column in all of a file's rows.
type Constant struct {
	Column string
	Value
	// Fallback marks one that counts only if the file lacks the column.
	Fallback bool
}

// Unsupported refuses a table for a feature, which completes "The table uses".
func Unsupported(feature, remedy string) error {
	return problem.New(problem.BadInput, "The table uses %s, which Decant does not read. %s", feature, remedy).At("path")
}

// Damaged refuses a file of a table's log, unless the cause is already fit to show.
func Damaged(name string, cause error) error {
	if problem.All(cause) != nil {
		return cause
	}
	return problem.New(problem.BadInput, "%s is damaged (%s). Check that the table's own engine can read the table.",
		name, wording.Clip(cause.Error(), 200)).Because(cause)
}

// NoVersion refuses a version that a table does not have. The detail is a sentence.
func NoVersion(version, detail string, args ...any) error {
	return problem.New(problem.NotFound, "The table has no version %s. %s Browse the table to see its versions.",
		wording.Value(version), fmt.Sprintf(detail, args...)).At("path")
}

// TooManyFiles refuses a table with more than MaxFiles.
func TooManyFiles() error {
	return problem.New(problem.Limit, "The table has more than %s files. Compact it.", wording.Number(MaxFiles)).At("path")
}
