package pinot

// Refresh is the BatchIngestionConfig.SegmentIngestionType that a dimension table must have.
const Refresh = "REFRESH"

// StarTreeConfig describes one star-tree. Pairs are spelled SUM__price and COUNT__*.
type StarTreeConfig struct {
	Dimensions    []string `json:"dimensionsSplitOrder"`
	SkipStarNodes []string `json:"skipStarNodeCreationForDimensions,omitempty"`
	Pairs         []string `json:"functionColumnPairs"`
	LeafRecords   int      `json:"maxLeafRecords"`
}

// TimestampConfig lists the truncations, such as DAY, that a timestamp index holds.
type TimestampConfig struct {
	Granularities []string `json:"granularities"`
}
