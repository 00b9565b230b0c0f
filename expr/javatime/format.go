package javatime

import (
	"strconv"
	"time"
)

// Append writes t, as seen in its own location, to the end of dst.
func (p *Pattern) Append(dst []byte, t time.Time) []byte {
	y, m, d := t.Date()
	h, minutes, seconds := t.Clock()
	for _, tok := range p.tokens {
		switch tok.letter {
		case 0:
			dst = append(dst, tok.literal...)
		case 'y':
			dst = appendYear(dst, y, tok.count)
		case 'Y':
			dst = appendYear(dst, max(y, 1-y), tok.count)
		case 'x':
			weekYear, _ := t.ISOWeek()
			dst = appendYear(dst, weekYear, tok.count)
		case 'w':
			_, week := t.ISOWeek()
			dst = appendPadded(dst, week, tok.count)
		case 'M':
			if tok.count > 2 {
				dst = appendName(dst, m.String(), tok.count)
			} else {
				dst = appendPadded(dst, int(m), tok.count)
			}
		case 'D':
			dst = appendPadded(dst, t.YearDay(), tok.count)
		case 'd':
			dst = appendPadded(dst, d, tok.count)
		case 'e':
			dst = appendPadded(dst, isoWeekday(t), tok.count)
		case 'E':
			dst = appendName(dst, t.Weekday().String(), tok.count)
		case 'a':
			dst = append(dst, "AP"[h/12], 'M')
		case 'H':
			dst = appendPadded(dst, h, tok.count)
		case 'k':
			dst = appendPadded(dst, (h+23)%24+1, tok.count)
		case 'K':
			dst = appendPadded(dst, h%12, tok.count)
		case 'h':
			dst = appendPadded(dst, (h+11)%12+1, tok.count)
		case 'm':
			dst = appendPadded(dst, minutes, tok.count)
		case 's':
			dst = appendPadded(dst, seconds, tok.count)
		case 'S':
			dst = appendPadded(dst, t.Nanosecond(), maxFieldWidth)[:len(dst)+tok.count]
		default:
			dst = appendZone(dst, t, tok)
		}
	}
	return dst
}

func appendPadded(dst []byte, value, width int) []byte {
	if value < 0 {
		dst, value = append(dst, '-'), -value
	}
	for rest := value / 10; rest > 0; rest /= 10 {
		width--
	}
	for ; width > 1; width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, int64(value), 10)
}

func appendYear(dst []byte, year, count int) []byte {
	if count == 2 {
		year = max(year, -year) % 100
	}
	return appendPadded(dst, year, count)
}

func appendName(dst []byte, name string, count int) []byte {
	if count < 4 {
		name = name[:3]
	}
	return append(dst, name...)
}

func appendZone(dst []byte, t time.Time, tok token) []byte {
	abbreviation, seconds := t.Zone()
	switch {
	case tok.letter == 'z':
		return append(dst, abbreviation...)
	case tok.count > 2:
		return append(dst, t.Location().String()...)
	default:
		return appendOffset(dst, seconds, tok.count == 2)
	}
}

func appendOffset(dst []byte, seconds int, colon bool) []byte {
	sign := byte('+')
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	dst = appendPadded(append(dst, sign), seconds/3600, 2)
	if colon {
		dst = append(dst, ':')
	}
	return appendPadded(dst, seconds/60%60, 2)
}
