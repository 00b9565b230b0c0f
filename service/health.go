package service

import (
	"context"
	"fmt"
	"time"

	"decant/problem"
	"decant/store"
	"decant/wording"
)

// HealthLevel says whether a dataset needs a person.
type HealthLevel string

// The levels.
const (
	Healthy HealthLevel = "healthy"
	// Working means that something is under way whose outcome is open.
	Working HealthLevel = "working"
	// Resting means that a person has paused or canceled it.
	Resting HealthLevel = "resting"
	// Ailing means that rows arrive, but not all of them or not on time. Failing means that they do not.
	Ailing  HealthLevel = "ailing"
	Failing HealthLevel = "failing"
)

// Health is the verdict on a dataset of any kind, from what workers have recorded. It asks nothing of Pinot.
type Health struct {
	Level HealthLevel `json:"level"`
	// Label is a word or two, and Reason one or more sentences.
	Label  string `json:"label"`
	Reason string `json:"reason"`
}

const (
	// writesOverdue is three times what is promised.
	writesOverdue = 30 * time.Second
	// workOverdue is how long a run or a schedule may wait for a worker before that is worth a look.
	workOverdue = 10 * time.Minute
	// recentRejects is how long a rejected write stays a warning.
	recentRejects = time.Hour
)

// DatasetHealth judges one dataset.
func (s *Service) DatasetHealth(ctx context.Context, actor Actor, id string) (Health, error) {
	owner, err := s.Dataset(ctx, actor, id)
	if err != nil {
		return Health{}, err
	}
	verdicts, err := s.Healths(ctx, actor, []Dataset{owner})
	return verdicts[id], err
}

// Healths judges datasets that the actor has listed, by their ids.
func (s *Service) Healths(ctx context.Context, actor Actor, datasets []Dataset) (map[string]Health, error) {
	if err := actor.may(view); err != nil {
		return nil, err
	}
	verdicts, now := make(map[string]Health, len(datasets)), s.now()
	var fed []string
	for _, d := range datasets {
		if d.TeamID != actor.TeamID {
			continue
		}
		if verdicts[d.ID] = runHealth(d, now); d.State == Active && d.Loaded {
			fed = append(fed, d.ID)
		}
	}
	statuses, err := s.db.WriteStatuses(ctx, fed)
	for _, status := range statuses {
		verdicts[status.DatasetID] = graver(writeHealth(status, now), verdicts[status.DatasetID])
	}
	return verdicts, err
}

// graver returns the verdict on a dataset's feed, unless that is good and its last run's is not.
func graver(feed, run Health) Health {
	if feed.Level == Healthy && (run.Level == Failing || run.Level == Working) {
		return run
	}
	return feed
}

func runHealth(d Dataset, now time.Time) Health {
	run := d.LastRun
	switch {
	case run == nil:
		return Health{Healthy, "Healthy", "No run has been made."}
	case run.State == Failed && run.Error != nil && run.Error.Code != problem.Drift:
		return Health{Failing, "Failed", run.Error.Message}
	case d.State == Deleting:
		return Health{Working, "Deleting", "The dataset is being deleted."}
	case len(d.NewFields) > 0:
		return Health{Ailing, "New fields", "Syncs wait until you add or ignore " + wording.List(d.NewFields) + "."}
	case run.State == Queued && now.Sub(run.CreatedAt) > workOverdue:
		return Health{Ailing, "Waiting", fmt.Sprintf("Run %d has not started. %s", run.Number, run.Progress.Note)}
	case !run.State.Finished():
		return Health{Working, "Running", fmt.Sprintf("Run %d is %s.", run.Number, run.State)}
	case d.Paused:
		return Health{Resting, "Paused", "The schedule is paused."}
	case d.NextSyncAt != nil && now.Sub(*d.NextSyncAt) > workOverdue:
		return Health{Failing, "Overdue", "A scheduled sync has not started. Check that a worker is running."}
	case run.State != Succeeded:
		return Health{Resting, "Stopped", fmt.Sprintf("Run %d did not finish.", run.Number)}
	case run.Result != nil && run.Result.Receipt.Rejected > 0:
		return Health{Ailing, "Rejects", fmt.Sprintf("Run %d rejected %s.", run.Number, wording.Count(run.Result.Receipt.Rejected, "row", "rows"))}
	default:
		return Health{Healthy, "Healthy", fmt.Sprintf("Run %d succeeded.", run.Number)}
	}
}

func writeHealth(status store.WriteStatus, now time.Time) Health {
	waiting := wording.Count(status.Waiting, "row waits", "rows wait") + " safely in Decant's database. "
	switch {
	case status.Problem != "":
		return Health{Failing, "Stalled", waiting + status.Problem}
	case status.Waiting > 0 && status.WaitingSeconds > writesOverdue.Seconds():
		return Health{Failing, "Behind", waiting + "They should be in Pinot by now. Check that a worker is running, and add one if it is busy."}
	case status.MergeProblem != "":
		return Health{Ailing, "Not merging", "Rows arrive, but their small segments are not merged. " + status.MergeProblem}
	case status.LastRejectAt != nil && now.Sub(*status.LastRejectAt) < recentRejects:
		return Health{Ailing, "Rejects", "Rows were rejected within the last hour."}
	case status.LastWriteAt == nil:
		return Health{Healthy, "Ready", "No row has been written yet."}
	default:
		return Health{Healthy, "Healthy", "Written rows reach Pinot within seconds."}
	}
}
