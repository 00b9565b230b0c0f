package xlsx

import (
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"decant/formats/internal/source"
	"decant/problem"
)

// maxTokenBytes is far above the 32,767 characters that Excel allows in a cell.
const maxTokenBytes = 2 << 20

// part streams the XML of one file in the workbook, with bounds on the size of a token and on nesting.
type part struct {
	file    io.Closer
	bytes   boundedReader
	buffer  *bufio.Reader
	decoder *xml.Decoder
	depth   int
}

// boundedReader fails when too much is read between two calls of part.token.
type boundedReader struct {
	io.Reader
	sinceToken int
}

func (b *boundedReader) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if b.sinceToken += n; b.sinceToken > maxTokenBytes {
		return 0, cellTooLong()
	}
	return n, err
}

func cellTooLong() error {
	return problem.New(problem.Limit, "a cell is longer than the limit of %d MiB. Shorten it, or save the sheet as CSV.", maxTokenBytes>>20)
}

func (w *workbook) open(name string) (*part, error) {
	file, ok := w.files[strings.ToLower(name)]
	if !ok {
		return nil, fmt.Errorf("the part %s is missing", name)
	}
	stream, err := file.Open()
	if err != nil {
		return nil, err
	}
	return newPart(w.meter.Stream(formatName, stream), stream, 32<<10), nil
}

func newPart(content io.Reader, file io.Closer, bufferBytes int) *part {
	p := &part{file: file, bytes: boundedReader{Reader: content}}
	p.buffer = bufio.NewReaderSize(&p.bytes, bufferBytes)
	p.decoder = xml.NewDecoder(p.buffer)
	return p
}

// token returns the next token, and io.EOF only after the document's last element has closed.
func (p *part) token() (xml.Token, error) {
	p.bytes.sinceToken = 0
	token, err := p.decoder.RawToken()
	switch token.(type) {
	case xml.StartElement:
		if p.depth++; p.depth > source.MaxDepth {
			return nil, source.TooDeep("the workbook's XML")
		}
	case xml.EndElement:
		p.depth--
	}
	if errors.Is(err, io.EOF) && p.depth != 0 {
		err = io.ErrUnexpectedEOF
	}
	return token, err
}

// each calls visit for every element of a part as it opens.
func (w *workbook) each(name string, visit func(p *part, element xml.StartElement) error) error {
	p, err := w.open(name)
	if err != nil {
		return err
	}
	defer p.file.Close()
	for {
		token, err := p.token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if element, ok := token.(xml.StartElement); ok {
			err = visit(p, element)
		}
		if err != nil {
			return err
		}
	}
}

// text reads to the end of the element just opened and appends its text: its own if it is a <v> or <t>, and otherwise
// that of the <t> elements inside it, leaving out phonetic hints.
func (p *part) text(dst []byte, element string) ([]byte, error) {
	start, inside, phonetic := len(dst), element == "v" || element == "t", false
	for depth := p.depth; p.depth >= depth; {
		token, err := p.token()
		if err != nil {
			return dst, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			inside, phonetic = token.Name.Local == "t", phonetic || token.Name.Local == "rPh"
		case xml.EndElement:
			inside, phonetic = false, phonetic && token.Name.Local != "rPh"
		case xml.CharData:
			if inside && !phonetic {
				if dst = append(dst, token...); len(dst)-start > maxTokenBytes {
					return dst, cellTooLong()
				}
			}
		}
	}
	return dst, nil
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name && a.Name.Space != "xmlns" {
			return a.Value
		}
	}
	return ""
}

// unescape resolves the _x000D_ form in which a workbook stores characters that XML cannot hold.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	unit := func(s string) (rune, bool) {
		if len(s) < 7 || s[:2] != "_x" || s[6] != '_' {
			return 0, false
		}
		n, err := strconv.ParseUint(s[2:6], 16, 16)
		return rune(n), err == nil
	}
	var b strings.Builder
	for text != "" {
		r, ok := unit(text)
		size := 7
		if ok && utf16.IsSurrogate(r) {
			low, _ := unit(text[size:])
			r, size = utf16.DecodeRune(r, low), 14
			ok = r != utf8.RuneError
		}
		if ok {
			b.WriteRune(r)
			text = text[size:]
		} else {
			b.WriteByte(text[0])
			text = text[1:]
		}
	}
	return b.String()
}
