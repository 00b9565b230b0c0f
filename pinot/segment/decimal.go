package segment

// A BIG_DECIMAL, as BigDecimalUtils reads it:
//
//	i16    scale
//	bytes  the unscaled integer, in shortest two's complement

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

const maxScale = math.MaxInt16

// appendCanonicalDecimal appends plain digits in their one spelling: no plus sign, no leading zeros, no trailing
// zeros after the point, and no sign on zero. The functions below take only that spelling.
func appendCanonicalDecimal(dst, text []byte) (_ []byte, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative || len(text) > 0 && text[0] == '+' {
		text = text[1:]
	}
	whole, fraction := splitAtPoint(text)
	if len(whole)+len(fraction) == 0 || !allDigits(whole) || !allDigits(fraction) {
		return dst, false
	}
	whole, fraction = bytes.TrimLeft(whole, "0"), bytes.TrimRight(fraction, "0")
	if negative && len(whole)+len(fraction) > 0 {
		dst = append(dst, '-')
	}
	if dst = append(dst, whole...); len(whole) == 0 {
		dst = append(dst, '0')
	}
	if len(fraction) > 0 {
		dst = append(append(dst, '.'), fraction...)
	}
	return dst, len(fraction) <= maxScale
}

func splitAtPoint(text []byte) (whole, fraction []byte) {
	whole, fraction, _ = bytes.Cut(text, []byte("."))
	return whole, fraction
}

func allDigits(text []byte) bool {
	for _, b := range text {
		if b-'0' > 9 {
			return false
		}
	}
	return true
}

func compareDecimals(a, b []byte) int {
	switch negativeA, negativeB := a[0] == '-', b[0] == '-'; {
	case negativeA && negativeB:
		a, b = b[1:], a[1:]
	case negativeA:
		return -1
	case negativeB:
		return 1
	}
	wholeA, _ := splitAtPoint(a)
	wholeB, _ := splitAtPoint(b)
	return cmp.Or(cmp.Compare(len(wholeA), len(wholeB)), bytes.Compare(a, b))
}

// digitsInInt64 is how many digits always fit.
const digitsInInt64 = 18

func appendDecimal(dst, text []byte) []byte {
	digits, negative := bytes.CutPrefix(text, []byte("-"))
	whole, fraction := splitAtPoint(digits)
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(fraction)))
	if len(whole)+len(fraction) > digitsInInt64 {
		return appendLargeInteger(dst, string(whole)+string(fraction), negative)
	}
	var unscaled int64
	for _, digit := range digits {
		if digit != '.' {
			unscaled = unscaled*10 + int64(digit-'0')
		}
	}
	if negative {
		unscaled = -unscaled
	}
	for shift := bits.Len64(uint64(unscaled^unscaled>>63)) / 8 * 8; shift >= 0; shift -= 8 {
		dst = append(dst, byte(unscaled>>shift))
	}
	return dst
}

// appendLargeInteger relies on -n being the complement of n-1.
func appendLargeInteger(dst []byte, digits string, negative bool) []byte {
	n, _ := new(big.Int).SetString(digits, 10)
	var flip byte
	if negative {
		n.Sub(n, big.NewInt(1))
		flip = 0xFF
	}
	for _, b := range n.FillBytes(make([]byte, n.BitLen()/8+1)) {
		dst = append(dst, b^flip)
	}
	return dst
}

// appendDecimalText is the reverse of appendDecimal.
func appendDecimalText(dst, stored []byte) []byte {
	scale, body := int(binary.BigEndian.Uint16(stored)), stored[2:]
	var space [24]byte
	var digits []byte
	if len(body) <= 8 {
		unscaled := int64(int8(body[0]))
		for _, b := range body[1:] {
			unscaled = unscaled<<8 | int64(b)
		}
		digits = strconv.AppendInt(space[:0], unscaled, 10)
	} else {
		unscaled := new(big.Int).SetBytes(body)
		if body[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(body))))
		}
		digits = unscaled.Append(space[:0], 10)
	}
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	whole := max(len(digits)-scale, 0)
	if dst = append(dst, digits[:whole]...); whole == 0 {
		dst = append(dst, '0')
	}
	if scale > 0 {
		dst = append(dst, '.')
	}
	for range scale - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits[whole:]...)
}
