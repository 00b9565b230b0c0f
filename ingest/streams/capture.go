package streams

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"decant/connectors"
	"decant/dataset"
	"decant/pinot"
	"decant/problem"
	"decant/stream"
	"decant/wording"
)

const cleanUpPatience = 2 * time.Minute

// SourceOf returns the stream that a dataset reads through a connection. For a database, that is the capture of one
// table's changes. The owner is the dataset's ID, and empty until it exists.
func SourceOf(source connectors.StreamSource, spec dataset.Spec, owner string) connectors.StreamSource {
	if database, isDatabase := source.(connectors.ChangeSource); isDatabase {
		return database.Capture(spec.Source.Path, owner)
	}
	return source
}

// capture returns what fills the stream, or nil if the connection does not know of that.
func (t Table) capture() connectors.Capture {
	capture, _ := t.Source.(connectors.Capture)
	return capture
}

func (t Table) isManaged() bool { return t.capture() != nil && t.capture().Managed() }

// Create makes the table, with its offline half if it is hybrid, and returns once every partition is consuming. It is
// safe to repeat. A table whose consumers fail to start is removed again, and the error says why they did.
//
// A capture starts last, so that no crash leaves a database keeping its log for a table that does not exist.
func (t Table) Create(ctx context.Context, note func(string)) error {
	if !t.isManaged() {
		return t.createTable(ctx, note)
	}
	note("Creating the topic for the changes of " + t.Spec.Source.Path + ".")
	err := t.capture().Prepare(ctx)
	if err == nil {
		err = t.createTable(ctx, note)
	}
	if err == nil {
		note("Starting Debezium, which begins with a snapshot of the table.")
		if err = t.capture().Start(ctx); err == nil {
			return nil
		}
	} else if problem.CodeOf(err) != problem.Refused {
		return err
	}
	// Nothing watches the dataset of a run that has failed or was canceled, so it must not keep a slot.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpPatience)
	defer cancel()
	return errors.Join(err, t.Remove(ctx, note))
}

// Remove deletes the table, and all that was made to fill its stream.
func (t Table) Remove(ctx context.Context, note func(string)) error {
	err := Drop(ctx, t.Pinot, t.Spec.Name, t.Owner, note)
	if t.capture() == nil {
		return err
	}
	// A cluster that is gone must not keep a database's log.
	return cmp.Or(t.capture().Remove(ctx, note), err)
}

func (t Table) restartCapture(ctx context.Context) error {
	if !t.isManaged() {
		return problem.New(problem.Conflict, "Decant runs no connector for this dataset, so there is none to restart.")
	}
	return t.capture().Restart(ctx)
}

// DeletesText says how the deletes of a resolved Spec's changes apply.
func DeletesText(spec dataset.Spec) string {
	if spec.Stream.DeleteColumn != "" {
		return "A delete removes its row from every query's answer. The tombstone that may follow it is passed over."
	}
	column := spec.ColumnOf(stream.DeletedField)
	return fmt.Sprintf("Pinot before 1.0 cannot delete a row. A delete leaves the row's key, with %[1]s true and every other value null, "+
		"so add WHERE %[1]s = false to each query. The tombstone that may follow it is passed over.", column)
}

// followChanges completes the draft of a stream of changes, and returns what a person should know of it.
func (s Sample) followChanges(draft *dataset.Spec, release pinot.Capabilities) (notes []string) {
	if !draft.Stream.HasChanges() {
		if slices.ContainsFunc(s.messages, func(m connectors.Message) bool { _, isEvent := stream.ParseEvent(m.Value); return isEvent }) {
			notes = append(notes, "These messages are Debezium's change events. Read as they are, each change is a row, a delete removes nothing and a tombstone is left out. "+
				"To have the table follow the database's, deletes included, read them as change events (stream.format.envelope: debezium).")
		}
		return notes
	}
	draft.FollowChanges(release)
	notes = append(notes, DeletesText(*draft))
	changes := draft.Stream.Format.Changes
	if len(changes.Fields) == 0 {
		notes = append(notes, "The events carry no schema, so a decimal may show as base64 and a date as a count of days. "+
			"Through a PostgreSQL or MySQL connection, Decant reads the same topic with the table's own types.")
	}
	for _, field := range changes.EnvelopeFields() {
		if name := draft.ColumnOf(field); name == field+"_value" {
			notes = append(notes, fmt.Sprintf("The column %s is stored as %s, since the envelope of each event has a field of that name.", field, name))
		}
	}
	return notes
}

// reviewCapture checks the database, and that the stream still has every row.
func (t Table) reviewCapture(ctx context.Context, f *Findings) (err error) {
	if t.capture() != nil {
		if f.Prerequisites, err = t.capture().Prerequisites(ctx); err != nil {
			return err
		}
	}
	var faults problem.List
	for _, p := range f.Prerequisites {
		if p.Blocks() && p.SQL == "" {
			faults.Add("prerequisites."+p.Kind, "%s", p.Fault)
		} else if p.Blocks() {
			faults.Add("prerequisites."+p.Kind, "%s Have an administrator run: %s", p.Fault, strings.ReplaceAll(p.SQL, "\n", " "))
		}
	}
	if len(faults) > 0 || !t.Spec.Stream.HasChanges() {
		return faults.Err()
	}
	partitions, err := t.Source.Partitions(ctx, t.Spec.Source.Path)
	var deleted int64
	for _, p := range partitions {
		first, _ := p.First.Count()
		deleted += first
	}
	if deleted > 0 {
		f.Warnings = append(f.Warnings, "The topic has deleted its first "+wording.Count(deleted, "message", "messages")+", so the table may lack rows that have not changed since. "+
			"Unless the topic is compacted, have Debezium take an incremental snapshot.")
	}
	return err
}
