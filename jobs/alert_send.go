package jobs

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"decant/alerts"
	"decant/problem"
	"decant/store"
)

const (
	parallelSends = 16
	// With pauses that double from 10 seconds to an hour, the tries last about a day.
	mostSendTries    = 33
	firstSendDelay   = 10 * time.Second
	longestSendDelay = time.Hour
)

// Target returns a destination with its secrets.
func (r Resources) Target(destination store.Destination) (alerts.Target, error) {
	opened, err := alerts.OpenSecrets(r.Keys, destination.Secrets, destination.ID)
	return alerts.Target{Settings: destination.Settings, Secrets: opened}, err
}

// sendAlerts tries the messages that are due. A shutdown waits for those under way, so that none is sent again.
func (w *Worker) sendAlerts(ctx context.Context) error {
	for ctx.Err() == nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), alerts.SendTimeout+5*time.Second)
		claimed, err := w.Store.ClaimDeliveries(ctx, 2*alerts.SendTimeout, parallelSends)
		var sending errgroup.Group
		for _, delivery := range claimed {
			sending.Go(func() error { return w.try(ctx, delivery) })
		}
		err = errors.Join(err, sending.Wait())
		cancel()
		if err != nil || len(claimed) < parallelSends {
			return err
		}
	}
	return nil
}

func (w *Worker) try(ctx context.Context, delivery store.Delivery) error {
	err := w.send(ctx, delivery)
	log := w.Logger.With("alert", delivery.AlertID, "status", delivery.Status, "destination", delivery.DestinationID, "try", delivery.Tries)
	switch {
	case err == nil:
		delivery.State = store.Sent
		log.Info("sent an alert")
	case problem.CodeOf(err) == problem.Internal:
		return err // the claim will run out
	case errors.Is(err, alerts.ErrPartlySent):
		delivery.State = store.Sent
	case delivery.Tries >= mostSendTries:
		delivery.State = store.GivenUp
	}
	if err != nil {
		delivery.Problem = err.Error()
		log.Warn("sending an alert failed", "state", delivery.State, "error", err)
	}
	delay := cmp.Or(w.alerts.RetryDelay, firstSendDelay) << min(delivery.Tries-1, 16)
	return w.Store.RecordTry(ctx, delivery, min(delay, longestSendDelay))
}

func (w *Worker) send(ctx context.Context, delivery store.Delivery) error {
	alert, alertErr := w.Store.Alert(ctx, delivery.TeamID, delivery.AlertID)
	destination, err := w.Store.Destination(ctx, delivery.TeamID, delivery.DestinationID)
	if err := cmp.Or(alertErr, err); err != nil {
		return err
	}
	target, err := w.Target(destination)
	if err != nil {
		return err
	}
	message := alerts.Message{
		ID: strings.Join([]string{alert.ID, string(delivery.Status), destination.ID}, "."), AlertID: alert.ID, Status: delivery.Status,
		Kind: alert.Kind, Table: alert.Table, Cluster: alert.Cluster, Text: alert.Message, StartedAt: alert.StartedAt,
	}
	if delivery.Status == alerts.Resolved {
		message.Text, message.ResolvedAt = alert.Resolution, alert.ResolvedAt
	}
	if w.alerts.PublicURL != "" {
		message.URL = strings.TrimRight(w.alerts.PublicURL, "/") + alert.Path
	}
	return target.Send(ctx, message)
}
