package service

import (
	"context"

	"decant/connectors"
	"decant/dataset"
	"decant/ingest"
	"decant/ingest/streams"
	"decant/problem"
	"decant/store"
)

// SubscriptionProgress is how a dataset is doing for which Decant consumes messages itself.
type SubscriptionProgress struct {
	Subscription store.SubscriptionStatus `json:"subscription"`
	Health       Health                   `json:"health"`
	// Rows is what has become of the messages' rows.
	Rows store.WriteStatus `json:"rows"`
	// Rejects are the latest, newest first.
	Rejects []store.WriteReject `json:"rejects"`
}

// SubscriptionCommand names what to do to a dataset's consumer.
type SubscriptionCommand struct {
	// Action is pause or resume.
	Action string `json:"action"`
}

// The actions of a SubscriptionCommand.
const (
	PauseSubscription  = "pause"
	ResumeSubscription = "resume"
)

// SubscriptionProgress reports on a dataset for which Decant consumes. It asks Postgres only.
func (s *Service) SubscriptionProgress(ctx context.Context, actor Actor, datasetID string) (SubscriptionProgress, error) {
	owner, err := subscribed(s.Dataset(ctx, actor, datasetID))
	if err != nil {
		return SubscriptionProgress{}, err
	}
	written, err := s.Writes(ctx, actor, datasetID)
	if err != nil {
		return SubscriptionProgress{}, err
	}
	statuses, err := s.db.SubscriptionStatuses(ctx, []string{datasetID})
	if err != nil {
		return SubscriptionProgress{}, err
	} else if len(statuses) == 0 {
		return SubscriptionProgress{}, beingDeleted(owner)
	}
	health := subscribedHealth(statuses[0], written.Health)
	return SubscriptionProgress{Subscription: statuses[0], Health: health, Rows: written.WriteStatus, Rejects: written.Rejects}, nil
}

// ControlSubscription pauses or resumes a dataset's consumer. The source keeps the messages meanwhile.
func (s *Service) ControlSubscription(ctx context.Context, actor Actor, datasetID string, command SubscriptionCommand) error {
	_, err := transact(ctx, s, actor, edit, func(tx store.Tx) (none struct{}, err error) {
		owner, err := subscribed(tx.LockDataset(ctx, actor.TeamID, datasetID))
		switch {
		case err != nil:
		case command.Action == ResumeSubscription:
			err = tx.RestartSubscription(ctx, datasetID)
		case command.Action != PauseSubscription:
			err = problem.New(problem.Invalid, "The action %q is unknown; choose pause or resume.", command.Action).At("action")
		}
		if err != nil {
			return none, err
		}
		owner.Paused = command.Action == PauseSubscription
		return none, tx.SaveSchedule(ctx, owner, s.now())
	})
	return err
}

// subscribed passes on a dataset whose subscription exists.
func subscribed(owner Dataset, err error) (Dataset, error) {
	switch {
	case err != nil:
		return Dataset{}, err
	case !owner.Spec.IsSubscribed():
		return Dataset{}, problem.New(problem.Conflict, "Dataset %s is not filled from a subscription.", owner.Name)
	case owner.State != Active:
		return Dataset{}, beingDeleted(owner)
	case !owner.Loaded:
		return Dataset{}, problem.New(problem.Conflict, "Dataset %s has not subscribed yet. Open its last run to see where that stands.", owner.Name)
	}
	return owner, nil
}

// subscribedHealth judges a consumer together with the rows that it has written.
func subscribedHealth(status store.SubscriptionStatus, written Health) Health {
	if status.Paused && written.Level == Ailing {
		return subscriptionHealth(status) // Old rejects matter less than that nothing arrives.
	}
	return graver(subscriptionHealth(status), written)
}

func subscriptionHealth(status store.SubscriptionStatus) Health {
	switch trouble := status.Trouble(); {
	case status.Paused:
		return Health{Resting, "Paused", "No messages are taken. The source keeps them for as long as its retention allows."}
	case status.Stopped:
		return Health{Failing, "Stopped", trouble}
	case trouble != "":
		return Health{Failing, "Failing", trouble}
	case status.Problem != "":
		return Health{Ailing, "Retrying", status.Problem}
	case status.HeldBack:
		return Health{Ailing, "Held back", "Too many rows wait for Pinot, so further messages stay in the source until they are published."}
	case status.Lag() != "":
		return Health{Ailing, "Behind", status.Lag()}
	case status.BehindSeconds > 0:
		return Health{Working, "Catching up", "The messages that are being taken are more than a minute old."}
	}
	return Health{Healthy, "Consuming", "Messages reach Pinot within seconds."}
}

// previewSubscription is the end of previewStream for a source that Decant consumes itself.
func (s *Service) previewSubscription(ctx context.Context, source connectors.MessageSource, spec dataset.Spec, messages []connectors.Message, options ingest.InspectOptions) (Preview, error) {
	asStream := spec
	asStream.Stream.Consumer = "" // A Spec with a format and every column needs no message, whoever consumes.
	sample, err := streams.Decode(ctx, source, asStream, messages)
	if err != nil {
		return Preview{Format: &sample.Format}, err
	}
	return s.inspectMessages(ctx, &sample.Format, func() (*ingest.Report, error) { return sample.PreviewSubscribed(ctx, spec, options) })
}
