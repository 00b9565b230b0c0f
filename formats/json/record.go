package json

import (
	"bytes"
	"fmt"
	"strconv"

	"decant/batch"
	"decant/formats/internal/source"
)

// The causes of faults.
const (
	causeSyntax    = "not valid JSON"
	causeNotObject = "not a JSON object"
	causeRepeat    = "a key is repeated with another value"
	causeEncoding  = "damaged text"
)

// key is what is known about one field's key.
type key struct {
	// spelling is the key as last written, through its colon, and follower the field that came next. Records mostly
	// repeat the one before, so one comparison usually replaces scanning, unescaping and hashing a key.
	spelling string
	follower int
	// record and slot say where the key was last seen, to catch one that is repeated.
	record int64
	slot   int
}

type member struct {
	field int
	cell  batch.Cell
}

// builder turns objects into rows. An object is scanned first and committed only if all is well with it, so that a
// bad record leaves neither cells nor fields behind.
type builder struct {
	scanner
	fields []batch.Field
	names  map[string]bool
	// keys has an entry for each field, then one for each of newKeys.
	keys    []key
	byText  map[string]int
	newKeys []string
	first   int

	record        int64
	members       []member
	cause, reason string
	scratch       []byte
}

// object scans the value at i into b.members and returns its end. Valid JSON that makes no row sets b.cause.
func (b *builder) object(out *batch.Records, i int) int {
	b.forgetNewKeys()
	b.members, b.cause = b.members[:0], ""
	b.record++
	if b.at(i) != '{' {
		b.cause, b.reason = causeNotObject, "A record must be an object, such as {\"id\": 1}."
		end, _ := b.value(i, 0)
		return end
	}
	if i = b.skipSpace(i + 1); b.at(i) == '}' {
		return i + 1
	}
	for previous := -1; ; {
		var field int
		if field, i = b.field(i, previous); i < 0 {
			return -1
		}
		start := b.skipSpace(i)
		b.escaped, b.rewrite = false, false
		var kind batch.Kind
		if i, kind = b.value(start, 1); i < 0 {
			return -1
		}
		b.add(out, field, b.cell(out, kind, start, i))
		previous = field
		switch i = b.skipSpace(i); b.at(i) {
		case '}':
			return i + 1
		case ',':
			i = b.skipSpace(i + 1)
		default:
			return b.fail(i, "a comma or }")
		}
	}
}

// field returns the field of the key at i, and the position after its colon.
func (b *builder) field(i, previous int) (field, next int) {
	guess := b.first
	if previous >= 0 {
		guess = b.keys[previous].follower
	}
	if guess < len(b.keys) {
		spelling := b.keys[guess].spelling
		if end := i + len(spelling); end <= len(b.data) && string(b.data[i:end]) == spelling {
			return guess, end
		}
	}
	end, next := b.key(i)
	if next < 0 {
		return 0, -1
	}
	var ok bool
	if b.scratch, ok = appendUnescaped(b.scratch[:0], b.data[i+1:end-1]); !ok {
		b.halfCharacter()
	}
	field, known := b.byText[string(b.scratch)]
	if !known {
		if len(b.keys) > source.MaxColumns {
			return len(b.keys) - 1, next // the record is refused; there is no need to remember more of it
		}
		field = len(b.keys)
		text := string(b.scratch)
		b.keys, b.newKeys, b.byText[text] = append(b.keys, key{spelling: string(b.data[i:next])}), append(b.newKeys, text), field
	}
	if previous >= 0 {
		b.keys[previous].follower = field
	} else {
		b.first = field
	}
	return field, next
}

func (b *builder) cell(out *batch.Records, kind batch.Kind, start, end int) batch.Cell {
	stored := len(out.Data)
	switch {
	case kind == batch.NullCell:
		return batch.Cell{}
	case kind == batch.StringCell && !b.escaped:
		return batch.NewCell(kind, start+1, end-1)
	case kind == batch.StringCell:
		var ok bool
		if out.Data, ok = appendUnescaped(out.Data, b.data[start+1:end-1]); !ok {
			b.halfCharacter()
		}
	case b.rewrite:
		out.Data = appendCompact(out.Data, b.data[start:end])
	default:
		return batch.NewCell(kind, start, end)
	}
	return batch.NewCell(kind, stored, len(out.Data))
}

func (b *builder) halfCharacter() {
	b.cause, b.reason = causeEncoding, "A \\u escape holds half of a character (a lone surrogate)."
}

func (b *builder) add(out *batch.Records, field int, cell batch.Cell) {
	k := &b.keys[field]
	if k.record != b.record {
		k.record, k.slot = b.record, len(b.members)
		b.members = append(b.members, member{field, cell})
		return
	}
	earlier := b.members[k.slot].cell
	if b.cause == "" && (earlier.Kind() != cell.Kind() || !bytes.Equal(earlier.In(out.Data), cell.In(out.Data))) {
		name := source.Printable(bytes.TrimRight([]byte(k.spelling), ": \t\r\n"))
		b.cause, b.reason = causeRepeat, fmt.Sprintf("The key %s appears twice with different values. Keep one, or rename the other.", name)
	}
}

func (b *builder) forgetNewKeys() {
	for _, text := range b.newKeys {
		delete(b.byText, text)
	}
	b.keys, b.newKeys = b.keys[:len(b.fields)], b.newKeys[:0]
}

// commit adds the scanned object to out.
func (b *builder) commit(out *batch.Records, line int64) {
	if len(b.newKeys) > 0 {
		for _, name := range b.newKeys {
			b.fields = append(b.fields, batch.Field{Name: b.uniqueName(name)})
		}
		b.newKeys = b.newKeys[:0]
		out.Widen(b.fields)
	}
	row := out.Len()
	out.Lines = append(out.Lines, line)
	for _, m := range b.members {
		out.Columns[m.field] = append(out.Columns[m.field], m.cell)
	}
	if len(b.members) < len(b.fields) {
		for i, column := range out.Columns {
			if len(column) == row {
				out.Columns[i] = append(column, batch.Cell{})
			}
		}
	}
}

// uniqueName names the next field. Only the empty key, or one that equals the name made up for it, is changed.
func (b *builder) uniqueName(text string) string {
	if text == "" {
		text = "column_" + strconv.Itoa(len(b.fields)+1)
	}
	name := text
	for n := 2; b.names[name]; n++ {
		name = text + "_" + strconv.Itoa(n)
	}
	b.names[name] = true
	return name
}
