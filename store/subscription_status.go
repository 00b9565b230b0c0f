package store

import "context"

// SubscriptionStatus is how Decant's consumer for a dataset is doing.
type SubscriptionStatus struct {
	DatasetID string `json:"-"`
	// Name is the subscription's in its source. Made says that Decant made it, and removes it with the dataset.
	Name string `json:"name"`
	Made bool   `json:"made"`
	// Paused is a person's choice. Stopped says that a batch passed the error budget; both end with a resume.
	Paused  bool `json:"paused"`
	Stopped bool `json:"stopped"`
	// Received counts each message once. Redelivered counts the further deliveries, which were passed over.
	Received    int64 `json:"received"`
	Redelivered int64 `json:"redelivered"`
	// Backlog is what the source holds for the subscription, or null if it does not tell. Pulsar counts a batch as one.
	Backlog *int64 `json:"backlog"`
	// DelaySeconds is the age of the oldest message in the last batch, and BehindSeconds how long that has been over a minute.
	DelaySeconds  float64 `json:"delay_seconds"`
	BehindSeconds float64 `json:"behind_seconds"`
	// HeldBack says that no message is taken, because too many rows wait for Pinot.
	HeldBack bool `json:"held_back"`
	// Problem says why consuming fails, as it has for FailingSeconds.
	Problem        string  `json:"problem,omitempty"`
	FailingSeconds float64 `json:"failing_seconds"`
	// SilentSeconds is the time since a worker last reported.
	SilentSeconds float64 `json:"silent_seconds"`
}

// The seconds after which a state is worth a person's attention.
const (
	failingPatience = 30
	silentPatience  = 120
	behindPatience  = 15 * 60
)

// Trouble says why no messages are taken although they should be, or returns "" unless that has lasted.
func (s SubscriptionStatus) Trouble() string {
	switch {
	case s.Paused:
		return ""
	case s.Stopped || s.FailingSeconds > failingPatience:
		return s.Problem
	case s.SilentSeconds > silentPatience:
		return "No worker consumes the subscription, which keeps its messages meanwhile. Check that a worker is running, and add one if it is full."
	}
	return ""
}

// Lag says that messages have long been taken late, or returns "".
func (s SubscriptionStatus) Lag() string {
	if s.BehindSeconds <= behindPatience {
		return ""
	}
	return "For over 15 minutes, messages have been more than a minute old when they were taken. " +
		"If the delay does not fall, give the worker more CPU or divide the messages among several datasets."
}

// SubscriptionStatuses returns the status of those of the datasets for which Decant consumes.
func (q Queries) SubscriptionStatuses(ctx context.Context, datasetIDs []string) ([]SubscriptionStatus, error) {
	return many[SubscriptionStatus](ctx, q, `SELECT s.dataset_id, s.name, s.made, d.paused, s.stopped, s.received, s.redelivered, s.backlog,
			s.delay_seconds, s.held_back, s.problem,
			CASE WHEN d.loaded AND d.state = $2 THEN extract(epoch FROM now() - s.checked_at) ELSE 0 END::float8 AS silent_seconds,
			coalesce(extract(epoch FROM now() - s.behind_since), 0)::float8 AS behind_seconds,
			coalesce(extract(epoch FROM now() - s.failing_since), 0)::float8 AS failing_seconds
		FROM subscriptions s JOIN datasets d ON d.id = s.dataset_id WHERE s.dataset_id = ANY($1::text[])`, datasetIDs, Active)
}

func (q Queries) addSubscriptionSigns(ctx context.Context, signs []DatasetSigns) error {
	ids, byID := make([]string, len(signs)), map[string]*DatasetSigns{}
	for i := range signs {
		ids[i], byID[signs[i].ID] = signs[i].ID, &signs[i]
	}
	statuses, err := q.SubscriptionStatuses(ctx, ids)
	for i, status := range statuses {
		byID[status.DatasetID].Subscription = &statuses[i]
	}
	return err
}
