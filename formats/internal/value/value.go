// Package value spells the typed values of Parquet, Avro and Excel as cells and as JSON.
package value

import (
	"encoding/binary"
	"encoding/hex"
	"math/big"
	"strconv"
	"time"

	"decant/batch"
)

// MaxDecimalDigits bounds a decimal's scale and its size in bytes, since spelling one takes more than linear time.
const MaxDecimalDigits = 1000

// Decimal appends unscaled divided by ten to the power of scale, which is not negative.
func Decimal(dst []byte, unscaled int64, scale int) []byte {
	return placePoint(strconv.AppendInt(dst, unscaled, 10), len(dst), scale)
}

// DecimalBytes is Decimal for a big-endian two's complement number of any size.
func DecimalBytes(dst, unscaled []byte, scale int) []byte {
	negative := len(unscaled) > 0 && unscaled[0] >= 0x80
	var n int64
	if negative {
		n = -1
	}
	for len(unscaled) > 8 && unscaled[0] == byte(n) && unscaled[1] >= 0x80 == negative {
		unscaled = unscaled[1:]
	}
	if len(unscaled) <= 8 {
		for _, b := range unscaled {
			n = n<<8 | int64(b)
		}
		return Decimal(dst, n, scale)
	}
	wide := new(big.Int).SetBytes(unscaled)
	if negative {
		wide.Sub(wide, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
	}
	return placePoint(wide.Append(dst, 10), len(dst), scale)
}

// placePoint puts a point before the last scale digits of the whole number at dst[start:].
func placePoint(dst []byte, start, scale int) []byte {
	if scale == 0 {
		return dst
	}
	if dst[start] == '-' {
		start++
	}
	if digits := len(dst) - start; digits <= scale {
		zeros := scale + 1 - digits
		dst = append(dst, make([]byte, zeros)...)
		copy(dst[start+zeros:], dst[start:])
		for i := range zeros {
			dst[start+i] = '0'
		}
	}
	point := len(dst) - scale
	dst = append(dst, 0)
	copy(dst[point+1:], dst[point:])
	dst[point] = '.'
	return dst
}

// Date appends the day that is the given number of days after 1970-01-01.
func Date(dst []byte, days int64) []byte {
	return time.Unix(days*86400, 0).UTC().AppendFormat(dst, time.DateOnly)
}

// Timestamp appends the time that is n units after 1970 began, with Z if it is an instant and not a wall-clock time.
func Timestamp(dst []byte, n int64, unit time.Duration, instant bool) []byte {
	perSecond := int64(time.Second / unit)
	return Time(dst, time.Unix(n/perSecond, n%perSecond*int64(unit)), instant)
}

// Time appends t in UTC, with Z if it is an instant.
func Time(dst []byte, t time.Time, instant bool) []byte {
	dst = appendRFC3339(dst, t.UTC())
	if !instant {
		return dst[:len(dst)-1]
	}
	return dst
}

// appendRFC3339 gives what AppendFormat would for a time in UTC, with a shortcut for whole milliseconds.
func appendRFC3339(dst []byte, t time.Time) []byte {
	year, month, day := t.Date()
	if year < 0 || year > 9999 || t.Nanosecond()%1e6 != 0 {
		return t.AppendFormat(dst, time.RFC3339Nano)
	}
	hour, minute, second := t.Clock()
	millis := t.Nanosecond() / 1e6
	dst = append(dst, "0000-00-00T00:00:00.000"...)
	text := (*[23]byte)(dst[len(dst)-23:])
	put := func(at, pair int) { text[at], text[at+1] = '0'+byte(pair)/10, '0'+byte(pair)%10 }
	put(0, year/100)
	put(2, year%100)
	put(5, int(month))
	put(8, day)
	put(11, hour)
	put(14, minute)
	put(17, second)
	put(20, millis/10)
	text[22] += byte(millis % 10)
	if millis == 0 {
		return append(dst[:len(dst)-len(".000")], 'Z')
	}
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, 'Z')
}

// Clock appends a time of day or an elapsed time as 15:04:05.999999999. The hours may pass 23.
func Clock(dst []byte, sinceMidnight time.Duration) []byte {
	if sinceMidnight < 0 {
		dst, sinceMidnight = append(dst, '-'), -sinceMidnight
	}
	if sinceMidnight < 10*time.Hour {
		dst = append(dst, '0')
	}
	dst = strconv.AppendInt(dst, int64(sinceMidnight/time.Hour), 10)
	return time.Time{}.Add(sinceMidnight%time.Hour).AppendFormat(dst, ":04:05.999999999")
}

// UUID appends 16 bytes in the usual five groups.
func UUID(dst, raw []byte) []byte {
	for _, group := range [...][2]int{{0, 4}, {4, 6}, {6, 8}, {8, 10}} {
		dst = append(hex.AppendEncode(dst, raw[group[0]:group[1]]), '-')
	}
	return hex.AppendEncode(dst, raw[10:16])
}

// Interval appends 12 bytes of little-endian months, days and milliseconds as an ISO 8601 duration.
func Interval(dst, raw []byte) []byte {
	part := func(i int) int64 { return int64(binary.LittleEndian.Uint32(raw[4*i:])) }
	dst = append(strconv.AppendInt(append(dst, 'P'), part(0), 10), 'M')
	dst = append(strconv.AppendInt(dst, part(1), 10), "DT"...)
	return append(Decimal(dst, part(2), 3), 'S')
}

// JSON appends a cell as a JSON value: times as strings, bytes in hex, and NaN and the infinities, which JSON
// lacks, as strings too.
func JSON(dst []byte, kind batch.Kind, text []byte) []byte {
	switch kind {
	case batch.NullCell:
		return append(dst, "null"...)
	case batch.BinaryCell:
		return append(hex.AppendEncode(append(dst, '"'), text), '"')
	case batch.BoolCell, batch.ObjectCell, batch.ArrayCell:
		return append(dst, text...)
	case batch.NumberCell:
		if text[len(text)-1] <= '9' {
			return append(dst, text...)
		}
	}
	return Quote(dst, text)
}

// Quote appends text as a JSON string.
func Quote(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, c := range text {
		switch {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c == '\n':
			dst = append(dst, `\n`...)
		case c == '\t':
			dst = append(dst, `\t`...)
		case c < ' ':
			dst = hex.AppendEncode(append(dst, `\u00`...), []byte{c})
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
