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

func (v *values) countKind(kind batch.Kind, count int64) {
	v.count += count
	switch kind {
	case batch.StringCell:
		v.strings += count
	case batch.NumberCell:
		v.nativeNumbers += count
	default:
	}
}

func (v *values) observe(s *scanner, kind batch.Kind, text []byte) repeatClass {
	if v.countKind(kind, 1); kind == batch.BinaryCell {
		v.binary++
		return unrepeatable
	}
	if size := len(text); size == 0 || mayBeSpace(text[0]) || mayBeSpace(text[size-1]) {
		switch text = literal.Trim(text); {
		case len(text) == 0:
			v.blank++
			return unrepeatable
		case len(text) < size:
			v.padded++
			v.observeTrimmed(s, kind, text)
			return unrepeatable
		}
	}
	return v.observeTrimmed(s, kind, text)
}

func (v *values) observeTrimmed(s *scanner, kind batch.Kind, text []byte) repeatClass {
	startsWithLetter := text[0]|0x20-'a' < 26
	if !startsWithLetter {
		if class, isNumber := v.observeNumber(s, kind, text); isNumber {
			return class
		}
	}
	switch word := literal.ScanWord(text); {
	case word == literal.Missing || word == literal.NaN:
		v.words[word]++
		v.addMarker(string(text), 1)
	case word != literal.NoWord:
		v.words[word]++
		return repeatClass(word)
	case v.times.observeDate(s, text):
	case !startsWithLetter && literal.Container(text) != batch.NullCell:
		v.containers++
	default:
		v.text.add(s, text)
		v.hasLowerCase = v.hasLowerCase || slices.ContainsFunc(text, func(c byte) bool { return c-'a' < 26 })
		return repeatedText
	}
	return unrepeatable
}

func mayBeSpace(c byte) bool { return c-'!' > '~'-'!' }

func (v *values) addMarker(spelling string, count int64) {
	if v.markers == nil {
		v.markers = map[string]int64{}
	}
	v.markers[spelling] += count
}

func (v *values) observeNumber(s *scanner, kind batch.Kind, text []byte) (_ repeatClass, isNumber bool) {
	var whole int64
	short, isShort := literal.ScanShort(text)
	fits := isShort
	if isShort {
		whole, fits = v.numbers.observeShort(kind, short)
	}
	if !fits {
		if whole, fits, isNumber = v.numbers.observeAnySpelling(s, kind, text); !isNumber {
			return unrepeatable, false
		}
	}
	if !v.times.ignoresNumbers() {
		v.times.observeNumber(s, text, whole, fits)
	} else if isShort && short.Scale == 0 && len(text) <= batch.MaxPacked { // which a DOUBLE holds exactly
		return repeatedWhole, true
	}
	return unrepeatable, true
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
