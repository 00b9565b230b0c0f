package syncs

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"decant/connectors"
	"decant/dataset"
	"decant/problem"
)

// versionMark is what a Ledger's bookmark keeps of a versioned table. Every sync that has work writes it, so the syncs
// can only be undone from the latest back: any other order would mix rows that no version has together.
type versionMark struct {
	// Table is the path without a version, and Columns are the Snapshot's.
	Table   string            `json:"table"`
	Columns map[string]string `json:"columns,omitempty"`
}

func (r *Request) markOf(snapshot connectors.Snapshot) *versionMark {
	table, _ := connectors.SplitVersion(r.Spec.Source.Path)
	return &versionMark{Table: table, Columns: snapshot.Columns}
}

// save does nothing for a source without versions.
func (m *versionMark) save(ctx context.Context, ledger Ledger) error {
	if m == nil {
		return nil
	}
	stored, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return ledger.SetBookmark(ctx, stored)
}

// rename is a column of the source that the Mapping still knows by its former name.
type rename struct {
	from, to string
	reader   dataset.Column
}

// findRenames compares a version's columns with those of the last one that was loaded.
func (r *Request) findRenames(ctx context.Context, next *versionMark) ([]rename, error) {
	if next == nil {
		return nil, nil
	}
	stored, err := r.Ledger.Bookmark(ctx)
	if err != nil || stored == nil {
		return nil, err
	}
	var last versionMark
	if err := json.Unmarshal(stored, &last); err != nil || last.Table != next.Table {
		return nil, err
	}
	renamed := map[string]rename{}
	for id, from := range last.Columns {
		if to, kept := next.Columns[id]; kept && dataset.MatchKey(to) != dataset.MatchKey(from) {
			renamed[dataset.MatchKey(from)] = rename{from: from, to: to}
		}
	}
	var renames []rename
	for _, column := range r.Spec.Mapping.Columns {
		if found, isRenamed := renamed[dataset.MatchKey(column.Field())]; isRenamed {
			found.reader = column
			renames = append(renames, found)
		}
	}
	return renames, nil
}

// describe says how to follow the rename, once what comes first has been done.
func (r rename) describe(first string) string {
	subject := "column " + r.reader.Name + " reads"
	if r.reader.Drop {
		subject = "a dropped column has"
	}
	return fmt.Sprintf("The source has renamed %s to %s, and %s the old name. To keep them one column, %schange its source to %[2]s and sync again.",
		r.from, r.to, subject, first)
}

// explainRenames adds to the outcome of a load that what looks like a new field is an old one.
func explainRenames(renames []rename, result *Result, err error) error {
	first := "undo this run, "
	if err != nil {
		first = ""
	}
	var sentences []string
	for _, renamed := range renames {
		sentences = append(sentences, renamed.describe(first))
	}
	if result != nil {
		result.Warnings = slices.Concat(sentences, result.Warnings)
	}
	if len(sentences) == 0 || problem.CodeOf(err) != problem.Drift {
		return err
	}
	drift := problem.All(err)[0]
	return problem.New(problem.Drift, "%s %s", drift.Message, strings.Join(sentences, " ")).At(drift.Field)
}
