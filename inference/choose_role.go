package inference

import (
	"fmt"
	"math"

	"decant/batch"
	"decant/dataset"
)

func (g *guess) chooseRole() {
	switch {
	case g.Role != "":
		g.RoleReason = asChosen
	case g.MultiValue:
		g.Role, g.RoleReason = dataset.Dimension, "only a dimension can hold lists"
	case g.Type == batch.Timestamp:
		g.Role, g.RoleReason = dataset.DateTime, "it holds times"
	case g.Type == batch.BigDecimal:
		g.Role, g.RoleReason = dataset.Metric, "every Pinot release takes a BIG_DECIMAL as a metric"
	case !g.Type.IsNumber():
		g.Role, g.RoleReason = dataset.Dimension, "something to filter and group by"
	default:
		g.Role, g.RoleReason = g.roleOfNumbers()
	}
}

// roleOfNumbers asks whether a sum of the column would mean anything.
func (g *guess) roleOfNumbers() (dataset.Role, string) {
	n, h := &g.numbers, g.hint
	named := func(what string) string { return fmt.Sprintf("%q in its name suggests %s", h.word, what) }
	switch {
	case h.meaning == coordinate:
		return dataset.Dimension, named("a place")
	case h.isMeasure():
		return dataset.Metric, named("a quantity")
	case n.symbol != "":
		return dataset.Metric, "amounts in " + n.symbol
	case n.fractions > 0 && h.meaning != version:
		return dataset.Metric, "numbers with decimals are usually measured"
	case h.meaning == identifier:
		return dataset.Dimension, named("an id or code")
	case h.meaning == calendar:
		return dataset.Dimension, named("a part of a date")
	case h.meaning != unknown:
		return dataset.Dimension, named("a category")
	case n.count == 0:
		return dataset.Metric, "a number that nothing marks as an id or code"
	default:
		return g.roleOfWholeNumbers()
	}
}

func (g *guess) roleOfWholeNumbers() (dataset.Role, string) {
	// Fewer rows than this show no pattern.
	const enough = 20
	n, rows, distinct := &g.numbers, float64(g.numbers.count), float64(g.Distinct)
	span := n.greatest - n.least + 1
	switch {
	case n.least >= 0 && n.greatest <= 1 && n.maxScale == 0:
		return dataset.Dimension, "only 0 and 1, as in a flag"
	case n.least >= 1900 && n.greatest <= 2100:
		return dataset.Dimension, "every value could be a year"
	case rows < enough:
	case distinct >= 0.95*rows && span <= 1.05*rows:
		return dataset.Dimension, "the values number the rows"
	case n.least >= 1e7 && n.grouped == 0 && math.Floor(math.Log10(n.least)) == math.Floor(math.Log10(n.greatest)):
		return dataset.Dimension, "long numbers of one length, as ids are"
	case (distinct <= 4 || (distinct <= 10 && n.least >= 1 && span <= 2*distinct)) && rows >= 10*distinct:
		return dataset.Dimension, "a few values that repeat, as codes do"
	}
	return dataset.Metric, "a number that nothing marks as an id or code"
}

// chooseEncoding keeps a dictionary unless it would be nearly as large as the column.
// So does a column that joins a table, since Pinot gives it one in the older segments.
func (g *guess) chooseEncoding(table dataset.Table, joinsTable bool) {
	const (
		// A small first load says little about the loads to come, and a dictionary is never wrong.
		enoughRows = 10_000
		// What counts is how many values one segment sees.
		segmentRows = 1_000_000
		longText    = 1024
	)
	f := g.field
	isNearlyUnique := g.Distinct*2 > min(f.cells, segmentRows) && (f.cells >= enoughRows || f.bytes > longText*f.cells)
	switch {
	case g.Encoding != "":
	case g.Codec != "":
		g.Encoding = dataset.Raw
	case isNearlyUnique && !g.MultiValue && g.Type != batch.BigDecimal && !table.NeedsDictionary(g.Column) && !joinsTable:
		g.Encoding = dataset.Raw
	default:
		g.Encoding = dataset.Dictionary
	}
}
