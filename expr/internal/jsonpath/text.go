package jsonpath

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"decant/expr/internal/javatext"
)

// Valid reports whether text is one JSON value. The rest of the package takes only such text.
func Valid(text []byte) bool { return json.Valid(text) }

// IsNumber reports whether a value is a number.
func IsNumber(value []byte) bool { return value[0] == '-' || value[0]-'0' <= 9 }

func isContainer(value []byte) bool { return value[0] == '{' || value[0] == '[' }

// Cursor steps through the values in an object or an array.
type Cursor struct {
	Value  []byte
	key    []byte
	rest   []byte
	object bool
}

// Children returns a cursor before the first value of an object or an array.
func Children(container []byte) Cursor {
	return Cursor{rest: container[1:], object: container[0] == '{'}
}

// Next moves to the next value, if there is one.
func (c *Cursor) Next() bool {
	if c.skip(); c.rest[0] == '}' || c.rest[0] == ']' {
		return false
	}
	if c.object {
		c.key = c.take()
		c.skip()
	}
	c.Value = c.take()
	return true
}

func (c *Cursor) skip() {
	for c.rest[0] <= ' ' || c.rest[0] == ',' || c.rest[0] == ':' {
		c.rest = c.rest[1:]
	}
}

func (c *Cursor) take() (value []byte) {
	end := valueLength(c.rest)
	value, c.rest = c.rest[:end], c.rest[end:]
	return value
}

func stringLength(text []byte) int {
	i := 1
	for ; text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i + 1
}

func valueLength(text []byte) int {
	if text[0] == '"' {
		return stringLength(text)
	}
	if !isContainer(text) {
		i := 1
		for i < len(text) && text[i] > ' ' && text[i] != ',' && text[i] != '}' && text[i] != ']' {
			i++
		}
		return i
	}
	for i, depth := 0, 0; ; i++ {
		switch text[i] {
		case '"':
			i += stringLength(text[i:]) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
}

const (
	escapeLetters = `"\bfnrt/`
	escaped       = "\"\\\b\f\n\r\t/"
)

// AppendUnquoted appends the text of a JSON string. Half a character becomes ?, as it does when Java stores it.
func AppendUnquoted(dst, quoted []byte) []byte {
	rest := quoted[1 : len(quoted)-1]
	for {
		before, after, found := bytes.Cut(rest, []byte(`\`))
		if dst = append(dst, before...); !found {
			return dst
		}
		if after[0] != 'u' {
			dst, rest = append(dst, escaped[strings.IndexByte(escapeLetters, after[0])]), after[1:]
			continue
		}
		c := hexUnit(after[1:])
		if rest = after[5:]; bytes.HasPrefix(rest, []byte(`\u`)) {
			if pair := utf16.DecodeRune(c, hexUnit(rest[2:])); pair != utf8.RuneError {
				c, rest = pair, rest[6:]
			}
		}
		if utf16.IsSurrogate(c) {
			c = '?'
		}
		dst = utf8.AppendRune(dst, c)
	}
}

func hexUnit(digits []byte) rune {
	unit, _ := strconv.ParseUint(string(digits[:4]), 16, 16) // valid JSON has four hex digits here
	return rune(unit)
}

// AppendQuoted appends text as a JSON string, with the escapes that Pinot writes.
func AppendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, c := range text {
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if i := strings.IndexByte(escaped, c); i >= 0 {
			dst = append(dst, '\\', escapeLetters[i])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789ABCDEF"[c&15])
		}
	}
	return append(dst, '"')
}

// AppendCompact appends a value as Pinot writes it after reading it: no spaces, and fractions spelled as doubles.
func AppendCompact(dst, value []byte) []byte {
	for len(value) > 0 {
		length := 1
		switch c := value[0]; {
		case c == '"':
			length = stringLength(value)
			if quoted := value[:length]; bytes.IndexByte(quoted, '\\') >= 0 {
				dst = AppendQuoted(dst, AppendUnquoted(nil, quoted))
			} else {
				dst = append(dst, quoted...)
			}
		case IsNumber(value):
			length = valueLength(value)
			dst = appendNumber(dst, value[:length])
		case c > ' ':
			dst = append(dst, c)
		}
		value = value[length:]
	}
	return dst
}

func appendNumber(dst, number []byte) []byte {
	if bytes.ContainsAny(number, ".eE") {
		if value, _ := strconv.ParseFloat(string(number), 64); !math.IsInf(value, 0) {
			return javatext.AppendFloat(dst, value, 64)
		}
	}
	return append(dst, number...)
}
