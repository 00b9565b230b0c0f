package web

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"decant/dataset"
	"decant/inference/advice"
	"decant/ingest/trial"
	"decant/problem"
	"decant/service"
	"decant/wording"
)

// The ids of the forms on the page of indexes. Each star-tree has one too.
const (
	QueriesForm   = "queries"
	GridForm      = "index-grid"
	NewTreeForm   = "new-tree"
	OverridesForm = "overrides"
	SpecForm      = "spec-editor"
)

// TreeForm is the id of the form of the draft's star-tree i.
func TreeForm(i int) string { return "tree-" + strconv.Itoa(i) }

// IndexesPath is the address of a draft's indexes, a page beside its Table step.
func IndexesPath(draftID string) string { return DraftPath(draftID) + "/indexes" }

// Indexes is all that the page of indexes shows.
type Indexes struct {
	*Wizard
	// Trial is set in the answer to a trial. Any edit outdates it.
	Trial *trial.Result
	// Refusals are what the cluster has against the overrides.
	Refusals problem.List
}

// edit is the address of an edit that leads back to this page of columns.
func (x Indexes) edit(path string, pairs ...string) string {
	return Place{Search: x.Place.Search, Page: x.Place.Page}.query(IndexesPath(x.Draft.ID)+"/"+path, pairs...)
}

func (x Indexes) pageAt(page int) string {
	return Place{Search: x.Place.Search, Page: page}.query(IndexesPath(x.Draft.ID))
}

// advice is never nil.
func (w *Wizard) advice() *advice.Report { return cmp.Or(w.report().Advice, &advice.Report{}) }

// indexSummary says in one line what the table will have.
func (w *Wizard) indexSummary() string {
	table := w.report().Spec.Table
	var parts []string
	for _, kind := range dataset.IndexKinds()[1:] {
		var columns []string
		for _, index := range table.Indexes {
			if index.Kind == kind {
				columns = append(columns, index.Column)
			}
		}
		if len(columns) > 0 {
			parts = append(parts, kind.Title()+" on "+wording.List(columns))
		}
	}
	if len(table.StarTrees) > 0 {
		parts = append(parts, count(len(table.StarTrees), "star-tree"))
	}
	if table.Partition.Column != "" {
		parts = append(parts, count(table.Partition.Count, "partition")+" by "+table.Partition.Column)
	}
	return cmp.Or(capital(strings.Join(parts, "; ")), "None")
}

func signedSize(bytes int64) string {
	switch {
	case bytes < 0:
		return "−" + byteSize(-bytes)
	case bytes > 0:
		return "+" + byteSize(bytes)
	}
	return "no space"
}

func queryNumbers(numbers []int) string {
	spelled := make([]string, len(numbers))
	for i, n := range numbers {
		spelled[i] = strconv.Itoa(n)
	}
	if len(numbers) == 1 {
		return "Query " + spelled[0]
	}
	return "Queries " + wording.List(spelled)
}

func (x Indexes) sizeBasis() string {
	report := x.advice()
	basis := fmt.Sprintf("Sizes are estimates for one copy of %s, which take about %s without indexes.", count(report.Rows, "row"), byteSize(report.TableBytes))
	if x.report().Sampled && !x.fed() {
		basis += " They come from a sample; the load weighs the advice again against all the rows."
	}
	return basis
}

func gainText(c trial.Comparison) string {
	switch gain := c.Gain(); {
	case gain >= 10:
		return number(int64(gain+0.5)) + "× less"
	case gain >= 1.05:
		return fmt.Sprintf("%.1f× less", gain)
	case gain > 0.95:
		return "the same"
	case gain > 0:
		return fmt.Sprintf("%.1f× more", 1/gain)
	}
	return ""
}

func (x Indexes) answersDiffer() bool {
	return slices.ContainsFunc(x.Trial.Queries, func(c trial.Comparison) bool { return c.Verdict == trial.Different })
}

func kindHeading(kind dataset.IndexKind) string { return capital(strings.Fields(kind.Title())[0]) }

func kindPurpose(kind dataset.IndexKind) string {
	return map[dataset.IndexKind]string{
		dataset.SortedIndex: "Orders the rows of each segment. One column only.", dataset.InvertedIndex: "For = and IN.",
		dataset.RangeIndex: "For <, > and BETWEEN.", dataset.BloomIndex: "Skips the segments that lack a value.",
		dataset.TextIndex: "For TEXT_MATCH.", dataset.JSONIndex: "For JSON_MATCH.", dataset.TimestampIndex: "For dateTrunc.",
		dataset.H3Index: "For ST_Distance, on points that Pinot serialized.",
	}[kind]
}

func choiceLabel(choice service.IndexChoice, column string) string {
	label := capital(choice.Kind.Title()) + " on " + column
	if choice.Obstacle != "" {
		label += " is impossible: " + choice.Obstacle
	}
	return label
}

// storageOf is the value of a column's storage select: empty, an encoding, or the codec of a raw column.
func storageOf(c dataset.Column) string { return cmp.Or(c.Codec, string(c.Encoding)) }

func storageOptions(c column) []option {
	options := []option{{"", "Automatic"}, {string(dataset.Dictionary), "Dictionary"}, {string(dataset.Raw), "Raw"}}
	labels := map[string]string{"PASS_THROUGH": "uncompressed", "SNAPPY": "Snappy", "ZSTANDARD": "Zstandard"}
	for _, codec := range dataset.Codecs() {
		options = append(options, option{codec, "Raw, " + cmp.Or(labels[codec], codec)})
	}
	if i := slices.IndexFunc(options, func(o option) bool { return o.Value == storageOf(c.Resolved) }); i > 0 && storageOf(c.Chosen) == "" {
		options[0].Label = options[i].Label + " (auto)"
	}
	return options
}

// choice is an option that may be impossible.
type choice struct{ Value, Obstacle string }

func (w *Wizard) columnChoices(obstacle func(dataset.Column) string, taken []string) (choices []choice) {
	for _, c := range w.columns() {
		if c.Resolved.Drop || slices.Contains(taken, c.Resolved.Name) {
			continue
		}
		if storageOf(c.Chosen) == "" {
			c.Resolved.Encoding = "" // it will follow
		}
		choices = append(choices, choice{c.Resolved.Name, obstacle(c.Resolved)})
	}
	return choices
}

func aggregateObstacle(c dataset.Column) string {
	if c.MultiValue {
		return "it holds lists"
	}
	return ""
}

func (x Indexes) distinctOf(name string) string {
	for _, c := range x.report().Columns {
		if c.Name == name && c.Distinct > 0 {
			return count(c.Distinct, "value")
		}
	}
	return ""
}

func estimateText(e advice.TreeEstimate) string {
	return fmt.Sprintf("About %s and %s. A combination of all the dimensions stands for %s.",
		count(e.Records, "record"), byteSize(e.Bytes), count(int64(e.RowsPerRecord+0.5), "row"))
}

func aggregateNames(tree dataset.StarTree) string {
	var names []string
	for _, aggregate := range tree.Aggregates {
		names = append(names, aggregate.String())
	}
	return strings.Join(names, ", ")
}
