package literal

import "time"

// Order is a way to read a date that is written in numbers.
type Order uint8

// The orders.
const (
	DayFirst Order = iota
	MonthFirst
	YearFirst

	// OrderCount sizes an array indexed by Order.
	OrderCount
)

// Moment is a date and time as written, before a zone and perhaps an Order make it an instant.
type Moment struct {
	// parts are year, month and day, unless Open.
	parts [3]int32
	// Open says that the date is three numbers whose Order the text does not give, as in 03/04/2023.
	Open bool
	// Separator is what stands between the numbers of an open date.
	Separator byte
	// ShortYear says that the year has two digits: 40 to 99 are read as 19xx, and the rest as 20xx.
	ShortYear bool
	HasClock  bool
	HasOffset bool

	second int32 // of the day
	nanos  int32
	offset int32 // seconds east of UTC
}

const (
	// MillisPerDay is the length of a day in UTC.
	MillisPerDay   = 24 * 60 * 60 * 1000
	nanosPerMilli  = 1_000_000
	shortYearPivot = 40 // data holds far more of the past than of the future
)

// Millis returns the instant in epoch milliseconds, as if in UTC when there is no offset. It is false when the date
// does not exist in that order; a date that is not Open ignores the order.
func (m *Moment) Millis(order Order) (int64, bool) {
	year, month, day := m.parts[0], m.parts[1], m.parts[2]
	switch {
	case !m.Open:
	case order == DayFirst:
		year, day = day, year
	case order == MonthFirst:
		year, month, day = day, year, month
	case !m.ShortYear:
		return 0, false
	}
	if m.ShortYear {
		if year += 1900; year < 1900+shortYearPivot {
			year += 100
		}
	}
	days, ok := epochDay(int(year), int(month), int(day))
	return days*MillisPerDay + int64(m.second-m.offset)*1000 + int64(m.nanos/nanosPerMilli), ok
}

// Day is Millis for the date alone.
func (m *Moment) Day(order Order) (int64, bool) {
	date := Moment{parts: m.parts, Open: m.Open, ShortYear: m.ShortYear}
	return date.Millis(order)
}

// Settled returns the instant if every order in which the date exists gives the same one.
func (m *Moment) Settled() (millis int64, ok bool) {
	for order := range OrderCount {
		reading, exists := m.Millis(order)
		if exists && ok && reading != millis {
			return 0, false
		}
		if exists {
			millis, ok = reading, true
		}
	}
	return millis, ok
}

// FinerThanMillis reports whether Millis drops part of the fraction of a second.
func (m *Moment) FinerThanMillis() bool { return m.nanos%nanosPerMilli != 0 }

var daysBeforeMonth = [...]int{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

// epochDay is time.Date for the hot path, and refuses the 30th of February where time.Date would move on to March.
func epochDay(year, month, day int) (int64, bool) {
	if year < 1 || month < 1 || month > 12 || day < 1 {
		return 0, false
	}
	first, next := daysBeforeMonth[month-1], daysBeforeMonth[month]
	if month >= 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		next++
		if month > 2 {
			first++
		}
	}
	const daysBefore1970 = 719162
	past := year - 1
	return int64(past*365 + past/4 - past/100 + past/400 + first + day - 1 - daysBefore1970), first+day <= next
}

// InZone turns a wall-clock reading, given as if in UTC, into an instant. Doubtful says that a change of the clocks
// skipped or repeated that reading; as in Java, the offset before the change is then used.
func InZone(wall int64, zone *time.Location) (millis int64, doubtful bool) {
	offsetAt := func(instant int64) int64 {
		_, seconds := time.UnixMilli(instant).In(zone).Zone()
		return int64(seconds) * 1000
	}
	before, after := offsetAt(wall-MillisPerDay), offsetAt(wall+MillisPerDay)
	if before == after {
		return wall - before, false
	}
	fitsBefore, fitsAfter := offsetAt(wall-before) == before, offsetAt(wall-after) == after
	if fitsAfter && !fitsBefore {
		return wall - after, false
	}
	return wall - before, fitsBefore == fitsAfter
}
