package inference

import (
	"bytes"
	"math"

	"decant/batch"
	"decant/literal"
)

// numberEvidence reads numbers both ways, since only the whole column can tell what 1,234 means.
type numberEvidence struct {
	// count is of the values that are a number in either reading.
	count int64
	// plain are those without a point or comma, and those whose source fixes the meaning. Only one reading accepts
	// those in point and in comma.
	plain, point, comma numberTally
	// either are those that both readings accept, with different results.
	eitherAsPoint, eitherAsComma numberTally
	either                       witness
	leadingZeros                 witness
}

// numberTally sums up the numbers of one reading.
type numberTally struct {
	count int64
	// fractions have a part after the mark that is not zero; inexact ones would change as a DOUBLE.
	fractions, inexact, beyondLong     int64
	grouped, scientific, plus, symbols int64
	// zeroEnded counts those like 1.10, whose last zero a number would lose; tens those that end in .10 or .20.
	zeroEnded, tens    int64
	minScale, maxScale int
	least, greatest    float64
	// symbol is the one that was seen; mixedSymbols says that there were several.
	symbol       string
	mixedSymbols bool
}

// observeShort returns the number's whole part, or leaves the number to observeAnySpelling.
func (e *numberEvidence) observeShort(kind batch.Kind, short literal.Short) (whole int64, observed bool) {
	if short.Scale == 0 {
		e.count++
		e.plain.addWhole(short.Units)
		return short.Units, true
	}
	switch value, exact := short.Float(); {
	case exact && kind == batch.NumberCell:
		e.count++
		return e.plain.addShort(short, value), true
	case exact && short.Scale != 3: // three decimals may be a group of thousands
		e.count++
		return e.point.addShort(short, value), true
	}
	return 0, false
}

// observeAnySpelling reports whether text is a number and, if it is a plain one that fits 64 bits, its whole part.
func (e *numberEvidence) observeAnySpelling(s *scanner, kind batch.Kind, text []byte) (whole int64, fits, isNumber bool) {
	if !literal.MayBeNumber(text) {
		return 0, false, false
	}
	n := &s.number
	hasMark := kind != batch.NumberCell && (bytes.IndexByte(text, '.') >= 0 || bytes.IndexByte(text, ',') >= 0)
	var asPoint, asComma numberTally
	leadingZero := false
	if n.Scan(text, '.') {
		whole, fits = n.Truncated()
		fits, leadingZero, asPoint = fits && !n.Grouped && !n.LeadingZero && n.Symbol == "", n.LeadingZero, tallyOf(n)
	}
	if hasMark && n.Scan(text, ',') {
		leadingZero, asComma = leadingZero || n.LeadingZero, tallyOf(n)
	}
	switch {
	case asPoint.count+asComma.count == 0:
		return 0, false, false
	case !hasMark:
		e.plain.merge(&asPoint)
	case asPoint.count != asComma.count:
		e.point.merge(&asPoint)
		e.comma.merge(&asComma)
	default:
		e.either.add(s, text)
		e.eitherAsPoint.merge(&asPoint)
		e.eitherAsComma.merge(&asComma)
	}
	if e.count++; leadingZero {
		e.leadingZeros.add(s, text)
	}
	return whole, fits, true
}

// maxExactWhole is the last whole number before a DOUBLE starts to skip some.
const maxExactWhole = 1 << 53

func (t *numberTally) addWhole(value int64) {
	if value > maxExactWhole || value < -maxExactWhole {
		t.inexact++
	}
	t.include(float64(value), 0)
}

func (t *numberTally) addShort(short literal.Short, value float64) (whole int64) {
	whole = int64(value)
	if float64(whole) != value {
		t.fractions++
	}
	if short.Scale > 1 && short.Units%10 == 0 {
		t.zeroEnded++
		t.tens += one(short.Scale == 2 && (short.Units%100 == 10 || short.Units%100 == 20))
	}
	t.include(value, short.Scale)
	return whole
}

func tallyOf(n *literal.Number) numberTally {
	value, exact := n.Float(64)
	_, fits := n.Int()
	return numberTally{
		count: 1, fractions: one(!n.IsWhole()), inexact: one(!exact), beyondLong: one(n.IsWhole() && !fits),
		grouped: one(n.Grouped), scientific: one(n.Scientific), plus: one(n.Plus), symbols: one(n.Symbol != ""),
		zeroEnded: one(n.Scale > 1 && -n.Exponent < n.Scale),
		minScale:  n.Scale, maxScale: n.Scale, least: value, greatest: value, symbol: n.Symbol,
	}
}

func one(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

// include is on the hot path, where plain comparisons beat min and max with their care for NaN.
func (t *numberTally) include(value float64, scale int) {
	if t.count++; t.count == 1 {
		t.least, t.greatest, t.minScale, t.maxScale = value, value, scale, scale
	}
	if value < t.least {
		t.least = value
	}
	if value > t.greatest {
		t.greatest = value
	}
	t.minScale, t.maxScale = min(t.minScale, scale), max(t.maxScale, scale)
}

func (t *numberTally) merge(other *numberTally) {
	if other.count == 0 {
		return
	}
	count := t.count + other.count
	t.include(other.least, other.minScale)
	t.include(other.greatest, other.maxScale)
	t.count = count
	t.fractions += other.fractions
	t.inexact += other.inexact
	t.beyondLong += other.beyondLong
	t.grouped += other.grouped
	t.scientific += other.scientific
	t.plus += other.plus
	t.zeroEnded += other.zeroEnded
	t.tens += other.tens
	t.symbols += other.symbols
	t.mixedSymbols = t.mixedSymbols || other.mixedSymbols || (t.symbol != "" && other.symbol != "" && t.symbol != other.symbol)
	t.symbol = max(t.symbol, other.symbol)
}

func (t *numberTally) magnitude() float64 { return max(math.Abs(t.least), math.Abs(t.greatest)) }

func (e *numberEvidence) merge(other *numberEvidence) {
	e.count += other.count
	e.plain.merge(&other.plain)
	e.point.merge(&other.point)
	e.comma.merge(&other.comma)
	e.eitherAsPoint.merge(&other.eitherAsPoint)
	e.eitherAsComma.merge(&other.eitherAsComma)
	e.either.merge(&other.either)
	e.leadingZeros.merge(&other.leadingZeros)
}

func (e *numberEvidence) marks() markEvidence {
	return markEvidence{point: e.point.count, comma: e.comma.count, eitherWithPoint: e.eitherAsComma.grouped, eitherWithComma: e.eitherAsPoint.grouped}
}

// under returns the tally of all numbers when the ambiguous ones are read with a decimal mark, by default the point.
func (e *numberEvidence) under(mark string) numberTally {
	tally, either := e.plain, &e.eitherAsPoint
	if mark == "," {
		either = &e.eitherAsComma
	}
	tally.merge(&e.point)
	tally.merge(&e.comma)
	tally.merge(either)
	return tally
}
