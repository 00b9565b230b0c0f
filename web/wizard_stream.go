package web

import (
	"cmp"
	"slices"
	"strings"

	"decant/batch"
	"decant/connectors"
	"decant/dataset"
	"decant/problem"
	"decant/stream"
)

// StreamStep says how Pinot consumes a stream. Other drafts do not have it.
const StreamStep Step = "stream"

// The ids of the forms for a stream.
const (
	FormatForm = "format"
	StreamForm = "stream"
)

// MergePrefix starts the name of the control for one column's dataset.MergeRule.
const MergePrefix = "stream.merge."

func (w *Wizard) streamed() bool { return w.Connector.Stream || w.Connector.Subscribed }

// stepFor is mendingStep for a draft of any source.
func (w *Wizard) stepFor(e *problem.Error) Step {
	switch field := e.Field; {
	case !w.streamed():
	case strings.HasPrefix(field, "stream.format"), field == "stream.descriptor_file":
		return ReaderStep
	case strings.HasPrefix(field, "stream") && w.Connector.Subscribed:
		return SourceStep
	case strings.HasPrefix(field, "stream"), field == "table.primary_key":
		return StreamStep
	}
	return mendingStep(e)
}

func describeStream(node connectors.Node) string {
	text := count(node.Partitions, "partition")
	if node.Rows != nil && *node.Rows > 0 {
		text += " · up to " + count(*node.Rows, "message")
	}
	switch {
	case node.Rate == nil:
		return text
	case *node.Rate == 0:
		return text + " · idle"
	case *node.Rate < 1:
		return text + " · " + number(max(int64(*node.Rate*60), 1)) + " a minute"
	default:
		return text + " · " + number(int64(*node.Rate)) + " a second"
	}
}

func messageEncodingOptions() []option {
	return []option{{string(stream.JSON), "JSON"}, {string(stream.CSV), "CSV"}, {string(stream.Avro), "Avro"}, {string(stream.Protobuf), "Protobuf"}}
}

// messageFormat is what is known of the messages: all of it with a preview, and otherwise as much as was detected.
func (w *Wizard) messageFormat() stream.Format {
	switch {
	case w.Report != nil:
		return w.Report.Spec.Stream.Format
	case w.Format != nil:
		return *w.Format
	default:
		return w.Draft.Spec.Stream.Format
	}
}

func formatText(format stream.Format) string {
	text := labelOf(messageEncodingOptions(), string(format.Encoding))
	if format.Framed {
		text += ", with schemas from the Schema Registry"
	}
	return text
}

func startOptions() []option {
	return []option{{"", "At the oldest message that is kept"}, {dataset.Latest, "With the next new message"}, {OtherChoice, "At a time…"}}
}

// startControls divides a start between the select and the box beside it.
func startControls(start string) (choice, moment string) {
	if start = unlessDefault(start, dataset.Earliest); start == "" || start == dataset.Latest {
		return start, ""
	}
	return OtherChoice, start
}

func startText(settings dataset.Stream) string {
	choice, moment := startControls(settings.Start)
	if moment != "" {
		return "At " + moment
	}
	return labelOf(startOptions(), choice)
}

func modeOptions() []option {
	return []option{
		{"", "Append: every message is a row"},
		{string(dataset.Upsert), "Upsert: a key's newest message replaces its row"},
		{string(dataset.PartialUpsert), "Partial upsert: a message changes only the columns it has"},
		{string(dataset.Dedup), "Dedup: a key's first message stays"},
	}
}

func modeText(spec dataset.Spec) string {
	text, _, _ := strings.Cut(labelOf(modeOptions(), unlessDefault(spec.Stream.Mode, dataset.AppendRows)), ":")
	if spec.Stream.Mode.IsKeyed() {
		text += " by " + strings.Join(spec.Table.PrimaryKey, ", ")
	}
	if spec.Stream.Mode.IsUpsert() {
		text += "; the greatest " + cmp.Or(spec.Stream.ComparisonColumn, spec.Table.Time()) + " wins"
	}
	if spec.Stream.DeleteColumn != "" {
		text += "; " + spec.Stream.DeleteColumn + " deletes"
	}
	return text
}

func mergeOptions(column dataset.Column) []option {
	labels := map[dataset.MergeRule]string{
		dataset.Overwrite: "Take the new value", dataset.KeepFirst: "Keep the first value", dataset.Increment: "Add to the old value",
		dataset.AppendValues: "Append to the list", dataset.UnionValues: "Add those that the list lacks",
	}
	var options []option
	for _, rule := range dataset.MergeRules(column) {
		options = append(options, option{unlessDefault(rule, dataset.Overwrite), labels[rule]})
	}
	return options
}

// streamChoices are the draft's, under the mode and key of a submission that was refused, so that the controls which
// would mend it are shown.
func (w *Wizard) streamChoices() dataset.Spec {
	spec := w.Draft.Spec
	spec.Mapping, spec.Table.TimeColumn = w.report().Spec.Mapping, w.report().TimeColumn
	if form := w.Form.only(StreamForm); form.Values.Has("stream.mode") {
		spec.Stream.Mode, spec.Table.PrimaryKey = dataset.StreamMode(form.Values.Get("stream.mode")), form.Values["table.primary_key"]
	}
	return spec
}

func columnsWhere(spec dataset.Spec, suits func(dataset.Column) bool) (names []string) {
	for _, column := range spec.Mapping.Stored() {
		if suits(column) {
			names = append(names, column.Name)
		}
	}
	return names
}

// keyCandidates also has a chosen column that is gone, so that it can be unticked.
func keyCandidates(spec dataset.Spec) []string {
	names := columnsWhere(spec, func(c dataset.Column) bool { return !c.MultiValue && c.Type != batch.JSON })
	for _, name := range spec.Table.PrimaryKey {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func comparisonOptions(spec dataset.Spec) []option {
	names := columnsWhere(spec, func(c dataset.Column) bool {
		return !c.MultiValue && c.Name != spec.Table.Time() && (c.Type.IsNumber() || c.Type == batch.Timestamp || c.Type == batch.String)
	})
	return append([]option{{"", "The time column"}}, optionsOf(names)...)
}

func deleteColumnOptions(spec dataset.Spec) []option {
	return append([]option{{"", "None"}}, optionsOf(columnsWhere(spec, func(c dataset.Column) bool { return c.Type == batch.Boolean }))...)
}

// suggestedPrefix keeps one table's variables apart from another's.
func (w *Wizard) suggestedPrefix() string {
	const longest = 64
	prefix := strings.ToUpper(cmp.Or(dataset.SafeName(w.Draft.Spec.Name), "stream"))
	return prefix[:min(len(prefix), longest)]
}
