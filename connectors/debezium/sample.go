package debezium

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"decant/batch"
	"decant/connectors"
	"decant/connectors/messages"
	"decant/problem"
	"decant/stream"
)

// sampleRows spells some of the table's rows as the events of a snapshot, so that a preview needs no connector and no slot.
func (c *capture) sampleRows(ctx context.Context, limit int) ([]connectors.Message, error) {
	t, err := c.table(ctx, c.path)
	if err != nil {
		return nil, err
	}
	columns := t.captured()
	values, targets, selected := make([][]byte, len(columns)), make([]any, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		targets[i], selected[i] = &values[i], column.json
	}
	// Reading stops at the limit of bytes, not at the query's end.
	reading, stop := context.WithCancel(ctx)
	defer stop()
	var sample []connectors.Message
	size, now := 0, time.Now()
	err = eachRow(reading, c.db, targets, func() {
		event := snapshotEvent(c.dialect.database(), columns, values, now)
		if size += len(event); size > connectors.MaxMessageBytes {
			stop()
			return
		}
		sample = append(sample, connectors.Message{Offset: connectors.OffsetOf(int64(len(sample))), Value: event, Time: now})
	}, fmt.Sprintf("SELECT %s FROM %s LIMIT %d", strings.Join(selected, ", "), t.quoted, min(max(limit, 0), connectors.MaxMessages)))
	if size > connectors.MaxMessageBytes {
		return sample, nil
	}
	if err = c.fault(ctx, err); problem.CodeOf(err) == problem.Forbidden {
		all, _ := c.dialect.prerequisites(ctx, c, t) // Without them the error only lacks its SQL.
		if i := slices.IndexFunc(all, func(p connectors.Prerequisite) bool { return p.Kind == "select_right" && !p.Met }); i >= 0 {
			err = problem.New(problem.Forbidden, "%s Have an administrator run %s", all[i].Fault, strings.ReplaceAll(all[i].SQL, "\n", " ")).At("path")
		}
	}
	return sample, err
}

func snapshotEvent(database stream.Database, columns []column, values [][]byte, now time.Time) []byte {
	event := []byte(`{"after":{`)
	for i, column := range columns {
		name, _ := json.Marshal(column.Name) //nolint:errchkjson // a string always encodes
		if event = append(append(event, name...), ':'); values[i] == nil {
			event = append(event, "null"...)
		}
		if event = append(event, values[i]...); i < len(columns)-1 {
			event = append(event, ',')
		}
	}
	return fmt.Appendf(event, `},"source":{"connector":%q,"snapshot":"true","ts_ms":%d},"op":"r"}`, database, now.UnixMilli())
}

// Detect takes the types from the table, unless the messages carry their schema.
func (c *capture) Detect(ctx context.Context, sample []connectors.Message, chosen stream.Format) (stream.Format, error) {
	if chosen.Encoding != "" && chosen.Encoding != stream.JSON {
		return chosen, problem.New(problem.Invalid, "Changes are read as JSON. Leave the format to be detected.").At("format.encoding")
	}
	t, err := c.table(ctx, c.path)
	if err != nil {
		return chosen, err
	}
	if len(t.key) == 0 {
		all, _ := c.dialect.prerequisites(ctx, c, t) // Without them the error only lacks its SQL.
		mend := ""
		if i := slices.IndexFunc(all, func(p connectors.Prerequisite) bool { return p.Kind == "primary_key" }); i >= 0 {
			mend = ", or a new column: " + all[i].SQL[strings.Index(all[i].SQL, "\n")+1:]
		}
		return chosen, problem.New(problem.Invalid, "%s has no primary key, so a change cannot be matched with its row. Make one of columns that it has%s", c.path, mend).At("source.path")
	}
	known := chosen.Changes
	if known.Key = t.key; len(sample) == 0 && c.Managed() {
		known.Database = c.dialect.database()
	} else if len(sample) == 0 {
		return chosen, problem.New(problem.BadInput, "The topic %s has no messages, so it does not show how they are written. Change a row, and try again.", c.topic()).At("source.path")
	}
	changes, err := messages.DescribeChanges(sample, known)
	if err != nil {
		return chosen, err
	}
	if len(known.Fields) == 0 {
		changes.Fields = c.fieldsOf(t, changes, sample)
	}
	return stream.Format{Encoding: stream.JSON, Envelope: stream.Debezium, Changes: changes}, nil
}

func (c *capture) fieldsOf(t *table, changes stream.Changes, sample []connectors.Message) (fields []stream.Field) {
	if c.Managed() {
		for _, column := range t.captured() {
			fields = append(fields, messages.AsKeyed(column.Field, t.key))
		}
		return fields
	}
	written := map[string][]gjson.Result{}
	for _, message := range sample {
		event, _ := stream.ParseEvent(message.Value)
		gjson.Parse(event.After).ForEach(func(name, value gjson.Result) bool {
			if written[name.Str] = slices.Grow(written[name.Str], 1); value.Type != gjson.Null {
				written[name.Str] = append(written[name.Str], value)
			}
			return true
		})
	}
	for _, column := range t.captured() {
		values, isWritten := written[column.Name]
		// A schema calls a decimal that is written as text a string.
		if declared := changes.Field(column.Name); declared.Type != "" && (!column.exact || declared.Type != batch.String || declared.Form != "") {
			fields = append(fields, declared)
		} else if isWritten || len(written) == 0 {
			fields = append(fields, messages.AsKeyed(asWritten(column, values), t.key))
		}
	}
	return fields
}

var (
	decimalText = regexp.MustCompile(`^(-?\d+(\.\d+)?|NAN|(POSITIVE|NEGATIVE)_INFINITY)$`)
	hexText     = regexp.MustCompile(`^([0-9a-f]{2})*$`)
)

// asWritten tells from a column's values how someone else's connector is set to write it. Without values it assumes
// Debezium's defaults.
func asWritten(c column, values []gjson.Result) stream.Field {
	all := func(holds func(gjson.Result) bool) bool {
		return len(values) > 0 && !slices.ContainsFunc(values, func(value gjson.Result) bool { return !holds(value) })
	}
	matching := func(pattern *regexp.Regexp) bool {
		return all(func(v gjson.Result) bool { return v.Type == gjson.String && pattern.MatchString(v.Str) })
	}
	areNumbers, areText := all(func(v gjson.Result) bool { return v.Type == gjson.Number }), all(func(v gjson.Result) bool { return v.Type == gjson.String })
	field := c.Field
	switch {
	case c.exact && areNumbers && (!c.fixedScale || field.Scale > 0):
		return stream.Field{Name: c.Name, Type: batch.Double}
	case c.exact && (areNumbers || len(values) == 0 && strings.HasPrefix(c.sourceType, "bigint")):
		return stream.Field{Name: c.Name, Type: batch.Long}
	case c.exact && matching(decimalText):
		field.Form = stream.Digits
	case c.exact && c.fixedScale:
		field.Form = stream.Unscaled
	case c.exact:
		field.Form = stream.OwnScale
	case field.Form.IsEpoch() && areText:
		field.Form = stream.ISOTime
	case field.Form == stream.Millis || field.Form == stream.Micros:
		field.Form = unitOf(values, field.Form)
	case field.Form == stream.Base64 && matching(hexText) && slices.ContainsFunc(values, func(v gjson.Result) bool { return v.Str != "" }):
		field.Form = ""
	case field.Type == batch.Long && areText:
		field.Type = batch.String // an interval or a time of day, in ISO 8601
	}
	return field
}

// unitOf takes the unit under which most of the times are from 1973 to 5138, and otherwise the usual one.
func unitOf(values []gjson.Result, usual stream.Form) stream.Form {
	votes := map[stream.Form]int{}
	for _, value := range values {
		switch count := value.Int(); {
		case count >= 1e17:
			votes[stream.Nanos]++
		case count >= 1e14:
			votes[stream.Micros]++
		case count >= 1e11:
			votes[stream.Millis]++
		}
	}
	// The year 9999, which stands for "never" in many tables, looks like a recent one in the next unit. So does infinity.
	for _, form := range []stream.Form{stream.Millis, stream.Micros, stream.Nanos} {
		finer := form == stream.Nanos || form == stream.Micros && usual == stream.Millis
		if 2*votes[form] > len(values) && (!finer || !slices.ContainsFunc(values, isNever)) {
			return form
		}
	}
	return usual
}

func isNever(value gjson.Result) bool {
	return strings.HasPrefix(value.Raw, "2534") || strings.HasPrefix(value.Raw, "922337")
}
