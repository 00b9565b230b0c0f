package pubsub

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"decant/connectors"
	"decant/problem"
)

const (
	// labelKey marks Decant's own subscriptions.
	labelKey           = "decant"
	ackDeadlineSeconds = 60
	// A dataset's subscription keeps messages through a pause or an outage for as long as Pub/Sub does by default.
	datasetRetention = 7 * 24 * time.Hour
	// A preview's subscription outlasts the preview, so that a quiet topic has messages at the next look. Pub/Sub removes
	// it after previewLife without use, which is the least that it allows.
	previewRetention = time.Hour
	previewLife      = 24 * time.Hour
	// A preview waits firstWait for any message, and gathers for furtherWait.
	firstWait, furtherWait = 5 * time.Second, time.Second
)

// Subscribe implements connectors.SubscriptionSource.
func (e *explorer) Subscribe(ctx context.Context, path, owner string, onlyNew bool) (connectors.Subscription, error) {
	target, err := e.resolve(path)
	switch {
	case err != nil:
		return connectors.Subscription{}, err
	case target.isSubscription:
		if _, err = e.pulled(ctx, target.name); err == nil && onlyNew {
			err = problem.New(problem.Invalid, "A subscription that exists goes on where it is, and Decant discards none of its messages. Start at the oldest message, or choose its topic.").At("stream.start")
		}
		return connectors.Subscription{Name: target.name}, err
	}
	// An expiration policy without a time is one that never expires.
	wanted := &pubsubpb.Subscription{
		Name: e.project + "/subscriptions/decant-" + owner, Topic: target.name, Labels: map[string]string{labelKey: "dataset"},
		MessageRetentionDuration: durationpb.New(datasetRetention), ExpirationPolicy: &pubsubpb.ExpirationPolicy{},
	}
	made, _, err := e.ensure(ctx, wanted)
	if err == nil && !onlyNew {
		err = e.rewind(ctx, made)
	}
	if err == nil {
		_ = e.remove(ctx, e.previewName(target.name)) // It would expire by itself.
	}
	return connectors.Subscription{Name: wanted.GetName(), Made: true}, err
}

func (e *explorer) ensure(ctx context.Context, wanted *pubsubpb.Subscription) (_ *pubsubpb.Subscription, isNew bool, err error) {
	wanted.AckDeadlineSeconds = ackDeadlineSeconds
	made, err := call(ctx, e, wanted.GetTopic(), e.subscriber.CreateSubscription, wanted)
	if problem.CodeOf(err) != problem.Conflict {
		return made, true, err
	}
	made, err = e.pulled(ctx, wanted.GetName())
	return made, false, err
}

// rewind gives a new subscription the older messages of a topic that keeps them.
func (e *explorer) rewind(ctx context.Context, subscription *pubsubpb.Subscription) error {
	kept := subscription.GetTopicMessageRetentionDuration().AsDuration()
	if kept == 0 {
		return nil
	}
	_, err := call(ctx, e, subscription.GetName(), e.subscriber.Seek, &pubsubpb.SeekRequest{
		Subscription: subscription.GetName(), Target: &pubsubpb.SeekRequest_Time{Time: timestamppb.New(time.Now().Add(-kept))},
	})
	return err
}

// Unsubscribe implements connectors.SubscriptionSource.
func (e *explorer) Unsubscribe(ctx context.Context, _ string, subscription connectors.Subscription) error {
	if !subscription.Made {
		return nil
	}
	return e.remove(ctx, subscription.Name)
}

func (e *explorer) remove(ctx context.Context, name string) error {
	_, err := call(ctx, e, name, e.subscriber.DeleteSubscription, &pubsubpb.DeleteSubscriptionRequest{Subscription: name})
	if problem.CodeOf(err) == problem.NotFound {
		return nil
	}
	return err
}

func (e *explorer) previewName(topic string) string {
	return fmt.Sprintf("%s/subscriptions/decant-preview-%.8x", e.project, sha256.Sum256([]byte(topic)))
}

// Latest borrows messages and hands them back. That counts as a failed delivery, so a subscription that would
// dead-letter for it is left alone, and its topic is sampled in its place.
func (e *explorer) Latest(ctx context.Context, path string, limit int) ([]connectors.Message, error) {
	target, err := e.resolve(path)
	if err != nil {
		return nil, err
	}
	wanted := &pubsubpb.Subscription{
		Topic: target.name, Labels: map[string]string{labelKey: "preview"},
		MessageRetentionDuration: durationpb.New(previewRetention), ExpirationPolicy: &pubsubpb.ExpirationPolicy{Ttl: durationpb.New(previewLife)},
	}
	if target.isSubscription {
		subscription, err := e.pulled(ctx, target.name)
		if err != nil {
			return nil, err
		} else if subscription.GetDeadLetterPolicy() == nil {
			return e.borrow(ctx, target.name, limit)
		}
		wanted.Topic, wanted.Filter = subscription.GetTopic(), subscription.GetFilter()
	}
	wanted.Name = e.previewName(wanted.GetTopic() + wanted.GetFilter())
	made, isNew, err := e.ensure(ctx, wanted)
	if problem.CodeOf(err) == problem.Forbidden && target.isSubscription {
		err = problem.New(problem.Forbidden, "A preview of this subscription would count towards its dead-letter policy, and the account may not make another on its topic. "+
			"Give the account the Pub/Sub Editor role, or add the dead-letter policy after the dataset has been created.").At("path")
	}
	if err == nil && isNew {
		err = e.rewind(ctx, made)
	}
	if err != nil {
		return nil, err
	}
	return e.borrow(ctx, wanted.GetName(), limit)
}

func (e *explorer) borrow(ctx context.Context, subscription string, limit int) ([]connectors.Message, error) {
	r := e.newReceiver(subscription, 1, min(limit, connectors.MaxMessages))
	defer r.Close()
	for started := time.Now(); ; {
		found, err := r.Receive(ctx, furtherWait)
		if err != nil || len(found) > 0 || time.Since(started) >= firstWait {
			return found[:min(len(found), limit)], err
		}
	}
}
