package dataset

import (
	"slices"

	"decant/batch"
)

// Index is one index of one column. Pinot's servers build it as they load a segment.
type Index struct {
	Column string    `json:"column" yaml:"column"`
	Kind   IndexKind `json:"kind" yaml:"kind"`
	// Granularities are a timestamp index's. The default is DAY.
	Granularities []string `json:"granularities,omitempty" yaml:"granularities,omitempty,flow"`
	// Resolution is an H3 index's, from 1 (cells of 600,000 km²) to 15. The default is 5 (250 km²).
	Resolution int `json:"resolution,omitempty" yaml:"resolution,omitempty"`
}

// IndexKind is a kind of index.
type IndexKind string

// The kinds of index. SortedIndex is that of Table.SortedColumn, and is never among Table.Indexes.
const (
	SortedIndex    IndexKind = "sorted"
	InvertedIndex  IndexKind = "inverted"
	RangeIndex     IndexKind = "range"
	BloomIndex     IndexKind = "bloom"
	TextIndex      IndexKind = "text"
	JSONIndex      IndexKind = "json"
	TimestampIndex IndexKind = "timestamp"
	H3Index        IndexKind = "h3"
)

const (
	defaultGranularity = "DAY"
	defaultResolution  = 5
	maxResolution      = 15
)

// IndexKinds lists the kinds, SortedIndex first.
func IndexKinds() []IndexKind {
	return []IndexKind{SortedIndex, InvertedIndex, RangeIndex, BloomIndex, TextIndex, JSONIndex, TimestampIndex, H3Index}
}

// Granularities lists those of a timestamp index.
func Granularities() []string {
	return []string{"MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"}
}

// Title returns the kind as a sentence has it.
func (k IndexKind) Title() string {
	titles := map[IndexKind]string{BloomIndex: "Bloom filter", JSONIndex: "JSON index", H3Index: "H3 index"}
	if title, found := titles[k]; found {
		return title
	}
	return string(k) + " index"
}

// Has reports whether the column has an index of that kind.
func (t Table) Has(kind IndexKind, column string) bool {
	if kind == SortedIndex {
		return t.SortedColumn == column
	}
	return slices.ContainsFunc(t.Indexes, func(x Index) bool { return x.Kind == kind && x.Column == column })
}

// IsList reports whether each row of the column holds a list.
func (c Column) IsList() bool { return c.MultiValue || c.Split != "" }

func (c Column) isPlainNumber() bool { return c.Type.IsNumber() && c.Type != batch.BigDecimal }

// needsDictionary is false for a column whose type is still open.
func (k IndexKind) needsDictionary(c Column) bool {
	return k == SortedIndex || k == InvertedIndex || (k == RangeIndex && c.Type != "" && !c.isPlainNumber())
}

// Obstacle says why some supported release could not serve the column with such an index, or is empty. What the
// column leaves open is no obstacle. Pinot's own validation passes several of these, and then fails to load segments.
func (k IndexKind) Obstacle(c Column) string {
	isNot := func(types ...batch.Type) bool { return c.Type != "" && !slices.Contains(types, c.Type) }
	switch {
	case c.IsList() && !slices.Contains([]IndexKind{InvertedIndex, BloomIndex, TextIndex}, k):
		return "it holds lists"
	case k == BloomIndex && isNot(batch.Int, batch.Long, batch.Float, batch.Double, batch.String, batch.Bytes):
		return "Pinot has no Bloom filter for " + string(c.Type)
	case k == RangeIndex && (c.Type == batch.Boolean || c.Type == batch.JSON):
		return string(c.Type) + " values have no useful order"
	case k == TextIndex && isNot(batch.String):
		return "only STRING can be searched for words"
	case k == JSONIndex && isNot(batch.JSON):
		return "its type is not JSON"
	case k == TimestampIndex && isNot(batch.Timestamp):
		return "its type is not TIMESTAMP"
	case k == TimestampIndex && c.Role != "" && c.Role != DateTime:
		return "its role is not datetime"
	case k == H3Index && isNot(batch.Bytes):
		return "it does not hold points as BYTES"
	case c.Encoding == Raw && k.needsDictionary(c):
		return "it is stored raw, and this index needs a dictionary"
	}
	return ""
}

// PartitionObstacle says why rows cannot be partitioned by the column, or is empty.
func PartitionObstacle(c Column) string {
	switch {
	case c.IsList():
		return "it holds lists"
	case c.Type != "" && c.Type != batch.Int && c.Type != batch.Long && c.Type != batch.String:
		return "only INT, LONG and STRING are spelled alike in a segment and in a query"
	}
	return ""
}
