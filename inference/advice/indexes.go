package advice

import (
	"fmt"
	"slices"
	"strings"

	"decant/batch"
	"decant/dataset"
	"decant/inference/workload"
)

// obstacle is that of an index, given that an open encoding can change.
func (c *column) obstacle(kind dataset.IndexKind) string {
	flexible := *c.Column
	if c.isOpen {
		flexible.Encoding = ""
	}
	return kind.Obstacle(flexible)
}

// offerIndex suggests an index, with the dictionary that it may need.
func (a *advisor) offerIndex(c *column, index dataset.Index, queries []int, reason string) {
	if index.Column = c.Name; a.table.Has(index.Kind, c.Name) {
		return
	}
	title := index.Kind.Title()
	s := Suggestion{ID: dataset.SuggestionID(index.Kind, c.Name), Title: strings.ToUpper(title[:1]) + title[1:] + " on " + c.Name, Reason: reason, Queries: queries}
	if index.Kind == dataset.SortedIndex {
		s.Title = "Sort by " + c.Name
	}
	bytes, needsDictionary := a.indexBytes(c, index), index.Kind.Obstacle(*c.Column) != ""
	if needsDictionary {
		s.Reason += " The column gets a dictionary for it."
		bytes += a.storedBytes(c, dataset.Dictionary) - a.storedBytes(c, dataset.Raw)
	}
	if !a.offer(s, bytes) {
		return
	}
	if needsDictionary {
		c.Encoding = dataset.Dictionary
	}
	if index.Kind == dataset.SortedIndex {
		a.table.SortedColumn = c.Name
	} else {
		a.table.Indexes = append(a.table.Indexes, index)
	}
}

// filtering returns the numbers of the queries with a filter of the column that fits.
func (a *advisor) filtering(c *column, fits func(filter) bool) (queries []int) {
	for _, s := range a.scans {
		if slices.ContainsFunc(s.filters, func(f filter) bool { return f.column == c && fits(f) }) {
			queries = append(queries, s.query)
		}
	}
	return queries
}

func withTest(tests ...workload.Test) func(filter) bool {
	return func(f filter) bool { return slices.Contains(tests, f.Test) }
}

func isLookup(f filter) bool { return f.Required && f.Test == workload.Equal }

// suggestOrder sorts by the column whose filters leave out the most rows, over all queries.
func (a *advisor) suggestOrder() {
	var best *column
	var bestGain float64
	for _, c := range a.columns {
		var gain float64
		for _, s := range a.scans {
			share := 1.0
			for _, f := range s.filters {
				if f.column == c && f.Required {
					share = min(share, f.share)
				}
			}
			if s.hasTree {
				share = 1 - (1-share)/10 // it reads the rows only while it has no tree
			}
			gain += 1 - share
		}
		if c.isOrdered {
			gain *= 1.5 // this order is free, and another would undo it
		}
		if gain > bestGain && c.obstacle(dataset.SortedIndex) == "" {
			best, bestGain = c, gain
		}
	}
	if best == nil || a.table.SortedColumn != "" {
		return
	}
	reason := "Filters on it leave out more rows than those on any other column. Sorted, the rows that pass lie side by side and are found without a scan."
	if best.isOrdered {
		reason += " They arrive in this order already."
	}
	a.offerIndex(best, dataset.Index{Kind: dataset.SortedIndex}, a.filtering(best, withTest(workload.Equal, workload.NotEqual, workload.Range)), reason)
}

func (a *advisor) suggestIndexes() {
	for _, c := range a.columns {
		// Pinot does not sort the segment that it is still filling from a stream.
		if a.table.SortedColumn != c.Name || a.streamed {
			a.serve(c, dataset.InvertedIndex, withTest(workload.Equal, workload.NotEqual),
				fmt.Sprintf("Queries pick among its %s values. The index lists the rows of each, so no other row is read.", about(c.distinct)))
		}
		if a.table.SortedColumn != c.Name {
			a.serve(c, dataset.RangeIndex, withTest(workload.Range, workload.Truncated), "Queries compare it with < or >. The index finds the rows in a range without reading the column.")
		}
		if a.isSparse(c) && c.obstacle(dataset.BloomIndex) == "" {
			a.serve(c, dataset.BloomIndex, isLookup, "Queries look up single values, each of which few rows have. The filter lets a server skip the segments that lack the value.")
		}
		a.serve(c, dataset.TextIndex, withTest(workload.TextMatch), "TEXT_MATCH works only on a column with a text index.")
		a.serve(c, dataset.JSONIndex, withTest(workload.JSONMatch), "JSON_MATCH works only on a column with a JSON index.")
		if c.Type == batch.Bytes {
			a.serve(c, dataset.H3Index, withTest(workload.Place), "Queries filter by distance or area. The index groups the points into cells, so only those nearby are measured.")
		}
		for _, query := range a.filtering(c, withTest(workload.Pattern)) {
			a.note(query, "A pattern is tried on every row's %s that the other filters leave. To search for words, TEXT_MATCH uses a text index.", c.Name)
		}
		for _, query := range a.filtering(c, withTest(workload.Computed)) {
			if c.Type == batch.JSON {
				a.note(query, "It parses the JSON of %s in every row. JSON_MATCH would use an index.", c.Name)
			} else {
				a.note(query, "It filters on a value computed from %s, which no index holds. Store that value as a derived column, and filter on that.", c.Name)
			}
		}
	}
}

// serve suggests an index for the queries that need it, or tells them why there can be none.
func (a *advisor) serve(c *column, kind dataset.IndexKind, fits func(filter) bool, reason string) {
	queries, obstacle := a.filtering(c, fits), c.obstacle(kind)
	if len(queries) > 0 && obstacle == "" {
		a.offerIndex(c, dataset.Index{Kind: kind}, queries, reason)
		return
	}
	for _, query := range queries {
		a.note(query, "Column %s can have no %s, because %s.", c.Name, kind.Title(), obstacle)
	}
}

// isSparse reports whether a value has so few rows that most segments of a grown table lack it.
func (a *advisor) isSparse(c *column) bool {
	const leastValues, mostRowsEach = 1000, 20
	return c.distinct >= leastValues && a.rows*c.perRow/c.distinct <= mostRowsEach
}

func (a *advisor) suggestTimestampIndexes() {
	for _, c := range a.columns {
		var queries []int
		var wanted, inTrees []string
		for _, s := range a.scans {
			for _, truncation := range s.Truncations {
				if a.column(truncation.Column) == c && s.hasTree {
					inTrees = append(inTrees, truncation.Granularity)
				} else if a.column(truncation.Column) == c {
					queries, wanted = append(queries, s.query), append(wanted, truncation.Granularity)
				}
			}
		}
		// Pinot would send the other queries to the index's own column, which their star-tree lacks.
		granularities := slices.DeleteFunc(dataset.Granularities(), func(g string) bool { return !slices.Contains(wanted, g) || slices.Contains(inTrees, g) })
		if len(granularities) > 0 && c.obstacle(dataset.TimestampIndex) == "" {
			a.offerIndex(c, dataset.Index{Kind: dataset.TimestampIndex, Granularities: granularities}, queries,
				"Queries truncate it with dateTrunc. The index holds the truncated times, so they are not computed for each row. "+
					"Pinot may then give them as timestamps in place of milliseconds.")
		}
	}
}

// suggestPartition needs most queries to look up one column, and rows enough that the segments stay large.
func (a *advisor) suggestPartition() {
	const leastSegmentRows, mostPartitions, leastValues = 250_000, 16, 1000
	count := mostPartitions
	for count > 1 && a.segmentRows/float64(count) < leastSegmentRows {
		count /= 2
	}
	if count < 4 || a.streamed || a.table.Dimension || a.table.Partition.Column != "" {
		return
	}
	for _, c := range a.columns {
		queries := a.filtering(c, isLookup)
		isEven := c.distinct >= leastValues && c.topShare < 0.5/float64(count)
		if 2*len(queries) <= len(a.scans) || !isEven || dataset.PartitionObstacle(*c.Column) != "" {
			continue
		}
		if a.offer(Suggestion{
			ID: dataset.PartitionSuggestion, Title: fmt.Sprintf("Partition by %s, %d ways", c.Name, count), Queries: queries,
			Reason: fmt.Sprintf("Most queries look up one of its values, which spread evenly. A broker then asks one segment in %d.", count),
		}, 0) {
			a.table.Partition = dataset.Partition{Column: c.Name, Count: count}
		}
		return
	}
}

// suggestEncodings settles the columns that inference left raw and that no index has claimed.
func (a *advisor) suggestEncodings() {
	for _, c := range a.columns {
		if !c.isOpen || c.Encoding != dataset.Raw {
			continue
		}
		saved := a.storedBytes(c, dataset.Raw) - a.storedBytes(c, dataset.Dictionary)
		if !a.offer(Suggestion{
			ID: dataset.SuggestionID(dataset.Raw, c.Name), Title: "No dictionary for " + c.Name,
			Reason: fmt.Sprintf("With %s different values in %s rows, a dictionary would save nothing and cost a lookup for each.", about(min(c.distinct, a.rows)), about(a.rows)),
		}, saved) {
			c.Encoding = dataset.Dictionary
			continue
		}
		queries := a.filtering(c, withTest(workload.Pattern, workload.Computed))
		if len(queries) == 0 || c.Compression() != "ZSTANDARD" || a.streamed {
			continue
		}
		before := a.storedBytes(c, dataset.Raw)
		c.Codec = "LZ4"
		if !a.offer(Suggestion{
			ID: dataset.SuggestionID("codec", c.Name), Title: "LZ4 for " + c.Name, Queries: queries,
			Reason: "Queries read it row by row. LZ4 is larger than Zstandard and quicker to unpack.",
		}, a.storedBytes(c, dataset.Raw)-before) {
			c.Codec = ""
		}
	}
}
