package builtin

import (
	"bytes"
	"cmp"
	"math/big"
	"strconv"
)

// maxDecimalDigits bounds a BIG_DECIMAL made from text, so that 1e999999999 is not spelled out.
const maxDecimalDigits = 1000

// decimal is a number in plain digits, without zeros at either end.
type decimal struct {
	negative        bool
	whole, fraction []byte
}

func splitDecimal(plain []byte) decimal {
	digits, negative := bytes.CutPrefix(plain, []byte("-"))
	whole, fraction, _ := bytes.Cut(digits, []byte("."))
	d := decimal{whole: bytes.TrimLeft(whole, "0"), fraction: bytes.TrimRight(fraction, "0")}
	d.negative = negative && !d.isZero()
	return d
}

func (d decimal) isZero() bool { return len(d.whole)+len(d.fraction) == 0 }

func compareDecimals(plainA, plainB []byte) int {
	a, b := splitDecimal(plainA), splitDecimal(plainB)
	sign := 1
	if a.negative {
		sign = -1
	}
	if a.negative != b.negative {
		return sign
	}
	return sign * cmp.Or(cmp.Compare(len(a.whole), len(b.whole)), bytes.Compare(a.whole, b.whole), bytes.Compare(a.fraction, b.fraction))
}

// PlainDecimal spells a number such as +1.50e2 in plain digits, keeping the zeros that it ends with.
func PlainDecimal(number []byte) ([]byte, bool) {
	unscaled, scale, ok := scanDecimal(number)
	if !ok {
		return nil, false
	}
	return appendDecimal(nil, unscaled, scale), true
}

// scanDecimal reads a number as unscaled × 10^-scale.
func scanDecimal(number []byte) (unscaled *big.Int, scale int, ok bool) {
	if len(number) > maxDecimalDigits || !isNumeral(number) {
		return nil, 0, false
	}
	if e := bytes.IndexAny(number, "eE"); e >= 0 {
		exponent, err := strconv.Atoi(string(number[e+1:]))
		if err != nil || exponent < -maxDecimalDigits || exponent > maxDecimalDigits {
			return nil, 0, false
		}
		number, scale = number[:e], -exponent
	}
	whole, fraction, _ := bytes.Cut(number, []byte("."))
	unscaled, ok = new(big.Int).SetString(string(whole)+string(fraction), 10)
	return unscaled, scale + len(fraction), ok
}

// isNumeral reports whether text has only what a decimal number has. Go's parsers also take hex, underscores and "inf".
func isNumeral(text []byte) bool {
	for i, c := range text {
		sign := (c == '-' || c == '+') && (i == 0 || text[i-1]|0x20 == 'e')
		if c-'0' > 9 && c != '.' && c|0x20 != 'e' && !sign {
			return false
		}
	}
	return true
}

func appendDecimal(dst []byte, unscaled *big.Int, scale int) []byte {
	digits, negative := bytes.CutPrefix(unscaled.Append(nil, 10), []byte("-"))
	if negative {
		dst = append(dst, '-')
	}
	switch {
	case scale <= 0 && unscaled.Sign() == 0:
		return append(dst, '0')
	case scale <= 0:
		return append(append(dst, digits...), bytes.Repeat([]byte("0"), -scale)...)
	}
	digits = append(bytes.Repeat([]byte("0"), max(0, scale+1-len(digits))), digits...)
	point := len(digits) - scale
	return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
}
