package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"decant/ingest"
	"decant/wording"
)

// A terminal gets this much of a plan, and --json all of it.
const (
	shownPlanLines = 40
	shownMetrics   = 4
)

func printPlan(out io.Writer, plan *ingest.Plan) {
	fmt.Fprintf(out, "Plan for table %s, from %s: %s, %s, %s carried over.\n", plan.Table, plan.Range,
		wording.Count(plan.Removed, "row goes", "rows go"), wording.Count(plan.Receipt.Loaded, "comes", "come"), wording.Count(plan.Carried, "is", "are"))
	printSegments(out, "Going", plan.Going)
	printSegments(out, "Coming", plan.Coming)
	metrics := plan.Metrics[:min(len(plan.Metrics), shownMetrics)]
	header := strings.Join(append([]string{"Day\tRows"}, metrics...), "\tSum of ")
	printLines(out, header, plan.Days, func(day ingest.DayChange) string {
		cells := []string{fmt.Sprintf("%s\t%s → %s", day.Day, wording.Number(day.Before.Rows), wording.Number(day.After.Rows))}
		for i := range metrics {
			cells = append(cells, strconv.FormatFloat(day.Before.Sums[i], 'g', 12, 64)+" → "+strconv.FormatFloat(day.After.Sums[i], 'g', 12, 64))
		}
		return strings.Join(cells, "\t")
	})
	if more := len(plan.Metrics) - len(metrics); more > 0 {
		fmt.Fprintf(out, "--json has the sums of %s.\n", wording.Count(more, "more metric", "more metrics"))
	}
	fmt.Fprintln(out)
	printWarnings(out, plan.Warnings)
	if plan.Boundary != nil && plan.Boundary.Hidden > 0 && plan.Boundary.CanMove {
		fmt.Fprintln(out, "--move-time-boundary moves the boundary.")
	}
}

func printSegments(out io.Writer, title string, segments []ingest.PlannedSegment) {
	printLines(out, title+"\tDays\tRows\tCarried over", segments, func(s ingest.PlannedSegment) string {
		name, days := printable(s.Name), s.FirstDay
		if name == "" {
			name = "a new segment"
		}
		if s.LastDay != s.FirstDay {
			days += " to " + s.LastDay
		}
		return fmt.Sprintf("%s\t%s\t%s\t%s", name, days, wording.Number(s.Rows), wording.Number(s.Carried))
	})
}

func printLines[T any](out io.Writer, header string, items []T, line func(T) string) {
	if len(items) == 0 {
		return
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\n"+header)
	for _, item := range items[:min(len(items), shownPlanLines)] {
		fmt.Fprintln(table, line(item))
	}
	_ = table.Flush() // as with any other line, a closed output is no failure of the run
	if more := len(items) - shownPlanLines; more > 0 {
		fmt.Fprintf(out, "and %s more, which --json lists\n", wording.Number(more))
	}
}
