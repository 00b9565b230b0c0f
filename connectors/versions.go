package connectors

import (
	"context"
	"iter"
	"strings"
)

// VersionedSource is a FileSource whose selection is a table with a log, which says what files make up each version.
// The selection's Path names the table, for its latest version, or ends in @ and a version.
//
// Every File has Decode, and its Version changes whenever the rows that it gives do. A file that a version lacks has
// left the table, so a sync always removes its rows.
type VersionedSource interface {
	FileSource
	Snapshot(ctx context.Context, selection Selection) (Snapshot, error)
}

// Snapshot is one version of a table.
type Snapshot struct {
	// Version selects it again, after an @.
	Version string
	// Rows is nil if the log does not tell.
	Rows *int64
	// Columns has the name of each column, and the path of each member of one, by an id that a rename leaves alone. It is
	// empty if the format has no such ids.
	Columns map[string]string
	// Files are in the order of their names.
	Files []File
}

// All returns the Files as a FileSource lists them.
func (s Snapshot) All() iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		for _, file := range s.Files {
			if !yield(file, nil) {
				return
			}
		}
	}
}

// SplitVersion parts the path of a VersionedSource. An @ before a slash belongs to a folder's name.
func SplitVersion(path string) (table, version string) {
	if at := strings.LastIndexByte(path, '@'); at > strings.LastIndexByte(path, '/') {
		return path[:at], path[at+1:]
	}
	return path, ""
}
