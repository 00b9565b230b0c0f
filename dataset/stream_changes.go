package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"decant/batch"
	"decant/pinot"
	"decant/problem"
	"decant/stream"
	"decant/wording"
)

// HasChanges reports whether the messages are changes to a database's table, which the Pinot table follows.
func (s Stream) HasChanges() bool { return s.Format.Envelope != "" }

// FollowChanges completes a draft whose Format is known, so that its table holds what the source table does. It leaves
// what a person has chosen for ChangeFaults to judge.
func (s *Spec) FollowChanges(release pinot.Capabilities) {
	changes := s.Stream.Format.Changes
	isOpen := s.Mapping.IsOpen()
	s.Mapping.AddFields = isOpen
	for _, field := range changes.Fields {
		s.declare(field, isOpen)
	}
	var key []string
	for _, field := range changes.KeyFields() {
		key = append(key, s.declare(field, true))
	}
	own := stream.OwnFields()
	changedAt, position, deleted := s.declare(own[0], true), s.declare(own[1], true), s.declare(own[2], true)

	if len(s.Table.PrimaryKey) == 0 {
		s.Table.PrimaryKey = key
	}
	s.Table.TimeColumn = cmp.Or(s.Table.TimeColumn, changedAt)
	s.Table.Advice.Switch(SuggestionID(SortedIndex), false)
	s.Stream.Mode, s.Stream.ComparisonColumn = cmp.Or(s.Stream.Mode, Upsert), cmp.Or(s.Stream.ComparisonColumn, position)
	if release.UpsertDeletes {
		s.Stream.DeleteColumn = cmp.Or(s.Stream.DeleteColumn, deleted)
	}
}

// declare fills in what the draft leaves open of a field's column, and returns the column's name.
func (s *Spec) declare(field stream.Field, add bool) string {
	i := slices.IndexFunc(s.Mapping.Columns, func(c Column) bool { return c.Field() == field.Name })
	if i < 0 && !add {
		return ""
	} else if i < 0 {
		i, s.Mapping.Columns = len(s.Mapping.Columns), append(s.Mapping.Columns, Column{Source: field.Name})
	}
	c := &s.Mapping.Columns[i]
	if c.Name == "" {
		c.Name = s.freeName(field.Name)
	}
	if c.Type == "" {
		c.Type, c.MultiValue = field.Type, c.MultiValue || field.List
	}
	if c.Type == batch.Timestamp && field.Form.IsEpoch() {
		c.TimeFormat = cmp.Or(c.TimeFormat, "epoch_millis")
	}
	if c.Type != batch.Timestamp && (field.Name == stream.PositionField || slices.Contains(s.Stream.Format.Changes.KeyFields(), field)) {
		c.Role = cmp.Or(c.Role, Dimension)
	}
	return c.Name
}

// freeName avoids the names of the envelope's own fields, which Pinot would store in the column's place.
func (s *Spec) freeName(field string) string {
	base := cmp.Or(SafeName(field), "column")
	if slices.Contains(s.Stream.Format.Changes.EnvelopeFields(), base) {
		base += "_value"
	}
	name := base
	for n := 2; slices.ContainsFunc(s.Mapping.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) }); n++ {
		name = fmt.Sprintf("%s_%d", base, n)
	}
	return name
}

// ColumnOf returns the name of the stored column that reads a field, or "".
func (s Spec) ColumnOf(field string) string {
	for _, c := range s.Mapping.Stored() {
		if c.Field() == field {
			return c.Name
		}
	}
	return ""
}

// ChangeFaults lists the settings of a resolved Spec under which its table would not follow the source table.
func (s Spec) ChangeFaults() (faults problem.List) {
	changes := s.Stream.Format.Changes
	var key []string
	for _, field := range append(changes.KeyFields(), stream.OwnFields()...) {
		i := slices.IndexFunc(s.Mapping.Columns, func(c Column) bool { return !c.Drop && c.Field() == field.Name })
		if i < 0 {
			faults.Add("mapping.columns", "The field %s is needed to apply each change to its row. Keep its column.", field.Name)
			return faults
		}
		if c := s.Mapping.Columns[i]; slices.Contains(changes.KeyFields(), field) {
			if key = append(key, c.Name); mergesKeys(c, field) {
				faults.Add(ColumnPath(i, "type"), "Column %s is part of the key, and read like this two keys could become one. Leave its type and its values as they are.", c.Name)
			}
		}
	}
	refuse := func(holds bool, field, format string, args ...any) {
		if holds {
			faults.Add(field, format, args...)
		}
	}
	position, _ := s.Mapping.Column(s.ColumnOf(stream.PositionField))
	refuse(s.Stream.Mode != Upsert, "stream.mode", "Each change replaces its row, so the mode must be upsert. Leave the mode out.")
	refuse(!slices.Equal(slices.Sorted(slices.Values(s.Table.PrimaryKey)), slices.Sorted(slices.Values(key))), "table.primary_key",
		"A delete names its row only by %s, so that must be the primary key. Leave the key out.", wording.List(key))
	refuse(s.Stream.ComparisonColumn != position.Name || position.Type != batch.Long, "stream.comparison_column",
		"Only the log position orders changes. Compare by %s, as a LONG.", position.Name)
	refuse(s.Stream.DeleteColumn != "" && s.Stream.DeleteColumn != s.ColumnOf(stream.DeletedField), "stream.delete_column",
		"The column that marks a delete is %s. Leave the delete column out.", s.ColumnOf(stream.DeletedField))
	refuse(s.Table.Time() != s.ColumnOf(stream.ChangedAtField), "table.time_column",
		"Pinot drops a row without a time, and a delete has only its key. Choose %s as the time column.", s.ColumnOf(stream.ChangedAtField))
	refuse(s.Table.SortedColumn != "", "table.sorted_column",
		"Changes of one statement share a log position, and sorting would lose their order. Remove the sorted column.")
	refuse(cmp.Or(s.Stream.Start, Earliest) != Earliest, "stream.start", "The table needs every row from the snapshot on. Start at the earliest message.")
	refuse(s.Mapping.Filter != "", "mapping.filter", "A filter would leave out a change and keep the row as it was before. Remove it, and filter in queries.")
	refuse(len(s.Mapping.Flatten)+len(s.Mapping.Unnest) > 0, "mapping.flatten",
		"A change is one row, which cannot be flattened or unnested. Derive columns with jsonPathString.")
	for _, field := range changes.Fields {
		refuse(field.Form != "" && !slices.Contains(stream.Forms(), field.Form) || field.Scale < 0 || field.Scale > 0x7fff, "stream.format.changes",
			"The form or the scale of %s is not known. Leave the fields out, and they are detected.", wording.Value(field.Name))
		refuse(slices.ContainsFunc(stream.OwnFields(), func(own stream.Field) bool { return own.Name == field.Name }), "source.path",
			"The table has a column %s, and Decant needs that name for itself. Rename the column in the database.", field.Name)
	}
	return faults
}

// mergesKeys reports whether a column may store two values of its field alike.
func mergesKeys(c Column, field stream.Field) bool {
	widens := c.Type == batch.Long && field.Type == batch.Int || c.Type == batch.String && (field.Type == batch.Int || field.Type == batch.Long)
	return c.Trim || len(c.NullValues) > 0 || c.MultiValue || field.Type != "" && c.Type != field.Type && !widens
}

// KafkaClientSettings returns the properties with which a Java client of Kafka 3 or later encrypts and signs in.
// They hold secrets.
func KafkaClientSettings(kafka *stream.Kafka) map[string]string {
	b := &streamSettings{cluster: StreamCluster{Capabilities: pinot.Capabilities{Kafka3Plugin: true}}, values: map[string]string{}}
	b.addKafka(kafka)
	for key := range b.values {
		if group, _, _ := strings.Cut(key, "."); group != "security" && group != "ssl" && group != "sasl" {
			delete(b.values, key)
		}
	}
	return b.values
}
