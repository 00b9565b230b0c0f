package arrowrows

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"decant/batch"
)

// Rescale turns the integer at dst[start:], whose last stored digits are a fraction, into a number with the wanted
// scale. It adds and drops only zeros. A negative stored scale stands for zeros left off.
func Rescale(dst []byte, start, stored, wanted int) []byte {
	if dst[start] == '-' {
		start++
	}
	if string(dst[start:]) == "0" {
		stored = 0
	}
	for ; stored > max(wanted, 0) && dst[len(dst)-1] == '0'; stored-- {
		dst = dst[:len(dst)-1]
	}
	for ; stored < max(wanted, 0); stored++ {
		dst = append(dst, '0')
	}
	if stored == 0 {
		return dst
	}
	for len(dst)-start <= stored {
		dst = slices.Insert(dst, start, '0')
	}
	return slices.Insert(dst, len(dst)-stored, '.')
}

// AppendTime appends t, in UTC, as a value of a Date, Clock, WallTime or Instant column.
func AppendTime(dst []byte, t time.Time, class Class) ([]byte, batch.Kind) {
	switch t = t.UTC(); class {
	case Date:
		return t.AppendFormat(dst, time.DateOnly), batch.TimeCell
	case Clock:
		return t.AppendFormat(dst, "15:04:05.999999999"), batch.StringCell
	case WallTime:
		dst = t.AppendFormat(dst, time.RFC3339Nano)
		return dst[:len(dst)-1], batch.TimeCell
	}
	return t.AppendFormat(dst, time.RFC3339Nano), batch.TimeCell
}

// AppendInterval appends an ISO 8601 duration, each of whose three parts has its own sign.
func AppendInterval(dst []byte, months, days, nanoseconds int64) []byte {
	dst = append(strconv.AppendInt(append(dst, 'P'), months, 10), 'M')
	dst = append(strconv.AppendInt(dst, days, 10), "DT"...)
	return append(Rescale(strconv.AppendInt(dst, nanoseconds, 10), len(dst), 9, Floating), 'S')
}

// AppendText appends text as valid UTF-8.
func AppendText(dst []byte, text string) []byte {
	if utf8.ValidString(text) {
		return append(dst, text...)
	}
	return append(dst, bytes.ToValidUTF8([]byte(text), []byte("\uFFFD"))...)
}

// AppendName appends the name of a JSON object's member and its colon.
func AppendName(dst []byte, name string) []byte {
	dst, _ = jsontext.AppendQuote(dst, name) // It reports bad UTF-8, which it has replaced.
	return append(dst, ':')
}

// Nest turns the cell at dst[start:] into a JSON value: times become strings, bytes hex, and NaN and the
// infinities, which JSON lacks, strings too.
func Nest(dst []byte, start int, kind batch.Kind) []byte {
	text, end := dst[start:], len(dst)
	switch {
	case kind == batch.NullCell:
		return append(dst, "null"...)
	case kind == batch.BoolCell, kind == batch.ObjectCell, kind == batch.ArrayCell, kind == batch.NumberCell && dst[end-1] <= '9':
		return dst
	case kind == batch.BinaryCell:
		dst = append(hex.AppendEncode(append(dst, '"'), text), '"')
	default:
		dst, _ = jsontext.AppendQuote(dst, text) // The text is valid UTF-8.
	}
	return append(dst[:start], dst[end:]...)
}
