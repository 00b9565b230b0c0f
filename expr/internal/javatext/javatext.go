// Package javatext treats UTF-8 text and numbers as Java does: positions count UTF-16 units, so that a character
// outside the Basic Multilingual Plane, such as an emoji, counts as two.
package javatext

import (
	"bytes"
	"math"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// pairLead is the least first byte of a character that takes two units.
const pairLead = 0xF0

// Length returns the number of units in text.
func Length(text []byte) int {
	n := 0
	for _, c := range text {
		if c >= pairLead {
			n += 2
		} else if utf8.RuneStart(c) {
			n++
		}
	}
	return n
}

// Offset returns the byte at which a unit starts, or len(text) for a unit past the end. If the unit is the second
// half of a character, it returns that character's start and true.
func Offset(text []byte, unit int) (offset int, inside bool) {
	for i, c := range text {
		switch {
		case !utf8.RuneStart(c):
		case unit <= 0:
			return i, false
		case c < pairLead:
			unit--
		case unit == 1:
			return i, true
		default:
			unit -= 2
		}
	}
	return len(text), false
}

// AppendSlice appends the units [from, to), as far as text has them. Half a character becomes ?, as it does when
// Java stores it.
func AppendSlice(dst, text []byte, from, to int) []byte {
	if from = max(from, 0); from >= to {
		return dst
	}
	start, inside := Offset(text, from)
	if inside {
		dst, start, from = append(dst, '?'), min(start+utf8.UTFMax, len(text)), from+1
	}
	length, inside := Offset(text[start:], to-from)
	if dst = append(dst, text[start:start+length]...); inside {
		dst = append(dst, '?')
	}
	return dst
}

// AppendUnits appends the units of text.
func AppendUnits(dst []uint16, text []byte) []uint16 {
	for _, c := range string(text) {
		dst = utf16.AppendRune(dst, c)
	}
	return dst
}

// Compare returns the difference between the first units that differ, or else between the lengths.
func Compare(a, b []byte) int {
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] {
		i++
	}
	if i == len(a) || i == len(b) {
		return Length(a[i:]) - Length(b[i:])
	}
	for i > 0 && !utf8.RuneStart(a[i]) {
		i--
	}
	firstA, secondA := firstUnits(a[i:])
	firstB, secondB := firstUnits(b[i:])
	if firstA != firstB {
		return int(firstA - firstB)
	}
	return int(secondA - secondB)
}

func firstUnits(text []byte) (first, second rune) {
	c, size := utf8.DecodeRune(text)
	if size < utf8.UTFMax {
		return c, 0
	}
	return utf16.EncodeRune(c)
}

// AppendFloat spells a number of 32 or 64 bits: 5.0, 0.001, 1.0E7, 1.5E-4, NaN, -Infinity.
func AppendFloat(dst []byte, value float64, bits int) []byte {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return append(dst, "NaN"...)
	case math.IsInf(value, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(value, -1):
		return append(dst, "-Infinity"...)
	case size == 0 || size >= 1e-3 && size < 1e7:
		if dst = strconv.AppendFloat(dst, value, 'f', -1, bits); value == math.Trunc(value) {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	var buffer [32]byte
	digits, exponent, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], value, 'e', -1, bits), []byte("e"))
	if dst = append(dst, digits...); bytes.IndexByte(digits, '.') < 0 {
		dst = append(dst, ".0"...)
	}
	if dst = append(dst, 'E'); exponent[0] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(exponent[1:], "0")...)
}

// EditDistance returns how many units must be inserted, removed or replaced to turn a into b.
func EditDistance(a, b []uint16) int {
	costs := make([]int, len(b)+1)
	for j := range costs {
		costs[j] = j
	}
	for i, x := range a {
		diagonal := i
		costs[0] = i + 1
		for j, y := range b {
			if x != y {
				diagonal++
			}
			diagonal, costs[j+1] = costs[j+1], min(diagonal, costs[j]+1, costs[j+1]+1)
		}
	}
	return costs[len(b)]
}
