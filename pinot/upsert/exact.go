package upsert

import (
	"context"
	"errors"
	"strings"
	"time"

	"decant/pinot"
	"decant/problem"
)

const (
	// pausePatience is how long the servers may take to commit their consuming segments.
	pausePatience = 5 * time.Minute
	// commitPatience is how long Resume lets a commit finish. One that ends during the resumption can leave its
	// partition without a consumer until the controller's next periodic repair.
	commitPatience = 30 * time.Second
	resumeTimeout  = 2 * time.Minute
)

// Guard remembers, somewhere that outlives this process, that a table is to be resumed, and has Resume called if
// it is never released.
type Guard interface {
	Arm(ctx context.Context) error
	Release(ctx context.Context) error
}

// CheckExactly is Check with consumption paused, which seals the consuming segments and leaves no replica behind.
// It resumes the table whatever happens, unless that was paused already.
func CheckExactly(ctx context.Context, client *pinot.Client, name string, guard Guard, options Options) (*Report, error) {
	options = options.withDefaults()
	table, err := client.UpsertTable(ctx, name)
	if err != nil {
		return nil, err
	}
	before, err := client.PauseStatus(ctx, table.Name)
	if err != nil {
		return nil, err
	}
	report, err := checkPaused(ctx, client, table, before.Paused, guard, options)
	if err != nil || report.Verdict != Diverged {
		return report, err
	}
	// A replica that had read past the offset at which the pause was committed drops those rows. The older rows that they
	// replaced stay invalid there until it reads them again, so the pause itself can make a difference.
	if before.Paused {
		report.warn("A pause can itself make replicas differ until the table is resumed. Check again then.")
		return report, nil
	}
	options.Progress("Looking whether the difference outlasts the pause.")
	resumed, err := Check(ctx, client, table.Name, options)
	if err != nil || resumed.Verdict == Diverged {
		return report, err
	}
	resumed.warn("The replicas differed while the table was paused, which a pause can itself cause. This is an ordinary check, made after it was resumed.")
	return resumed, nil
}

func checkPaused(ctx context.Context, client *pinot.Client, table pinot.UpsertTable, wasPaused bool, guard Guard, options Options) (report *Report, err error) {
	if !wasPaused {
		if err := guard.Arm(ctx); err != nil {
			return nil, err
		}
		defer func() {
			options.Progress("Resuming consumption.")
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), resumeTimeout)
			defer cancel()
			if failure := Resume(ctx, client, table.Name); failure != nil {
				report, err = nil, problem.New(problem.Unavailable, "Table %s is still paused, and Decant will try again to resume it. %s", table.Name, failure)
			} else if failure := guard.Release(ctx); err == nil {
				err = failure
			}
		}()
		options.Progress("Pausing consumption.")
		// Giving up on this request could let it arrive after the one that resumes.
		if err := client.PauseConsumption(context.WithoutCancel(ctx), table.Name); err != nil {
			return nil, err
		}
	}
	if err := awaitCommits(ctx, client, table.Name, pausePatience); errors.Is(err, pinot.ErrGaveUp) {
		return nil, problem.New(problem.Unavailable, "Table %s still had consuming segments %s after it was paused. Look at its servers' logs, or run an ordinary check.", table.Name, pausePatience)
	} else if err != nil {
		return nil, err
	}
	if report, err = Check(ctx, client, table.Name, options); err != nil {
		return nil, err
	}
	after, err := client.PauseStatus(ctx, table.Name)
	if err != nil {
		return nil, err
	}
	if report.Exact = after.Paused && len(report.Consuming) == 0; !report.Exact {
		report.warn("Someone resumed the table during the check, so it counts as an ordinary one.")
	} else if wasPaused {
		report.warn("The table was paused before the check, and stays paused.")
	}
	return report, nil
}

func awaitCommits(ctx context.Context, client *pinot.Client, table string, patience time.Duration) error {
	return pinot.Poll(ctx, patience, func() (bool, error) {
		status, err := client.PauseStatus(ctx, table)
		return !status.Paused || len(status.Consuming) == 0, err
	})
}

// Resume ends the pause of an exact check. It is safe to repeat, and a table that is gone needs nothing.
func Resume(ctx context.Context, client *pinot.Client, table string) error {
	table = strings.TrimSuffix(table, "_"+pinot.Realtime)
	// Whatever this finds, the table is to be resumed.
	_ = awaitCommits(ctx, client, table, commitPatience)
	err := client.ResumeConsumption(ctx, table)
	if err != nil {
		if _, lookup := client.UpsertTable(ctx, table); problem.CodeOf(lookup) == problem.NotFound {
			return nil
		}
	}
	return err
}
