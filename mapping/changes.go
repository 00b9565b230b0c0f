package mapping

import "decant/wording"

// Change is a way in which a stored value differs from the source's.
type Change uint8

// The changes.
const (
	MarkerToNull Change = iota
	NaNToNull
	EmptyListToNull
	Defaulted
	Rounded
	CutToMillis
	CenturyAdded
	ClockChange

	changeCount
)

// Changes counts the changed values of one column.
type Changes [changeCount]int64

// Add adds other's counts.
func (c *Changes) Add(other Changes) {
	for change, count := range other {
		c[change] += count
	}
}

var changeTexts = [changeCount]string{
	MarkerToNull:    "stored as null in place of one of its null markers",
	NaNToNull:       "stored as null in place of NaN, which Pinot cannot hold",
	EmptyListToNull: "stored as null in place of an empty list, which Pinot cannot hold",
	Defaulted:       "stored as the column's default in place of null",
	Rounded:         "rounded; BIG_DECIMAL would keep every digit",
	CutToMillis:     "cut to milliseconds, the finest that a TIMESTAMP holds",
	CenturyAdded:    "written with a two-digit year and read as 1940 to 2039",
	ClockChange:     "in an hour that a change of the clocks skipped or repeated, and read with the offset before the change",
}

// Describe returns one sentence for each kind of change that occurred.
func (c *Changes) Describe(column string) []string {
	var sentences []string
	for change, count := range c {
		if count > 0 {
			sentences = append(sentences, "In column "+column+", "+wording.Count(count, "value is", "values are")+" "+changeTexts[change]+".")
		}
	}
	return sentences
}
