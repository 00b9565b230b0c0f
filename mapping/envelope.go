package mapping

import (
	"fmt"
	"slices"
	"strings"

	"decant/dataset"
	"decant/expr"
	"decant/stream"
)

// isRecordField reports whether the records that Pinot gets have a field of this name, for which it would skip a transform.
// Those of a stream of changes have only the envelope's.
func isRecordField(spec *dataset.Spec, name string, columns ...dataset.Column) bool {
	if spec.Stream.HasChanges() {
		return slices.Contains(spec.Stream.Format.Changes.EnvelopeFields(), name)
	}
	return slices.Contains(FieldsOf(columns), name)
}

// sourceOf spells the value that a Mapper gets for a field.
func sourceOf(spec *dataset.Spec, field string) string {
	if spec.Stream.HasChanges() && field != "" {
		return envelope(spec.Stream.Format.Changes).value(field)
	}
	return quoteName(field)
}

// envelope spells for Pinot what package messages reads from a change event. It uses nothing that Pinot 0.11 lacks, so
// no CASE and no coalesce.
type envelope stream.Changes

// at returns the arguments of a jsonPath function for a part of the envelope, or for what is under it.
func (e envelope) at(part string, keys ...string) string {
	if e.Wrapped {
		part, keys = "payload", append([]string{part}, keys...)
	}
	var path strings.Builder
	for _, key := range keys {
		path.WriteString("['" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(key) + "']")
	}
	return quoteName(part) + ", " + expr.PinotText("$"+path.String())
}

func (e envelope) operation() string {
	if e.Wrapped {
		return "jsonPathString(" + e.at("op") + ", '')"
	}
	return quoteName("op")
}

// lacksRow is true of an event such as a TRUNCATE.
func (e envelope) lacksRow() string {
	return "NOT contains('|r|c|u|d|', concat('|', '|', " + e.operation() + "))"
}

func (e envelope) position() string {
	if e.Database == stream.MySQL {
		return fmt.Sprintf(`concat(regexpExtract(jsonPathString(%s, ''), '\d+$', 0, ''), lpad(jsonPathString(%s, '0'), %d, '0'), '')`,
			e.at("source", "file"), e.at("source", "pos"), stream.FilePositionDigits)
	}
	// The operation's letter becomes a leading zero, and a snapshot's takes the position with it.
	return "regexpReplace(concat(" + e.operation() + ", jsonPathString(" + e.at("source", "lsn") + ", '0'), ''), '^(r.*|.)', '0')"
}

// member returns a value of the row. That of a key is text, and comes from the row before when there is none after.
func (e envelope) member(keys ...string) string {
	if slices.Contains(e.Key, keys[0]) {
		return "jsonPathString(" + e.at("after", keys...) + ", jsonPathString(" + e.at("before", keys...) + ", ''))"
	}
	return "jsonPath(" + e.at("after", keys...) + ")"
}

func (e envelope) value(name string) string {
	switch name {
	case stream.ChangedAtField:
		return "jsonPath(" + e.at("source", "ts_ms") + ")"
	case stream.PositionField:
		return e.position()
	case stream.DeletedField:
		return "startsWith(" + e.operation() + ", 'd')"
	}
	if key, isExact := strings.CutPrefix(name, stream.ExactPrefix); isExact && slices.Contains(e.Key, key) {
		if stream.Changes(e).Field(key).Form == stream.ISOTime {
			return "rpad(regexpExtract(" + e.member(key) + ", " + expr.PinotText(stream.FinerDigits) + ", 1, '0'), 6, '0')"
		}
		return e.member(key)
	}
	field, value := stream.Changes(e).Field(name), e.member(name)
	if infinite := field.Form.Infinite(); infinite != "" && !slices.Contains(e.Key, name) {
		value = "jsonPath(concat('[', ']', regexpReplace(jsonFormat(" + value + "), " + expr.PinotText(infinite) + ", 'null')), '$[0]')"
	}
	// Division would go through a double, which holds neither nanoseconds nor the microseconds of distant years.
	const cut = `regexpReplace(%s, '^(-?)(\d*?)\d{1,%d}$', '$1\0$2')`
	// Pinot's own form of a decimal is Debezium's, after two bytes of scale.
	const decimal = "bytesToBigDecimal(hexToBytes(concat('%04x', bytesToHex(fromBase64(%s)), '')))"
	switch field.Form {
	case stream.Days:
		return "fromEpochDays(" + value + ")"
	case stream.Micros:
		return fmt.Sprintf(cut, value, 3)
	case stream.Nanos:
		return fmt.Sprintf(cut, value, 6)
	case stream.Unscaled:
		return fmt.Sprintf(decimal, field.Scale, value)
	case stream.OwnScale:
		return "concat(" + fmt.Sprintf(decimal, 0, e.member(name, "value")) + ", " + e.member(name, "scale") + ", 'E-')"
	case stream.Base64:
		return "fromBase64(" + value + ")"
	default:
		return value
	}
}

// guardChanges returns the test for events that make no row. It also refuses what would have Pinot drop a delete, in
// which all but the key is null.
func (t *Translation) guardChanges() []string {
	if !t.spec.Stream.HasChanges() {
		return nil
	}
	changes := t.spec.Stream.Format.Changes
	t.linker.faults = append(t.linker.faults, t.spec.ChangeFaults()...)
	for i, r := range t.readings {
		if r == nil || r.ifNull == "" {
			continue
		}
		if !slices.ContainsFunc(append(changes.KeyFields(), stream.OwnFields()...), func(f stream.Field) bool { return f.Name == r.column.Field() }) {
			t.linker.faults.Add(dataset.ColumnPath(i, "default"), "A delete has no value for column %s. %s.", r.column.Name, r.ifNull)
		}
	}
	return []string{"(" + envelope(changes).lacksRow() + ")"}
}
