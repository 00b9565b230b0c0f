package literal

import (
	"encoding/binary"
	"math/bits"
)

// Short is a number of at most 18 digits in its simplest spelling: Units × 10^-Scale.
type Short struct {
	Units int64
	Scale int
}

const shortDigits = 18

// ScanShort is the fast path: it accepts -12.50 and nothing fancier, not even a leading zero.
func ScanShort(text []byte) (number Short, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > shortDigits || (text[0] == '0' && len(text) > 1 && text[1] != '.') {
		return Short{}, false
	}
	if len(text) <= 8 && cap(text) >= 8 {
		number, ok = scanEight(binary.LittleEndian.Uint64(text[:8]), len(text))
	} else {
		number, ok = scanDigits(text)
	}
	if negative {
		number.Units = -number.Units
	}
	return number, ok
}

// scanDigits reads digits with at most one point between them.
func scanDigits(text []byte) (number Short, ok bool) {
	for i, c := range text {
		switch digit := c - '0'; {
		case digit <= 9:
			number.Units = number.Units*10 + int64(digit)
		case c == '.' && number.Scale == 0 && i > 0 && i < len(text)-1:
			number.Scale = len(text) - 1 - i
		default:
			return Short{}, false
		}
	}
	return number, true
}

// scanEight is scanDigits for the first size bytes of a word, without a loop whose end the processor would mispredict.
func scanEight(word uint64, size int) (number Short, ok bool) {
	const ones = 0x0101010101010101
	// Each digit becomes its value, and the text moves to the end of the word, behind zeros.
	first := (64 - 8*size) & 63
	word = (word ^ '0'*ones) << first
	if others := (word + (0x80-10)*ones | word) & (0x80 * ones); others != 0 {
		at := bits.TrailingZeros64(others) & 56
		if others&(others-1) != 0 || byte(word>>at) != '.'^'0' || at == first || at == 56 {
			return Short{}, false
		}
		before := uint64(1)<<at - 1
		word, number.Scale = word&^(before<<8|0xFF)|word&before<<8, 7-at/8
	}
	word = (word*10 + word>>8) & 0x00FF00FF00FF00FF
	word = (word*100 + word>>16) & 0x0000FFFF0000FFFF
	number.Units = int64(uint32(word*10000 + word>>32))
	return number, true
}

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// Whole returns the part before the point, and whether nothing is left over.
func (s Short) Whole() (int64, bool) {
	if s.Scale == 0 {
		return s.Units, true
	}
	return s.Units / powersOfTen[s.Scale], s.Units%powersOfTen[s.Scale] == 0
}

// Float returns the nearest float64, for numbers of at most 15 digits, all of which it keeps.
func (s Short) Float() (float64, bool) {
	return float64(s.Units) / float64(powersOfTen[s.Scale]), s.Units < 1e15 && s.Units > -1e15
}
