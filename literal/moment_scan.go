package literal

import "bytes"

const (
	shortestMoment = len("1/2/03")
	longestMoment  = 80
)

// Scan reads a date with an optional time and offset from trimmed text. It knows ISO 8601, dates in numbers,
// English month names, the forms of mail, HTTP, web server logs and Unix date, and 2023年4月26日.
func (m *Moment) Scan(text []byte) bool {
	if len(text) < shortestMoment || len(text) > longestMoment {
		return false
	}
	if !isDigit(text[0]) && !startsLikeName(text) {
		return false
	}
	*m = Moment{}
	c := cursor{text: text}
	if m.scanISODate(&c) {
		return c.done() || m.scanUTCClock(text[c.at:]) || m.scanTimeOfDay(&c)
	}
	if !isDigit(text[0]) && c.name(weekdays) > 0 {
		c.skip(", ")
	}
	if isDigit(c.peek()) {
		return m.scanDateFromNumber(&c) && (c.done() || m.scanTimeOfDay(&c))
	}
	return m.scanFromMonthName(&c)
}

func (m *Moment) scanISODate(c *cursor) bool {
	t := c.text
	if len(t) < len("2006-01-02") || t[4] != '-' || t[7] != '-' {
		return false
	}
	century, year, month, day := pair(t[0], t[1]), pair(t[2], t[3]), pair(t[5], t[6]), pair(t[8], t[9])
	if century|year|month|day < 0 {
		return false
	}
	m.parts, c.at = [3]int32{century*100 + year, month, day}, len("2006-01-02")
	return true
}

// scanUTCClock is the fast path for T15:04:05Z and T15:04:05.000Z. It changes m only if it accepts the text.
func (m *Moment) scanUTCClock(t []byte) bool {
	if (len(t) != len("T15:04:05Z") && len(t) != len("T15:04:05.000Z")) || t[0] != 'T' || t[3] != ':' || t[6] != ':' || t[len(t)-1] != 'Z' {
		return false
	}
	hour, minute, second := pair(t[1], t[2]), pair(t[4], t[5]), pair(t[7], t[8])
	var hundredths, thousandths int32
	if len(t) == len("T15:04:05.000Z") {
		if hundredths, thousandths = pair(t[10], t[11]), pair('0', t[12]); t[9] != '.' {
			return false
		}
	}
	if hour|minute|second|hundredths|thousandths < 0 || hour > 23 || minute > 59 || second > 59 {
		return false
	}
	m.HasClock, m.HasOffset = true, true
	m.second, m.nanos = hour*3600+minute*60+second, (hundredths*10+thousandths)*nanosPerMilli
	return true
}

// pair returns the value of two digits, or -1.
func pair(tens, ones byte) int32 {
	if !isDigit(tens) || !isDigit(ones) {
		return -1
	}
	return int32(tens-'0')*10 + int32(ones-'0')
}

func (m *Moment) scanDateFromNumber(c *cursor) bool {
	first, firstSize := c.number()
	switch {
	case firstSize == 8 && c.peek() == 'T':
		m.parts = [3]int32{first / 10000, first / 100 % 100, first % 100}
		return true
	case firstSize == 4 && c.take("年"):
		month, _ := c.number()
		hasMonth := c.take("月")
		day, _ := c.number()
		m.parts = [3]int32{first, month, day}
		return hasMonth && c.take("日")
	case firstSize > 4 || firstSize == 3:
		return false
	}
	c.skipOrdinal()
	separator := c.peek()
	c.skip("-/. ")
	if month := c.name(months); month > 0 {
		c.skip("-/., ")
		last, lastSize := c.number()
		if firstSize == 4 {
			m.parts = [3]int32{first, month, last}
			return lastSize <= 2
		}
		m.parts, m.ShortYear = [3]int32{last, month, first}, lastSize == 2
		return lastSize == 2 || lastSize == 4
	}
	second, secondSize := c.number()
	if (separator != '-' && separator != '/' && separator != '.') || secondSize == 0 || secondSize > 2 || !c.takeByte(separator) {
		return false
	}
	third, thirdSize := c.number()
	m.parts = [3]int32{first, second, third}
	if firstSize == 4 {
		return thirdSize == 1 || thirdSize == 2
	}
	m.Open, m.Separator, m.ShortYear = true, separator, thirdSize == 2
	// Without padding, 1.2.10 is a version and 3-1-12 a score.
	return thirdSize == 4 || (thirdSize == 2 && (separator == '/' || firstSize+secondSize == 4))
}

// scanFromMonthName reads "April 26, 2023 10:00" and Unix date's "Apr 26 10:00:00 UTC 2023".
func (m *Moment) scanFromMonthName(c *cursor) bool {
	month := c.name(months)
	if month == 0 {
		return false
	}
	c.skip("-/. ")
	day, daySize := c.number()
	c.skipOrdinal()
	c.skip("-/, ")
	start := c.at
	year, yearSize := c.number()
	if c.peek() == ':' {
		c.at = start
		if !m.scanClock(c) {
			return false
		}
		c.skip(" ")
		if !isDigit(c.peek()) && !m.scanOffset(c) {
			return false
		}
		c.skip(" ")
		year, yearSize = c.number()
	}
	m.parts, m.ShortYear = [3]int32{year, month, day}, yearSize == 2
	return daySize <= 2 && (yearSize == 2 || yearSize == 4) && (c.done() || (!m.HasClock && m.scanTimeOfDay(c)))
}

// scanTimeOfDay reads all that follows the date.
func (m *Moment) scanTimeOfDay(c *cursor) bool {
	isISO := c.takeByte('T')
	if !isISO {
		start := c.at
		c.skip(", :_")
		c.take("at ")
		if c.at == start {
			return false
		}
	}
	clock := c.at
	// 10:00-11:00 is a slot, not a time with an offset.
	if !m.scanClock(c) || (!isISO && c.at-clock <= len("10:00") && bytes.HasPrefix(bytes.TrimLeft(c.text[c.at:], " "), []byte("-")) && c.text[len(c.text)-3] == ':') {
		return false
	}
	c.skip(" ")
	return c.done() || (m.scanOffset(c) && c.done())
}

func (m *Moment) scanClock(c *cursor) bool {
	hour, size := c.number()
	var minute, second int32
	hasMinutes := true
	switch {
	case size == 6:
		hour, minute, second = hour/10000, hour/100%100, hour%100
		m.scanFraction(c)
	case size == 0 || size > 2:
		return false
	case c.takeByte(':'):
		if minute = c.pair(); c.takeByte(':') {
			second = c.pair()
			m.scanFraction(c)
		}
	case c.takeByte('.'): // Oracle's 01.00.00.000000
		if minute, second = c.pair(), -1; c.takeByte('.') {
			second = c.pair()
			m.scanFraction(c)
		}
	default:
		hasMinutes = false
	}
	if afternoon, found := c.meridiem(); found {
		if hour < 1 || hour > 12 {
			return false
		}
		if hour %= 12; afternoon {
			hour += 12
		}
	} else if !hasMinutes {
		return false
	}
	m.HasClock, m.second = true, hour*3600+minute*60+second
	endOfDay := hour == 24 && minute == 0 && second == 0 && m.nanos == 0
	return (hour < 24 || endOfDay) && minute >= 0 && minute < 60 && second >= 0 && second < 60
}

func (m *Moment) scanFraction(c *cursor) {
	if mark := c.peek(); (mark != '.' && mark != ',') || c.at+1 == len(c.text) || !isDigit(c.text[c.at+1]) {
		return
	}
	c.at++
	nanos, size := c.number()
	m.nanos = nanos * int32(powersOfTen[max(0, 9-size)])
}

// zones has the abbreviations that name one offset the world over; CST, IST and BST do not.
var zones = []struct {
	name  string
	hours int32
}{
	{"UTC", 0}, {"GMT", 0}, {"EST", -5}, {"EDT", -4}, {"CDT", -5}, {"MST", -7}, {"MDT", -6}, {"PST", -8}, {"PDT", -7},
	{"CEST", 2}, {"CET", 1}, {"EEST", 3}, {"EET", 2}, {"JST", 9}, {"KST", 9}, {"AEST", 10}, {"AEDT", 11},
}

func (m *Moment) scanOffset(c *cursor) bool {
	m.HasOffset = true
	named := c.takeByte('Z') || c.takeByte('z')
	for i := 0; !named && i < len(zones); i++ {
		if named = c.take(zones[i].name); named {
			m.offset = zones[i].hours * 3600
		}
	}
	if sign := c.peek(); (sign == '+' || sign == '-') && m.offset == 0 {
		c.at++
		hours, size := c.number()
		var minutes int32
		if size == 4 {
			hours, minutes = hours/100, hours%100
		} else if c.takeByte(':') {
			minutes = c.pair()
		}
		if size == 0 || size == 3 || size > 4 || hours > 18 || minutes < 0 || minutes > 59 {
			return false
		}
		if m.offset = hours*3600 + minutes*60; sign == '-' {
			m.offset = -m.offset
		}
	} else if !named {
		return false
	}
	c.skipZoneName()
	return true
}
