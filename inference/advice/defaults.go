package advice

import (
	"cmp"
	"fmt"
	"slices"

	"decant/batch"
	"decant/dataset"
)

// Without queries, a table gets a few indexes that servers build and that nearly any use of it needs.
const (
	// Fewer rows than this say too little about the columns, and are scanned in no time.
	leastDefaultRows = 1000
	mostInverted     = 4
	mostBloom        = 2
	// invertedBudget bounds the inverted indexes after the first, as a part of the table's size.
	invertedBudget = 0.15
	// longestKey is the average length above which text is prose rather than something to look up.
	longestKey = 64
)

func (a *advisor) suggestDefaults() {
	if a.rows < leastDefaultRows || a.table.Dimension {
		return
	}
	var categories, ids []*column
	for _, c := range a.columns {
		isKey := c.Role == dataset.Dimension && c.width <= longestKey && slices.Contains([]batch.Type{batch.String, batch.Int, batch.Long}, c.Type)
		// A column with a dictionary whose rows are in order is stored with a sorted index, asked for or not.
		isSorted := a.table.SortedColumn == c.Name || (c.isOrdered && c.Encoding != dataset.Raw && a.table.SortedColumn == "" && !a.streamed)
		switch {
		case isSorted:
		case c.Name == a.table.Time() && c.distinct > 1 && dataset.RangeIndex.Obstacle(*c.Column) == "":
			a.offerIndex(c, dataset.Index{Kind: dataset.RangeIndex}, nil, "Most queries ask for a range of time, and the rows do not arrive in its order.")
		case isKey && a.isSparse(c) && c.distinct >= a.rows/2 && !c.MultiValue:
			ids = append(ids, c)
		case isKey && c.Encoding != dataset.Raw && c.distinct >= 3 && c.distinct <= min(a.rows/20, 10_000) && c.topShare < 0.9:
			categories = append(categories, c)
		}
	}
	// Names before numbers, and then the filter that would leave the fewest rows.
	slices.SortStableFunc(categories, func(x, y *column) int {
		return cmp.Or(cmp.Compare(y.Type.Storage(), x.Type.Storage()), cmp.Compare(x.topShare, y.topShare))
	})
	var spent float64
	for i, c := range categories[:min(len(categories), mostInverted)] {
		index := dataset.Index{Kind: dataset.InvertedIndex}
		if spent += a.indexBytes(c, index); i == 0 || spent <= invertedBudget*float64(a.TableBytes) {
			a.offerIndex(c, index, nil, fmt.Sprintf("Its %s values repeat and the commonest has %.0f%% of the rows, as in a column that people filter on.",
				about(c.distinct), max(100*c.topShare, 1)))
		}
	}
	for _, c := range ids[:min(len(ids), mostBloom)] {
		a.offerIndex(c, dataset.Index{Kind: dataset.BloomIndex}, nil, "Its values are short and nearly unique, as ids are. Looking one up then skips the segments that lack it.")
	}
}
