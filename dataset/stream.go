package dataset

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"time"

	"decant/batch"
	"decant/problem"
	"decant/stream"
)

// Stream holds the settings of a table that Pinot fills from a stream. The stream itself is the Spec's Source, and
// the key that a Mode needs is Table.PrimaryKey.
type Stream struct {
	// Format is detected from a sample, where it is left open.
	Format stream.Format `json:"format,omitzero" yaml:"format,omitempty"`
	// Consumer is ByDecant for a source that Decant consumes itself, and otherwise empty. It follows from the source.
	Consumer Consumer `json:"consumer,omitempty" yaml:"consumer,omitempty"`
	// DescriptorFile is the URI at which Pinot's servers find the descriptor set of bare Protobuf messages.
	DescriptorFile string `json:"descriptor_file,omitempty" yaml:"descriptor_file,omitempty"`
	// Start is Earliest, which is the default, Latest, or a time in RFC 3339.
	Start string     `json:"start,omitempty" yaml:"start,omitempty"`
	Mode  StreamMode `json:"mode,omitempty" yaml:"mode,omitempty"`
	// ComparisonColumn decides which of a key's rows is the newest. The default is the time column.
	ComparisonColumn string `json:"comparison_column,omitempty" yaml:"comparison_column,omitempty"`
	// DeleteColumn is a BOOLEAN column; a row in which it is true removes its key.
	DeleteColumn string `json:"delete_column,omitempty" yaml:"delete_column,omitempty"`
	// Merge says, by column, what a PartialUpsert does with a new value. The default is Overwrite.
	Merge map[string]MergeRule `json:"merge,omitempty" yaml:"merge,omitempty"`
	// FlushRows seals a segment at that many rows. By default Pinot aims at Table.SegmentMB, or 200 MB.
	FlushRows int `json:"flush_rows,omitempty" yaml:"flush_rows,omitempty"`
	// FlushMinutes seals a segment at that age. The default is DefaultFlushMinutes.
	FlushMinutes int `json:"flush_minutes,omitempty" yaml:"flush_minutes,omitempty"`
	// OfflineAfterDays makes the table hybrid: days older than that move to an offline half.
	OfflineAfterDays int `json:"offline_after_days,omitempty" yaml:"offline_after_days,omitempty"`
	// VariablePrefix keeps secrets out of the table config, which then names environment variables of Pinot's own
	// processes: ORDERS gives ${ORDERS_SASL_JAAS_CONFIG}.
	VariablePrefix string `json:"variable_prefix,omitempty" yaml:"variable_prefix,omitempty"`
}

// The places to start that are not times.
const (
	Earliest = "earliest"
	Latest   = "latest"
)

// DefaultFlushMinutes is well under the retention of most streams, which a restarted server needs to catch up.
const DefaultFlushMinutes = 6 * 60

// StreamMode is what a message does to the rows that share its key.
type StreamMode string

// The modes; the default is AppendRows.
const (
	AppendRows    StreamMode = "append"
	Upsert        StreamMode = "upsert"
	PartialUpsert StreamMode = "partial_upsert"
	Dedup         StreamMode = "dedup"
)

// StreamModes lists the modes, the default first.
func StreamModes() []StreamMode { return []StreamMode{AppendRows, Upsert, PartialUpsert, Dedup} }

// IsUpsert reports whether a newer row replaces an older one.
func (m StreamMode) IsUpsert() bool { return m == Upsert || m == PartialUpsert }

// IsKeyed reports whether the mode needs a primary key.
func (m StreamMode) IsKeyed() bool { return m.IsUpsert() || m == Dedup }

// MergeRule is how a partial upsert combines a column's new value with its old one. A null never replaces a value.
type MergeRule string

// The rules. AppendValues and UnionValues are for lists, Increment for numbers.
const (
	Overwrite    MergeRule = "overwrite"
	KeepFirst    MergeRule = "ignore"
	Increment    MergeRule = "increment"
	AppendValues MergeRule = "append"
	UnionValues  MergeRule = "union"
)

// MergeRules lists those that suit a column, the default first.
func MergeRules(c Column) []MergeRule {
	rules := []MergeRule{Overwrite, KeepFirst}
	if c.IsList() || c.Type == "" {
		rules = append(rules, AppendValues, UnionValues)
	}
	if !c.IsList() && (c.Type == "" || c.isPlainNumber()) {
		rules = append(rules, Increment)
	}
	return rules
}

// IsStream reports whether a resolved Spec is that of a stream table.
func (s Spec) IsStream() bool { return s.Stream.Format.Encoding != "" && !s.IsSubscribed() }

// IsHybrid reports whether the stream table has an offline half.
func (s Stream) IsHybrid() bool { return s.OfflineAfterDays > 0 }

// StartTime returns the time to start at, if Start is one.
func (s Stream) StartTime() (time.Time, bool) {
	start, err := time.Parse(time.RFC3339, s.Start)
	return start, err == nil
}

// RenameColumn makes the settings follow a column to its new name or, given none, leave the column out.
func (s *Stream) RenameColumn(from, to string) {
	if from == "" {
		return
	}
	for _, name := range []*string{&s.ComparisonColumn, &s.DeleteColumn} {
		if *name == from {
			*name = to
		}
	}
	if rule, found := s.Merge[from]; found {
		if delete(s.Merge, from); to != "" {
			s.Merge[to] = rule
		}
	}
}

const (
	maxFlushRows    = 100_000_000
	maxFlushMinutes = 7 * 24 * 60
	maxOfflineAfter = 365
)

var variablePrefix = regexp.MustCompile(`^([A-Za-z_]\w{0,63})?$`)

func (s Spec) validateStream(faults *problem.List) {
	st := s.Stream
	if _, isTime := st.StartTime(); !isTime && !slices.Contains([]string{"", Earliest, Latest}, st.Start) {
		faults.Add("stream.start", "The start %q is unknown; choose earliest, latest, or a time such as 2025-03-01T00:00:00Z.", st.Start)
	}
	if encoding := st.Format.Encoding; encoding != "" && !slices.Contains(stream.Encodings(), encoding) {
		faults.Add("stream.format.encoding", "The encoding %q is unknown; choose one of %v.", encoding, stream.Encodings())
	}
	if st.FlushRows < 0 || st.FlushRows > maxFlushRows {
		faults.Add("stream.flush_rows", "The rows at which a segment is sealed must be from 1 to 100,000,000.")
	}
	if st.FlushMinutes < 0 || st.FlushMinutes > maxFlushMinutes {
		faults.Add("stream.flush_minutes", "The age at which a segment is sealed must be from 1 to 10,080 minutes, which is a week.")
	}
	if !variablePrefix.MatchString(st.VariablePrefix) {
		faults.Add("stream.variable_prefix", "The prefix of the variables needs letters, digits and _, and no digit first, as in ORDERS.")
	}
	switch days := st.OfflineAfterDays; {
	case days < 0 || days > maxOfflineAfter:
		faults.Add("stream.offline_after_days", "Days can move to the offline half when they are from 1 to %d days old.", maxOfflineAfter)
	case days > 0 && st.Mode.IsUpsert():
		faults.Add("stream.offline_after_days", "An upsert table cannot be hybrid, because a new message could not replace a row in the offline half; choose one of the two.")
	case days > 0 && s.Table.RetentionDays > 0 && s.Table.RetentionDays <= days:
		faults.Add("stream.offline_after_days", "Rows are deleted after %d days, before they would move; raise the retention or move them sooner.", s.Table.RetentionDays)
	}
	s.validateStreamMode(faults)
	s.validateSubscription(faults)
}

func (s Spec) validateStreamMode(faults *problem.List) {
	st := s.Stream
	switch {
	case !slices.Contains(StreamModes(), cmp.Or(st.Mode, AppendRows)):
		faults.Add("stream.mode", "The mode %q is unknown; choose append, upsert, partial_upsert or dedup.", st.Mode)
	case st.Mode.IsKeyed() && s.Source.Connection == "":
		*faults = append(*faults, KeysNeedStream())
	case st.Mode.IsKeyed() && len(s.Table.PrimaryKey) == 0:
		faults.Add("table.primary_key", "Upsert and dedup need a primary key; choose the columns that identify a row.")
	case st.Mode.IsUpsert() && len(s.Table.StarTrees) > 0:
		faults.Add("table.star_trees", "An upsert table cannot have a star-tree, whose totals would count replaced rows; remove it.")
	}
	if !st.Mode.IsUpsert() && st.ComparisonColumn+st.DeleteColumn != "" {
		faults.Add("stream.mode", "A comparison column and a delete column are for upserts; choose that mode, or leave them out.")
	}
	if c, found := s.keyedColumn(faults, "stream.comparison_column", st.ComparisonColumn); found && (c.IsList() || c.Type == batch.JSON || c.Type == batch.Boolean) {
		faults.Add("stream.comparison_column", "The values of %s have no useful order; choose a time or a number that grows with each change.", c.Name)
	}
	if c, found := s.keyedColumn(faults, "stream.delete_column", st.DeleteColumn); found && c.Type != "" && c.Type != batch.Boolean {
		faults.Add("stream.delete_column", "The delete column %s is %s; make it BOOLEAN, or derive one with an expression such as op = 'd'.", c.Name, c.Type)
	}
	if len(st.Merge) > 0 && st.Mode != PartialUpsert {
		faults.Add("stream.merge", "Rules for merging are for the mode partial_upsert; choose it, or leave them out.")
	}
	for _, name := range slices.Sorted(maps.Keys(st.Merge)) {
		c, _ := s.keyedColumn(faults, "stream.merge", name)
		if !s.IsMerged(name) {
			faults.Add("stream.merge", "Column %s identifies or orders rows, so it is never merged; leave it out.", name)
		} else if !slices.Contains(MergeRules(c), st.Merge[name]) {
			faults.Add("stream.merge", "Column %s cannot be merged by %q; choose one of %v.", name, st.Merge[name], MergeRules(c))
		}
	}
}

// KeysNeedStream refuses upsert and dedup for a source that is no stream.
func KeysNeedStream() *problem.Error {
	return problem.New(problem.Invalid, "Upsert and dedup need a stream that is partitioned by the key. Loaded from files, a key would keep "+
		"one row on each server; choose append, or send the rows through Kafka or Kinesis.").At("stream.mode")
}

// NotAStream refuses a stream's settings for a source of another kind.
func NotAStream() *problem.Error {
	return problem.New(problem.Invalid, "The source is not a stream. Remove the stream settings, or choose a connection to Kafka or another stream.").At("stream")
}

// keyedColumn is storedColumn for a setting of the Stream.
func (s Spec) keyedColumn(faults *problem.List, field, name string) (Column, bool) {
	column, found := s.Mapping.Column(name)
	if name != "" && !found && !s.Mapping.IsOpen() {
		faults.Add(field, "The table has no column %q; choose one that it keeps.", name)
	}
	return column, found && name != ""
}

// IsMerged reports whether a partial upsert has a MergeRule for the column.
func (s Spec) IsMerged(column string) bool {
	return !slices.Contains(s.Table.PrimaryKey, column) && !slices.Contains([]string{s.Table.Time(), s.Stream.ComparisonColumn, s.Stream.DeleteColumn}, column)
}
