package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"decant/dataset"
)

// TreeEstimate is what a star-tree would hold, over all segments.
type TreeEstimate struct {
	Records int64 `json:"records"`
	Bytes   int64 `json:"bytes"`
	// RowsPerRecord is how many rows share one combination of all the dimensions, which is the least that a query gains.
	RowsPerRecord float64 `json:"rows_per_record"`
	// Warning is set for a tree that would explode or gain nothing, and says what to change.
	Warning string `json:"warning,omitempty"`
}

const (
	// Counting groups is a pass over the sample. Beyond so many, columns are taken to be independent.
	mostPasses = 400
	// mostBranches ends the estimate of a tree that has long since exploded.
	mostBranches = 4096
	nodeBytes    = 28
)

// groupsOf estimates the combinations of the columns' values in one segment.
func (a *advisor) groupsOf(columns []*column) float64 {
	product, largest := 1.0, 1.0
	for _, c := range columns {
		product, largest = product*c.perSegment, max(largest, c.perSegment)
	}
	key := strings.Join(slices.Sorted(slices.Values(namesOf(columns))), ",")
	groups, known := a.groups[key]
	if !known && len(columns) > 1 && len(a.groups) < mostPasses {
		hashes := make([]uint64, len(columns[0].hashes))
		for _, c := range columns {
			for row, hash := range c.hashes {
				hashes[row] = scramble(hashes[row]) ^ hash
			}
		}
		groups = tallyOf(hashes).distinctAmong(a.segmentRows)
		a.groups[key] = groups
	}
	return min(max(cmp.Or(groups, product), largest), product, a.segmentRows)
}

func namesOf(columns []*column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// growth follows Pinot's builder through one segment. A node with more records than a leaf is split on the next
// dimension, and its star child repeats those records with that dimension summed away.
type growth struct {
	*advisor
	tree           dataset.StarTree
	records, nodes float64
	branches       int
}

// split visits the nodes that have fixed a value of each kept dimension, and have the rest still to split on.
func (g *growth) split(kept, rest []*column) {
	nodes, records := g.groupsOf(kept), g.groupsOf(slices.Concat(kept, rest))
	g.nodes += nodes
	g.branches++
	if len(rest) == 0 || g.branches > mostBranches {
		return
	}
	if len(kept) > 0 && records/nodes <= float64(g.tree.Leaf()) {
		g.records += min(nodes, records-nodes) // each leaf's total
		return
	}
	g.split(slices.Concat(kept, rest[:1]), rest[1:])
	if slices.Contains(g.tree.SkipStarNodes, rest[0].Name) {
		g.records += nodes
		return
	}
	// Only a node with several children gets a star, so what lies below counts in proportion.
	starred := min(g.groupsOf(slices.Concat(kept, rest[:1]))/nodes-1, 1)
	if starred > 0 {
		records, nodes := g.records, g.nodes
		g.records += g.groupsOf(slices.Concat(kept, rest[1:]))
		g.split(kept, rest[1:])
		g.records, g.nodes = records+starred*(g.records-records), nodes+starred*(g.nodes-nodes)
	}
}

func (a *advisor) estimateTree(tree dataset.StarTree) TreeEstimate {
	var dimensions []*column
	var recordBytes float64
	for _, name := range tree.Dimensions {
		dimensions = append(dimensions, a.column(name))
		recordBytes += bitsFor(a.column(name).perSegment) / 8
	}
	groups := a.groupsOf(dimensions)
	for _, aggregate := range tree.Aggregates {
		recordBytes += aggregateBytes(aggregate, a.segmentRows/groups)
	}
	g := growth{advisor: a, tree: tree, records: groups}
	g.split(nil, dimensions)
	e := TreeEstimate{
		Records: int64(g.records * a.segments()), Bytes: int64((g.records*recordBytes + g.nodes*nodeBytes) * a.segments()), RowsPerRecord: a.segmentRows / groups,
	}
	widest := slices.MaxFunc(dimensions, func(x, y *column) int { return cmp.Compare(x.perSegment, y.perSegment) })
	switch times := g.records / a.segmentRows; {
	case a.rows < leastDefaultRows:
	case times > 1 || g.branches > mostBranches:
		e.Warning = fmt.Sprintf("It would explode to %s records, %.1f times the table's rows, which every server must build and hold. "+
			"Leave out %s (%s values), skip star nodes, or raise the leaf size.", about(float64(e.Records)), times, widest.Name, about(widest.distinct))
	case e.RowsPerRecord < 2:
		e.Warning = fmt.Sprintf("Nearly every row has its own combination of these dimensions, so queries would gain little. Leave out %s (%s values).",
			widest.Name, about(widest.distinct))
	}
	return e
}

func aggregateBytes(aggregate dataset.Aggregate, rowsPerRecord float64) float64 {
	switch aggregate.Function {
	case "AVG", "MINMAXRANGE", "SUMPRECISION":
		return 20
	case "DISTINCTCOUNTHLL":
		return 184
	case "DISTINCTCOUNTBITMAP":
		return 16 + 4*rowsPerRecord
	case "PERCENTILEEST", "PERCENTILETDIGEST":
		return 48 + 16*min(rowsPerRecord, 200)
	default:
		return 8
	}
}
