package indexes

import (
	"errors"
	"fmt"
	"io"
	"math"
	"text/tabwriter"

	"decant/ingest/trial"
	"decant/wording"
)

// The targets.
const (
	leastQueries = 20
	leastGain    = 20
	// mostOverRecommender bounds what any one query scans, as a multiple of what it scans with the recommender's indexes.
	mostOverRecommender = 2
)

// report prints the figures, and returns an error for each target that is missed.
func report(out io.Writer, contests []*contest) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "Values scanned\tNo indexes\tRecommender\tAdvice\tGain\tms\t")
	var faults []error
	var all, allRecommended []trial.Comparison
	for _, c := range contests {
		for i, ours := range c.byAdvice {
			theirs, name := c.byRecommender[i], fmt.Sprintf("%s %d", c.name, i+1)
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%.1f\t%d / %d / %d\t\n", name, wording.Number(ours.Plain.Scanned), wording.Number(theirs.Indexed.Scanned),
				wording.Number(ours.Indexed.Scanned), ours.Gain(), ours.Plain.Millis, theirs.Indexed.Millis, ours.Indexed.Millis)
			faults = append(faults, judge(name, ours, theirs))
		}
		all, allRecommended = append(all, c.byAdvice...), append(allRecommended, c.byRecommender...)
	}
	fmt.Fprintln(table, "\t\t\t\t\t\t\nBytes on disk\tNo indexes\tRecommender\tAdvice\tEstimated\tGain\t")
	for _, c := range contests {
		estimate := c.advice.TableBytes
		for _, suggestion := range c.advice.Suggestions {
			if len(suggestion.Queries) > 0 {
				estimate += suggestion.Bytes
			}
		}
		fmt.Fprintf(table, "%s, %s rows\t%s\t%s\t%s\t%s\t%.1f\t\n", c.name, wording.Number(c.rows), wording.Number(c.bytes[plain]),
			wording.Number(c.bytes[recommended]), wording.Number(c.bytes[advised]), wording.Number(estimate), meanGain(c.byAdvice))
	}
	faults = append(faults, table.Flush())
	fmt.Fprintf(out, "\nOver %d queries the advice scans %.1f times less than no indexes, and the recommender %.1f times less (geometric means).\n",
		len(all), meanGain(all), meanGain(allRecommended))
	if len(all) < leastQueries || meanGain(all) < leastGain {
		faults = append(faults, fmt.Errorf("the target is %d times less, over %d queries or more", leastGain, leastQueries))
	}
	return errors.Join(faults...)
}

func judge(name string, ours, theirs trial.Comparison) error {
	switch {
	case ours.Verdict != trial.Equal:
		return fmt.Errorf("%s: the answers with the advice are %s: %s", name, ours.Verdict, ours.Note)
	case theirs.Verdict != trial.Equal:
		return fmt.Errorf("%s: the answers with the recommender's indexes are %s: %s", name, theirs.Verdict, theirs.Note)
	case ours.Plain.Rows == 0:
		return fmt.Errorf("%s finds no row, so it proves nothing", name)
	case ours.Indexed.Scanned > mostOverRecommender*theirs.Indexed.Scanned:
		return fmt.Errorf("%s scans more than %d times what it does with the recommender's indexes", name, mostOverRecommender)
	}
	return nil
}

func meanGain(comparisons []trial.Comparison) float64 {
	var sum float64
	for _, c := range comparisons {
		sum += math.Log(c.Gain())
	}
	return math.Exp(sum / float64(len(comparisons)))
}
