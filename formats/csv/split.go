package csv

import "bytes"

// syntax is how a file marks its fields. A zero quote or escape, or an empty delimiter, means that there is none.
type syntax struct {
	delimiter string
	quote     byte
	// escape makes the next quote or escape stand for itself. Doubled quotes are understood with or without it.
	escape byte
	// bareEscapes extends escape to unquoted fields, where it also protects delimiters and line breaks.
	bareEscapes bool
	// padded says that spaces around a field are layout; with a space as the delimiter, that runs of them are one.
	padded bool
}

// field is the span of one field's content, without its quotes.
type field struct {
	start, end      int
	quoted, escaped bool
}

type outcome uint8

const (
	wellFormed outcome = iota
	needsMore          // the text ends before the record does
	textAfterQuote
	unclosedQuote
)

// record is one split record. Its fields are valid until the next split.
type record struct {
	outcome outcome
	fields  []field
	// The record is text[start:end], and the next one starts at next.
	start, end, next int
	// breaks counts the line breaks inside the record.
	breaks int
	// badQuote is the position of the first closing quote that has text after it.
	badQuote int
}

// maxFields stops a line of nothing but delimiters from taking 24 bytes of memory for each. Fields past it are
// counted as one.
const maxFields = 1 << 15

// splitter is the plain reader of records: a byte at a time, any syntax, and it never changes the text.
type splitter struct {
	syntax
	stops  [256]bool
	fields []field
}

func newSplitter(s syntax) *splitter {
	p := &splitter{syntax: s}
	p.stops['\n'], p.stops['\r'] = true, true
	if s.delimiter != "" {
		p.stops[s.delimiter[0]] = true
	}
	if s.bareEscapes {
		p.stops[s.escape] = true
	}
	return p
}

// split reads the record at start. atEnd says that no text follows.
func (p *splitter) split(text []byte, start int, atEnd bool) record {
	rec := record{start: start}
	p.fields = p.fields[:0]
	i := start
	for {
		var f field
		f, i = p.field(text, i, &rec)
		if len(p.fields) < maxFields {
			p.fields = append(p.fields, f)
		} else if f.end > f.start {
			p.fields[maxFields-1] = f
		}
		if !p.delimiterAt(text, i) {
			break
		}
		i += len(p.delimiter)
	}
	rec.fields, rec.end, rec.next = p.fields, i, afterBreak(text, i)
	if !atEnd && (i == len(text) || i+1 == len(text) && text[i] == '\r') {
		rec.outcome = needsMore
	}
	return rec
}

// field reads the field at i, and returns it with the position of the delimiter or line break after it.
func (p *splitter) field(text []byte, i int, rec *record) (field, int) {
	if p.padded {
		i = p.skipPadding(text, i)
	}
	f := field{start: i}
	if p.quote != 0 && i < len(text) && text[i] == p.quote {
		f.start, f.quoted = i+1, true
		if f.end = p.closingQuote(text, &f, rec); f.end == len(text) {
			if rec.outcome == wellFormed {
				rec.outcome = unclosedQuote
			}
			return f, len(text)
		}
		if i = f.end + 1; !p.delimiterAt(text, i) {
			i = p.skipPadding(text, i)
		}
		if end := p.bareEnd(text, i, &f, rec); end > i {
			if rec.outcome == wellFormed {
				rec.outcome, rec.badQuote = textAfterQuote, f.end
			}
			i = end
		}
	} else {
		i = p.bareEnd(text, i, &f, rec)
		for f.end = i; p.padded && f.end > f.start && text[f.end-1] == ' '; {
			f.end--
		}
	}
	if p.padded && p.delimiter == " " {
		if end := p.skipPadding(text, i); end == len(text) || isBreak(text[end]) {
			i = end
		}
	}
	return f, i
}

func (p *splitter) skipPadding(text []byte, i int) int {
	for i < len(text) && (text[i] == ' ' || text[i] == '\t' && p.delimiter != "\t") {
		i++
	}
	return i
}

// closingQuote returns the position of the quote that closes f, or len(text).
func (p *splitter) closingQuote(text []byte, f *field, rec *record) int {
	for i := f.start; i < len(text); i++ {
		switch c := text[i]; {
		case c == p.quote:
			if i+1 == len(text) || text[i+1] != p.quote {
				return i
			}
			f.escaped = true
			i++
		case c == p.escape && c != 0 && i+1 < len(text) && p.escapes(text[i+1]):
			f.escaped = true
			if !isBreak(text[i+1]) {
				i++
			}
		case c == '\n' || c == '\r' && afterBreak(text, i) == i+1:
			rec.breaks++
		}
	}
	return len(text)
}

// bareEnd returns the end of the unquoted text at i.
func (p *splitter) bareEnd(text []byte, i int, f *field, rec *record) int {
	for ; i < len(text); i++ {
		c := text[i]
		switch {
		case !p.stops[c]:
		case isBreak(c) || p.delimiterAt(text, i):
			return i
		case p.bareEscapes && c == p.escape && i+1 < len(text) && p.escapes(text[i+1]):
			f.escaped = true
			if i++; isBreak(text[i]) {
				rec.breaks++
				i = afterBreak(text, i) - 1
			}
		}
	}
	return i
}

// escapes reports whether the escape character acts on c. Before anything else it is text, as in C:\data or \N.
func (s *syntax) escapes(c byte) bool {
	if c == s.escape || c == s.quote && c != 0 {
		return true
	}
	return s.bareEscapes && (isBreak(c) || s.delimiter != "" && c == s.delimiter[0])
}

func (s *syntax) delimiterAt(text []byte, i int) bool {
	if i >= len(text) || s.delimiter == "" || text[i] != s.delimiter[0] {
		return false
	}
	return len(s.delimiter) == 1 || bytes.HasPrefix(text[i:], []byte(s.delimiter))
}

// unescape rewrites the content of f in place and returns its new length.
func (s *syntax) unescape(content []byte, quoted bool) int {
	n := 0
	for i := 0; i < len(content); i++ {
		if c := content[i]; i+1 < len(content) && c != 0 && (c == s.quote && quoted || c == s.escape && s.escapes(content[i+1])) {
			i++
		}
		content[n] = content[i]
		n++
	}
	return n
}

// value returns a copy of what f holds.
func (s *syntax) value(text []byte, f field) string {
	if !f.escaped {
		return string(text[f.start:f.end])
	}
	content := bytes.Clone(text[f.start:f.end])
	return string(content[:s.unescape(content, f.quoted)])
}

func (s *syntax) values(text []byte, fields []field) []string {
	values := make([]string, len(fields))
	if len(fields) == 0 {
		return values
	}
	// One copy serves all fields.
	start := fields[0].start
	whole := string(text[start:max(start, fields[len(fields)-1].end)])
	for i, f := range fields {
		if f.escaped {
			values[i] = s.value(text, f)
		} else {
			values[i] = whole[f.start-start : f.end-start]
		}
	}
	return values
}

func isBreak(c byte) bool { return c == '\n' || c == '\r' }

// afterBreak returns the position after the line break at i, which may be the end of the text.
func afterBreak(text []byte, i int) int {
	switch {
	case i >= len(text):
		return len(text)
	case text[i] == '\r' && i+1 < len(text) && text[i+1] == '\n':
		return i + 2
	}
	return i + 1
}

// lineEnd returns the position of the first line break from i on, or len(text).
func lineEnd(text []byte, i int) int {
	for i < len(text) && !isBreak(text[i]) {
		i++
	}
	return i
}

// extent returns the number of fields up to the last one that is not blank.
func (r *record) extent(text []byte) int {
	n := len(r.fields)
	for n > 0 && len(bytes.Trim(text[r.fields[n-1].start:r.fields[n-1].end], " \t")) == 0 {
		n--
	}
	return n
}

// blank reports whether the record has nothing but delimiters and spaces. Empty quotes are a value: null.
func (r *record) blank(text []byte) bool {
	for _, f := range r.fields {
		if f.quoted || len(bytes.Trim(text[f.start:f.end], " \t\x1A")) > 0 {
			return false
		}
	}
	return true
}
