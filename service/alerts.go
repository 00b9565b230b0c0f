package service

import (
	"cmp"
	"context"
	"slices"

	"decant/alerts"
	"decant/problem"
	"decant/store"
	"decant/wording"
)

type (
	// Alert is one trouble, from its start until it is resolved.
	Alert = store.Alert
	// Delivery is one message on its way to a Destination.
	Delivery = store.Delivery
	// Destination is where a team's alerts are sent.
	Destination = store.Destination
)

// The states of a Delivery.
const (
	DeliveryWaiting = store.Waiting
	DeliverySent    = store.Sent
)

// DestinationInput is a destination as a person enters it.
type DestinationInput struct {
	Name     string          `json:"name"`
	Settings alerts.Settings `json:"settings"`
	// An empty secret keeps the stored one, unless it would then go somewhere else.
	Secrets alerts.Secrets `json:"secrets,omitzero"`
	// Kinds are the alerts to send. Empty means all.
	Kinds []alerts.Kind `json:"kinds,omitempty"`
	// Revision, if set, is the one that was edited.
	Revision int `json:"revision,omitempty"`
}

// SendResult is the verdict of a test.
type SendResult struct {
	OK bool `json:"ok"`
	// Problem is empty when OK.
	Problem string `json:"problem"`
}

// Alerts lists the team's open alerts, or its resolved ones.
func (s *Service) Alerts(ctx context.Context, actor Actor, resolved bool, paging Paging) (Page[Alert], error) {
	return list(actor, paging, func(a Alert) string { return a.ID }, func(window store.Window) ([]Alert, error) {
		return s.db.Alerts(ctx, actor.TeamID, resolved, window)
	})
}

// Destinations lists where the team's alerts go.
func (s *Service) Destinations(ctx context.Context, actor Actor, paging Paging) (Page[Destination], error) {
	return list(actor, paging, func(d Destination) string { return d.ID }, func(window store.Window) ([]Destination, error) {
		return s.db.Destinations(ctx, actor.TeamID, window)
	})
}

// Destination returns one destination.
func (s *Service) Destination(ctx context.Context, actor Actor, id string) (Destination, error) {
	if err := actor.may(view); err != nil {
		return Destination{}, err
	}
	return s.db.Destination(ctx, actor.TeamID, id)
}

// CreateDestination adds a destination, which also gets the alerts that are open. It is for administrators, as are
// all changes to destinations.
func (s *Service) CreateDestination(ctx context.Context, actor Actor, input DestinationInput) (Destination, error) {
	return transact(ctx, s, actor, administer, func(tx store.Tx) (Destination, error) {
		return s.saveDestination(ctx, tx, Destination{ID: store.NewID(), TeamID: actor.TeamID, CreatedBy: actor.Name}, input)
	})
}

// UpdateDestination replaces a destination's settings.
func (s *Service) UpdateDestination(ctx context.Context, actor Actor, id string, input DestinationInput) (Destination, error) {
	return transact(ctx, s, actor, administer, func(tx store.Tx) (Destination, error) {
		stored, err := tx.LockDestination(ctx, actor.TeamID, id)
		if err != nil {
			return Destination{}, err
		}
		if input.Revision != 0 && input.Revision != stored.Revision {
			return Destination{}, problem.New(problem.Conflict, "Someone has changed this destination meanwhile. Load it again, and repeat your change.").At("revision")
		}
		return s.saveDestination(ctx, tx, stored, input)
	})
}

func (s *Service) saveDestination(ctx context.Context, tx store.Tx, d Destination, input DestinationInput) (Destination, error) {
	stored, _ := s.resources.Target(d) // secrets that are absent or unreadable are asked for
	target, faults := alerts.Target{Settings: input.Settings, Secrets: input.Secrets}.Over(stored)
	checkLine(&faults, "name", "The name", input.Name, maxNameLength)
	for _, kind := range input.Kinds {
		if !slices.Contains(alerts.Kinds(), kind) {
			faults.Add("kinds", "There is no alert of the kind %s. Choose among %v.", wording.Value(string(kind)), alerts.Kinds())
		}
	}
	if len(faults) > 0 {
		return Destination{}, faults
	}
	d.Name, d.Settings, d.Secrets = input.Name, target.Settings, target.Seal(s.resources.Keys, d.ID)
	d.Kinds = slices.DeleteFunc(alerts.Kinds(), func(kind alerts.Kind) bool { return !slices.Contains(input.Kinds, kind) })
	if err := tx.SaveDestination(ctx, d); err != nil {
		return Destination{}, err
	}
	return tx.Destination(ctx, d.TeamID, d.ID)
}

// DeleteDestination removes a destination, and the messages that wait for it.
func (s *Service) DeleteDestination(ctx context.Context, actor Actor, id string) error {
	return s.change(ctx, actor, administer, func(tx store.Tx) error {
		if _, err := tx.LockDestination(ctx, actor.TeamID, id); err != nil {
			return err
		}
		return tx.DeleteDestination(ctx, id)
	})
}

// TestDestination sends a message at once. One that does not arrive is a verdict, not an error.
func (s *Service) TestDestination(ctx context.Context, actor Actor, id string) (SendResult, error) {
	destination, err := s.Destination(ctx, actor, id)
	if err := cmp.Or(actor.may(administer), err); err != nil {
		return SendResult{}, err
	}
	target, err := s.resources.Target(destination)
	if err == nil {
		id := store.NewID()
		err = target.Send(ctx, alerts.Message{
			ID: id, AlertID: id, Status: alerts.Firing, Kind: alerts.Test, StartedAt: s.now().UTC(),
			Text: actor.Name + " is testing the destination " + destination.Name + ". Nothing is wrong.",
		})
	}
	if err != nil {
		return SendResult{Problem: err.Error()}, nil
	}
	return SendResult{OK: true}, nil
}
