package connectors

import (
	"cmp"
	"context"
	"time"
)

// SampleFiles is the most Files that a Sample or a Tally holds.
const SampleFiles = 10

// Tally is how many files a selection has, and how large they are together.
type Tally struct {
	Files int64 `json:"files"`
	Bytes int64 `json:"bytes"`
	// Archived counts those of the Files that cannot be read until they are restored.
	Archived int64 `json:"archived"`
	// Complete is false if counting stopped at a limit, so that the figures mean "at least".
	Complete bool `json:"complete"`
	// First has the names of the first few.
	First []string `json:"first"`
	// Version and Rows are those of a VersionedSource's Snapshot. Rows is nil if it is not known.
	Version string `json:"version,omitempty"`
	Rows    *int64 `json:"rows,omitempty"`
}

// CountLimits bounds a Count. Each zero field has a default: 100,000 files and 3 seconds.
type CountLimits struct {
	Files int64
	Time  time.Duration
}

// Count tallies a selection until it ends or a limit is reached, which is quick enough to follow a person's typing.
// A table's log must be read to its end, so the limits do not apply to a VersionedSource.
func Count(ctx context.Context, source FileSource, selection Selection, limits CountLimits) (Tally, error) {
	if versioned, ok := source.(VersionedSource); ok {
		snapshot, err := versioned.Snapshot(ctx, selection)
		if err != nil {
			return Tally{}, err
		}
		tally := Tally{First: []string{}, Complete: true, Version: snapshot.Version, Rows: snapshot.Rows}
		for _, file := range snapshot.Files {
			tally.add(file)
		}
		return tally, nil
	}
	limited, cancel := context.WithTimeout(ctx, cmp.Or(limits.Time, 3*time.Second))
	defer cancel()
	tally := Tally{First: []string{}}
	for file, err := range source.Files(limited, selection) {
		switch {
		case ctx.Err() != nil:
			return Tally{}, Interrupted(ctx)
		case limited.Err() != nil:
			return tally, nil
		case err != nil:
			return Tally{}, err
		case tally.Files == cmp.Or(limits.Files, 100_000):
			return tally, nil
		}
		tally.add(file)
	}
	tally.Complete = true
	return tally, nil
}

func (t *Tally) add(file File) {
	t.Files++
	t.Bytes += file.Size
	if file.Archived {
		t.Archived++
	}
	if len(t.First) < SampleFiles {
		t.First = append(t.First, file.Name)
	}
}
