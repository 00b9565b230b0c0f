package layout

import (
	"strings"
	"time"
)

// Class is what a cell looks like. It is evidence about a table's layout, not the column's type.
type Class uint8

// The classes.
const (
	Empty Class = iota // nothing, or a marker such as NA
	Text
	Number
	Time
	Bool
	// Token is one machine-made word: a URL, an e-mail or IP address, a UUID, a version.
	Token
	classCount
)

// Classify returns the class of a cell.
func Classify(cell string) Class {
	cell = strings.TrimSpace(cell)
	if len(cell) <= 5 {
		switch strings.ToLower(cell) {
		case "", "na", "n/a", "#n/a", "nan", "null", "none", "nil", `\n`, "-", "--", "?", ".", "..":
			return Empty
		case "true", "false", "yes", "no":
			return Bool
		}
	}
	switch {
	case len(cell) <= 48 && isNumber(cell):
		return Number
	case len(cell) <= 48 && isTime(cell):
		return Time
	case isToken(cell):
		return Token
	}
	return Text
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func hasDigit(s string) bool {
	for i := range len(s) {
		if isDigit(s[i]) {
			return true
		}
	}
	return false
}

func leadingDigits(s string) int {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

// isNumber accepts a sign, a currency or percent sign, groups of three digits, either decimal mark and an exponent.
func isNumber(s string) bool {
	if isLetter(s[0]) {
		return false
	}
	if last := s[len(s)-1]; !isDigit(s[0]) || !isDigit(last) {
		s = strings.TrimRight(strings.TrimLeft(s, "+-−($€£¥ "), "%)$€£ \u00A0")
	}
	n := leadingDigits(s)
	digits, grouping := n, ""
	s = s[n:]
	if s == "" {
		return digits > 0
	}
	for _, mark := range [...]string{",", ".", " ", "'", "\u00A0", "\u202F"} {
		for n >= 1 && n <= 3 && strings.HasPrefix(s, mark) && leadingDigits(s[len(mark):]) == 3 {
			s, grouping = s[len(mark)+3:], mark
		}
		if grouping != "" {
			break
		}
	}
	if s != "" && (s[0] == '.' || s[0] == ',' && digits > 0 && len(s) > 1) && s[:1] != grouping {
		n = leadingDigits(s[1:])
		s, digits = s[1+n:], digits+n
	}
	if len(s) > 1 && s[0]|0x20 == 'e' {
		s = strings.TrimLeft(s[1:], "+-")
		return digits > 0 && s != "" && leadingDigits(s) == len(s)
	}
	return digits > 0 && s == ""
}

// isTime accepts dates and times of day: groups of digits and month names with the usual marks between them.
func isTime(s string) bool {
	if !hasDigit(s) {
		return false
	}
	var numbers, months, dateMarks, colons, commas int
	for i := 0; i < len(s); {
		start := i
		switch c := s[i]; {
		case isDigit(c):
			i += leadingDigits(s[i:])
			if numbers++; i-start > 4 && colons == 0 {
				return false
			}
		case isLetter(c):
			for i < len(s) && isLetter(s[i]) {
				i++
			}
			month, known := timeWord(s[start:i])
			if !known {
				return false
			}
			if month {
				months++
			}
		default:
			i++
			switch {
			case c == ':':
				colons++
			case c == ',':
				commas++
			case colons == 0 && (c == '-' || c == '/' || c == '.'):
				dateMarks++
			case !strings.ContainsRune(" +-.", rune(c)):
				return false
			}
		}
	}
	if numbers > 9 || commas > 2*months || colons > 3 {
		return false
	}
	return months == 1 && numbers > 0 || colons > 0 && numbers > colons || dateMarks == 2 && numbers == 3 ||
		dateMarks == 1 && numbers == 2 && len(s) == 7 && s[4] == '-'
}

// timeWords has the words that a time may hold, in lower case, and says which of them start a month's name.
var timeWords = func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq("t z am pm utc gmt cet cest est edt pst pdt st nd rd th mon tue wed thu fri sat sun") {
		words[word] = false
	}
	for month := time.January; month <= time.December; month++ {
		for name := strings.ToLower(month.String()); len(name) >= 3; name = name[:len(name)-1] {
			words[name] = true
		}
	}
	return words
}()

// timeWord takes ASCII letters.
func timeWord(word string) (month, known bool) {
	var lower [len("september")]byte
	if len(word) > len(lower) {
		return false, false
	}
	for i := range len(word) {
		lower[i] = word[i] | 0x20
	}
	month, known = timeWords[string(lower[:len(word)])]
	return month, known
}

func isToken(s string) bool {
	var hasMark bool
	for i := range len(s) {
		switch s[i] {
		case ' ', '\t', '"', ',', ';', '|':
			return false
		case ':', '.', '-':
			hasMark = true
		}
	}
	if !hasMark {
		return false
	}
	if strings.Contains(s, "://") {
		return isLetter(s[0])
	}
	if at := strings.IndexByte(s, '@'); at > 0 && strings.Contains(s[at:], ".") {
		return true
	}
	if len(s) == 36 && strings.Count(s, "-") == 4 || len(s) == 17 && strings.Count(s, ":") == 5 {
		return strings.Trim(s, "0123456789abcdefABCDEF-:") == ""
	}
	return strings.Count(s, ".") >= 2 && strings.Trim(s, "0123456789.") == ""
}
