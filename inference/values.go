package inference

import (
	"slices"

	"decant/batch"
	"decant/literal"
)

// values sorts scalars into classes. Each is in exactly one of: blank, words, numbers, dates, containers, binary, text.
type values struct {
	count int64
	// strings counts the values that their source calls strings, and nativeNumbers those it calls numbers.
	strings, nativeNumbers int64
	// padded counts the values with white space at an end.
	padded int64

	blank      int64
	words      [literal.WordCount]int64
	markers    map[string]int64
	numbers    numberEvidence
	times      timeEvidence
	containers int64
	binary     int64
	text       witness
	// hasLowerCase says that some text has a lower-case letter, which sets a shouted NULL apart.
	hasLowerCase bool
}

// observe reports whether the value is text with nothing else to note.
func (v *values) observe(s *scanner, kind batch.Kind, text []byte) (isMereText bool) {
	v.count++
	switch kind {
	case batch.StringCell:
		v.strings++
	case batch.NumberCell:
		v.nativeNumbers++
	case batch.BinaryCell:
		v.binary++
		return false
	default:
	}
	size := len(text)
	if size == 0 || mayBeSpace(text[0]) || mayBeSpace(text[size-1]) {
		if text = literal.Trim(text); len(text) == 0 {
			v.blank++
			return false
		}
		v.padded += one(len(text) < size)
	}
	startsWithLetter := text[0]|0x20-'a' < 26
	switch {
	case !startsWithLetter && v.observeNumber(s, kind, text), v.observeWord(text), v.times.observeDate(s, text):
		return false
	case !startsWithLetter && literal.Container(text) != batch.NullCell:
		v.containers++
		return false
	}
	v.text.add(s, text)
	v.hasLowerCase = v.hasLowerCase || slices.ContainsFunc(text, func(c byte) bool { return c-'a' < 26 })
	return len(text) == size
}

func mayBeSpace(c byte) bool { return c-'!' > '~'-'!' }

func (v *values) observeWord(text []byte) bool {
	word := literal.ScanWord(text)
	if word == literal.NoWord {
		return false
	}
	v.words[word]++
	if word == literal.Missing || word == literal.NaN {
		v.addMarker(string(text), 1)
	}
	return true
}

func (v *values) addMarker(spelling string, count int64) {
	if v.markers == nil {
		v.markers = map[string]int64{}
	}
	v.markers[spelling] += count
}

func (v *values) observeNumber(s *scanner, kind batch.Kind, text []byte) bool {
	whole, fits, isNumber := v.numbers.observe(s, kind, text)
	if isNumber {
		v.times.observeNumber(s, text, whole, fits)
	}
	return isNumber
}

func (v *values) merge(other *values) {
	v.count += other.count
	v.strings += other.strings
	v.nativeNumbers += other.nativeNumbers
	v.padded += other.padded
	v.blank += other.blank
	v.containers += other.containers
	v.binary += other.binary
	v.hasLowerCase = v.hasLowerCase || other.hasLowerCase
	for word, count := range other.words {
		v.words[word] += count
	}
	for spelling, count := range other.markers {
		v.addMarker(spelling, count)
	}
	v.numbers.merge(&other.numbers)
	v.times.merge(&other.times)
	v.text.merge(&other.text)
}

// meant counts the values that are neither blank nor a possible null marker.
func (v *values) meant() int64 {
	return v.count - v.blank - v.words[literal.Missing] - v.words[literal.NaN]
}

func (v *values) infinities() int64 {
	return v.words[literal.Infinity] + v.words[literal.MinusInfinity]
}
