package kafka

import (
	"context"
	"slices"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/createtopics"
	"github.com/segmentio/kafka-go/protocol/deletetopics"

	"decant/connectors"
	"decant/problem"
	"decant/wording"
)

// adminMillis is how long the cluster may take to make or delete a topic, which is less than a request may take.
const adminMillis = 8000

// CreateTopic implements connectors.TopicKeeper. Replication and retention are the cluster's defaults.
func (e *explorer) CreateTopic(ctx context.Context, name string, partitions int) error {
	_, err := inSession(ctx, e, func(ctx context.Context, s *session) (struct{}, error) {
		l, err := s.controller(ctx)
		if err != nil {
			return struct{}{}, err
		}
		reply, err := ask[*createtopics.Response](ctx, l, &createtopics.Request{TimeoutMs: adminMillis, Topics: []createtopics.RequestTopic{{
			Name: name, NumPartitions: int32(partitions), ReplicationFactor: -1,
			// A compacted topic would refuse a message without a key.
			Configs: []createtopics.RequestConfig{{Name: "cleanup.policy", Value: "delete"}},
		}}})
		for i := 0; err == nil && i < len(reply.Topics); i++ {
			err = adminFault("Create", name, reply.Topics[i].ErrorCode, kafka.TopicAlreadyExists)
		}
		return struct{}{}, err
	})
	if err != nil {
		return err
	}
	// Its leaders hear of it a moment later.
	return connectors.Backoff{Attempts: 8}.Retry(ctx, func() error {
		_, err := e.Partitions(ctx, name)
		if problem.CodeOf(err) == problem.NotFound {
			return topicFault(name, int16(kafka.LeaderNotAvailable))
		}
		return err
	})
}

// DeleteTopics implements connectors.TopicKeeper.
func (e *explorer) DeleteTopics(ctx context.Context, names ...string) error {
	_, err := inSession(ctx, e, func(ctx context.Context, s *session) (struct{}, error) {
		l, err := s.controller(ctx)
		if err != nil {
			return struct{}{}, err
		}
		reply, err := ask[*deletetopics.Response](ctx, l, &deletetopics.Request{TopicNames: names, TimeoutMs: adminMillis})
		for i := 0; err == nil && i < len(reply.Responses); i++ {
			err = adminFault("Delete", reply.Responses[i].Name, reply.Responses[i].ErrorCode, kafka.UnknownTopicOrPartition, kafka.TopicDeletionDisabled)
		}
		return struct{}{}, err
	})
	return err
}

func (s *session) controller(ctx context.Context) (*link, error) {
	reply, err := s.metadata(ctx, []string{})
	if err != nil {
		return nil, err
	}
	if _, known := s.advertised[reply.ControllerID]; !known {
		return s.first, nil
	}
	return s.broker(ctx, reply.ControllerID)
}

func adminFault(right, topic string, code int16, harmless ...kafka.Error) error {
	switch fault := kafka.Error(code); {
	case slices.Contains(harmless, fault):
		return nil
	case fault == kafka.TopicAuthorizationFailed || fault == kafka.ClusterAuthorizationFailed:
		return problem.New(problem.Forbidden, "The Kafka user lacks the right %s on the topic %s. Allow it that, and try again.", right, wording.Value(topic))
	default:
		return topicFault(topic, code)
	}
}
