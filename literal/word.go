package literal

import (
	"bytes"
	"math"
)

// Word is a spelling with a meaning of its own.
type Word uint8

// The words. Letter case does not matter.
const (
	NoWord Word = iota
	True
	False
	Yes
	No
	LetterY
	LetterN
	LetterT
	LetterF
	// Missing is any of the ways in which people and programs mark an absent value.
	Missing
	NaN
	Infinity
	MinusInfinity

	// WordCount sizes an array indexed by Word.
	WordCount
)

const longestWord = len("-infinity")

// ScanWord classifies text that has been trimmed.
func ScanWord(text []byte) Word {
	if len(text) > longestWord {
		if text[0] == '0' && bytes.HasPrefix(text, []byte("0000-00-00")) { // MySQL's stand-in for no date
			return Missing
		}
		return NoWord
	}
	var lower [longestWord]byte
	for i, c := range text {
		if c-'A' < 26 {
			c |= 0x20
		}
		lower[i] = c
	}
	switch string(lower[:len(text)]) {
	case "true":
		return True
	case "false":
		return False
	case "yes":
		return Yes
	case "no":
		return No
	case "y":
		return LetterY
	case "n":
		return LetterN
	case "t":
		return LetterT
	case "f":
		return LetterF
	case "na", "n/a", "n.a.", "<na>", "null", "(null)", "none", "nil", "nat", "undefined", "missing", "unknown", "tbd", "nr", "n/d", `\n`,
		"-", "--", "---", "–", "—", "?", ".", "..", "#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#num!", "#name?":
		return Missing
	case "nan":
		return NaN
	case "inf", "+inf", "infinity", "+infinity":
		return Infinity
	case "-inf", "-infinity":
		return MinusInfinity
	default:
		return NoWord
	}
}

// Bool returns the truth value of a word that has one.
func (w Word) Bool() (value, ok bool) {
	return w == True || w == Yes || w == LetterY || w == LetterT, w >= True && w <= LetterF
}

// Infinite returns the value of Infinity and MinusInfinity.
func (w Word) Infinite() (value float64, ok bool) {
	if w == MinusInfinity {
		return math.Inf(-1), true
	}
	return math.Inf(1), w == Infinity
}
