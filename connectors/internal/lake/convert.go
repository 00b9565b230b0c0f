package lake

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"decant/batch"
	"decant/formats/parquet"
	"decant/wording"
)

// conversion appends the text of a stored value that is not null, as its table now has it. A nil one changes nothing.
type conversion func(dst []byte, kind batch.Kind, text []byte) ([]byte, batch.Kind)

// matcher finds a table's fields among a file's.
type matcher struct{ byID bool }

// find returns the index of a field's stored form, or -1.
func (m matcher) find(field Field, stored []parquet.Outline) int {
	if m.byID {
		return slices.IndexFunc(stored, func(o parquet.Outline) bool { return o.HasID && o.ID == field.ID })
	}
	if i := slices.IndexFunc(stored, func(o parquet.Outline) bool { return slices.Contains(field.Stored, o.Name) }); i >= 0 {
		return i
	}
	// Spark and Hive do not tell names apart by case.
	return slices.IndexFunc(stored, func(o parquet.Outline) bool {
		return slices.ContainsFunc(field.Stored, func(name string) bool { return strings.EqualFold(name, o.Name) })
	})
}

func (m matcher) conversion(t Type, stored parquet.Outline) (conversion, error) {
	switch {
	case t.Kind == Struct && stored.Members != nil:
		return m.structConversion(t.Members, stored.Members)
	case t.Kind == List && stored.Element != nil:
		return m.itemsConversion(*t.Element, *stored.Element)
	case t.Kind == Map && stored.Value != nil:
		return m.itemsConversion(*t.Element, *stored.Value)
	case t.Kind < Struct && stored.Members == nil && stored.Element == nil && stored.Value == nil:
		return scalarConversion(t, stored), nil
	}
	return nil, fmt.Errorf("%s does not have the shape that the table's schema gives it", wording.Value(stored.Name))
}

func scalarConversion(t Type, stored parquet.Outline) conversion {
	isExact := stored.Type == batch.BigDecimal || stored.Type == batch.Int || stored.Type == batch.Long
	switch {
	case t.Kind == Double && stored.Type == batch.Float:
		return widenFloat
	case t.Kind == Decimal && isExact && stored.Scale < t.Scale:
		padding := strings.Repeat("0", t.Scale-stored.Scale)
		if stored.Scale == 0 {
			padding = "." + padding
		}
		return withSuffix(padding)
	case t.Kind == Instant && stored.Type == batch.Timestamp && !stored.Zoned:
		return withSuffix("Z")
	case t.Kind == WallTime && stored.Zoned:
		return func(dst []byte, kind batch.Kind, text []byte) ([]byte, batch.Kind) {
			return append(dst, bytes.TrimSuffix(text, []byte("Z"))...), kind
		}
	case t.Kind == String && stored.Type == batch.Bytes:
		return bytesToString
	case t.Kind == String && stored.Type != batch.String && stored.Type != batch.JSON: // Hudi widens numbers to text.
		return func(dst []byte, _ batch.Kind, text []byte) ([]byte, batch.Kind) {
			return append(dst, text...), batch.StringCell
		}
	case t.Kind == UUID && stored.Type == batch.Bytes:
		return bytesToUUID
	}
	return nil
}

func widenFloat(dst []byte, kind batch.Kind, text []byte) ([]byte, batch.Kind) {
	f, _ := strconv.ParseFloat(string(text), 32) // The reader spelled it.
	return batch.AppendFloat(dst, f, 64), kind
}

func withSuffix(suffix string) conversion {
	return func(dst []byte, kind batch.Kind, text []byte) ([]byte, batch.Kind) {
		return append(append(dst, text...), suffix...), kind
	}
}

func bytesToString(dst []byte, kind batch.Kind, text []byte) ([]byte, batch.Kind) {
	if utf8.Valid(text) {
		kind = batch.StringCell
	}
	return append(dst, text...), kind
}

func bytesToUUID(dst []byte, kind batch.Kind, text []byte) ([]byte, batch.Kind) {
	if len(text) != 16 {
		return append(dst, text...), kind
	}
	return append(dst, SpellUUID(text)...), batch.StringCell
}

// SpellUUID writes 16 bytes in the usual five groups.
func SpellUUID(raw []byte) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", raw[:4], raw[4:6], raw[6:8], raw[8:10], raw[10:])
}

// nested converts a value within JSON, where bytes are in hex and what JSON has no type for is a string.
type nested struct {
	convert conversion
	stored  batch.Type
}

func (n nested) append(dst []byte, value gjson.Result) []byte {
	kind, text := batch.StringCell, []byte(value.Str)
	switch {
	case n.convert == nil || value.Type == gjson.Null:
		return append(dst, value.Raw...)
	case value.Type == gjson.JSON:
		dst, _ = n.convert(dst, batch.ObjectCell, []byte(value.Raw))
		return dst
	case value.Type != gjson.String:
		kind, text = batch.NumberCell, []byte(value.Raw)
	case n.stored == batch.Bytes:
		kind = batch.BinaryCell
		text, _ = hex.DecodeString(value.Str) // The reader spelled it.
	}
	text, kind = n.convert(nil, kind, text)
	return appendJSON(dst, kind, text)
}

func (m matcher) itemsConversion(t Type, stored parquet.Outline) (conversion, error) {
	convert, err := m.conversion(t, stored)
	if convert == nil {
		return nil, err
	}
	item := nested{convert, stored.Type}
	return func(dst []byte, kind batch.Kind, text []byte) ([]byte, batch.Kind) {
		dst = append(dst, text[0])
		start := len(dst)
		gjson.ParseBytes(text).ForEach(func(key, value gjson.Result) bool {
			if len(dst) > start {
				dst = append(dst, ',')
			}
			if text[0] == '{' {
				dst = append(append(dst, key.Raw...), ':')
			}
			dst = item.append(dst, value)
			return true
		})
		return append(dst, text[len(text)-1]), kind
	}, nil
}

func (m matcher) structConversion(fields []Field, stored []parquet.Outline) (conversion, error) {
	type member struct {
		nested
		// opening is the comma and the key. For a member that the file lacks, the value follows it.
		opening []byte
		index   int
	}
	members, same := make([]member, len(fields)), len(fields) == len(stored)
	for i, field := range fields {
		found := member{index: m.find(field, stored)}
		if i > 0 {
			found.opening = []byte{','}
		}
		found.opening = append(appendQuoted(found.opening, []byte(field.Name)), ':')
		if found.index < 0 {
			found.opening = appendJSON(found.opening, field.Default.Kind, []byte(field.Default.Text))
		} else if convert, err := m.conversion(field.Type, stored[found.index]); err != nil {
			return nil, err
		} else {
			found.nested = nested{convert, stored[found.index].Type}
		}
		members[i], same = found, same && found.index == i && found.convert == nil && stored[i].Name == field.Name
	}
	if same {
		return nil, nil
	}
	values := make([]gjson.Result, 0, len(stored))
	return func(dst []byte, kind batch.Kind, text []byte) ([]byte, batch.Kind) {
		values = values[:0]
		gjson.ParseBytes(text).ForEach(func(_, value gjson.Result) bool {
			values = append(values, value)
			return true
		})
		dst = append(dst, '{')
		for _, member := range members {
			if dst = append(dst, member.opening...); member.index >= 0 {
				dst = member.append(dst, values[member.index])
			}
		}
		return append(dst, '}'), kind
	}, nil
}
