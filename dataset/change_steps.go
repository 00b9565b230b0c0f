package dataset

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"decant/batch"
	"decant/pinot"
)

// Effect is what it takes to make one change to a live table.
type Effect string

// The effects.
const (
	AtOnce  Effect = "now"
	Reload  Effect = "reload"
	Rebuild Effect = "rebuild"
	Refused Effect = "refused"
)

// Step is one difference between two resolved Specs.
type Step struct {
	Effect Effect `json:"effect"`
	// Field is a path in the later Spec.
	Field   string `json:"field"`
	Summary string `json:"summary"`
	// Note says what becomes of the rows that the table has or, for a refusal, names the way out.
	Note string `json:"note,omitempty"`
}

// Steps are all the differences.
type Steps []Step

// Any reports whether a step has this effect.
func (s Steps) Any(effect Effect) bool {
	return slices.ContainsFunc(s, func(step Step) bool { return step.Effect == effect })
}

const (
	laterRowsOnly = "Rows that the table already has stay as they are."
	newDataset    = "Create a new dataset with these settings, and delete this one when that has caught up."
)

type comparison struct {
	old, next Spec
	release   pinot.Capabilities
	origins   map[string]string
	steps     Steps
}

// StepsTo lists what leads from one resolved Spec to the next on a cluster of this release. It is empty only if they are equal.
func (s Spec) StepsTo(next Spec, release pinot.Capabilities) Steps {
	c := &comparison{old: s.Clone(), next: next, release: release, origins: Origins(s.Mapping, next.Mapping), steps: Steps{}}
	c.add(s.Name != next.Name, Rebuild, "name", "", "Rename the table from %s to %s", s.Name, next.Name)
	c.columns()
	c.indexes()
	c.settings()
	c.feed()
	c.add(len(c.steps) == 0 && differ(s, next), AtOnce, "", "", "Record the Spec as it is now written")
	return c.steps
}

func differ[T any](a, b T) bool {
	first, _ := json.Marshal(a)  //nolint:errchkjson // parts of a Spec always encode
	second, _ := json.Marshal(b) //nolint:errchkjson // likewise
	return !bytes.Equal(first, second)
}

func (c *comparison) add(differs bool, effect Effect, field, note, format string, args ...any) {
	if !differs {
		return
	}
	if effect == Rebuild && c.old.IsStream() {
		effect, note = Refused, "That needs a rebuild, and a copy of a stream table could not go on from its offsets. "+newDataset
	}
	c.steps = append(c.steps, Step{Effect: effect, Field: field, Summary: fmt.Sprintf(format, args...), Note: note})
}

func (c *comparison) columns() {
	names := map[string]string{}
	for i, column := range c.next.Mapping.Columns {
		if column.Drop {
			continue
		}
		if old, found := c.old.Mapping.Column(c.origins[column.Name]); found {
			names[old.Name] = column.Name
			c.column(i, old, column)
			continue
		}
		note := "Rows that the table already has are null in it."
		if !c.release.NullsInAddedColumns {
			note = "Rows that the table already has get no value. Before Pinot 1.5 they show the stand-in for null, and IS NULL does not find them."
		}
		c.add(true, AtOnce, ColumnPath(i, "name"), note, "Add the column %s, as %s", column.Name, column.typeName())
	}
	for _, old := range c.old.Mapping.Stored() {
		c.add(names[old.Name] == "", Rebuild, "mapping.columns", "Its values are not copied, and cannot be brought back.", "Drop the column %s", old.Name)
		// Settings that only follow a column are no steps of their own.
		c.old.Table.RenameColumn(old.Name, names[old.Name])
	}
}

func (c Column) typeName() string {
	if c.MultiValue {
		return "a list of " + string(c.Type)
	}
	return string(c.Type)
}

func (c *comparison) column(i int, old, column Column) {
	renaming, retyping := Rebuild, Rebuild
	renameNote, typeNote := "Queries must use the new name.", "Every stored value is converted. One that would change stops the rebuild, and the table stays as it is."
	if c.old.HasWriteLog() {
		const why = "Written rows that are still on their way to Pinot could not follow. Add a column that reads the same field, and drop the old one later."
		renaming, renameNote = Refused, why
		widens := old.Type == batch.Int && column.Type == batch.Long || old.Type == batch.Float && column.Type == batch.Double
		if !widens || old.MultiValue != column.MultiValue {
			retyping, typeNote = Refused, why
		}
	}
	c.add(old.Name != column.Name, renaming, ColumnPath(i, "name"), renameNote, "Rename the column %s to %s", old.Name, column.Name)
	retyped := old.typeName() != column.typeName()
	c.add(retyped, retyping, ColumnPath(i, "type"), typeNote, "Change %s from %s to %s", column.Name, old.typeName(), column.typeName())
	c.add(!retyped && old.Role != column.Role, Rebuild, ColumnPath(i, "role"), "", "Make %s a %s", column.Name, column.Role)
	c.add(!retyped && differ(old.Declared, column.Declared), Refused, ColumnPath(i, "declared"), "That only describes the schema which Pinot has. Leave it as it was.",
		"Change what is declared of %s", column.Name)
	encoding := Rebuild
	if c.release.RewritesEncodings {
		encoding = Reload
	}
	c.add(old.Encoding != column.Encoding || old.Codec != column.Codec, encoding, ColumnPath(i, "encoding"), "",
		"Change the storage of %s to %s", column.Name, strings.TrimSpace(string(column.Encoding)+" "+column.Codec))
	c.add(!retyped && differ(old.filling(), column.filling()), AtOnce, ColumnPath(i, "source"), laterRowsOnly, "Change how %s is filled", column.Name)
}

// filling is the column without what the table knows of it.
func (c Column) filling() Column {
	c.Source = c.Field()
	c.Name, c.Type, c.Role, c.MultiValue, c.Encoding, c.Codec, c.Declared = "", "", "", false, "", "", Declared{}
	return c
}

func lacking[T any](list, other []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(a T) bool { return slices.ContainsFunc(other, func(b T) bool { return !differ(a, b) }) })
}

func (c *comparison) indexes() {
	old, next := c.old.Table, c.next.Table
	for _, x := range lacking(old.Indexes, next.Indexes) {
		c.add(true, Reload, "table.indexes", "", "Remove the %s on %s", x.Kind.Title(), x.Column)
	}
	for _, x := range lacking(next.Indexes, old.Indexes) {
		c.add(true, Reload, "table.indexes", "", "Add the %s on %s", x.Kind.Title(), x.Column)
	}
	for _, tree := range lacking(old.StarTrees, next.StarTrees) {
		c.add(true, Reload, "table.star_trees", "", "Remove the star-tree on %s", strings.Join(tree.Dimensions, ", "))
	}
	for _, tree := range lacking(next.StarTrees, old.StarTrees) {
		c.add(true, Reload, "table.star_trees", "", "Add a star-tree on %s", strings.Join(tree.Dimensions, ", "))
	}
	order, note := Rebuild, "Servers never sort the segments that they have."
	if c.old.IsStream() {
		order, note = AtOnce, "Only segments that are sealed from now on are in this order."
	}
	c.add(old.SortedColumn != next.SortedColumn, order, "table.sorted_column", note, "Sort rows by %s", cmp.Or(next.SortedColumn, "no column"))
	c.add(old.Partition != next.Partition, Rebuild, "table.partition", "", "Partition rows by %s", cmp.Or(next.Partition.Column, "no column"))
	c.add(old.Overrides != next.Overrides, Reload, "table.overrides", "", "Change the overrides of Pinot's config")
}

func (c *comparison) settings() {
	old, next := c.old.Table, c.next.Table
	var deletes string
	if next.RetentionDays > 0 && (old.RetentionDays == 0 || next.RetentionDays < old.RetentionDays || old.Time() != next.Time()) {
		deletes = "Within hours Pinot deletes each segment whose newest row is older than the retention. It cannot be undone."
	}
	c.add(old.RetentionDays != next.RetentionDays && next.RetentionDays > 0, AtOnce, "table.retention_days", deletes, "Keep rows for %d days", next.RetentionDays)
	c.add(old.RetentionDays > 0 && next.RetentionDays == 0, AtOnce, "table.retention_days", "", "Keep rows for ever")
	c.add(max(old.Replication, 1) != max(next.Replication, 1), AtOnce, "table.replication",
		"That holds for new segments. For the others, rebalance the table in Pinot.", "Set the copies of each segment to %d", max(next.Replication, 1))
	c.add(old.SegmentRows != next.SegmentRows || old.SegmentMB != next.SegmentMB, AtOnce, "table.segment_rows", "", "Change the size of new segments")
	c.add(old.Time() != next.Time(), Rebuild, "table.time_column", deletes, "Change the time column to %s", cmp.Or(next.Time(), "none"))
	c.add(old.Tenants != next.Tenants, Rebuild, "table.tenants", "", "Move the table to other tenants")
	c.add(old.Dimension != next.Dimension || !slices.Equal(old.PrimaryKey, next.PrimaryKey), Refused, "table.primary_key",
		"Keys are checked only as rows come in. "+newDataset, "Change the primary key, or whether this is a dimension table")
	c.add(old.DuplicateKeys != next.DuplicateKeys, AtOnce, "table.duplicate_keys", "", "Change the rule for rows that share a key")
}

// feed compares how rows reach the table.
func (c *comparison) feed() {
	old, next := c.old, c.next
	moved := old.Source.Connection != next.Source.Connection || old.Source.Query != next.Source.Query || old.Writes != next.Writes ||
		old.ReadsMessages() && old.Source != next.Source
	c.add(moved, Refused, "source", "What has been loaded could not be matched with another source, so rows would be lost or doubled. "+newDataset, "Read from another source")
	c.add(!moved && old.Source != next.Source, AtOnce, "source.path", "A file that no longer matches counts as deleted.", "Read from %s", next.Source.Path)
	c.add(old.Sync != next.Sync, AtOnce, "sync", "", "Change the sync settings")
	c.add(differ(old.Reader, next.Reader), AtOnce, "reader", laterRowsOnly, "Change how files are read")
	dropped := func(m *Mapping) {
		m.Columns = slices.DeleteFunc(slices.Clone(m.Columns), func(c Column) bool { return !c.Drop })
	}
	dropped(&old.Mapping)
	dropped(&next.Mapping)
	next.Mapping.Columns = slices.DeleteFunc(next.Mapping.Columns, func(column Column) bool {
		_, wasStored := c.old.Mapping.Column(column.Name)
		return wasStored
	})
	c.add(differ(old.Mapping, next.Mapping), AtOnce, "mapping", laterRowsOnly, "Change how rows are filtered, reshaped or rejected")

	if old.IsSubscribed() {
		c.add(differ(old.Stream.Format, next.Stream.Format), AtOnce, "stream.format", laterRowsOnly, "Change how messages are read")
		c.add(cmp.Or(old.Stream.Start, Earliest) != cmp.Or(next.Stream.Start, Earliest), Refused, "stream.start", "The subscription has started. "+newDataset, "Change where consuming starts")
		return
	}
	c.add(differ(old.Stream.Format.Changes.Fields, next.Stream.Format.Changes.Fields), AtOnce, "stream.format.changes", laterRowsOnly, "Change how the source table's columns are read")
	old.Stream.Format.Changes.Fields = next.Stream.Format.Changes.Fields
	flushes := old.Stream.FlushRows != next.Stream.FlushRows || old.Stream.FlushMinutes != next.Stream.FlushMinutes
	c.add(flushes, AtOnce, "stream.flush_rows", "", "Change when segments are sealed")
	old.Stream.FlushRows, old.Stream.FlushMinutes = next.Stream.FlushRows, next.Stream.FlushMinutes
	if old.Stream.IsHybrid() && next.Stream.IsHybrid() {
		c.add(old.Stream.OfflineAfterDays != next.Stream.OfflineAfterDays, AtOnce, "stream.offline_after_days", "", "Move rows to the offline half after %d days", next.Stream.OfflineAfterDays)
		old.Stream.OfflineAfterDays = next.Stream.OfflineAfterDays
	}
	c.add(differ(old.Stream, next.Stream), Refused, "stream", "Pinot cannot apply that to a table that is consuming. "+newDataset, "Change the stream's format, start, mode or halves")
}
