package streams

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"decant/batch"
	"decant/connectors"
	"decant/mapping"
	"decant/wording"
)

const (
	keptFailures  = 50
	keptNewFields = 100
	shownBytes    = 1000
)

// Check is what a running sample of the stream has shown. Pinot drops a bad message without a word, so Decant reads
// the newest messages at each look and maps them itself.
type Check struct {
	// Read and Failed count the messages that were checked, and those of them that failed.
	Read   int64 `json:"read"`
	Failed int64 `json:"failed"`
	// Failures are the latest, newest first.
	Failures  []Failure  `json:"failures"`
	NewFields []NewField `json:"new_fields"`
	// Through has, by partition, the offset of the last message that was checked.
	Through map[int]connectors.Offset `json:"through"`
}

// Failure is a message that gives no row, or not the row that the Mapping describes.
type Failure struct {
	Partition int               `json:"partition"`
	Offset    connectors.Offset `json:"offset"`
	Column    string            `json:"column,omitempty"`
	Reason    string            `json:"reason"`
	// Message is the start of the message, or of its record if it is binary.
	Message string    `json:"message"`
	SeenAt  time.Time `json:"seen_at"`
}

// NewField is a field that no column reads.
type NewField struct {
	Name    string    `json:"name"`
	Example string    `json:"example"`
	SeenAt  time.Time `json:"seen_at"`
}

func (l *look) checkMessages(ctx context.Context) error {
	check := &l.status.Check
	check.Failures, check.NewFields = append([]Failure{}, check.Failures...), append([]NewField{}, check.NewFields...)
	through := map[int]connectors.Offset{}
	maps.Copy(through, check.Through)
	hasNews := false
	for id, p := range l.stream {
		if p.Counted && through[id].Compare(p.End) >= 0 {
			delete(through, id) // the stream was made anew
		}
		before := find(l.previous.Partitions, id)
		hasNews = hasNews || !p.Counted || before == nil || before.End != p.End || check.Through == nil
	}
	if !hasNews {
		return nil
	}
	messages, err := l.Source.Latest(ctx, l.Spec.Source.Path, connectors.SampleMessages)
	if err != nil {
		return err
	}
	messages = slices.DeleteFunc(messages, func(m connectors.Message) bool { return m.Offset.Compare(through[m.Partition]) <= 0 })
	mapped, err := l.mapMessages(ctx, messages)
	if err != nil {
		return err
	}
	failures := mapped.failures
	l.noteNewFields(mapped.records)
	for _, message := range messages {
		through[message.Partition] = message.Offset
	}
	slices.Reverse(failures)
	check.Read, check.Failed, check.Through = check.Read+int64(len(messages)), check.Failed+int64(len(failures)), through
	check.Failures = append(failures, check.Failures...)
	check.Failures = check.Failures[:min(len(check.Failures), keptFailures)]
	return nil
}

// mapped is what the Mapping makes of some messages.
type mapped struct {
	records *batch.Records
	// failures has one for each message that has any, in the messages' order.
	failures []Failure
	// rows counts, by the key of its record, the rows that Pinot is sure to store of each message.
	rows map[int64]int64
}

func (l *look) mapMessages(ctx context.Context, messages []connectors.Message) (*mapped, error) {
	m := &mapped{records: &batch.Records{}, failures: []Failure{}, rows: map[int64]int64{}}
	if len(messages) == 0 {
		return m, nil
	}
	release, err := l.Pinot.Capabilities(ctx)
	if err != nil {
		return nil, err
	}
	mapper, mapperErr := mapping.New(l.Spec, l.Now)
	translation, translationErr := mapping.Translate(l.Spec, release)
	records, err := l.Source.Decode(ctx, messages, l.Spec.Stream.Format)
	if err := cmp.Or(mapperErr, translationErr, err); err != nil {
		return nil, err
	}
	if _, err := mapping.NewReshaper(&l.Spec.Mapping).Apply(records); err != nil {
		return nil, err
	}
	m.records = records

	byPlace := map[int64]Failure{}
	for _, misread := range translation.Misreads(records) {
		byPlace[misread.Line] = Failure{Column: l.Spec.Mapping.Columns[misread.Column].Name, Reason: misread.Reason}
	}
	for _, reject := range mapper.Apply("", records).Rejects {
		// A tombstone is no fault: it is how a compacted topic forgets a key.
		if reject.Cause != connectors.NoValue && (reject.Column != "" || byPlace[reject.Key].Column == "") {
			byPlace[reject.Key] = Failure{Column: reject.Column, Reason: reject.Reason, Message: reject.Record}
		}
	}
	for _, row := range mapper.KeptRows() {
		m.rows[records.Lines[row]]++
	}
	for _, place := range slices.Sorted(maps.Keys(byPlace)) {
		delete(m.rows, place)
		line, _ := batch.SplitKey(place)
		failure, message := byPlace[place], messages[line-1]
		if text := string(message.Value); failure.Message == "" || printable(text) == text {
			failure.Message = text
		}
		failure.Partition, failure.Offset, failure.SeenAt = message.Partition, message.Offset, l.Now
		failure.Message, failure.Reason = printable(wording.Clip(failure.Message, shownBytes)), printable(failure.Reason)
		m.failures = append(m.failures, failure)
	}
	return m, nil
}

func printable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}

func (l *look) noteNewFields(records *batch.Records) {
	check, read := &l.status.Check, mapping.FieldsOf(l.Spec.Mapping.Columns)
	for i, field := range records.Fields {
		name := printable(wording.Clip(field.Name, shownBytes))
		row := slices.IndexFunc(records.Columns[i], func(cell batch.Cell) bool { return cell.Kind() != batch.NullCell })
		isKnown := slices.Contains(read, field.Name) || slices.ContainsFunc(check.NewFields, func(known NewField) bool { return known.Name == name })
		if row >= 0 && !isKnown && len(check.NewFields) < keptNewFields {
			example := wording.Clip(string(records.Columns[i][row].In(records.Data)), shownBytes/10)
			check.NewFields = append(check.NewFields, NewField{Name: name, Example: printable(example), SeenAt: l.Now})
		}
	}
}
