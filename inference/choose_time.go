package inference

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"decant/batch"
	"decant/dataset"
	"decant/literal"
	"decant/wording"
)

// chooseTime reports whether every value is a time, and if so makes the column a TIMESTAMP. While a question is
// open the column stays a STRING, so that no preview shows a guess.
func (p *proposer) chooseTime(g *guess, v *values) bool {
	e := &v.times
	if e.dates+v.numbers.count < v.meant() {
		return false
	}
	if e.dates == 0 {
		return p.chooseEpoch(g, v)
	}
	// Small numbers among dates are more likely strays than counts of days.
	if e.units[literal.NoUnit] > 0 || (e.units[literal.Days]+e.units[literal.Serial] > 0 && !g.hint.suggestsTime()) {
		return false
	}
	if e.open > 0 && g.hint.meaning == version {
		return false
	}
	if len(e.orders()) == 0 && e.either.count+e.eitherYear.count > 0 && g.DateOrder == "" {
		g.keepAsText(v, "some dates have the day first and some the month")
		p.warn(g, "Column %s is kept as STRING: it mixes dates with the day first and the month first, so %s has no safe reading.",
			g.Name, cmp.Or(e.either.first(), e.eitherYear.first()))
		return true
	}
	g.Type, g.TypeReason = batch.Timestamp, "dates"
	if e.clocks > 0 {
		g.TypeReason = "dates with times"
	}
	if v.numbers.count > 0 {
		g.TypeReason += ", some written as numbers"
		p.warnOfDayNumbers(g, e)
	}
	if !p.settleDateOrder(g, v) {
		g.Type = batch.String
	} else if g.DateOrder != "" && e.open > 0 {
		g.TypeReason += ", " + orderNames[g.DateOrder]
	}
	return true
}

var orderNames = map[dataset.DateOrder]string{
	dataset.DayFirst: "day first", dataset.MonthFirst: "month first", dataset.YearFirst: "year first",
}

// settleDateOrder sets the order where the column needs one, or asks and returns false.
func (p *proposer) settleDateOrder(g *guess, v *values) bool {
	e := &v.times
	orders := e.orders()
	earlier, chosen := p.earlier(g).DateOrder, p.Spec.Mapping.DateOrder
	switch sibling := dataset.DateOrder(agreed(p.ordersSeen)); {
	case e.open == 0:
		g.DateOrder = cmp.Or(g.DateOrder, earlier)
	case g.DateOrder != "" && (e.exists(g.DateOrder) || len(orders) == 0):
	case g.DateOrder != "" && g.DateOrder == earlier && slices.Contains(orders, chosen):
		g.DateOrder = chosen
	case g.DateOrder != "":
		p.warn(g, "Column %s is read %s, as the Spec says, although only %s fits all of these dates.", g.Name, orderNames[g.DateOrder], orderNames[orders[0]])
	case chosen != "" && (earlier != "" || len(orders) != 1 || e.exists(chosen)):
		g.DateOrder = chosen
	case slices.Contains(orders, earlier):
		g.DateOrder = earlier
	case earlier != "" && len(orders) > 0:
		p.askDateOrder(g, fmt.Sprintf("the table's dates were read %s, but these seem to be %s. Which is right?",
			orderNames[earlier], orderNames[orders[0]]), []dataset.DateOrder{earlier, orders[0]}, nil)
		return false
	case len(orders) == 1:
		if g.DateOrder = orders[0]; chosen != "" && chosen != g.DateOrder {
			p.warn(g, "Column %s is read %s, as its own dates show, and not as the date order says. Set the column's date_order to insist.",
				g.Name, orderNames[g.DateOrder])
		}
	case len(orders) == 0 && e.either.count+e.eitherYear.count == 0:
	case slices.Contains(orders, sibling):
		g.DateOrder = sibling
	case e.either.count == 0 && len(orders) > 0 && (e.eitherYear.count == 0 || !slices.Contains(orders, dataset.YearFirst)):
		// Day and month are equal throughout, so the order does not matter here, and is not recorded for later loads.
		if e.eitherYear.count > 0 {
			g.DateOrder = orders[0]
		}
	default:
		p.askAboutExample(g, e, orders)
		return false
	}
	return true
}

func (p *proposer) askAboutExample(g *guess, e *timeEvidence, orders []dataset.DateOrder) {
	if len(orders) == 0 {
		orders = dataset.DateOrders()
	}
	value := slices.Concat(e.either.examples, e.eitherYear.examples)[0].text
	var m literal.Moment
	m.Scan([]byte(value))
	var possible []dataset.DateOrder
	var readings []string
	for _, order := range orders {
		place, _ := order.Literal()
		if millis, ok := m.Day(place); ok {
			possible, readings = append(possible, order), append(readings, time.UnixMilli(millis).UTC().Format("2 January 2006"))
		}
	}
	p.askDateOrder(g, fmt.Sprintf("is %s the date %s?", value, strings.Join(readings, " or ")), possible, readings)
}

func (p *proposer) askDateOrder(g *guess, text string, orders []dataset.DateOrder, readings []string) {
	answers, flags := make([]answer, len(orders)), make([]string, len(orders))
	for i, order := range orders {
		label := orderNames[order]
		if readings != nil {
			label = readings[i] + " (" + label + ")"
		}
		answers[i], flags[i] = answer{label, func(c *dataset.Column) { c.DateOrder = order }}, "--date-order "+string(order)
	}
	p.ask(g, text, "Answer with "+strings.Join(flags, " or ")+" (in a Spec, the column's date_order).", answers...)
}

var unitNames = [literal.UnitCount]string{
	literal.Days: "days since 1970", literal.Hours: "hours since 1970", literal.Minutes: "minutes since 1970",
	literal.Seconds: "seconds since 1970", literal.Millis: "milliseconds since 1970", literal.Micros: "microseconds since 1970",
	literal.Nanos: "nanoseconds since 1970", literal.Serial: "a spreadsheet's serial dates",
	literal.DateDigits: "dates as yyyyMMdd", literal.MinuteDigits: "times as yyyyMMddHHmm", literal.SecondDigits: "times as yyyyMMddHHmmss",
}

// chooseEpoch decides about a column of numbers only, where the name must usually agree.
func (p *proposer) chooseEpoch(g *guess, v *values) bool {
	e, h, numbers := &v.times, g.hint, v.numbers.under(".")
	if e.zeros*2 >= v.numbers.count+1 || g.field.declared == batch.BigDecimal {
		return false
	}
	isNamed := h.suggestsTime() || h.has("hour", "minute")
	if isNamed && !e.notHourDigits && numbers.fractions == 0 {
		p.askHourOrSeconds(g, e.hourDigits.examples[0].text)
		return true
	}
	var units []string
	if unit := unitByName(h, e, &numbers); isNamed && unit != literal.NoUnit {
		g.TimeFormat, units = unit.Format(), []string{unitNames[unit]}
	} else if !sizesMeanTime(h, e, &numbers) {
		return false
	}
	for unit, count := range e.units {
		if count > 0 && g.TimeFormat == "" {
			units = append(units, unitNames[unit])
		}
	}
	p.warnOfDayNumbers(g, e)
	g.Type, g.TypeReason = batch.Timestamp, "by its name and the size of its numbers, "+wording.List(units)
	if !h.suggestsTime() {
		g.TypeReason = "by the size of its numbers, " + wording.List(units)
	}
	return true
}

// warnOfDayNumbers is for the one reading that many an ordinary count would also pass.
func (p *proposer) warnOfDayNumbers(g *guess, e *timeEvidence) {
	for _, unit := range []literal.Unit{literal.Days, literal.Serial} {
		if count := e.units[unit]; count > 0 && g.TimeFormat == "" && !g.hint.has("epoch") {
			p.warn(g, "In column %s, %s read as %s. If that is wrong, give the column a type or a time format.",
				g.Name, wording.Count(count, "number is", "numbers are"), unitNames[unit])
		}
	}
}

// unitByName finds the units that size alone does not reveal.
func unitByName(h hint, e *timeEvidence, n *numberTally) literal.Unit {
	within := func(unit literal.Unit) bool {
		first, _, _ := unit.FromWhole(int64(n.least))
		last, _, ok := unit.FromWhole(int64(n.greatest))
		return ok && dataset.FitsTimeColumn(first) && dataset.FitsTimeColumn(last) && n.fractions+n.grouped == 0
	}
	switch {
	case !e.notMinuteDigits && n.fractions == 0:
		return literal.MinuteDigits
	case h.has("epoch") && h.has("hour", "hours") && within(literal.Hours):
		return literal.Hours
	case h.has("epoch") && h.has("minute", "minutes") && within(literal.Minutes):
		return literal.Minutes
	case h.has("epoch") && h.has("day", "days") && within(literal.Days):
		return literal.Days
	default:
		return literal.NoUnit
	}
}

func sizesMeanTime(h hint, e *timeEvidence, n *numberTally) bool {
	u := &e.units
	switch {
	case u[literal.NoUnit] > 0 || (u[literal.Days] > 0 && u[literal.Serial] > 0):
		return false
	case u[literal.Days]+u[literal.Serial] > 0:
		return h.suggestsDay()
	case u[literal.Seconds] > 0 && !h.isTimeColumn && (n.greatest >= 2.2e9 && u[literal.Millis]+u[literal.Micros]+u[literal.Nanos] == 0 || h.has("ns", "nanos", "us", "micros")):
		return false // a duration in a finer unit looks like seconds since 1970
	case h.suggestsTime():
		return true
	default:
		// Ten digits may be a phone number or a head count. Thirteen or more that all fall from 2001 to 2039 are rarely chance.
		finer := u[literal.Millis] + u[literal.Micros] + u[literal.Nanos]
		return h.meaning == unknown && !slices.ContainsFunc(h.words, func(word string) bool { return spanWords[word] }) &&
			finer > 0 && e.zeros == 0 && isRecent(n.least) && isRecent(n.greatest)
	}
}

func isRecent(number float64) bool {
	const from, to = 1e12, 2.2e12
	millis, _, ok := max(literal.UnitBySize(int64(number)), literal.Days).FromWhole(int64(number))
	return ok && millis >= from && millis < to
}

func (p *proposer) askHourOrSeconds(g *guess, value string) {
	var number literal.Number
	number.Scan([]byte(value), '.')
	var answers []answer
	var readings []string
	for _, unit := range []literal.Unit{literal.HourDigits, literal.Seconds} {
		millis, _, _ := unit.FromNumber(&number)
		reading := time.UnixMilli(millis).UTC().Format("2 January 2006, 15:04") + " (" + unit.Format() + ")"
		readings = append(readings, reading)
		answers = append(answers, answer{reading, func(c *dataset.Column) { c.Type, c.TimeFormat = batch.Timestamp, unit.Format() }})
	}
	answers = append(answers, answer{"just a number", func(c *dataset.Column) { c.Type = batch.Long }})
	g.Type = batch.String
	p.ask(g, fmt.Sprintf("is %s the time %s?", value, strings.Join(readings, " or ")),
		fmt.Sprintf("Answer with --time-format %[1]s=yyyyMMddHH or --time-format %[1]s=epoch_seconds (in a Spec, the column's time_format).", g.Name),
		answers...)
}
