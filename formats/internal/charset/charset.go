// Package charset turns text in any encoding that people save into UTF-8. What cannot be decoded comes out as
// bytes that are not valid UTF-8, so that the record holding it is rejected and nothing is silently replaced.
package charset

import (
	"bytes"
	"encoding/binary"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

	"decant/formats/internal/source"
)

// The Unicode encodings.
const (
	UTF8    = "utf-8"
	utf16   = "utf-16"
	utf16LE = "utf-16le"
	utf16BE = "utf-16be"
	utf32LE = "utf-32le"
	utf32BE = "utf-32be"
)

// BOM is the byte order mark in UTF-8.
const BOM = "\xEF\xBB\xBF"

// evidenceBytes is how much text, from the first byte that is not ASCII, decides between UTF-8 and a code page.
const evidenceBytes = 1 << 20

// Canonical returns the usual name of an encoding, and whether it is known.
func Canonical(name string) (string, bool) {
	switch name = strings.ToLower(strings.TrimSpace(name)); name {
	case utf16, utf32LE, utf32BE, "cp437", "cp850":
		return name, true
	case "utf16":
		return utf16, true
	case "utf-8-sig":
		return UTF8, true
	case "latin-1":
		name = "latin1"
	}
	encoding, err := htmlindex.Get(name)
	if err != nil {
		return "", false
	}
	name, err = htmlindex.Name(encoding)
	return name, err == nil && name != "replacement" && name != "x-user-defined"
}

// Reader yields a stream's text as UTF-8, without its byte order mark.
type Reader struct {
	raw *source.Input
	// text is nil for as long as everything has been ASCII, which leaves the encoding open.
	text    io.Reader
	name    string
	guessed *decoder
}

// NewReader reads raw in the named encoding, or when that is empty in the one that it detects.
// A byte order mark is believed before either.
func NewReader(raw *source.Input, name string) (*Reader, error) {
	head, _, err := raw.Fill(nil, 4096)
	if err != nil {
		return nil, err
	}
	name, _ = Canonical(name)
	marked, markSize := byteOrderMark(head)
	raw.Unread(head[markSize:])
	switch {
	case marked != "":
		name = marked
	case name == "":
		name = unmarkedUTF16(head)
	case name == utf16:
		if name = unmarkedUTF16(head); name == "" {
			name = utf16LE
		}
	}
	r := &Reader{raw: raw, name: UTF8}
	if name != "" {
		r.use(name)
	}
	return r, nil
}

// Name returns the encoding as far as it is known: text that has been ASCII so far counts as UTF-8.
func (r *Reader) Name() string { return r.name }

// Explain adds to info what a person should know about a guessed encoding.
func (r *Reader) Explain(info *source.Info) {
	if r.guessed == nil {
		return
	}
	info.Warn("The file is not UTF-8 and was read as %s. If letters look wrong, set the encoding.", r.name)
	if r.guessed.sawUTF8 {
		info.Warn("Part of the file looks like UTF-8 and came out garbled. Save all of it in one encoding.")
	}
}

// Read implements io.Reader.
func (r *Reader) Read(p []byte) (int, error) {
	if r.text != nil {
		return r.text.Read(p)
	}
	n, err := r.raw.Read(p)
	plain := asciiPrefix(p[:n])
	if plain == n {
		return n, err
	}
	// The letters just before the first accent are evidence too, so the undecided text starts with its word.
	for back := 0; plain > 0 && back < 16 && p[plain-1] > ' '; back++ {
		plain--
	}
	r.raw.Unread(p[plain:n])
	if err := r.decide(); err != nil {
		return plain, err
	}
	if plain == 0 {
		return r.text.Read(p)
	}
	return plain, nil
}

func (r *Reader) decide() error {
	evidence, atEnd, err := r.raw.Peek(64 << 10)
	if err != nil {
		return err
	}
	if _, damaged := countSequences(evidence, atEnd); damaged > 0 && !atEnd {
		if evidence, atEnd, err = r.raw.Peek(evidenceBytes); err != nil {
			return err
		}
	}
	if valid, damaged := countSequences(evidence, atEnd); valid >= damaged {
		r.use(UTF8)
	} else {
		r.guessed = r.use(guessCodePage(evidence))
	}
	return nil
}

func (r *Reader) use(name string) *decoder {
	r.name = name
	if name == UTF8 {
		r.text = r.raw
		return nil
	}
	d := newDecoder(name)
	r.text = transform.NewReader(r.raw, d)
	return d
}

func newDecoder(name string) *decoder {
	switch name {
	case utf16LE:
		return &decoder{unit: 2, order: binary.LittleEndian}
	case utf16BE:
		return &decoder{unit: 2, order: binary.BigEndian}
	case utf32LE:
		return &decoder{unit: 4, order: binary.LittleEndian}
	case utf32BE:
		return &decoder{unit: 4, order: binary.BigEndian}
	case "cp437":
		return &decoder{legacy: charmap.CodePage437.NewDecoder(), singleByte: true}
	case "cp850":
		return &decoder{legacy: charmap.CodePage850.NewDecoder(), singleByte: true}
	}
	encoding, _ := htmlindex.Get(name)
	_, singleByte := encoding.(*charmap.Charmap)
	return &decoder{legacy: encoding.NewDecoder(), singleByte: singleByte}
}

func byteOrderMark(head []byte) (name string, size int) {
	for _, mark := range [...]struct{ bytes, name string }{
		{BOM, UTF8}, {"\xFF\xFE\x00\x00", utf32LE}, {"\x00\x00\xFE\xFF", utf32BE}, {"\xFF\xFE", utf16LE}, {"\xFE\xFF", utf16BE},
	} {
		if bytes.HasPrefix(head, []byte(mark.bytes)) {
			return mark.name, len(mark.bytes)
		}
	}
	return "", 0
}

// unmarkedUTF16 recognises UTF-16 by the zero halves of its delimiters, digits and line breaks.
func unmarkedUTF16(head []byte) string {
	var little, big int
	for i := 0; i+1 < len(head); i += 2 {
		switch a, b := head[i], head[i+1]; {
		case b == 0 && a >= '\t' && a < utf8.RuneSelf:
			little++
		case a == 0 && b >= '\t' && b < utf8.RuneSelf:
			big++
		}
	}
	enough := max(len(head)/20, 2)
	switch {
	case little >= enough && little > 4*big:
		return utf16LE
	case big >= enough && big > 4*little:
		return utf16BE
	}
	return ""
}

func asciiPrefix(text []byte) int {
	word := binary.LittleEndian.Uint64
	i := 0
	for ; i+32 <= len(text); i += 32 {
		block := text[i : i+32]
		if (word(block)|word(block[8:])|word(block[16:])|word(block[24:]))&0x8080808080808080 != 0 {
			break
		}
	}
	for i < len(text) && text[i] < utf8.RuneSelf {
		i++
	}
	return i
}

// countSequences counts the characters beyond ASCII that are valid UTF-8, and the runs of bytes that are not.
func countSequences(text []byte, atEnd bool) (valid, damaged int) {
	for {
		text = text[asciiPrefix(text):]
		if len(text) == 0 || !atEnd && !utf8.FullRune(text) {
			return valid, damaged
		}
		_, size := utf8.DecodeRune(text)
		if size > 1 {
			valid++
		} else {
			damaged++
			// What is left of a character that was cut counts once.
			for size < min(len(text), 3) && !utf8.RuneStart(text[size]) {
				size++
			}
		}
		text = text[size:]
	}
}
