package inference

import (
	"fmt"
	"maps"
	"slices"

	"decant/batch"
	"decant/dataset"
	"decant/literal"
	"decant/wording"
)

const asChosen = "as the Spec says"

// chooseType settles a column's type and how its values are read. It never picks a type that would reject a value
// that it has seen.
func (p *proposer) chooseType(g *guess) {
	f := g.field
	g.Shape = shapeOf(f)
	isNative := f.arrays > 0 && f.arrays == f.cells && f.nestedLists == 0
	g.MultiValue = g.MultiValue || g.Split != "" || (isNative && (g.Type == "" || (dataset.CanBeList(g.Type) && g.Role == "")))
	switch {
	case g.Type != "":
		g.TypeReason = asChosen
		p.settleReading(g)
	case g.TimeFormat != "":
		g.Type, g.TypeReason = batch.Timestamp, "it has a time format"
		p.settleReading(g)
	case g.FromPath != "":
		g.Type, g.TypeReason = batch.String, "taken from the file's path"
	case g.MultiValue:
		p.chooseListType(g)
	case f.objects+f.arrays > 0:
		p.chooseNestedType(g)
	default:
		p.chooseScalarType(g, &f.scalars)
	}
	if v := &f.scalars; g.Type == batch.String && !g.Trim && !g.MultiValue && v.padded > 0 && v.strings == 0 {
		p.warn(g, "In column %s, %s white space at an end, which is kept; set trim on the column to remove it.",
			g.Name, wording.Count(v.padded, "value has", "values have"))
	}
}

func shapeOf(f *field) string {
	switch {
	case f.objects > 0:
		return "object"
	case f.arrays > 0:
		return "list"
	default:
		return ""
	}
}

// settleReading finds out how the values of a column with a given type are written.
func (p *proposer) settleReading(g *guess) {
	v := &g.field.scalars
	switch {
	case g.MultiValue || g.Type == batch.Bytes:
		return
	case g.Type == batch.String:
		if p.earlierColumns != nil {
			g.acceptDatabaseNulls(v)
		}
		return
	case g.Type.IsNumber():
		p.settleDecimalMark(g, v)
		if g.numbers = v.numbers.under(g.DecimalMark); !g.numbers.mixedSymbols && g.Symbol == "" && g.numbers.symbol != "" {
			g.Symbol = g.numbers.symbol
			p.warn(g, "In column %s, the %s beside %s is left off.", g.Name, g.Symbol, wording.Count(g.numbers.symbols, "value", "values"))
		}
	case g.Type == batch.Timestamp && g.TimeFormat == "":
		p.warnOfDayNumbers(g, &v.times)
		if e := &v.times; v.numbers.count > 0 && !e.notHourDigits {
			p.askHourOrSeconds(g, e.hourDigits.examples[0].text)
			g.Type = batch.Timestamp
		}
		p.settleDateOrder(g, v)
	}
	g.acceptMarkers(v)
}

// acceptMarkers makes null of every marker in the column. NaN among numbers needs no entry.
func (g *guess) acceptMarkers(v *values) {
	for _, marker := range slices.Sorted(maps.Keys(v.markers)) {
		isNaN := literal.ScanWord([]byte(marker)) == literal.NaN
		if !slices.Contains(g.NullValues, marker) && (!isNaN || !g.Type.IsNumber()) {
			g.NullValues = append(g.NullValues, marker)
		}
	}
}

func (p *proposer) chooseListType(g *guess) {
	f, v := g.field, &g.field.elements
	g.Type, g.TypeReason = batch.String, "lists of text"
	switch numbers := v.numbers.under("."); {
	case g.Split != "":
		g.TypeReason = "split at " + wording.Value(g.Split)
	case v.count == 0 && dataset.CanBeList(f.declared):
		g.Type, g.TypeReason = f.declared, "the file's schema says so"
	case v.count == 0 || v.nativeNumbers < v.count || f.scalars.count > 0:
	case v.numbers.count < v.count || numbers.beyondLong > 0 || (numbers.fractions > 0 && numbers.inexact > 0):
		g.TypeReason = "lists of numbers that no list type of Pinot holds exactly"
	case dataset.CanBeList(f.declared):
		g.Type, g.TypeReason = f.declared, "lists, as the file's schema says"
	case numbers.maxScale > 0 || numbers.fractions > 0:
		g.Type, g.TypeReason = batch.Double, "lists of numbers with decimals"
	default:
		g.Type, _ = wholeType(&numbers)
		g.TypeReason = "lists of whole numbers"
	}
}

func (p *proposer) chooseNestedType(g *guess) {
	f := g.field
	v := &f.scalars
	g.Type = batch.JSON
	switch untyped := v.count - v.strings - v.nativeNumbers - v.containers - v.words[literal.True] - v.words[literal.False]; {
	case untyped > 0:
		g.Type, g.TypeReason = batch.String, "nested values among text"
	case v.count > 0:
		g.TypeReason = "nested values among plain ones"
	case f.objects > 0:
		g.TypeReason = "objects; flatten it to get a column for each key"
	default:
		g.TypeReason = "lists of objects, lists or nulls; unnest it to get a row for each element"
	}
}

func (p *proposer) chooseScalarType(g *guess, v *values) {
	declared := g.field.declared
	switch meant := v.meant(); {
	case v.count == 0 && declared != "":
		g.Type, g.TypeReason = declared, "the file's schema says so; there are no values"
	case v.count == 0:
		g.Type, g.TypeReason = batch.String, "there are no values to judge by"
	case v.binary > 0:
		p.chooseBinaryType(g, v)
	case meant == 0 && declared.IsNumber():
		g.Type, g.TypeReason = declared, "the file's schema says so"
	case meant == 0:
		g.keepAsText(v, "there are no values to judge by")
	case v.containers == meant:
		g.Type, g.TypeReason = batch.JSON, "every value is a JSON object or list"
		g.acceptMarkers(v)
	case p.chooseBoolean(g, v), p.chooseTime(g, v), p.chooseNumber(g, v):
		if g.Type != batch.String {
			g.acceptMarkers(v)
		}
	default:
		p.chooseText(g, v)
	}
}

func (p *proposer) chooseBinaryType(g *guess, v *values) {
	if g.Type, g.TypeReason = batch.Bytes, "the file holds it as bytes"; v.binary < v.count {
		g.Type, g.TypeReason = batch.String, "some files hold it as bytes and some as text"
	}
}

func (p *proposer) chooseBoolean(g *guess, v *values) bool {
	w := &v.words
	spelled := w[literal.True] + w[literal.False] + w[literal.Yes] + w[literal.No]
	yesNo, trueFalse := w[literal.LetterY]+w[literal.LetterN], w[literal.LetterT]+w[literal.LetterF]
	// NO alone may be Norway, and a column of F may be waiting for its first M.
	isPlain := spelled > w[literal.No] || (w[literal.LetterY] > 0 && w[literal.LetterN] > 0) || (w[literal.LetterT] > 0 && w[literal.LetterF] > 0)
	if spelled+yesNo+trueFalse < v.meant() || !isPlain || (yesNo > 0 && trueFalse > 0) || v.strings == v.count {
		return false
	}
	g.Type, g.TypeReason = batch.Boolean, "every value is true or false"
	if w[literal.True]+w[literal.False]+trueFalse == 0 {
		g.TypeReason = "every value is yes or no"
	}
	return true
}

// chooseText explains a STRING, and warns when a few stray values are all that keep it from being something better.
func (p *proposer) chooseText(g *guess, v *values) {
	meant := v.meant()
	best, bestCount := "a number", v.numbers.count
	if v.times.dates > bestCount {
		best, bestCount = "a date", v.times.dates
	}
	if v.text.count == 0 && v.numbers.count > 0 && v.times.dates > 0 {
		g.keepAsText(v, wording.Count(v.times.dates, "date", "dates")+" beside "+wording.Count(v.numbers.count, "number", "numbers")+" that cannot all be times")
		return
	}
	if bestCount*2 < meant || v.text.count == 0 || v.strings == v.count {
		g.keepAsText(v, "text")
		return
	}
	g.keepAsText(v, fmt.Sprintf("%s of %s not %s, such as %s",
		wording.Number(meant-bestCount), wording.Count(meant, "value is", "values are"), best, v.text.first()))
	if v.text.count*4 <= meant && g.hint.meaning != identifier {
		p.warn(g, "Column %s is kept as STRING, since %s not %s: %s. Give it a type to reject such rows, or list them among its null markers (null_values).",
			g.Name, wording.Count(v.text.count, "value is", "values are"), best, v.text.located())
	}
}

// keepAsText makes null only of what a database export plainly means as null: NA among country codes is a country.
func (g *guess) keepAsText(v *values, reason string) {
	g.Type, g.TypeReason = batch.String, reason
	if v.strings > 0 || len(g.NullValues) > 0 {
		return
	}
	if meant := v.meant(); meant > 0 && v.numbers.count+v.times.dates == meant {
		g.acceptMarkers(v)
		return
	}
	g.acceptDatabaseNulls(v)
}

func (g *guess) acceptDatabaseNulls(v *values) {
	for _, marker := range []string{"NULL", `\N`} {
		isPlain := marker != "NULL" || v.hasLowerCase || v.meant() == 0
		if v.markers[marker] > 0 && isPlain && v.strings == 0 && !slices.Contains(g.NullValues, marker) {
			g.NullValues = append(g.NullValues, marker)
		}
	}
}
