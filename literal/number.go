// Package literal recognises numbers, times, booleans and null markers in text. Inference and mapping both
// use it, so a column is never guessed as a type that its values then fail to convert to.
package literal

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"
)

// Number is any spelling of a number, reduced to its value and to what the spelling reveals.
type Number struct {
	Negative bool
	// Digits are the significant ones, without zeros at either end; none for zero. The value is Digits × 10^Exponent.
	Digits   []byte
	Exponent int
	// Scale counts the digits that were written after the decimal mark.
	Scale int
	// Symbol is the currency or percent sign beside the number.
	Symbol string

	LeadingZero, Plus, Grouped, Scientific bool
}

// maxExponent is beyond any float64, and keeps 1e999999999 from being spelled out.
const maxExponent = 1000

var symbols = []string{"$", "€", "£", "¥", "₹", "₩", "₽", "₺", "%"}

// IsSymbol reports whether text is a sign that Scan accepts beside a number.
func IsSymbol(text string) bool { return slices.Contains(symbols, text) }

// Scan reads text with the given decimal mark, '.' or ','. Besides plain digits it accepts outer spaces, grouped
// thousands, an exponent, one symbol, and the accountants' (12) and 12-. It reuses n.Digits.
func (n *Number) Scan(text []byte, mark byte) bool {
	*n = Number{Digits: n.Digits[:0]}
	text = n.cutSignAndSymbol(Trim(text))
	if n.Symbol != "" && n.Symbol != "%" && string(text) == "-" { // a spreadsheet's accounting format for zero
		return true
	}
	whole, text, ok := n.scanWhole(text, mark)
	if !ok {
		return false
	}
	n.LeadingZero = whole > 1 && n.Digits[0] == '0'
	if len(text) > 0 && text[0] == mark {
		n.Scale = countDigits(text[1:])
		if n.Scale == 0 && mark == ',' {
			return false
		}
		n.Digits, text = append(n.Digits, text[1:1+n.Scale]...), text[1+n.Scale:]
	}
	if len(n.Digits) == 0 || len(n.Digits) > maxExponent || (len(text) > 0 && !n.scanExponent(text)) {
		return false
	}
	n.Exponent -= n.Scale
	significant := bytes.TrimRight(n.Digits, "0")
	n.Exponent += len(n.Digits) - len(significant)
	n.Digits = append(n.Digits[:0], bytes.TrimLeft(significant, "0")...)
	if len(n.Digits) == 0 {
		n.Negative, n.Exponent = false, 0
	}
	return true
}

// MayBeNumber is a quick test before Scan: it turns away most ids and times at their first letter or colon.
func MayBeNumber(text []byte) bool {
	for _, c := range text {
		if c > '9' && c < utf8.RuneSelf && c|0x20 != 'e' {
			return false
		}
	}
	return true
}

func (n *Number) cutSignAndSymbol(text []byte) []byte {
	if len(text) < 2 || (isDigit(text[0]) && isDigit(text[len(text)-1])) {
		return text
	}
	text = n.cutSymbol(text)
	last := len(text) - 1
	switch {
	case last < 1:
		return text
	case text[0] == '(' && text[last] == ')':
		n.Negative, text = true, text[1:last]
	case text[0] == '-':
		n.Negative, text = true, text[1:]
	case bytes.HasPrefix(text, []byte("−")):
		n.Negative, text = true, text[len("−"):]
	case text[0] == '+':
		n.Plus, text = true, text[1:]
	case text[last] == '-' && bytes.ContainsAny(text, ".,"): // a bare "18-" is more often a range or a grade
		n.Negative, text = true, text[:last]
	}
	return n.cutSymbol(text)
}

func (n *Number) cutSymbol(text []byte) []byte {
	mayBeSymbol := func(c byte) bool { return c == '$' || c == '%' || c >= utf8.RuneSelf }
	if n.Symbol != "" || len(text) == 0 || (!mayBeSymbol(text[0]) && !mayBeSymbol(text[len(text)-1])) {
		return text
	}
	for _, symbol := range symbols {
		rest, found := bytes.CutSuffix(text, []byte(symbol))
		if !found && symbol != "%" {
			rest, found = bytes.CutPrefix(text, []byte(symbol))
		}
		if found {
			n.Symbol = symbol
			return Trim(rest)
		}
	}
	return text
}

// scanWhole reads the digits before the decimal mark. Groups are of three, or of two and then three as in India.
func (n *Number) scanWhole(text []byte, mark byte) (digits int, rest []byte, ok bool) {
	first := countDigits(text)
	n.Digits, text = append(n.Digits, text[:first]...), text[first:]
	separator := groupSeparator(text, mark)
	if len(separator) == 0 {
		return first, text, true
	}
	if first == 0 || first > 3 || n.Digits[0] == '0' {
		return 0, nil, false
	}
	n.Grouped = true
	pairs, triples := 0, 0
	for bytes.HasPrefix(text, separator) {
		text = text[len(separator):]
		size := countDigits(text)
		switch {
		case size == 3 && (pairs == 0 || triples == 0):
			triples++
		case size == 2 && triples == 0 && first < 3 && separator[0] == ',':
			pairs++
		default:
			return 0, nil, false
		}
		n.Digits, text = append(n.Digits, text[:size]...), text[size:]
	}
	return len(n.Digits), text, triples > 0
}

func groupSeparator(text []byte, mark byte) []byte {
	switch r, size := utf8.DecodeRune(text); r {
	case rune(mark):
		return nil
	case '.', ',', ' ', '\'', '’', '\u00a0', '\u202f', '\u2009':
		return text[:size]
	default:
		return nil
	}
}

func (n *Number) scanExponent(text []byte) bool {
	if text[0]|0x20 != 'e' || len(text) > len("e+0000") || n.Grouped {
		return false
	}
	exponent, err := strconv.Atoi(string(text[1:]))
	n.Scientific, n.Exponent = true, exponent
	return err == nil && exponent >= -maxExponent && exponent <= maxExponent
}

// IsWhole reports whether the number has no fraction.
func (n *Number) IsWhole() bool { return n.Exponent >= 0 }

// Int returns the value if it is whole and fits 64 bits.
func (n *Number) Int() (int64, bool) {
	if !n.IsWhole() || len(n.Digits)+n.Exponent > shortDigits+1 {
		return 0, false
	}
	var magnitude uint64
	for _, digit := range n.Digits {
		magnitude = magnitude*10 + uint64(digit-'0')
	}
	magnitude *= uint64(powersOfTen[n.Exponent])
	if n.Negative {
		return -int64(magnitude), magnitude <= -math.MinInt64
	}
	return int64(magnitude), magnitude <= math.MaxInt64
}

// Float returns the nearest float of 32 or 64 bits, and whether it keeps every digit. Too large a number gives infinity.
func (n *Number) Float(bits int) (value float64, exact bool) {
	if len(n.Digits) == 0 {
		return 0, true
	}
	var buffer [40]byte
	spelled := strconv.AppendInt(append(append(buffer[:0], n.Digits...), 'e'), int64(n.Exponent), 10)
	value, _ = strconv.ParseFloat(string(spelled), bits)
	exact = n.isSpelling(value, -1, bits)
	// Programs that print a float with a fixed 17 or 19 digits spell the same float at greater length.
	if !exact && len(n.Digits) <= 19 && (n.Scientific || n.Scale > moneyScale) {
		exact = n.isSpelling(value, len(n.Digits)-1, bits)
	}
	if n.Negative {
		value = -value
	}
	return value, exact
}

// moneyScale is the most decimals that an amount of money commonly has.
const moneyScale = 4

func (n *Number) isSpelling(value float64, precision, bits int) bool {
	var buffer [40]byte
	mantissa, _, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], value, 'e', precision, bits), []byte("e"))
	return mantissa[0] == n.Digits[0] && bytes.Equal(mantissa[min(2, len(mantissa)):], n.Digits[1:])
}

// AppendPlain appends the one spelling that a BIG_DECIMAL has: no exponent and no zeros to spare.
func (n *Number) AppendPlain(dst []byte) []byte {
	if n.Negative {
		dst = append(dst, '-')
	}
	switch whole := len(n.Digits) + n.Exponent; {
	case len(n.Digits) == 0:
		return append(dst, '0')
	case n.Exponent >= 0:
		return appendZeros(append(dst, n.Digits...), n.Exponent)
	case whole > 0:
		return append(append(append(dst, n.Digits[:whole]...), '.'), n.Digits[whole:]...)
	default:
		return append(appendZeros(append(dst, '0', '.'), -whole), n.Digits...)
	}
}

func appendZeros(dst []byte, count int) []byte {
	for range count {
		dst = append(dst, '0')
	}
	return dst
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func countDigits(text []byte) int {
	for i, c := range text {
		if !isDigit(c) {
			return i
		}
	}
	return len(text)
}

// Trim removes white space, no-break spaces included, from both ends.
func Trim(text []byte) []byte { return bytes.TrimSpace(text) }
