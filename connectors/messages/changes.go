package messages

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"decant/batch"
	"decant/formats/json"
	"decant/stream"
	"decant/wording"
)

const (
	// maxScale is Postgres's, and maxUnscaledBytes holds its longest number.
	maxScale         = 16383
	maxUnscaledBytes = 64 << 10
	millisPerDay     = 24 * 60 * 60 * 1000
)

// changeReader reads a change event as its row. Package mapping spells the same for Pinot.
type changeReader struct {
	stream.Changes
	declared map[string]stream.Field
	infinite map[stream.Form]*regexp.Regexp
}

func newChangeReader(changes stream.Changes) *changeReader {
	r := &changeReader{Changes: changes, declared: map[string]stream.Field{}, infinite: map[stream.Form]*regexp.Regexp{}}
	for _, field := range changes.Fields {
		r.declared[field.Name] = field
	}
	for _, form := range stream.Forms() {
		if pattern := form.Infinite(); pattern != "" {
			r.infinite[form] = regexp.MustCompile(pattern)
		}
	}
	return r
}

// fields are those that every record has, even where there is no message.
func (r *changeReader) fields() (fields []batch.Field) {
	if len(r.Fields) == 0 {
		return nil // so that the row's own come first
	}
	for _, field := range slices.Concat(r.Fields, r.ExactKeys(), stream.OwnFields()) {
		fields = append(fields, batch.Field{Name: field.Name, Type: field.Type})
	}
	return fields
}

// read gives neither a record nor a Fault for a tombstone or an event that is about no row.
func (r *changeReader) read(message []byte, out *batch.Records) {
	if len(message) == 0 {
		out.Reset(nil)
		return
	}
	if json.ReadMessage(message, out); len(out.Faults) > 0 {
		return
	}
	event, isEvent := stream.ParseEvent(message)
	switch out.Reset(nil); {
	case !isEvent:
		reject(out, "not a change event", "The message is not one of Debezium's change events.")
	case event.Wrapped != r.Wrapped:
		reject(out, "another envelope", "The message differs from the others in whether it carries its schema. Keep value.converter.schemas.enable as it was.")
	case !event.Operation.HasRow():
	case event.Position < 0 || event.Database != r.Database:
		reject(out, "no log position", "The event has no position in the log of a "+string(r.Database)+" database, so it cannot be ordered.")
	default:
		r.readRow(event, out)
	}
}

func (r *changeReader) readRow(event stream.Event, out *batch.Records) {
	own := stream.OwnFields()
	seen := map[string]bool{own[0].Name: true, own[1].Name: true, own[2].Name: true}
	add := func(field stream.Field, kind batch.Kind, text string) {
		seen[field.Name] = true
		out.Fields = append(out.Fields, batch.Field{Name: field.Name, Type: field.Type})
		out.Columns = append(out.Columns, []batch.Cell{out.Store(kind, []byte(text))})
	}
	var fault string
	gjson.Parse(cmp.Or(event.After, event.Before)).ForEach(func(key, value gjson.Result) bool {
		isKey := slices.Contains(r.Key, key.Str)
		if seen[key.Str] || key.Str == "" || event.After == "" && !isKey {
			return true
		}
		field := r.declared[key.Str]
		field.Name = key.Str
		if infinite := r.infinite[field.Form]; infinite != nil && !isKey && infinite.MatchString(value.Raw) {
			value = gjson.Result{}
		}
		kind, text, ok := cellOf(field, value)
		if !ok {
			fault = fmt.Sprintf("The value %s of %s is not in the form %s, which the column had when this dataset was made.", wording.Value(value.String()), field.Name, field.Form)
		}
		add(field, kind, text)
		return ok
	})
	for _, field := range r.ExactKeys() {
		value := gjson.Get(cmp.Or(event.After, event.Before), gjson.Escape(strings.TrimPrefix(field.Name, stream.ExactPrefix)))
		if !seen[field.Name] {
			add(field, batch.NumberCell, strconv.FormatInt(exactPart(value), 10))
		}
	}
	add(own[0], batch.NumberCell, strconv.FormatInt(event.ChangedAt.UnixMilli(), 10))
	add(own[1], batch.NumberCell, strconv.FormatInt(event.Position, 10))
	add(own[2], batch.BoolCell, strconv.FormatBool(event.Operation == stream.Delete))
	if out.Lines = append(out.Lines, 1); fault != "" {
		reject(out, "a value in another form", fault)
	}
}

var finerDigits = regexp.MustCompile(stream.FinerDigits)

func exactPart(value gjson.Result) int64 {
	if digits := finerDigits.FindStringSubmatch(value.Str); digits != nil {
		nanos, _ := strconv.ParseInt((digits[1] + "00000")[:6], 10, 64) // The pattern has checked them.
		return nanos
	} else if value.Type == gjson.Number {
		return value.Int()
	}
	return 0
}

func cellOf(field stream.Field, value gjson.Result) (kind batch.Kind, text string, ok bool) {
	switch {
	case value.Type == gjson.Null:
		return batch.NullCell, "", true
	case field.Form.IsEpoch():
		text, ok = millisOf(field.Form, value.Raw)
		return batch.NumberCell, text, ok
	case field.Form.IsDecimal():
		if text, ok = decimalOf(field, value); field.Type == batch.String {
			return batch.StringCell, text, ok
		}
		return batch.NumberCell, text, ok
	case field.Form == stream.Base64:
		content, err := base64.StdEncoding.DecodeString(value.Str)
		return batch.BinaryCell, string(content), err == nil && value.Type == gjson.String
	case value.Type == gjson.String:
		return batch.StringCell, value.Str, true
	case value.Type == gjson.Number:
		return batch.NumberCell, value.Raw, true
	case value.IsObject():
		return batch.ObjectCell, value.Raw, true
	case value.IsArray():
		return batch.ArrayCell, value.Raw, true
	default:
		return batch.BoolCell, value.Raw, true
	}
}

// millisOf cuts towards 1970, as leaving digits off does in Pinot.
func millisOf(form stream.Form, digits string) (string, bool) {
	count, err := strconv.ParseInt(digits, 10, 64)
	switch form {
	case stream.Days:
		if count != int64(int32(count)) {
			return "", false
		}
		count *= millisPerDay
	case stream.Micros:
		count /= 1e3
	case stream.Nanos:
		count /= 1e6
	default:
	}
	return strconv.FormatInt(count, 10), err == nil
}

var plainDecimal = regexp.MustCompile(`^-?\d+(\.\d+)?$`)

func decimalOf(field stream.Field, value gjson.Result) (string, bool) {
	scale := int64(field.Scale)
	switch field.Form {
	case stream.Digits:
		return value.Str, plainDecimal.MatchString(value.Str)
	case stream.OwnScale:
		scale, value = value.Get("scale").Int(), value.Get("value")
	default:
	}
	content, err := base64.StdEncoding.DecodeString(value.Str)
	if err != nil || len(content) == 0 || len(content) > maxUnscaledBytes || scale < 0 || scale > maxScale {
		return "", false
	}
	unscaled, sign := new(big.Int).SetBytes(content), ""
	if content[0] >= 0x80 {
		unscaled.Sub(new(big.Int).Lsh(big.NewInt(1), uint(8*len(content))), unscaled)
		sign = "-"
	}
	digits := unscaled.String()
	if scale == 0 {
		return sign + digits, true
	}
	digits = strings.Repeat("0", max(0, int(scale)+1-len(digits))) + digits
	point := len(digits) - int(scale)
	return sign + digits[:point] + "." + digits[point:], true
}
