package dataset

import (
	"cmp"
	"fmt"
	"slices"

	"decant/batch"
	"decant/problem"
)

// StarTree holds aggregates for each combination of its dimensions. It answers a query that filters and groups by
// those dimensions only, and asks for those aggregates only.
type StarTree struct {
	// Dimensions are in the order in which the tree splits on them.
	Dimensions []string    `json:"dimensions" yaml:"dimensions,flow"`
	Aggregates []Aggregate `json:"aggregates" yaml:"aggregates"`
	// SkipStarNodes names dimensions that get no total over all their values, which suits those that every query uses.
	SkipStarNodes []string `json:"skip_star_nodes,omitempty" yaml:"skip_star_nodes,omitempty,flow"`
	// LeafRecords is the most records of a node that is not split further. The default is DefaultLeafRecords.
	LeafRecords int `json:"leaf_records,omitempty" yaml:"leaf_records,omitempty"`
}

// DefaultLeafRecords is Pinot's own default.
const DefaultLeafRecords = 10_000

// Leaf returns LeafRecords, or the default.
func (t StarTree) Leaf() int { return cmp.Or(t.LeafRecords, DefaultLeafRecords) }

// Aggregate is a function of a column. Count takes no column.
type Aggregate struct {
	Function string `json:"function" yaml:"function"`
	Column   string `json:"column,omitempty" yaml:"column,omitempty"`
}

// Count is the Aggregate.Function that counts rows.
const Count = "COUNT"

// AggregateFunctions lists those that a star-tree of every supported release can hold.
func AggregateFunctions() []string {
	return []string{Count, "SUM", "MIN", "MAX", "AVG", "MINMAXRANGE", "SUMPRECISION", "DISTINCTCOUNTHLL", "DISTINCTCOUNTBITMAP", "PERCENTILEEST", "PERCENTILETDIGEST"}
}

// String returns the aggregate as SQL has it.
func (a Aggregate) String() string { return a.Function + "(" + cmp.Or(a.Column, "*") + ")" }

// Obstacle says why a star-tree cannot hold this function of the column, or is empty.
func (a Aggregate) Obstacle(c Column) string {
	countsDistinct := a.Function == "DISTINCTCOUNTHLL" || a.Function == "DISTINCTCOUNTBITMAP"
	switch {
	case c.IsList():
		return "it holds lists"
	case c.Type == batch.Bytes:
		return "Pinot would read its BYTES as finished aggregates"
	case c.Type == batch.BigDecimal && a.Function != "SUMPRECISION":
		return "SUMPRECISION is the one aggregate that keeps a BIG_DECIMAL exact"
	case c.Type != "" && !countsDistinct && !c.Type.IsNumber() && c.Type != batch.Timestamp:
		return "it is " + string(c.Type) + ", not a number"
	}
	return ""
}

// DimensionObstacle says why a star-tree cannot split on the column, or is empty.
func DimensionObstacle(c Column) string {
	switch {
	case c.IsList():
		return "it holds lists"
	case c.Encoding == Raw:
		return "it is stored raw, and a dimension needs a dictionary"
	}
	return ""
}

func (s Spec) validateStarTree(faults *problem.List, i int) {
	tree := s.Table.StarTrees[i]
	at := func(key string) string { return fmt.Sprintf("table.star_trees[%d].%s", i, key) }
	if len(tree.Dimensions) == 0 {
		faults.Add(at("dimensions"), "A star-tree needs a dimension; add the columns that queries filter and group by.")
	}
	for j, name := range tree.Dimensions {
		if slices.Index(tree.Dimensions, name) < j {
			faults.Add(at("dimensions"), "The star-tree has the dimension %s twice; keep one.", name)
		} else if column, found := s.namedColumn(faults, at("dimensions"), name, "a star-tree's dimension"); found && DimensionObstacle(column) != "" {
			faults.Add(at("dimensions"), "A star-tree cannot split on %s, because %s; change the column or leave it out.", name, DimensionObstacle(column))
		}
	}
	for _, name := range tree.SkipStarNodes {
		if !slices.Contains(tree.Dimensions, name) {
			faults.Add(at("skip_star_nodes"), "%q is not a dimension of the star-tree, so it has no star node to skip; leave it out.", name)
		}
	}
	if tree.LeafRecords < 0 || tree.LeafRecords > 1<<30 {
		faults.Add(at("leaf_records"), "The records of a leaf must be from 1 to a billion.")
	}
	if len(tree.Aggregates) == 0 {
		faults.Add(at("aggregates"), "A star-tree needs an aggregate; add one, such as COUNT.")
	}
	for j, aggregate := range tree.Aggregates {
		switch {
		case !slices.Contains(AggregateFunctions(), aggregate.Function):
			faults.Add(at("aggregates"), "A star-tree cannot hold the function %q; choose one of %v.", aggregate.Function, AggregateFunctions())
		case slices.Index(tree.Aggregates, aggregate) < j:
			faults.Add(at("aggregates"), "The star-tree has %s twice; keep one.", aggregate)
		case aggregate.Function == Count && aggregate.Column != "":
			faults.Add(at("aggregates"), "A star-tree counts rows, not values; leave the column out of %s.", aggregate)
		case aggregate.Function != Count:
			if column, found := s.namedColumn(faults, at("aggregates"), aggregate.Column, "aggregated by "+aggregate.Function); found && aggregate.Obstacle(column) != "" {
				faults.Add(at("aggregates"), "A star-tree cannot hold %s, because %s; choose another function or column.", aggregate, aggregate.Obstacle(column))
			}
		}
	}
}
