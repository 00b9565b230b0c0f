package inference

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"decant/batch"
	"decant/dataset"
	"decant/wording"
)

// headroom is how many times larger values may grow before they outgrow an INT. Pinot cannot widen a column later.
const headroom = 10

// chooseNumber reports whether every value is written as a number, and if so chooses the type, which may be STRING.
func (p *proposer) chooseNumber(g *guess, v *values) bool {
	e := &v.numbers
	if e.count == 0 || e.count+v.infinities() < v.meant() {
		return false
	}
	if declared := g.field.declared; declared.IsNumber() {
		g.Type, g.TypeReason, g.numbers = declared, "the file's schema says so", e.under(".")
		return true
	}
	if reason := g.whyDigitsAreText(v); reason != "" {
		g.keepAsText(v, reason)
		return true
	}
	if all := e.marks(); len(g.field.marks) == 1 && all.point > 0 && all.comma > 0 && e.either.count > 0 &&
		g.DecimalMark+p.Spec.Mapping.DecimalMark == "" {
		g.keepAsText(v, "some values have a decimal point and some a decimal comma")
		p.warn(g, "Column %s is kept as STRING: it mixes decimal points and commas, so %s has no safe reading.", g.Name, e.either.first())
		return true
	}
	if !p.settleDecimalMark(g, v) {
		g.Type = batch.String
		return true
	}
	g.numbers = e.under(g.DecimalMark)
	if reason := g.whyNumbersAreText(&g.numbers); reason != "" {
		if g.DecimalMark = g.given.DecimalMark; g.hint.meaning == identifier && g.numbers.scientific > 0 && g.numbers.maxScale > 0 {
			p.warn(g, "Column %s holds ids written like 1.23457E+17. A spreadsheet has probably cut off their last digits; export them as text.", g.Name)
		}
		g.keepAsText(v, reason)
		return true
	}
	g.Symbol = cmp.Or(g.Symbol, g.numbers.symbol)
	g.Type, g.TypeReason = g.numberType(v)
	if g.DecimalMark == "," && e.comma.count+e.either.count > 0 {
		g.TypeReason += ", written with a decimal comma"
	}
	if g.Symbol != "" {
		g.TypeReason += "; the " + g.Symbol + " is left off"
	}
	return true
}

func (g *guess) whyDigitsAreText(v *values) string {
	// Some exports write every value as a string. A few rows cannot tell that from a code that happens to be digits.
	const telling = 100
	zeros := &v.numbers.leadingZeros
	isQuantity := g.hint.isMeasure() || (g.hint.meaning == unknown && v.count >= telling)
	switch {
	case v.strings == v.count && !isQuantity:
		return "the source holds it as text"
	case zeros.count > 0 && !g.Padded:
		return fmt.Sprintf("%s a leading zero, such as %s", wording.Count(zeros.count, "value has", "values have"), zeros.first())
	case v.nativeNumbers > 0:
		return ""
	case g.hint.meaning == version && v.numbers.plain.count < v.numbers.count:
		return "the name suggests versions, where 1.10 is not 1.1"
	case g.hint.meaning == identifier && v.numbers.comma.count+v.numbers.either.count+v.numbers.point.grouped > 0:
		return "points or commas in an id do not group thousands"
	case v.numbers.plain.count == v.numbers.count && g.hint.meaning == identifier && g.hint.has("zip", "zipcode", "postcode", "postal", "plz", "cep", "phone", "telephone", "fax"):
		return "postcodes and phone numbers may have a leading zero"
	default:
		return ""
	}
}

func (g *guess) whyNumbersAreText(n *numberTally) string {
	const phoneDigits = 1e7
	// Programs write all decimals or none to spare; 1.9 beside 1.10 is how people number releases and sections.
	likeVersions := n.minScale == 1 && n.maxScale == 2 && n.tens > 0 && n.tens == n.zeroEnded && n.least >= 0 && n.greatest < 100 &&
		g.Distinct <= 200 && !g.hint.isMeasure() && g.hint.meaning != coordinate && g.field.scalars.nativeNumbers == 0
	switch {
	case n.mixedSymbols:
		return "the amounts have different signs beside them"
	case n.symbol == "%" && n.symbols < n.count:
		return "only some of the values are percentages"
	case n.plus > 0 && n.maxScale == 0 && n.least >= phoneDigits && !g.hint.isMeasure():
		return "a leading + suggests phone numbers"
	case likeVersions:
		return "values such as 1.9 and 1.10 suggest versions"
	case n.scientific > 0 && n.minScale == 0 && n.maxScale == 0 && n.scientific == n.count && n.least >= 1 && !g.hint.isMeasure() && g.field.scalars.nativeNumbers == 0,
		n.scientific > 0 && g.hint.meaning == identifier:
		return "a code such as 12E3 is not a power of ten"
	case n.beyondLong > 0 && n.maxScale == 0 && n.scientific == 0 && !g.hint.isMeasure():
		return wording.Count(n.beyondLong, "value has", "values have") + " too many digits for a LONG"
	default:
		return ""
	}
}

func (g *guess) numberType(v *values) (batch.Type, string) {
	n := &g.numbers
	// 12.0 is how a data frame writes a whole number once its column has a gap. A measure may bring a fraction later.
	isAlwaysWhole := g.hint.meaning != unknown && g.hint.meaning != measure && g.hint.meaning != coordinate
	isWhole := n.fractions+n.beyondLong+v.infinities() == 0 && ((n.maxScale == 0 && n.scientific == 0) || isAlwaysWhole)
	switch {
	case isWhole:
		return wholeType(n)
	case n.inexact > 0 && v.infinities() > 0:
		return batch.String, "no number type holds both infinity and this many digits"
	case n.inexact > 0 || (n.beyondLong > 0 && n.scientific == 0):
		return batch.BigDecimal, wording.Count(max(n.inexact, n.beyondLong), "value has", "values have") + " more digits than a DOUBLE keeps"
	default:
		return batch.Double, fmt.Sprintf("numbers with decimals from %s to %s; a DOUBLE keeps every digit", spell(n.least), spell(n.greatest))
	}
}

func wholeType(n *numberTally) (batch.Type, string) {
	reason := fmt.Sprintf("whole numbers from %s to %s", spell(n.least), spell(n.greatest))
	switch size := n.magnitude(); {
	case size <= math.MaxInt32/headroom:
		return batch.Int, reason
	case size <= math.MaxInt32:
		return batch.Long, reason + ", too near the limit of an INT"
	default:
		return batch.Long, reason
	}
}

// leaveRoom widens an INT that the data alone suggested when the table is to follow a source, whose later rows nobody
// previews.
func (p *proposer) leaveRoom(g *guess) {
	if (p.Spec.Source != (dataset.Source{}) || p.Spec.Writes.Enabled) && g.Type == batch.Int && g.given.Type == "" && g.field.declared == "" {
		g.Type, g.TypeReason = batch.Long, g.TypeReason+", with room for later syncs"
	}
}

func spell(value float64) string {
	if value == math.Trunc(value) && math.Abs(value) <= maxExactWhole {
		return wording.Number(int64(value))
	}
	if size := math.Abs(value); size < 1e-4 || size > maxExactWhole {
		return strconv.FormatFloat(value, 'g', 4, 64)
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}
