package publish

import (
	"context"
	"errors"
	"slices"
	"strings"

	"decant/pinot"
)

// Mark is in the name of each of the attempt's segments, and of no other.
func (a Attempt) Mark() string { return "_" + a.Digest + "_" + a.ID + "_" }

// Withdraw ends the attempt with that Mark, whose process must have stopped. It reverts the attempt's entry if that is
// unfinished, removes its uploads, and returns the state in which the entry is left: "" if the lineage has none.
func Withdraw(ctx context.Context, client *pinot.Client, table, mark string) (pinot.LineageState, error) {
	lineage, err := client.Lineage(ctx, table)
	at := slices.IndexFunc(lineage, func(entry pinot.LineageEntry) bool {
		return slices.ContainsFunc(entry.To, func(name string) bool { return mark != "" && !isForeign(name) && strings.Contains(name, mark) })
	})
	if err != nil || at < 0 {
		return "", err
	}
	entry := lineage[at]
	switch entry.State {
	case pinot.Completed:
		return pinot.Completed, nil
	case pinot.InProgress:
		p := publication{client: client, table: table}
		if err := p.revert(ctx, entry.ID); errors.Is(err, errCompletedMeanwhile) {
			return pinot.Completed, nil
		} else if err != nil {
			return "", err
		}
	}
	segments, err := client.Segments(ctx, table)
	if err != nil {
		return "", err
	}
	uploaded := slices.DeleteFunc(segments, func(name string) bool { return !slices.Contains(entry.To, name) })
	return pinot.Reverted, client.DeleteSegments(ctx, table, uploaded)
}

// Completed reports whether the lineage still shows that an attempt with the same inputs as this one was published.
func (a Attempt) Completed(ctx context.Context, client *pinot.Client) (bool, error) {
	lineage, err := client.Lineage(ctx, a.Table)
	return slices.ContainsFunc(lineage, func(entry pinot.LineageEntry) bool {
		return entry.State == pinot.Completed && len(entry.To) > 0 && digestIn(entry.To[0]) == a.Digest
	}), err
}
