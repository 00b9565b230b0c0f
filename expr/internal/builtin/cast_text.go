package builtin

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"time"

	"decant/batch"
)

// trimControls removes spaces and control characters from both ends, as Java's trim does.
func trimControls(text []byte) []byte {
	return bytes.TrimFunc(text, func(c rune) bool { return c <= ' ' })
}

func textReader(to batch.Type) func(*Row, []byte) {
	switch to {
	case batch.Int, batch.Long:
		return readWhole
	case batch.Float, batch.Double:
		return readFraction
	case batch.BigDecimal:
		return readDecimal
	case batch.Boolean:
		return readBoolean
	case batch.Timestamp:
		return readTimestamp
	case batch.JSON:
		return readJSON
	default:
		return readHex
	}
}

func parseFraction(text []byte, bits int) (float64, bool) {
	if unsigned := bytes.TrimLeft(text, "+-"); !isNumeral(text) && string(unsigned) != "Infinity" && string(text) != "NaN" {
		return 0, false
	}
	value, err := strconv.ParseFloat(string(text), bits)
	return value, err == nil
}

func readWhole(r *Row, text []byte) {
	if value, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		r.addWhole(value)
	} else if value, ok := parseFraction(text, 64); ok && value != -(1<<63) { // a number just below the range rounds to its end
		r.addTruncated(value)
	} else if millis, ok := parseTimestamp(text); ok && r.Out.Type == batch.Long {
		r.addLong(millis)
	} else {
		r.Fail("%s is not a number of the type %s", quote(text), r.Out.Type)
	}
}

func readFraction(r *Row, text []byte) {
	bits := 64
	if r.Out.Type == batch.Float {
		bits = 32
	}
	value, ok := parseFraction(text, bits)
	if r.addDouble(value); !ok {
		r.Fail("%s is not a number of the type %s", quote(text), r.Out.Type)
	}
}

func readDecimal(r *Row, text []byte) {
	plain, ok := PlainDecimal(text)
	if r.addText(plain); !ok {
		r.Fail("%s is not a decimal number of at most %d digits", quote(text), maxDecimalDigits)
	}
}

func readBoolean(r *Row, text []byte) {
	value := string(text) == "1" || bytes.EqualFold(text, []byte("true"))
	if r.addBool(value); !value && string(text) != "0" && !bytes.EqualFold(text, []byte("false")) {
		r.Fail("%s is not true, false, 1 or 0", quote(text))
	}
}

func readTimestamp(r *Row, text []byte) {
	millis, ok := parseTimestamp(text)
	if r.addLong(millis); !ok {
		r.Fail("%s is not a time such as 2023-04-26 15:00:00; fromDateTime reads other spellings", quote(text))
	}
}

// parseTimestamp reads epoch milliseconds, a date, or a date and time that is in UTC unless it has an offset.
func parseTimestamp(text []byte) (int64, bool) {
	if len(text) < len("2006-1-2") || text[4] != '-' {
		millis, err := strconv.ParseInt(string(text), 10, 64)
		return millis, err == nil
	}
	layout := "2006-1-2"
	if at := bytes.IndexAny(text, " T"); at >= 0 {
		clock := text[at+1:]
		if layout = "2006-1-2 15:04"; text[at] == 'T' {
			layout = "2006-1-2T15:04"
		}
		zone := bytes.IndexAny(clock, "Z+-")
		if zone >= 0 {
			clock = clock[:zone]
		}
		if bytes.Count(clock, []byte(":")) == 2 {
			layout += ":05"
		}
		if zone >= 0 {
			layout += "Z07:00"
		}
	}
	t, err := time.ParseInLocation(layout, string(text), time.UTC)
	return t.UnixMilli(), err == nil
}

func readJSON(r *Row, text []byte) {
	if r.addText(text); !json.Valid(text) {
		r.Fail("%s is not valid JSON", quote(text))
	}
}

func readHex(r *Row, text []byte) {
	decoded, err := hex.AppendDecode(r.Out.Text, text)
	if r.addAppended(decoded); err != nil {
		r.Fail("%s is not pairs of hex digits", quote(text))
	}
}
