package javatime

import "time"

// field indexes what a text can say.
type field uint8

const (
	year field = iota
	weekYear
	week
	month
	dayOfYear
	day
	weekday
	afternoon
	hour
	hourOfHalfDay
	minute
	second
	nanosecond
	offset
	fieldCount
)

// reading is what a text has said so far.
type reading struct {
	values [fieldCount]int
	seen   uint16
	zone   *time.Location
}

func (r *reading) has(f field) bool { return r.seen&(1<<f) != 0 }

// agrees reports whether the text is silent on a field or gives this value.
func (r *reading) agrees(f field, value int) bool { return !r.has(f) || r.values[f] == value }

func (r *reading) set(f field, value int) bool {
	ok := r.agrees(f, value)
	r.values[f] = value
	r.seen |= 1 << f
	return ok
}

func (r *reading) get(f field, fallback int) int {
	if r.has(f) {
		return r.values[f]
	}
	return fallback
}

// Parse reads the whole of text and returns the instant in UTC. The zone (nil for UTC) applies unless the text names
// its own. It fails on a date that does not exist, on fields that contradict each other and on a time that the clocks
// skipped; a time that they repeated is the earlier one. It does not allocate, except for zone names (ZZZ).
func (p *Pattern) Parse(text []byte, zone *time.Location) (time.Time, bool) {
	r := reading{zone: zone}
	for i := range p.tokens {
		n, ok := p.read(&p.tokens[i], text, &r)
		if !ok {
			return time.Time{}, false
		}
		text = text[n:]
	}
	date, dateOK := p.date(&r)
	hours, hoursOK := r.hour()
	if len(text) > 0 || !dateOK || !hoursOK {
		return time.Time{}, false
	}
	wall := date.Add(time.Duration(hours*3600+r.values[minute]*60+r.values[second])*time.Second + time.Duration(r.values[nanosecond]))
	if r.has(offset) {
		return wall.Add(-time.Duration(r.values[offset]) * time.Second), true
	}
	return Resolve(wall, r.zone)
}

// read consumes one token from the start of text and returns its length.
func (p *Pattern) read(t *token, text []byte, r *reading) (int, bool) {
	switch t.letter {
	case 0:
		return len(t.literal), hasPrefixFold(text, t.literal)
	case 'y', 'Y':
		return p.readYear(t, text, r, year)
	case 'x':
		return p.readYear(t, text, r, weekYear)
	case 'M':
		if t.count > 2 {
			return readName(text, r, month, 12, monthName)
		}
		return readNumber(t, text, r, month, 1, 12)
	case 'w':
		return readNumber(t, text, r, week, 1, 53)
	case 'D':
		return readNumber(t, text, r, dayOfYear, 1, 366)
	case 'd':
		return readNumber(t, text, r, day, 1, 31)
	case 'e':
		return readNumber(t, text, r, weekday, 1, 7)
	case 'E':
		return readName(text, r, weekday, 7, weekdayName)
	case 'a':
		if hasPrefixFold(text, "PM") {
			return 2, r.set(afternoon, 1)
		}
		return 2, hasPrefixFold(text, "AM") && r.set(afternoon, 0)
	case 'H':
		return readNumber(t, text, r, hour, 0, 23)
	case 'k':
		return readNumber(t, text, r, hour, 1, 24)
	case 'K':
		return readNumber(t, text, r, hourOfHalfDay, 0, 11)
	case 'h':
		return readNumber(t, text, r, hourOfHalfDay, 1, 12)
	case 'm':
		return readNumber(t, text, r, minute, 0, 59)
	case 's':
		return readNumber(t, text, r, second, 0, 59)
	case 'S':
		value, n := digits(text, t.count)
		for range maxFieldWidth - n {
			value *= 10
		}
		return n, n > 0 && (!t.packed || n == t.count) && r.set(nanosecond, value)
	case 'z':
		return readAbbreviation(text, r)
	}
	if t.count > 2 {
		return p.readZoneName(text, r)
	}
	seconds, n := readOffset(text)
	return n, n > 0 && r.set(offset, seconds)
}

func digits(text []byte, limit int) (value, n int) {
	for ; n < limit && n < len(text) && text[n]-'0' <= 9; n++ {
		value = value*10 + int(text[n]-'0')
	}
	return value, n
}

func readNumber(t *token, text []byte, r *reading, f field, low, high int) (int, bool) {
	width := 2
	switch f {
	case weekday:
		width = 1
	case dayOfYear:
		width = 3
	default:
	}
	value, n := digits(text, max(width, t.count))
	return n, n > 0 && (!t.packed || n >= t.count) && low <= value && value <= high && r.set(f, value)
}

// readYear wants four digits, where Joda would read 23-04-26 as a day in the year 23.
func (p *Pattern) readYear(t *token, text []byte, r *reading, f field) (int, bool) {
	width := max(4, t.count)
	if t.count == 2 && t.packed {
		width = 2
	}
	value, n := digits(text, width)
	if t.count == 2 && n == 2 {
		return n, r.set(f, p.firstYear+(value-p.firstYear%100+100)%100)
	}
	return n, n == width && value <= 9999 && r.set(f, value)
}

func monthName(n int) string { return time.Month(n).String() }

func weekdayName(n int) string { return time.Weekday(n % 7).String() }

func isoWeekday(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }

// readName reads an English name, whole or as its first three letters.
func readName(text []byte, r *reading, f field, count int, nameOf func(int) string) (int, bool) {
	for value := 1; value <= count; value++ {
		switch name := nameOf(value); {
		case hasPrefixFold(text, name):
			return len(name), r.set(f, value)
		case hasPrefixFold(text, name[:3]):
			return 3, r.set(f, value)
		}
	}
	return 0, false
}

func hasPrefixFold(text []byte, prefix string) bool {
	if len(text) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if c := prefix[i]; text[i] != c && (!isLetter(c) || text[i] != c^0x20) {
			return false
		}
	}
	return true
}

// defaultYear is Joda's: a leap year when there is a date, so that 29 February can be read.
func (p *Pattern) defaultYear() int {
	if has(p.tokens, "MdD") {
		return 2000
	}
	return 1970
}

// date returns the start of the day that the fields name, in UTC.
func (p *Pattern) date(r *reading) (time.Time, bool) {
	y := r.values[year]
	if !r.has(year) {
		y = p.defaultYear()
	}
	var date time.Time
	switch {
	case r.has(week):
		fourth := time.Date(r.values[weekYear], 1, 4, 0, 0, 0, 0, time.UTC)
		date = fourth.AddDate(0, 0, (r.values[week]-1)*7+r.get(weekday, 1)-isoWeekday(fourth))
		if _, w := date.ISOWeek(); w != r.values[week] || !r.agrees(year, date.Year()) {
			return date, false
		}
	case r.has(dayOfYear):
		date = time.Date(y, 1, r.values[dayOfYear], 0, 0, 0, 0, time.UTC)
	default:
		date = time.Date(y, time.Month(r.get(month, 1)), r.get(day, 1), 0, 0, 0, 0, time.UTC)
	}
	_, m, d := date.Date()
	return date, r.agrees(month, int(m)) && r.agrees(day, d) &&
		(!r.has(dayOfYear) || r.values[dayOfYear] == date.YearDay()) && (!r.has(weekday) || r.values[weekday] == isoWeekday(date))
}

func (r *reading) hour() (int, bool) {
	h := r.get(hour, r.values[hourOfHalfDay]%12+12*r.values[afternoon]) % 24
	return h, r.agrees(afternoon, h/12) && (!r.has(hourOfHalfDay) || r.values[hourOfHalfDay]%12 == h%12)
}
