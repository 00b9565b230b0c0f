package streams

import (
	"context"
	"fmt"
	"time"

	"decant/dataset"
	"decant/pinot"
)

const (
	day = 24 * time.Hour
	// A task moves one day, so a table that is behind is asked more often.
	moveInterval       = time.Hour
	moveIntervalBehind = time.Minute
	movePatience       = 10 * time.Second
	// moveOverdue allows for the day that is being filled, and for a segment that reaches into the next.
	moveOverdue = 3 * day
)

// tendOffline has a minion move old days, since Pinot schedules no task unless its controller is set up to, and
// reports a half that falls behind.
func (l *look) tendOffline(ctx context.Context) {
	if _, newest, err := l.count(ctx, pinot.OfflineName(l.Spec.Name), ""); err == nil {
		l.status.OfflineUntil = newest
	}
	due := l.Now.Add(-time.Duration(l.Spec.Stream.OfflineAfterDays) * day)
	oldest, found := l.oldestUnmoved(ctx)
	interval := moveInterval
	if found && oldest.Before(due.Truncate(day)) {
		interval = moveIntervalBehind
	}
	var err error
	if asked := l.status.MoveAskedAt; l.status.Sealed > 0 && (asked == nil || l.Now.Sub(*asked) >= interval) {
		// A busy controller answers late and plans the task all the same.
		limited, cancel := context.WithTimeout(ctx, movePatience)
		defer cancel()
		l.status.MoveAskedAt, err = &l.Now, l.Pinot.ScheduleTask(limited, pinot.RealtimeName(l.Spec.Name), dataset.MoveTask)
	}
	if found && oldest.Before(due.Add(-moveOverdue)) {
		explanation := Explanation{
			Cause: fmt.Sprintf("Rows of %s have not moved to the offline half yet, and the real-time half deletes rows that are %d days old.", oldest.Format("2 Jan 2006"), l.Spec.RealtimeDays()),
			Step:  "A minion moves one day at a time, from sealed segments. If this date does not advance, commit, and check that a minion is running.",
		}
		if err != nil {
			explanation.Detail = sentenceOf(err)
		}
		l.report("not_moved", Warning, Commit, explanation)
	}
}

// oldestUnmoved returns the time of the oldest real-time row that is newer than the offline half.
func (l *look) oldestUnmoved(ctx context.Context) (time.Time, bool) {
	column, after := pinot.Quote(l.Spec.Table.Time()), int64(0)
	if until := l.status.OfflineUntil; until != nil {
		after = until.UnixMilli()
	}
	result, err := l.Pinot.Query(ctx, fmt.Sprintf("SELECT min(%s) FROM %s WHERE %[1]s > %[3]d", column, pinot.Quote(pinot.RealtimeName(l.Spec.Name)), after))
	if err != nil || len(result.Rows) == 0 {
		return time.Time{}, false
	}
	millis, err := result.Rows[0][0].Int()
	return time.UnixMilli(millis).UTC(), err == nil
}
