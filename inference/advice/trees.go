package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"decant/dataset"
	"decant/wording"
)

const (
	// leastGain is the fewest rows that a record must stand for.
	leastGain = 4
	// Merging two trees may cost this much more than keeping both, since each tree is a pass over a segment.
	mergeSlack     = 1.25
	mostDimensions = 6
	mostTrees      = 8
	// treeBudget bounds all trees together, as a part of the table's size. smallBytes is never worth saving.
	treeBudget = 0.5
	smallBytes = 32 << 10
)

// need is what a star-tree must hold to answer one scan.
type need struct {
	*scan
	dimensions []*column
	aggregates []dataset.Aggregate
}

func (n need) fits(tree dataset.StarTree) bool {
	return containsAll(tree.Dimensions, namesOf(n.dimensions)) && containsAll(tree.Aggregates, n.aggregates)
}

func containsAll[T comparable](all, some []T) bool {
	return !slices.ContainsFunc(some, func(one T) bool { return !slices.Contains(all, one) })
}

func including[T comparable](list []T, more ...T) []T {
	for _, one := range more {
		if !slices.Contains(list, one) {
			list = append(list, one)
		}
	}
	return list
}

// plan is a tree with the needs that shaped it.
type plan struct {
	dataset.StarTree
	TreeEstimate
	needs []need
}

func (a *advisor) suggestStarTrees() {
	if len(a.table.PrimaryKey) > 0 {
		return // an upsert would leave replaced rows in the totals, and a dimension table is for lookups
	}
	var needs []need
	for _, s := range a.scans {
		n, obstacle := a.needOf(s)
		if s.hasTree = obstacle == "" && slices.ContainsFunc(a.table.StarTrees, n.fits); len(s.Aggregates) == 0 || s.hasTree {
			continue
		}
		if obstacle == "" {
			obstacle = a.drawback(n)
		}
		if obstacle != "" {
			a.note(s.query, "It gets no star-tree, because %s.", obstacle)
		} else {
			needs = append(needs, n)
		}
	}
	// Pinot takes the first tree that fits a query, so the smallest go first.
	plans := a.merged(needs)
	slices.SortStableFunc(plans, func(x, y plan) int { return cmp.Compare(x.Bytes, y.Bytes) })
	budget := max(treeBudget*float64(a.TableBytes), smallBytes*mostTrees)
	for i, p := range plans {
		if budget -= float64(p.Bytes); budget >= 0 && i < mostTrees {
			a.offerTree(p)
			continue
		}
		for _, n := range p.needs {
			a.note(n.query, "It gets no star-tree, because advice keeps to %d trees and half the table's size. You can still build one.", mostTrees)
		}
	}
}

// needOf returns what the scan needs, or why no tree could answer it.
func (a *advisor) needOf(s *scan) (need, string) {
	n := need{scan: s}
	if s.NoStarTree != "" {
		return n, s.NoStarTree
	}
	for _, f := range s.filters {
		n.dimensions = including(n.dimensions, f.column)
	}
	for _, name := range s.GroupBy {
		n.dimensions = including(n.dimensions, a.column(name))
	}
	for _, aggregate := range s.Aggregates {
		c := a.column(aggregate.Column)
		switch {
		case aggregate.Function == "DISTINCTCOUNT":
			return n, "an exact distinct count cannot be added up; DISTINCTCOUNTHLL can"
		case !slices.Contains(dataset.AggregateFunctions(), aggregate.Function):
			return n, "a tree cannot hold " + aggregate.Function
		case c != nil && aggregate.Obstacle(*c.Column) != "":
			return n, "a tree cannot hold " + aggregate.String() + ": " + aggregate.Obstacle(*c.Column)
		case c != nil:
			aggregate.Column = c.Name
		}
		n.aggregates = including(n.aggregates, aggregate)
	}
	if i := slices.IndexFunc(n.dimensions, func(c *column) bool { return c.MultiValue }); i >= 0 {
		return n, n.dimensions[i].Name + " holds lists"
	}
	return n, ""
}

// drawback says why a tree that could answer the need would not pay, or is empty.
func (a *advisor) drawback(n need) string {
	const fewRows = 1000
	asks := func(fits func(function string) bool) bool {
		return slices.ContainsFunc(n.aggregates, func(x dataset.Aggregate) bool { return fits(x.Function) })
	}
	switch {
	case len(n.dimensions) == 0 && !asks(func(f string) bool { return !slices.Contains([]string{dataset.Count, "MIN", "MAX", "MINMAXRANGE"}, f) }):
		return "Pinot answers it from what it knows of each segment"
	case asks(func(f string) bool { return strings.HasPrefix(f, "PERCENTILE") }):
		return "a percentile from a tree would differ a little from one over the rows"
	case n.share*a.rows < min(fewRows, a.rows/100):
		return "its filters leave only about " + about(max(n.share*a.rows, 1)) + " of the rows, which an index finds"
	case a.segmentRows/a.groupsOf(n.dimensions) < leastGain && len(n.dimensions) > 0:
		widest := slices.MaxFunc(n.dimensions, func(x, y *column) int { return cmp.Compare(x.perSegment, y.perSegment) })
		if widest.Role == dataset.DateTime {
			return "few rows share a value of " + widest.Name + "; a derived column of the day or the hour could be a dimension"
		}
		return "few rows share a combination of " + wording.List(namesOf(n.dimensions))
	}
	if i := slices.IndexFunc(n.dimensions, func(c *column) bool { return c.Encoding == dataset.Raw }); i >= 0 {
		return n.dimensions[i].Name + " has no dictionary"
	}
	return ""
}

// merged plans a tree for each need, joining it to the earlier tree that grows least by it, if that pays.
func (a *advisor) merged(needs []need) (plans []plan) {
	slices.SortStableFunc(needs, func(x, y need) int { return cmp.Compare(len(y.dimensions), len(x.dimensions)) })
	for _, n := range needs {
		best, at := a.planFor([]need{n}), len(plans)
		leastGrowth := mergeSlack*float64(best.Bytes) + smallBytes
		for i, p := range plans[:min(len(plans), 2*mostTrees)] {
			if len(including(slices.Clone(p.Dimensions), namesOf(n.dimensions)...)) > max(mostDimensions, len(p.Dimensions)) {
				continue
			}
			if both := a.planFor(append(slices.Clip(p.needs), n)); float64(both.Bytes-p.Bytes) < leastGrowth && both.RowsPerRecord >= leastGain && both.Warning == "" {
				best, at, leastGrowth = both, i, float64(both.Bytes-p.Bytes)
			}
		}
		if at < len(plans) {
			plans[at] = best
		} else if len(best.Dimensions) > 0 {
			plans = append(plans, best)
		}
	}
	return plans
}

// planFor splits first on what is filtered, most values first, and down to single records, so that no query reads
// more of the tree than an index would have it read of the rows. A dimension that every query uses needs no star.
func (a *advisor) planFor(needs []need) plan {
	p := plan{StarTree: dataset.StarTree{LeafRecords: 1}, needs: needs}
	var filtered, grouped []*column
	for _, n := range needs {
		p.Aggregates, grouped = including(p.Aggregates, n.aggregates...), including(grouped, n.dimensions...)
		for _, f := range n.filters {
			filtered = including(filtered, f.column)
		}
	}
	mostValuesFirst := func(x, y *column) int { return cmp.Compare(y.perSegment, x.perSegment) }
	if len(grouped) == 0 { // a grand total needs some dimension to hang from
		grouped = slices.DeleteFunc(slices.Clone(a.columns), func(c *column) bool { return dataset.DimensionObstacle(*c.Column) != "" })
		slices.SortStableFunc(grouped, mostValuesFirst)
		if grouped = grouped[max(len(grouped)-1, 0):]; len(grouped) == 0 {
			return p
		}
	}
	slices.SortStableFunc(filtered, mostValuesFirst)
	slices.SortStableFunc(grouped, mostValuesFirst)
	for _, c := range including(filtered, grouped...) {
		p.Dimensions = append(p.Dimensions, c.Name)
		if !slices.ContainsFunc(needs, func(n need) bool { return !slices.Contains(n.dimensions, c) }) {
			p.SkipStarNodes = append(p.SkipStarNodes, c.Name)
		}
	}
	p.TreeEstimate = a.estimateTree(p.StarTree)
	return p
}

func (a *advisor) offerTree(p plan) {
	var queries []int
	aggregates := make([]string, len(p.Aggregates))
	for i, aggregate := range p.Aggregates {
		aggregates[i] = aggregate.String()
	}
	for _, n := range p.needs {
		queries = append(queries, n.query)
	}
	if !a.offer(Suggestion{
		ID: p.SuggestionID(), Title: "Star-tree on " + wording.List(p.Dimensions), Queries: queries,
		Reason: fmt.Sprintf("It holds %s for each combination of values, so a query reads one record in place of %s rows or more.",
			wording.List(aggregates), about(p.RowsPerRecord)),
	}, float64(p.Bytes)) {
		return
	}
	a.table.StarTrees = append(a.table.StarTrees, p.StarTree)
	for _, n := range p.needs {
		n.hasTree = true
	}
}
