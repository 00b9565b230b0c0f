package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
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

// Health is the verdict on a dataset of any kind.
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
	// recentRejects is how long a rejected write stays a warning, and recentRun a run that left the table sound.
	recentRejects = time.Hour
	recentRun     = 24 * time.Hour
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
	var offline []Dataset
	var ids, streamIDs []string
	for _, d := range datasets {
		if d.TeamID != actor.TeamID {
			continue
		}
		switch verdicts[d.ID] = runHealth(d, now); {
		case d.State != Active || !d.Loaded:
		case d.Spec.IsStream():
			streamIDs = append(streamIDs, d.ID)
		default:
			offline, ids = append(offline, d), append(ids, d.ID)
		}
	}
	statuses, err := s.db.WriteStatuses(ctx, ids)
	for _, status := range statuses {
		verdicts[status.DatasetID] = graver(writeHealth(status, now), verdicts[status.DatasetID])
	}
	subscribed, subscriptionsErr := s.db.SubscriptionStatuses(ctx, ids)
	for _, status := range subscribed {
		verdicts[status.DatasetID] = graver(subscriptionHealth(status), verdicts[status.DatasetID])
	}
	for id, fault := range s.tableFaults(ctx, actor, offline) {
		verdicts[id] = graver(verdicts[id], fault)
	}
	return verdicts, cmp.Or(err, subscriptionsErr, s.addStreamHealths(ctx, streamIDs, verdicts))
}

// graver returns the verdict that needs a person more, or the first of two that are alike.
func graver(first, second Health) Health {
	order := []HealthLevel{Healthy, Resting, Working, Ailing, Failing}
	if slices.Index(order, second.Level) > slices.Index(order, first.Level) {
		return second
	}
	return first
}

func runHealth(d Dataset, now time.Time) Health {
	run := d.LastRun
	if run == nil {
		return Health{Healthy, "Healthy", "No run has been made."}
	}
	failed := run.State == Failed && run.Error != nil && run.Error.Code != problem.Drift
	isRecent := run.FinishedAt != nil && now.Sub(*run.FinishedAt) < recentRun
	switch {
	case failed && (!d.Loaded || run.Kind == SyncRun || run.Kind == DeleteRun || run.Error.Code == problem.Unverified):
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
	case !d.Loaded:
		return Health{Resting, "Empty", fmt.Sprintf("Run %d did not finish, so nothing is loaded.", run.Number)}
	case failed && isRecent:
		return Health{Ailing, "Run failed", run.Error.Message}
	case run.State == Succeeded && run.Result != nil && run.Result.Receipt.Rejected > 0 && isRecent:
		return Health{Ailing, "Rejects", fmt.Sprintf("Run %d rejected %s.", run.Number, wording.Count(run.Result.Receipt.Rejected, "row", "rows"))}
	default:
		return Health{Healthy, "Healthy", "Nothing needs a look."}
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
