package json

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"decant/batch"
	"decant/formats/internal/source"
)

// failure says why a scan stopped. Every method of scanner returns -1 once it has set one.
type failure uint8

const (
	failedSyntax failure = iota + 1
	failedShort          // the data ends inside the value
	failedDepth
)

// scanner checks JSON text against RFC 8259 and finds where its values end. It does not check UTF-8.
type scanner struct {
	data     []byte
	failure  failure
	failedAt int
	expected string
	// escaped is set by a string with a backslash, and rewrite by what appendCompact would change.
	escaped, rewrite bool
}

func (s *scanner) fail(at int, expected string) int {
	s.failure, s.failedAt, s.expected = failedSyntax, at, expected
	if at >= len(s.data) {
		s.failure, s.failedAt = failedShort, len(s.data)
	}
	return -1
}

// at returns the byte at i, or past the end 0, which no token holds.
func (s *scanner) at(i int) byte {
	if uint(i) < uint(len(s.data)) {
		return s.data[i]
	}
	return 0
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

func (s *scanner) skipSpace(i int) int {
	for i < len(s.data) && isSpace(s.data[i]) {
		s.rewrite = true
		i++
	}
	return i
}

// value returns the end and kind of the value at i, which lies inside depth containers.
func (s *scanner) value(i, depth int) (int, batch.Kind) {
	switch s.at(i) {
	case '"':
		return s.text(i), batch.StringCell
	case '{':
		return s.container(i, depth, '}'), batch.ObjectCell
	case '[':
		return s.container(i, depth, ']'), batch.ArrayCell
	case 't':
		return s.word(i, "true"), batch.BoolCell
	case 'f':
		return s.word(i, "false"), batch.BoolCell
	case 'n':
		return s.word(i, "null"), batch.NullCell
	}
	// Python writes these three. Inside a nested value, appendCompact turns them into strings.
	if word := nonFinite(s.at(i), s.at(i+1)); word != "" {
		s.rewrite = s.rewrite || depth > 1
		return s.word(i, word), batch.NumberCell
	}
	return s.number(i), batch.NumberCell
}

func nonFinite(first, second byte) string {
	switch {
	case first == 'N':
		return "NaN"
	case first == 'I':
		return "Infinity"
	case first == '-' && second == 'I':
		return "-Infinity"
	}
	return ""
}

func (s *scanner) word(i int, word string) int {
	for n := range len(word) {
		if s.at(i+n) != word[n] {
			return s.fail(i+n, word)
		}
	}
	return i + len(word)
}

func (s *scanner) number(i int) int {
	if s.at(i) == '-' {
		i++
	}
	if s.at(i) == '0' {
		i++
	} else if i = s.digits(i, "a value"); i < 0 {
		return -1
	}
	if s.at(i) == '.' {
		if i = s.digits(i+1, "a digit"); i < 0 {
			return -1
		}
	}
	if s.at(i)|0x20 == 'e' {
		if i++; s.at(i) == '+' || s.at(i) == '-' {
			i++
		}
		return s.digits(i, "a digit")
	}
	return i
}

func (s *scanner) digits(start int, expected string) int {
	i, data := start, s.data
	for i < len(data) && data[i]-'0' < 10 {
		i++
	}
	if i == start {
		return s.fail(i, expected)
	}
	return i
}

// text returns the position after the string that opens at i.
func (s *scanner) text(i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	data := s.data
	for i++; ; {
		for ; i+8 <= len(data); i += 8 {
			// Borrows can flag bytes after a quote, backslash or control character, but never before the first.
			w := binary.LittleEndian.Uint64(data[i:])
			if found := ((w ^ '"'*ones - ones) | (w ^ '\\'*ones - ones) | (w - ' '*ones)) &^ w & highs; found != 0 {
				i += bits.TrailingZeros64(found) / 8
				break
			}
		}
		switch c := s.at(i); {
		case c == '"':
			return i + 1
		case c == '\\':
			if i = s.escape(i); i < 0 {
				return -1
			}
		case c < ' ':
			return s.fail(i, "a closing quote")
		default:
			i++
		}
	}
}

func (s *scanner) escape(i int) int {
	s.escaped = true
	switch s.at(i + 1) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 2
	case 'u':
		for n := i + 2; n < i+6; n++ {
			if c := s.at(n); c-'0' > 9 && (c|0x20)-'a' > 5 {
				return s.fail(n, "a hexadecimal digit")
			}
		}
		return i + 6
	}
	return s.fail(i+1, "an escape such as \\n or \\\\")
}

// key returns the end of the key at i and the position after its colon.
func (s *scanner) key(i int) (end, next int) {
	if s.at(i) != '"' {
		return -1, s.fail(i, "a key in double quotes")
	}
	if end = s.text(i); end < 0 {
		return -1, -1
	}
	if next = s.skipSpace(end); s.at(next) != ':' {
		return -1, s.fail(next, "a colon")
	}
	return end, next + 1
}

func (s *scanner) container(i, depth int, closer byte) int {
	if depth >= source.MaxDepth {
		s.failure, s.failedAt = failedDepth, i
		return -1
	}
	if i = s.skipSpace(i + 1); s.at(i) == closer {
		return i + 1
	}
	for {
		if closer == '}' {
			if _, i = s.key(i); i < 0 {
				return -1
			}
		}
		if i, _ = s.value(s.skipSpace(i), depth+1); i < 0 {
			return -1
		}
		switch i = s.skipSpace(i); s.at(i) {
		case closer:
			return i + 1
		case ',':
			i = s.skipSpace(i + 1)
		default:
			return s.fail(i, "a comma or "+string(closer))
		}
	}
}

// appendUnescaped appends the value of a checked string, given without its quotes. It fails on half a surrogate pair.
func appendUnescaped(dst, text []byte) (_ []byte, ok bool) {
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c != '\\' {
			dst = append(dst, c)
			continue
		}
		i++
		switch c = text[i]; c {
		case 'b':
			c = '\b'
		case 'f':
			c = '\f'
		case 'n':
			c = '\n'
		case 'r':
			c = '\r'
		case 't':
			c = '\t'
		case 'u':
			r := hexRune(text[i+1:])
			if i += 4; utf16.IsSurrogate(r) {
				if i+6 >= len(text) || text[i+1] != '\\' || text[i+2] != 'u' {
					return dst, false
				}
				if r = utf16.DecodeRune(r, hexRune(text[i+3:])); r == utf8.RuneError {
					return dst, false
				}
				i += 6
			}
			dst = utf8.AppendRune(dst, r)
			continue
		}
		dst = append(dst, c)
	}
	return dst, true
}

func hexRune(digits []byte) rune {
	n, _ := strconv.ParseUint(string(digits[:4]), 16, 16) // the scanner has checked them
	return rune(n)
}

// appendCompact appends a checked value without the white space between its tokens.
func appendCompact(dst, value []byte) []byte {
	s := scanner{data: value}
	for i := 0; i < len(value); {
		end := i + 1
		if value[i] == '"' {
			end = s.text(i)
		}
		if word := nonFinite(value[i], s.at(i+1)); word != "" {
			dst, end = strconv.AppendQuote(dst, word), i+len(word)
		} else if !isSpace(value[i]) {
			dst = append(dst, value[i:end]...)
		}
		i = end
	}
	return dst
}
