package xlsx

import (
	"bytes"
	"unicode/utf8"
)

// Nearly all of a sheet is cells spelled in one plain way, which encoding/xml takes ten times as long to read. They are
// taken straight from the decoder's buffer. That is safe right after an end tag, when the decoder holds no bytes.

// storedCell is a <c> element: its attributes r, s and t, and its value.
type storedCell struct {
	reference, style, kind, value []byte
	formula                       bool
}

// plainCell takes the next element if it is all in the buffer and is <c r="" s="" t=""> around <v> or <is><t>. The
// result is valid until the part is read again.
func (p *part) plainCell() (c storedCell, ok bool) {
	all, _ := p.buffer.Peek(p.buffer.Buffered()) // which reads nothing
	rest := markup(all)
	if !rest.take("<c") {
		return c, false
	}
	c.reference, c.style, c.kind = rest.attribute(` r="`), rest.attribute(` s="`), rest.attribute(` t="`)
	switch {
	case rest.take("><v>"):
		c.value = rest.text('<')
		ok = rest.take("</v></c>")
	case rest.take("><is><t>"):
		c.value = rest.text('<')
		ok = rest.take("</t></is></c>")
	default:
		ok = rest.take("/>")
	}
	if ok {
		_, _ = p.buffer.Discard(len(all) - len(rest)) // they are there
	}
	return c, ok
}

// plainString is plainCell for a shared string, <si><t>.
func (p *part) plainString() (text []byte, ok bool) {
	all, _ := p.buffer.Peek(p.buffer.Buffered()) // which reads nothing
	rest := markup(all)
	if !rest.take("<si><t>") {
		return nil, false
	}
	if text = rest.text('<'); !rest.take("</t></si>") {
		return nil, false
	}
	_, _ = p.buffer.Discard(len(all) - len(rest)) // they are there
	return text, true
}

// markup is XML that is yet to be read. Once it has turned out not to be plain, it is empty.
type markup []byte

func (m *markup) take(prefix string) bool {
	if len(*m) < len(prefix) || string((*m)[:len(prefix)]) != prefix {
		return false
	}
	*m = (*m)[len(prefix):]
	return true
}

func (m *markup) attribute(opening string) (value []byte) {
	if m.take(opening) {
		value = m.text('"')
		m.take(`"`)
	}
	return value
}

// text reads up to the given byte, unless the decoder would change or refuse anything before it.
func (m *markup) text(end byte) []byte {
	all, isASCII := *m, true
	*m = nil
	for i, c := range all {
		switch {
		case c == end:
			if text := all[:i]; isASCII || utf8.Valid(text) && !bytes.Contains(text, []byte("\xEF\xBF")) { // as in U+FFFF
				*m = all[i:]
				return text
			}
			return nil
		case c < ' ' || c == '&' || c == '<' || c == '>':
			return nil
		case c >= utf8.RuneSelf:
			isASCII = false
		}
	}
	return nil
}
