package pubsub

import (
	"context"
	"slices"
	"time"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"decant/connectors"
	"decant/problem"
	"decant/stream"
)

const (
	// Pub/Sub may answer a lone pull with nothing although it has messages, so several are kept open.
	parallelPulls = 4
	// perRequest is the most messages of a pull, and keeps an acknowledgement within its limit of 512 KB.
	perRequest = 1000
	// staleAfter is half of the shortest deadline that a subscription can have. Older messages are handed back unread.
	staleAfter   = 5 * time.Second
	handBackTime = 5 * time.Second
	// closeTime is how long open pulls may take to end by themselves.
	closeTime = 1500 * time.Millisecond
	// checkEvery is how often the subscription's settings are looked at.
	checkEvery = time.Minute
	// idlePull is the least time between pulls that find nothing.
	idlePull = 200 * time.Millisecond
)

// receiver never cancels a pull before it closes, since the messages on their way would be hidden until their deadline.
type receiver struct {
	*explorer
	subscription string
	limit        int
	life         context.Context //nolint:containedctx // Pulls outlast the call that starts them.
	end          context.CancelFunc
	// pulls has room for every one that is open.
	pulls chan pull
	open  int
	// owed are the acknowledgement ids of what Receive has returned.
	owed    []string
	schemas map[string]*stream.Format
	// deadLetters says that a message that is handed back comes closer to the dead-letter topic.
	deadLetters bool
	checked     time.Time
	// orphaned says that the topic has been deleted, and isIdle that the last Receive found none of what it left.
	orphaned, isIdle bool
}

type pull struct {
	messages []*pubsubpb.ReceivedMessage
	at       time.Time
	err      error
}

// Attach implements connectors.SubscriptionSource.
func (e *explorer) Attach(ctx context.Context, _ string, subscription connectors.Subscription) (connectors.Receiver, error) {
	r := e.newReceiver(subscription.Name, parallelPulls, connectors.MaxMessages)
	if err := r.check(ctx); err != nil {
		r.end()
		return nil, err
	}
	return r, nil
}

// check finds the faults that would otherwise look like a quiet topic.
func (r *receiver) check(ctx context.Context) error {
	subscription, err := r.pulled(ctx, r.subscription)
	r.deadLetters, r.orphaned = r.deadLetters || subscription.GetDeadLetterPolicy() != nil, subscription.GetTopic() == "_deleted-topic_"
	r.checked = time.Now()
	switch {
	case problem.CodeOf(err) == problem.NotFound:
		return problem.New(problem.NotFound, "The subscription %s has been deleted, with the messages that it held. Create it again under that name, and consuming goes on.", r.subscription)
	case r.orphaned && r.isIdle:
		return problem.New(problem.NotFound, "The topic of the subscription %s has been deleted. Create the subscription again on a topic, under the same name, or delete the dataset.", r.subscription)
	}
	return err
}

func (e *explorer) newReceiver(subscription string, pulls, limit int) *receiver {
	r := &receiver{explorer: e, subscription: subscription, limit: limit, pulls: make(chan pull, pulls), schemas: map[string]*stream.Format{}}
	r.life, r.end = context.WithCancel(context.Background())
	return r
}

func (r *receiver) pull() pull {
	started := time.Now()
	reply, err := call(r.life, r.explorer, r.subscription, func(ctx context.Context, request *pubsubpb.PullRequest, _ ...grpc.CallOption) (*pubsubpb.PullResponse, error) {
		reply, err := r.subscriber.Pull(ctx, request)
		if status.Code(err) == codes.DeadlineExceeded {
			err = nil // That is how a long wait for a quiet topic ends.
		}
		return reply, err
	}, &pubsubpb.PullRequest{Subscription: r.subscription, MaxMessages: int32(min(r.limit, perRequest))})
	if err == nil && len(reply.GetReceivedMessages()) == 0 {
		time.Sleep(idlePull - time.Since(started))
	}
	return pull{reply.GetReceivedMessages(), time.Now(), err}
}

func (r *receiver) Receive(ctx context.Context, wait time.Duration) (found []connectors.Message, err error) {
	defer func() { r.isIdle = len(found) == 0 }()
	timer := time.NewTimer(wait)
	defer timer.Stop()
	for size := 0; len(found) < r.limit && size < connectors.MaxReceivedBytes; {
		for ; r.open < cap(r.pulls) && ctx.Err() == nil; r.open++ {
			go func() { r.pulls <- r.pull() }()
		}
		var pulled pull
		select {
		case <-ctx.Done():
			return nil, connectors.Interrupted(ctx)
		case <-timer.C:
			return found, nil
		case pulled = <-r.pulls:
		}
		if r.open--; pulled.err != nil {
			return nil, pulled.err
		}
		if time.Since(pulled.at) > staleAfter {
			r.handBack(ackIDs(pulled.messages))
			continue
		}
		r.owed = append(r.owed, ackIDs(pulled.messages)...)
		for _, received := range pulled.messages {
			m := received.GetMessage()
			message := connectors.Message{ID: m.GetMessageId(), Time: m.GetPublishTime().AsTime(), Value: m.GetData()}
			if message.Written, err = r.formatOf(ctx, m.GetAttributes()); err != nil {
				return nil, err
			}
			found, size = append(found, message), size+len(message.Value)
		}
	}
	return found, nil
}

// formatOf returns the revision of the topic's schema that a binary message names. It is nil for any other message,
// and for a schema that has been deleted, which leaves the message to the dataset's own format.
func (r *receiver) formatOf(ctx context.Context, attributes map[string]string) (*stream.Format, error) {
	if attributes["googclient_schemaencoding"] != "BINARY" {
		return nil, nil
	}
	name := attributes["googclient_schemaname"] + "@" + attributes["googclient_schemarevisionid"]
	if format, known := r.schemas[name]; known {
		return format, nil
	}
	schema, err := call(ctx, r.explorer, name, pubsubpb.NewSchemaServiceClient(r.conn).GetSchema, &pubsubpb.GetSchemaRequest{Name: name, View: pubsubpb.SchemaView_FULL})
	switch code := problem.CodeOf(err); {
	case code == problem.Forbidden:
		return nil, problem.New(problem.Forbidden, "The messages are written by the schema %s, which the account may not see. Give it the Pub/Sub Viewer role on that schema or its project.", name)
	case err != nil && code != problem.NotFound && code != problem.Invalid:
		return nil, err
	}
	const mostSchemas = 100
	if len(r.schemas) >= mostSchemas {
		clear(r.schemas)
	}
	r.schemas[name] = map[pubsubpb.Schema_Type]*stream.Format{
		pubsubpb.Schema_AVRO:            {Encoding: stream.Avro, Schema: schema.GetDefinition()},
		pubsubpb.Schema_PROTOCOL_BUFFER: {Encoding: stream.Protobuf, Schema: schema.GetDefinition()},
	}[schema.GetType()]
	return r.schemas[name], nil
}

func ackIDs(messages []*pubsubpb.ReceivedMessage) []string {
	ids := make([]string, len(messages))
	for i, message := range messages {
		ids[i] = message.GetAckId()
	}
	return ids
}

func (r *receiver) Acknowledge(ctx context.Context) error {
	for len(r.owed) > 0 {
		some := r.owed[:min(len(r.owed), perRequest)]
		if _, err := call(ctx, r.explorer, r.subscription, r.subscriber.Acknowledge, &pubsubpb.AcknowledgeRequest{Subscription: r.subscription, AckIds: some}); err != nil {
			return err
		}
		r.owed = r.owed[len(some):]
	}
	return nil
}

// Backlog is told only by Cloud Monitoring, minutes late.
func (r *receiver) Backlog(ctx context.Context) (_ *int64, err error) {
	if r.orphaned || time.Since(r.checked) > checkEvery {
		err = r.check(ctx)
	}
	return nil, err
}

func (r *receiver) Mark() []byte { return nil }

func (r *receiver) Close() error {
	defer r.end()
	defer time.AfterFunc(closeTime, r.end).Stop()
	for ; r.open > 0; r.open-- {
		r.owed = append(r.owed, ackIDs((<-r.pulls).messages)...)
	}
	r.handBack(r.owed)
	r.owed = nil
	return nil
}

// handBack only saves time, since a message comes again at its deadline anyway.
func (r *receiver) handBack(ids []string) {
	if r.deadLetters {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), handBackTime)
	defer cancel()
	for some := range slices.Chunk(ids, perRequest) {
		_, _ = call(ctx, r.explorer, r.subscription, r.subscriber.ModifyAckDeadline, &pubsubpb.ModifyAckDeadlineRequest{Subscription: r.subscription, AckIds: some})
	}
}
