package jobs

import (
	"context"
	"sync"
	"time"

	"decant/clusters"
	"decant/connectors"
	"decant/dataset"
	"decant/ingest"
	"decant/problem"
	"decant/store"
	"decant/subscriptions"
)

// unsubscribeBackoff outlasts the seconds that a consumer takes to learn of a deletion and let go.
var unsubscribeBackoff = connectors.Backoff{Attempts: 8, First: 500 * time.Millisecond, Longest: 5 * time.Second}

// subscribe creates the subscription and the empty table of a dataset for which Decant consumes. It is safe to run
// twice, since both are named after the dataset.
func (w *Worker) subscribe(ctx context.Context, a *attempt) error {
	owner := a.dataset
	a.meter.note("Subscribing to " + owner.Spec.Source.Path + ".")
	if err := w.Store.OpenWriteLog(ctx, owner.ID, ""); err != nil {
		return err
	}
	err := withSource(ctx, w.Resources, owner, dataset.NotSubscribed(), func(source connectors.SubscriptionSource) error {
		subscription, err := source.Subscribe(ctx, owner.Spec.Source.Path, owner.ID, owner.Spec.Stream.Start == dataset.Latest)
		if err != nil {
			return err
		}
		return w.Store.OpenSubscription(ctx, owner.ID, subscription.Name, subscription.Made)
	})
	if err != nil {
		return err
	}
	client, err := clusters.Connect(ctx, w.Store, w.Keys, owner.TeamID, owner.ClusterID)
	if err != nil {
		return err
	}
	defer client.Close()
	a.meter.note("Creating table " + owner.Name + ".")
	if err := ingest.CreateEmpty(ctx, client, owner.Spec, owner.ID, a.meter.note); err != nil {
		return err
	}
	a.result = &store.RunResult{Result: *ingest.NewResult(owner.Spec), Changes: []string{}}
	return nil
}

// unsubscribe removes a subscription that Decant made, which would otherwise gather messages for ever. If the table is
// kept, the dataset goes even when that fails: this is the way out when a source is gone for good.
func (w *Worker) unsubscribe(ctx context.Context, a *attempt) error {
	owner := a.dataset
	if !owner.Spec.IsSubscribed() {
		return nil
	}
	statuses, err := w.Store.SubscriptionStatuses(ctx, []string{owner.ID})
	if err != nil || len(statuses) > 0 && !statuses[0].Made {
		return err
	}
	a.meter.note("Removing the subscription to " + owner.Spec.Source.Path + ".")
	err = withSource(ctx, w.Resources, owner, dataset.NotSubscribed(), func(source connectors.SubscriptionSource) (err error) {
		var subscription connectors.Subscription
		if len(statuses) > 0 {
			subscription = connectors.Subscription{Name: statuses[0].Name, Made: true}
		} else if subscription, err = source.Subscribe(ctx, owner.Spec.Source.Path, owner.ID, true); err != nil || !subscription.Made {
			// A first run that was cut short may have made one without recording it, and repeating the call finds it.
			return err
		}
		return unsubscribeBackoff.Retry(ctx, func() error { return source.Unsubscribe(ctx, owner.Spec.Source.Path, subscription) })
	})
	switch {
	case err == nil || ctx.Err() != nil:
		return err
	case a.run.KeepTable || len(statuses) == 0:
		w.Logger.Warn("a subscription may be left in its source", "dataset", owner.ID, "source", owner.Spec.Source.Path, "error", err)
		return nil
	}
	return problem.New(problem.CodeOf(err), "The subscription %s could not be removed. %s If the source is gone for good, delete the dataset and keep its table.",
		statuses[0].Name, problem.All(err).Error()).Because(err)
}

// consumeSubscriptions starts taking messages until ctx ends. The caller waits for that to stop.
func (w *Worker) consumeSubscriptions(ctx context.Context) (wait func()) {
	var running sync.WaitGroup
	running.Go(func() { subscriptions.Consumer{Store: w.Store, Open: w.Connections().Open, Logger: w.Logger}.Run(ctx) })
	return running.Wait
}
