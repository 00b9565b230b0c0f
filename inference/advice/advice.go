// Package advice completes a table's settings from a sample of its rows and the queries that it should answer.
// Each suggestion has its reason, the queries it helps and an estimate of its size.
package advice

import (
	"fmt"
	"slices"
	"strings"

	"decant/batch"
	"decant/dataset"
	"decant/inference/workload"
	"decant/wording"
)

// Data is what is known of a table's rows.
type Data struct {
	// Rows counts those of the whole table.
	Rows int64
	// Sample has a vector for each stored column, or none if there are no rows.
	Sample []batch.Vector
	// Distinct has, by column, a count of different values among more rows than the Sample's.
	Distinct map[string]int64
	// Open has the columns whose encoding nobody chose.
	Open map[string]bool
	// SegmentRows and SegmentBytes bound a segment.
	SegmentRows, SegmentBytes int64
}

// Report is the advice for one table.
type Report struct {
	Suggestions []Suggestion `json:"suggestions"`
	// Queries are those that were given, in their order.
	Queries []Query `json:"queries"`
	// StarTrees has an estimate for each of the completed table's.
	StarTrees []TreeEstimate `json:"star_trees"`
	// Rows is the number of rows that all sizes are for, and TableBytes their size without indexes.
	Rows       int64 `json:"rows"`
	TableBytes int64 `json:"table_bytes"`
	// Warnings are about queries that were passed over and star-trees that would explode.
	Warnings []string `json:"warnings"`
}

// Suggestion is one change to the table.
type Suggestion struct {
	// ID switches it off when listed in the Spec's table.advice.skip.
	ID     string `json:"id"`
	Title  string `json:"title"`
	Reason string `json:"reason"`
	// Queries are the numbers, from 1, of those that it helps.
	Queries []int `json:"queries"`
	// Bytes estimates what it adds to one copy of the table. It is negative for a saving.
	Bytes   int64 `json:"bytes"`
	Enabled bool  `json:"enabled"`
}

// Query is one of the given queries, with what else its author should know.
type Query struct {
	SQL   string   `json:"sql"`
	Notes []string `json:"notes"`
}

// advisor holds one Report under way.
type advisor struct {
	Report
	table   *dataset.Table
	columns []*column
	// named has the columns by their names in lower case.
	named             map[string]*column
	rows, segmentRows float64
	streamed          bool
	scans             []*scan
	groups            map[string]float64
}

// scan is a workload.Scan of columns that the table has.
type scan struct {
	workload.Scan
	query   int
	filters []filter
	// share is the part of the rows that pass the filters.
	share float64
	// hasTree says that a star-tree answers it.
	hasTree bool
}

type filter struct {
	workload.Filter
	column *column
	share  float64
}

// Advise returns a resolved, valid Spec with the suggestions that it does not skip, unless suggest is false, when only
// its own star-trees are estimated. The error is a problem.List of queries that cannot be read.
func Advise(spec dataset.Spec, data Data, suggest bool) (dataset.Spec, *Report, error) {
	spec = spec.Clone()
	a := newAdvisor(&spec, data)
	if suggest {
		queries, err := workload.ParseAll(spec.Table.Advice.Queries)
		if err != nil {
			return spec, nil, err
		}
		for i, query := range queries {
			a.read(i+1, query, spec.Name)
		}
		a.suggest()
		spec.Table.Advice.Settled = len(queries) > 0
	}
	for i, tree := range spec.Table.StarTrees {
		estimate := a.estimateTree(tree)
		if a.StarTrees = append(a.StarTrees, estimate); estimate.Warning != "" {
			a.Warnings = append(a.Warnings, fmt.Sprintf("Star-tree %d: %s", i+1, estimate.Warning))
		}
	}
	return spec, &a.Report, nil
}

func newAdvisor(spec *dataset.Spec, data Data) *advisor {
	a := &advisor{
		Report: Report{Suggestions: []Suggestion{}, Queries: []Query{}, StarTrees: []TreeEstimate{}, Warnings: []string{}, Rows: data.Rows},
		table:  &spec.Table, named: map[string]*column{}, groups: map[string]float64{}, rows: float64(max(data.Rows, 1)), streamed: spec.IsStream(),
	}
	for i := range spec.Mapping.Columns {
		if stored := &spec.Mapping.Columns[i]; !stored.Drop {
			sample := &batch.Vector{Type: stored.Type, MultiValue: stored.MultiValue}
			if len(data.Sample) > 0 {
				sample = &data.Sample[len(a.columns)]
			}
			c := profileOf(stored, sample, data)
			a.columns, a.named[strings.ToLower(c.Name)] = append(a.columns, c), c
		}
	}
	a.segmentRows = a.rowsPerSegment(data)
	for _, c := range a.columns {
		// The sample misses rare values in a segment as it does in the table.
		c.perSegment = c.counts.distinctAmong(a.segmentRows*c.perRow) * c.distinct / c.counts.distinctAmong(a.rows*c.perRow)
		c.perSegment = max(min(c.perSegment, a.segmentRows*c.perRow), 1)
	}
	a.TableBytes = int64(a.tableBytes())
	return a
}

func (a *advisor) column(name string) *column { return a.named[strings.ToLower(name)] }

func (a *advisor) read(number int, query workload.Query, table string) {
	a.Queries = append(a.Queries, Query{SQL: query.SQL, Notes: []string{}})
	passOver := func(why string) {
		a.note(number, "It was passed over, because %s.", why)
		a.Warnings = append(a.Warnings, fmt.Sprintf("Query %d gave no advice, because %s.", number, why))
	}
	scans := query.ScansOf(table)
	if len(scans) == 0 {
		passOver("none of its tables is " + table)
	}
	for _, found := range scans {
		if i := slices.IndexFunc(found.Columns, func(name string) bool { return a.column(name) == nil }); i >= 0 && !found.Joined {
			passOver("the table has no column " + wording.Value(found.Columns[i]))
			continue
		}
		s := &scan{Scan: found, query: number, share: 1}
		shares := map[*column]float64{}
		for _, f := range found.Filters {
			if c := a.column(f.Column); c != nil {
				s.filters = append(s.filters, filter{Filter: f, column: c, share: c.share(f)})
			}
		}
		for _, f := range s.filters {
			// Two tests of one column, such as the ends of a range, are far from independent.
			if earlier, found := shares[f.column]; f.Required && found {
				both := max(earlier+f.share-1, earlier*f.share/10)
				s.share, shares[f.column] = s.share/earlier*both, both
			} else if f.Required && f.share > 0 {
				s.share, shares[f.column] = s.share*f.share, f.share
			}
		}
		a.scans = append(a.scans, s)
	}
}

func (a *advisor) suggest() {
	if len(a.scans) == 0 {
		a.suggestDefaults()
	} else {
		a.suggestStarTrees()
		a.suggestOrder()
		a.suggestIndexes()
		a.suggestTimestampIndexes()
		a.suggestPartition()
	}
	a.suggestEncodings()
}

// offer records a suggestion, and reports whether it is to be followed.
func (a *advisor) offer(s Suggestion, bytes float64) bool {
	s.Queries = append([]int{}, slices.Compact(slices.Sorted(slices.Values(s.Queries)))...)
	s.Bytes, s.Enabled = int64(bytes), !a.table.Advice.Skips(s.ID)
	a.Suggestions = append(a.Suggestions, s)
	return s.Enabled
}

func (a *advisor) note(query int, format string, args ...any) {
	if notes, note := &a.Queries[query-1].Notes, fmt.Sprintf(format, args...); !slices.Contains(*notes, note) {
		*notes = append(*notes, note)
	}
}

// about rounds an estimate to two digits.
func about(n float64) string {
	unit := int64(1)
	for int64(n) >= 100*unit {
		unit *= 10
	}
	return wording.Number(int64(n/float64(unit)+0.5) * unit)
}
