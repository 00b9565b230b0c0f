package charset

import (
	"bytes"
	"encoding/binary"
	unicode16 "unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

// undecodable never occurs in UTF-8.
const undecodable = 0xFF

// decoder is a transform.Transformer to UTF-8 that marks damage, where those of x/text would write U+FFFD.
type decoder struct {
	transform.NopResetter
	// Either unit and order describe UTF-16 or UTF-32, or legacy decodes a code page.
	unit   int
	order  binary.ByteOrder
	legacy transform.Transformer

	singleByte, sawUTF8 bool
}

// Transform implements transform.Transformer.
func (d *decoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	if d.legacy == nil {
		return d.transformUnicode(dst, src, atEOF)
	}
	written, read, err = d.legacy.Transform(dst, src, atEOF)
	for rest := dst[:written]; ; {
		i := bytes.Index(rest, []byte("\uFFFD"))
		if i < 0 {
			break
		}
		rest[i], rest[i+1], rest[i+2] = undecodable, undecodable, undecodable
		rest = rest[i+3:]
	}
	if d.singleByte && !d.sawUTF8 {
		valid, damaged := countSequences(src[:read], false)
		d.sawUTF8 = valid > 2*damaged+1
	}
	return written, read, err
}

func (d *decoder) transformUnicode(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		if len(src)-read < 4 && !atEOF {
			return written, read, transform.ErrShortSrc
		}
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		r, size := d.nextRune(src[read:])
		if utf8.ValidRune(r) {
			written += utf8.EncodeRune(dst[written:], r)
		} else {
			dst[written] = undecodable
			written++
		}
		read += size
	}
	return written, read, nil
}

func (d *decoder) nextRune(src []byte) (r rune, size int) {
	switch {
	case len(src) < d.unit:
		return -1, len(src)
	case d.unit == 4:
		return rune(d.order.Uint32(src)), 4
	}
	r = rune(d.order.Uint16(src))
	if unicode16.IsSurrogate(r) && len(src) >= 4 {
		if pair := unicode16.DecodeRune(r, rune(d.order.Uint16(src[2:]))); pair != utf8.RuneError {
			return pair, 4
		}
	}
	return r, 2
}
