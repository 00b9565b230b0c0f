package literal

import "encoding/binary"

// ISOReader is the fast path for times such as 2006-01-02T15:04:05.000Z: the T may be a space, and the Z and any of the
// three decimals may be missing. It remembers the last date, which the next time mostly shares. The zero value is ready.
type ISOReader struct {
	date     [len("2006-01-02")]byte
	midnight int64
	isSet    bool
}

// Read gives what Moment.Scan and Millis would, or declines. Without an offset the time is a wall clock's.
func (r *ISOReader) Read(text []byte) (millis int64, hasOffset, ok bool) {
	const clockEnd = len("2006-01-02T15:04:05")
	if len(text) < clockEnd || len(text) > clockEnd+len(".000Z") || (text[10] != 'T' && text[10] != ' ') {
		return 0, false, false
	}
	if (!r.isSet || [10]byte(text) != r.date) && !r.setDate(text) {
		return 0, false, false
	}
	// A digit becomes its value and a colon zero; adding limits then carries whatever is too large into a high bit.
	const shape, limits, highs = 0x30303A30303A3030, 0x767A7F767A7F767D, 0x8080808080808080
	clock := binary.LittleEndian.Uint64(text[11:]) ^ shape
	pairs := clock*10 + clock>>8
	hour, minute, second := int64(byte(pairs)), int64(byte(pairs>>24)), int64(byte(pairs>>48))
	if (clock+limits|clock)&highs != 0 || hour > 23 {
		return 0, false, false
	}
	millis = r.midnight + (hour*3600+minute*60+second)*1000
	rest := text[clockEnd:]
	if hasOffset = text[len(text)-1] == 'Z'; hasOffset {
		rest = rest[:len(rest)-1]
	}
	if len(rest) == 0 {
		return millis, hasOffset, true
	}
	ok = rest[0] == '.' && len(rest) > 1 && len(rest) <= len(".000")
	for i := 1; ok && i < len(rest); i++ {
		millis, ok = millis+int64(rest[i]-'0')*powersOfTen[3-i], isDigit(rest[i])
	}
	return millis, hasOffset, ok
}

func (r *ISOReader) setDate(text []byte) bool {
	var m Moment
	if r.date, r.isSet = [10]byte(text), m.scanISODate(&cursor{text: text}); r.isSet {
		r.midnight, r.isSet = m.Millis(YearFirst)
	}
	return r.isSet
}
