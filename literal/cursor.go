package literal

import "bytes"

// cursor walks over the text of a date.
type cursor struct {
	text []byte
	at   int
}

func (c *cursor) done() bool { return c.at == len(c.text) }

func (c *cursor) peek() byte {
	if c.at < len(c.text) {
		return c.text[c.at]
	}
	return 0
}

func (c *cursor) takeByte(b byte) bool {
	if c.peek() != b {
		return false
	}
	c.at++
	return true
}

func (c *cursor) take(prefix string) bool {
	end := c.at + len(prefix)
	if end > len(c.text) || string(c.text[c.at:end]) != prefix {
		return false
	}
	c.at = end
	return true
}

func (c *cursor) skip(set string) {
	for i := 0; i < len(set); i++ {
		if c.takeByte(set[i]) {
			i = -1
		}
	}
}

// number reads all digits and returns the value of the first nine.
func (c *cursor) number() (value int32, size int) {
	for ; isDigit(c.peek()); c.at++ {
		if size++; size <= 9 {
			value = value*10 + int32(c.text[c.at]-'0')
		}
	}
	return value, size
}

func (c *cursor) pair() int32 {
	if c.at+2 > len(c.text) {
		return -1
	}
	c.at += 2
	return pair(c.text[c.at-2], c.text[c.at-1])
}

func (c *cursor) letters() []byte {
	end := c.at
	for end < len(c.text) && c.text[end]|0x20-'a' < 26 {
		end++
	}
	return c.text[c.at:end]
}

var (
	months = []string{
		"january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december",
	}
	weekdays = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
)

// startsLikeName turns most text away at little cost.
func startsLikeName(text []byte) bool {
	switch string([]byte{text[0] | 0x20, text[1] | 0x20, text[2] | 0x20}) {
	case "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec", "mon", "tue", "wed", "thu", "fri", "sat", "sun":
		return true
	default:
		return false
	}
}

// name reads one of names, or its first three or more letters, and returns its place counted from 1, or 0.
func (c *cursor) name(names []string) int32 {
	word := c.letters()
	if len(word) < 3 {
		return 0
	}
	for i, name := range names {
		if word[0]|0x20 == name[0] && len(word) <= len(name) && bytes.EqualFold(word, []byte(name[:len(word)])) {
			c.at += len(word)
			return int32(i + 1)
		}
	}
	return 0
}

func (c *cursor) skipOrdinal() {
	_ = c.take("st") || c.take("nd") || c.take("rd") || c.take("th")
}

func (c *cursor) meridiem() (afternoon, found bool) {
	start := c.at
	_ = c.takeByte(' ') || c.take("\u202f") || c.take("\u00a0")
	if letter := c.peek() | 0x20; letter == 'a' || letter == 'p' {
		c.at++
		if c.takeByte('m') || c.takeByte('M') || c.take(".m.") || c.take(".M.") {
			return letter == 'p', true
		}
	}
	c.at = start
	return false, false
}

// skipZoneName passes what Java, JavaScript and Go print after an offset: [Europe/Oslo], (Summer Time) or CEST.
func (c *cursor) skipZoneName() {
	rest := c.text[c.at:]
	if len(rest) < 3 {
		return
	}
	last := rest[len(rest)-1]
	word := (&cursor{text: rest, at: 1}).letters()
	isAbbreviation := rest[0] == ' ' && len(word) == len(rest)-1 && len(word) <= 5 && (last == 'T' || string(word) == "UTC")
	if isAbbreviation || (rest[0] == '[' && last == ']') || (rest[0] == ' ' && rest[1] == '(' && last == ')') {
		c.at = len(c.text)
	}
}
