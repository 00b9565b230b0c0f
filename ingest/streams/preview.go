// Package streams makes and watches tables that Pinot fills from a stream. Pinot does the consuming; this package
// previews a sample, creates the table, and judges from offsets and segment states how it is doing.
package streams

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"decant/batch"
	"decant/connectors"
	"decant/dataset"
	"decant/ingest"
	"decant/ingest/spool"
	"decant/mapping"
	"decant/pinot"
	"decant/problem"
	"decant/stream"
)

// arrivalColumn is the time column of messages that carry no time.
const arrivalColumn = "ingested_at"

// Sample is some messages of a stream, decoded.
type Sample struct {
	Format   stream.Format
	name     string
	messages []connectors.Message
	spooled  []byte
}

// Decode reads messages in the draft's format, detecting what that leaves open. With an error about the format, the
// Sample has what was detected.
func Decode(ctx context.Context, source connectors.MessageSource, draft dataset.Spec, messages []connectors.Message) (Sample, error) {
	s := Sample{Format: draft.Stream.Format, name: draft.Source.Path, messages: messages}
	if _, isPinots := source.(connectors.StreamSource); draft.Stream.HasChanges() && !isPinots {
		return s, problem.New(problem.Invalid, "Changes need an upsert table, which Pinot must fill itself. Leave the envelope out, or send the events through Kafka.").At("stream.format.envelope")
	}
	database, knowsColumns := source.(connectors.ChangeSource)
	if knowsColumns {
		source = database.Capture(draft.Source.Path, "")
	}
	if len(messages) == 0 && !knowsColumns && (draft.Mapping.IsOpen() || !draft.IsStream()) {
		return s, problem.New(problem.BadInput, "%s has no messages yet, so there is nothing to infer columns from. Write a few and try again, "+
			"or give a Spec that has the format and every column.", s.name).At("source.path")
	}
	var err error
	if len(messages) > 0 || knowsColumns {
		if s.Format, err = source.Detect(ctx, messages, draft.Stream.Format); err != nil {
			return s, inStream(err)
		}
	}
	records, err := source.Decode(ctx, messages, s.Format)
	if err != nil {
		return s, inStream(err)
	}
	var content bytes.Buffer
	writer := spool.NewWriter(&content)
	err = cmp.Or(writer.Add(records), writer.Close())
	s.spooled = content.Bytes()
	return s, err
}

// inStream moves the faults of a Format to their place in the Spec.
func inStream(err error) error {
	for _, fault := range problem.All(err) {
		if strings.HasPrefix(fault.Field, "format") {
			fault.Field = "stream." + fault.Field
		}
	}
	return err
}

// records returns a copy that the caller may reshape.
func (s Sample) records() (*batch.Records, error) {
	var records batch.Records
	return &records, spool.NewReader(bytes.NewReader(s.spooled)).Next(&records)
}

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

func (s Sample) inspect(ctx context.Context, draft dataset.Spec, options ingest.InspectOptions) (*ingest.Report, error) {
	input := ingest.Input{
		Name: s.name, Size: int64(len(s.spooled)), Spooled: true,
		Open: func(context.Context) (ingest.File, error) { return memoryFile{bytes.NewReader(s.spooled)}, nil },
	}
	return ingest.Inspect(ctx, []ingest.Input{input}, draft, options)
}

// Preview reports what Pinot would store of the sample. The Report's Spec is fitted to the release, and its Problems
// include what that release cannot express.
func (s Sample) Preview(ctx context.Context, draft dataset.Spec, release pinot.Capabilities, options ingest.InspectOptions) (*ingest.Report, error) {
	draft = draft.Clone()
	draft.Stream.Format, options.Sample = s.Format, false
	changeNotes := s.followChanges(&draft, release)
	if err := draft.Validate(); err != nil {
		return nil, err
	}
	notes, err := s.fit(ctx, &draft, release, options)
	if err != nil {
		return nil, err
	}
	report, err := s.inspect(ctx, draft, options)
	if err != nil {
		return nil, err
	}
	report.Format, report.Sampled, report.Warnings = string(s.Format.Encoding), true, slices.Concat(changeNotes, notes, report.Warnings)
	report.Files[0].Format = report.Format
	s.place(report.Rejects)
	for _, cause := range report.RejectCauses {
		s.place(cause.Examples)
	}
	if len(report.Problems)+len(report.Choices) == 0 {
		translation, err := s.translate(report.Spec, release)
		if report.Problems = problem.All(err); err == nil {
			report.Warnings = append(report.Warnings, translation.Warnings...)
		} else if len(report.Problems) == 0 {
			return nil, err
		}
	}
	return report, nil
}

// translate also fails if Pinot would store any of the sample otherwise than a preview shows.
func (s Sample) translate(spec dataset.Spec, release pinot.Capabilities) (*mapping.Translation, error) {
	translation, err := mapping.Translate(spec, release)
	if err != nil {
		return nil, err
	}
	records, err := s.records()
	if err != nil {
		return nil, err
	}
	return translation, translation.Check(records)
}

// fit writes into the draft what Pinot must be told, as found by a first inference.
func (s Sample) fit(ctx context.Context, draft *dataset.Spec, release pinot.Capabilities, options ingest.InspectOptions) (notes []string, err error) {
	// The draft's settings and expressions may use the names that are about to be given.
	plain := dataset.Spec{Source: draft.Source, Mapping: draft.Mapping, Stream: dataset.Stream{Format: s.Format}}
	first, err := s.inspect(ctx, plain, options)
	if err != nil {
		plain.Mapping.Filter, plain.Mapping.AddFields = "", draft.Mapping.IsOpen()
		plain.Mapping.Columns = slices.DeleteFunc(slices.Clone(plain.Mapping.Columns), dataset.Column.IsDerived)
		if first, err = s.inspect(ctx, plain, options); err != nil {
			return nil, nil //nolint:nilerr // The second inference meets the same fault, and places it in the whole draft.
		}
	}
	records, err := s.records()
	if err != nil {
		return nil, err
	}
	if _, err := mapping.NewReshaper(&draft.Mapping).Apply(records); err != nil {
		return nil, err
	}
	for _, fitting := range mapping.Fit(first.Spec, records, release) {
		pin(draft, fitting)
		if note := fitting.Note(); note != "" {
			notes = append(notes, note)
		}
	}
	if _, isTaken := first.Spec.Mapping.Column(arrivalColumn); first.TimeColumn == "" && !isTaken && len(first.Choices) == 0 &&
		(draft.Table.TimeColumn == "" || draft.Table.TimeColumn == arrivalColumn) {
		draft.Mapping.Set(dataset.Column{Name: arrivalColumn, Expression: "toTimestamp(now())", Role: dataset.DateTime})
		draft.Table.TimeColumn = arrivalColumn
		notes = append(notes, "The messages carry no time, and a stream table needs one. Column "+arrivalColumn+" holds when Pinot read each message.")
	}
	return notes, nil
}

// pin records a fitting in the draft's entry for that field, and leaves the rest of the entry as a person chose it.
func pin(draft *dataset.Spec, f mapping.Fitting) {
	columns := draft.Mapping.Columns
	i := slices.IndexFunc(columns, func(c dataset.Column) bool {
		return !c.IsDerived() && dataset.MatchKey(c.Field()) == dataset.MatchKey(f.Before.Field()) && (c.Name == "" || c.Name == f.Before.Name)
	})
	if i < 0 {
		draft.Mapping.AddFields = draft.Mapping.IsOpen()
		i, draft.Mapping.Columns = len(columns), append(draft.Mapping.Columns, dataset.Column{})
	}
	c, after := &draft.Mapping.Columns[i], f.After
	c.Name, c.Source, c.Type = after.Name, after.Field(), after.Type
	c.TimeFormat, c.TimeZone, c.DecimalMark, c.NullValues = after.TimeFormat, after.TimeZone, after.DecimalMark, after.NullValues
	if after.Name != f.Before.Name {
		draft.Table.RenameColumn(f.Before.Name, after.Name)
		draft.Stream.RenameColumn(f.Before.Name, after.Name)
	}
}

// place names each reject by its partition and offset, in place of its number in the sample.
func (s Sample) place(rejects []ingest.Reject) {
	for i, reject := range rejects {
		if reject.File != s.name || reject.Line < 1 || reject.Line > int64(len(s.messages)) {
			continue
		}
		message := s.messages[reject.Line-1]
		rejects[i].File = fmt.Sprintf("partition %d, offset %s", message.Partition, message.Offset)
	}
}
