package builtin

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"math/big"
	"net/url"
	"strconv"
	"unicode/utf8"

	"decant/batch"
)

func encodingFunctions() []Function {
	input, data := text("text"), binary("bytes")
	toBase64 := func(r *Row) { r.addAppended(base64.StdEncoding.AppendEncode(r.Out.Text, r.text(0))) }
	return []Function{{
		Name: "toUtf8", Help: "The bytes of the text in UTF-8.", Example: "toUtf8('é')", Result: "c3a9",
		Forms: forms(form(batch.Bytes, func(r *Row) { r.Copy(0) }, input)),
	}, {
		Name: "fromUtf8", Help: "The text that UTF-8 bytes spell. Other bytes fail the row.", Example: "fromUtf8(hexToBytes('c3a9'))", Result: "é",
		Forms: forms(form(batch.String, func(r *Row) { r.addValidText(r.text(0)) }, data)),
	}, {
		Name: "toAscii", Help: "The bytes of the text in ASCII, with ? for other characters.", Example: "fromUtf8(toAscii('café'))", Result: "caf?",
		Forms: forms(form(batch.Bytes, toASCII, input)),
	}, {
		Name: "toBase64", Help: "Bytes as Base64 text.", Example: "toBase64(toUtf8('hello'))", Result: "aGVsbG8=",
		Forms: forms(form(batch.String, toBase64, data)),
	}, {
		Name: "fromBase64", Help: "The bytes that Base64 text stands for.", Example: "fromUtf8(fromBase64('aGVsbG8='))", Result: "hello",
		Forms: forms(form(batch.Bytes, fromBase64, input)),
	}, {
		Name: "base64Encode", Help: "Like toBase64, but gives the text as bytes.", Example: "fromUtf8(base64Encode(toUtf8('hello')))", Result: "aGVsbG8=",
		Forms: forms(form(batch.Bytes, toBase64, data)),
	}, {
		Name: "base64Decode", Help: "Like fromBase64, but takes the text as bytes too.", Example: "base64Decode(toUtf8('AQI='))", Result: "0102",
		Forms: forms(
			form(batch.Bytes, fromBase64, data).spelled("fromBase64(fromUtf8({0}))"),
			form(batch.Bytes, fromBase64, input).spelled("fromBase64({0})"),
		),
	}, {
		Name: "hexToBytes", Help: "The bytes that hex digits stand for.", Example: "hexToBytes('CAFE')", Result: "cafe",
		Forms: forms(form(batch.Bytes, func(r *Row) { readHex(r, r.text(0)) }, input)),
	}, {
		Name: "bytesToHex", Help: "Bytes as hex digits.", Example: "bytesToHex(toUtf8('Hi'))", Result: "4869",
		Forms: forms(form(batch.String, func(r *Row) { r.addAppended(hex.AppendEncode(r.Out.Text, r.text(0))) }, data)),
	}, {
		Name: "hexDecimalToLong", Newer: true, Help: "The number that hex digits stand for, with or without 0x.", Example: "hexDecimalToLong('0xff')", Result: "255",
		Forms: forms(form(batch.Long, func(r *Row) {
			value, err := strconv.ParseInt(string(bytes.TrimPrefix(r.text(0), []byte("0x"))), 16, 64)
			if r.addLong(value); err != nil {
				r.Fail("%s is not a LONG in hex", quote(r.text(0)))
			}
		}, input)),
	}, {
		Name: "longToHexDecimal", Newer: true, Help: "A number in hex digits.", Example: "longToHexDecimal(255)", Result: "ff",
		Forms: forms(form(batch.String, func(r *Row) { r.addAppended(strconv.AppendUint(r.Out.Text, uint64(r.long(0)), 16)) }, long("number"))),
	}, {
		Name: "bigDecimalToBytes", Help: "A decimal number in Pinot's binary form.", Example: "bigDecimalToBytes('12.34')", Result: "000204d2",
		Forms: forms(form(batch.Bytes, decimalToBytes, text("number"))),
	}, {
		Name: "bytesToBigDecimal", OnOlder: "It gives text.", Help: "The decimal number in Pinot's binary form.", Example: "bytesToBigDecimal(hexToBytes('000204d2'))", Result: "12.34",
		Forms: forms(form(batch.BigDecimal, bytesToDecimal, data)),
	}, {
		Name: "toUUIDBytes", Newer: true, Help: "The 16 bytes of a UUID, or null for other text.",
		Example: "toUUIDBytes('123e4567-e89b-12d3-a456-426614174000')", Result: "123e4567e89b12d3a456426614174000",
		Forms: forms(form(batch.Bytes, toUUIDBytes, input)),
	}, {
		Name: "fromUUIDBytes", Newer: true, Help: "16 bytes as a UUID.",
		Example: "fromUUIDBytes(hexToBytes('123e4567e89b12d3a456426614174000'))", Result: "123e4567-e89b-12d3-a456-426614174000",
		Forms: forms(form(batch.String, fromUUIDBytes, data)),
	}, {
		Name: "encodeUrl", Help: "The text escaped for a URL's query.", Example: "encodeUrl('a b&c')", Result: "a+b%26c",
		Forms: forms(form(batch.String, encodeURL, input)),
	}, {
		Name: "decodeUrl", Help: "The text with a URL's escapes undone.", Example: "decodeUrl('a+b%26c')", Result: "a b&c",
		Forms: forms(form(batch.String, func(r *Row) {
			decoded, err := url.QueryUnescape(string(r.text(0)))
			if r.addValidText([]byte(decoded)); err != nil {
				r.Fail("%s has a %% without two hex digits", quote(r.text(0)))
			}
		}, input)),
	}}
}

func (r *Row) addValidText(text []byte) {
	if r.addText(text); !utf8.Valid(text) {
		r.Fail("%s is not UTF-8", quote(text))
	}
}

func toASCII(r *Row) {
	out := r.Out.Text
	for _, c := range r.text(0) {
		if c < utf8.RuneSelf {
			out = append(out, c)
		} else if utf8.RuneStart(c) {
			out = append(out, '?')
		}
	}
	r.addAppended(out)
}

func fromBase64(r *Row) {
	input, encoding := r.text(0), base64.RawStdEncoding
	if bytes.HasSuffix(input, []byte("=")) {
		encoding = base64.StdEncoding
	}
	decoded, err := encoding.AppendDecode(r.Out.Text, input)
	if r.addAppended(decoded); err != nil || bytes.ContainsAny(input, "\r\n") {
		r.Fail("%s is not Base64", quote(input))
	}
}

// decimalToBytes writes the scale in two bytes, then the digits as a two's complement number.
func decimalToBytes(r *Row) {
	unscaled, scale, ok := scanDecimal(trimControls(r.text(0)))
	if !ok {
		r.Fail("%s is not a decimal number of at most %d digits", quote(r.text(0)), maxDecimalDigits)
		return
	}
	negative := unscaled.Sign() < 0
	if negative {
		unscaled.Not(unscaled)
	}
	digits := unscaled.FillBytes(make([]byte, unscaled.BitLen()/8+1))
	if negative {
		invert(digits)
	}
	r.addAppended(append(append(r.Out.Text, byte(scale>>8), byte(scale)), digits...))
}

func invert(data []byte) {
	for i := range data {
		data[i] ^= 0xFF
	}
}

func bytesToDecimal(r *Row) {
	data := r.text(0)
	if len(data) < 3 || len(data) > maxDecimalDigits {
		r.Fail("%d bytes are not a decimal number in Pinot's form", len(data))
		return
	}
	scale, digits := int(int16(data[0])<<8|int16(data[1])), bytes.Clone(data[2:])
	if max(scale, -scale) > maxDecimalDigits {
		r.Fail("the bytes give a number of more than %d digits", maxDecimalDigits)
		return
	}
	negative := digits[0] >= 0x80
	if negative {
		invert(digits)
	}
	unscaled := new(big.Int).SetBytes(digits)
	if negative {
		unscaled.Not(unscaled)
	}
	r.addAppended(appendDecimal(r.Out.Text, unscaled, scale))
}

// uuidGroups has the bytes in each group of a UUID.
func uuidGroups() [5]int { return [...]int{4, 2, 2, 2, 6} }

func toUUIDBytes(r *Row) {
	rest, out := r.text(0), r.Out.Text
	valid := len(rest) == len("123e4567-e89b-12d3-a456-426614174000")
	for _, size := range uuidGroups() {
		var digits []byte
		var err error
		digits, rest, _ = bytes.Cut(rest, []byte("-"))
		out, err = hex.AppendDecode(out, digits)
		valid = valid && err == nil && len(digits) == 2*size
	}
	if r.addAppended(out); !valid {
		r.SetNull()
	}
}

func fromUUIDBytes(r *Row) {
	rest, out := r.text(0), r.Out.Text
	if len(rest) != 16 {
		r.Fail("a UUID has 16 bytes, not %d", len(rest))
		return
	}
	for _, size := range uuidGroups() {
		out, rest = append(hex.AppendEncode(out, rest[:size]), '-'), rest[size:]
	}
	r.addAppended(out[:len(out)-1])
}

// encodeURL differs from url.QueryEscape as Java does: it keeps * and escapes ~.
func encodeURL(r *Row) {
	const hexDigits = "0123456789ABCDEF"
	out := r.Out.Text
	for _, c := range r.text(0) {
		switch {
		case c|0x20-'a' < 26 || c-'0' <= 9 || c == '.' || c == '-' || c == '*' || c == '_':
			out = append(out, c)
		case c == ' ':
			out = append(out, '+')
		default:
			out = append(out, '%', hexDigits[c>>4], hexDigits[c&15])
		}
	}
	r.addAppended(out)
}
