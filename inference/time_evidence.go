package inference

import (
	"math"

	"decant/dataset"
	"decant/literal"
)

// timeEvidence is about values that are written as dates, and about numbers that could stand for times.
type timeEvidence struct {
	// dates counts the values that are a date in some order; clocks counts those with a time of day too.
	dates, clocks int64
	// open counts the dates written as three numbers, and fits those of them that exist in each order.
	open int64
	fits [literal.OrderCount]int64
	// notSlashed counts the open dates with dashes or points, where the year often comes first.
	notSlashed int64
	// dotted counts those like 26.04.2023, and dottedDayFirst those of them that exist with the day first.
	dotted, dottedDayFirst int64
	// spans are the first and last instant in each order.
	spans [literal.OrderCount]span
	// either are the open dates whose day and month could be swapped; eitherYear those whose year could be elsewhere.
	either, eitherYear witness

	// units counts numbers by the unit that their size implies. It is only complete while units[NoUnit] is 0.
	units [literal.UnitCount]int64
	zeros int64
	// Each flag says that some number does not spell a date in that many digits.
	notHourDigits, notMinuteDigits bool
	hourDigits                     witness

	// unfit are the times that Pinot does not accept in a time column.
	unfit witness
}

func (e *timeEvidence) observeDate(s *scanner, text []byte) bool {
	m := &s.moment
	if !m.Scan(text) {
		return false
	}
	millis, ok := m.Millis(literal.DayFirst)
	if m.Open {
		millis, ok = e.observeOpenDate(s, text)
	}
	if !ok {
		return false
	}
	e.dates++
	e.clocks += one(m.HasClock)
	if !dataset.FitsTimeColumn(millis) {
		e.unfit.add(s, text)
	}
	return true
}

// observeOpenDate returns the first reading that exists.
func (e *timeEvidence) observeOpenDate(s *scanner, text []byte) (first int64, exists bool) {
	isDotted := s.moment.Separator == '.' && !s.moment.ShortYear
	for order := range literal.OrderCount {
		millis, ok := s.moment.Millis(order)
		switch {
		case !ok:
			continue
		case !exists:
			first, exists = millis, true
		case millis != first && order == literal.MonthFirst:
			e.either.add(s, text)
		case millis != first:
			e.eitherYear.add(s, text)
		}
		e.fits[order]++
		e.spans[order].include(span{first: millis, last: millis, isSet: true})
		e.dottedDayFirst += one(isDotted && order == literal.DayFirst)
	}
	if exists {
		e.open++
		e.notSlashed += one(s.moment.Separator != '/')
		e.dotted += one(isDotted)
	}
	return first, exists
}

// ignoresNumbers reports whether those so far rule out every way in which numbers stand for times.
func (e *timeEvidence) ignoresNumbers() bool { return e.notMinuteDigits && e.units[literal.NoUnit] > 0 }

func (e *timeEvidence) observeNumber(s *scanner, text []byte, whole int64, fits bool) {
	e.notMinuteDigits = e.notMinuteDigits || !fits || !literal.MinuteDigits.Fits(whole)
	if e.notHourDigits = e.notHourDigits || !fits || !literal.HourDigits.Fits(whole); !e.notHourDigits {
		e.hourDigits.add(s, text)
	}
	unit := literal.NoUnit
	if fits {
		unit = literal.UnitBySize(whole)
	}
	switch {
	case fits && len(text) == 1 && whole == 0:
		e.zeros++
		e.unfit.add(s, text)
	case unit == literal.NoUnit:
		e.units[unit]++
	default:
		e.units[unit]++
		if millis, _, _ := unit.FromWhole(whole); !dataset.FitsTimeColumn(millis) {
			e.unfit.add(s, text)
		}
	}
}

func (e *timeEvidence) merge(other *timeEvidence) {
	e.dates += other.dates
	e.clocks += other.clocks
	e.open += other.open
	e.notSlashed += other.notSlashed
	e.zeros += other.zeros
	e.dotted += other.dotted
	e.dottedDayFirst += other.dottedDayFirst
	for order, count := range other.fits {
		e.fits[order] += count
		e.spans[order].include(other.spans[order])
	}
	for unit, count := range other.units {
		e.units[unit] += count
	}
	e.notHourDigits = e.notHourDigits || other.notHourDigits
	e.notMinuteDigits = e.notMinuteDigits || other.notMinuteDigits
	e.either.merge(&other.either)
	e.eitherYear.merge(&other.eitherYear)
	e.hourDigits.merge(&other.hourDigits)
	e.unfit.merge(&other.unfit)
}

// orders returns those in which every open date exists and that people use with its separator: no calendar writes
// 04.26.2023, and 23/04/26 has the year first only if it must, or if that brings the dates closer together.
func (e *timeEvidence) orders() []dataset.DateOrder {
	var orders []dataset.DateOrder
	narrowest := int64(math.MaxInt64)
	for i, order := range dataset.DateOrders() {
		width := e.spans[i].last - e.spans[i].first
		switch {
		case e.fits[i] < e.open:
		case order == dataset.MonthFirst && e.dotted > 0 && e.dottedDayFirst == e.dotted:
		case order == dataset.YearFirst && e.notSlashed == 0 && width >= narrowest:
		default:
			orders, narrowest = append(orders, order), min(narrowest, width)
		}
	}
	return orders
}

func (e *timeEvidence) exists(order dataset.DateOrder) bool {
	place, _ := order.Literal()
	return e.fits[place] == e.open
}

type span struct {
	first, last int64
	isSet       bool
}

func (s *span) include(other span) {
	if !s.isSet {
		*s = other
	} else if other.isSet {
		s.first, s.last = min(s.first, other.first), max(s.last, other.last)
	}
}
