package kafka

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/listoffsets"
	"github.com/segmentio/kafka-go/protocol/metadata"

	"decant/connectors"
	"decant/problem"
)

const (
	pageSize   = 100
	rateWindow = 5 * time.Minute
)

// Explore lists the topics, without the cluster's own.
func (e *explorer) Explore(ctx context.Context, path, pageToken string) (connectors.Page, error) {
	if path != "" {
		return connectors.Page{}, problem.New(problem.Invalid, "A topic has nothing under it. Choose the topic itself.").At("path")
	}
	return inSession(ctx, e, func(ctx context.Context, s *session) (connectors.Page, error) {
		page := connectors.Page{Nodes: []connectors.Node{}}
		topics, err := s.topics(ctx)
		if err != nil {
			return page, err
		}
		topics = slices.DeleteFunc(topics, func(topic metadata.ResponseTopic) bool { return topic.Name <= pageToken })
		if len(topics) > pageSize {
			topics, page.NextToken = topics[:pageSize], topics[pageSize-1].Name
		}
		byTopic := make([][]*partition, len(topics))
		for i, topic := range topics {
			byTopic[i] = s.partitionsOf(topic)
		}
		// The names are of use without the figures, and reading a topic says what is wrong.
		all := slices.Concat(byTopic...)
		measured := s.findBounds(ctx, all) == nil && s.findRecent(ctx, all) == nil
		for i, topic := range topics {
			node := connectors.Node{Name: topic.Name, Path: topic.Name, Kind: "topic", Selectable: true, Partitions: len(byTopic[i])}
			if measured && firstFault(byTopic[i]) == nil {
				node.Rows, node.Rate = new(int64), new(float64)
				for _, p := range byTopic[i] {
					*node.Rows += p.end - p.first
					*node.Rate += p.rate()
				}
			}
			page.Nodes = append(page.Nodes, node)
		}
		return page, connectors.Interrupted(ctx)
	})
}

// topics lists by name those that the user may see and that hold people's data.
func (s *session) topics(ctx context.Context) ([]metadata.ResponseTopic, error) {
	reply, err := s.metadata(ctx, nil)
	if err != nil {
		return nil, err
	}
	topics := slices.DeleteFunc(reply.Topics, func(topic metadata.ResponseTopic) bool {
		return topic.IsInternal || topic.Name == "_schemas" || strings.HasPrefix(topic.Name, "__") || strings.HasPrefix(topic.Name, "_confluent")
	})
	slices.SortFunc(topics, func(a, b metadata.ResponseTopic) int { return strings.Compare(a.Name, b.Name) })
	return topics, nil
}

// Partitions implements connectors.StreamSource.
func (e *explorer) Partitions(ctx context.Context, name string) ([]connectors.Partition, error) {
	return inSession(ctx, e, func(ctx context.Context, s *session) ([]connectors.Partition, error) {
		partitions, err := s.topic(ctx, name)
		if err == nil {
			err = s.findRecent(ctx, partitions)
		}
		if err != nil {
			return nil, err
		}
		described := make([]connectors.Partition, len(partitions))
		for i, p := range partitions {
			described[i] = connectors.Partition{ID: int(p.id), First: connectors.OffsetOf(p.first), End: connectors.OffsetOf(p.end), Counted: true}
			// Some services that speak the protocol cannot look a time up.
			if p.fault == 0 {
				described[i].Rate = new(p.rate())
			}
		}
		return described, nil
	})
}

// rate goes by the messages' own times, so it is zero for a producer that stamps them with old ones.
func (p *partition) rate() float64 {
	if p.recent < 0 {
		return 0
	}
	return float64(max(p.end-p.recent, 0)) / rateWindow.Seconds()
}

func (s *session) findBounds(ctx context.Context, partitions []*partition) error {
	if err := s.findOffsets(ctx, partitions, kafka.FirstOffset, func(p *partition, offset int64) { p.first = offset }); err != nil {
		return err
	}
	return s.findOffsets(ctx, partitions, kafka.LastOffset, func(p *partition, offset int64) { p.end = max(offset, p.first) })
}

func (s *session) findRecent(ctx context.Context, partitions []*partition) error {
	return s.findOffsets(ctx, partitions, time.Now().Add(-rateWindow).UnixMilli(), func(p *partition, offset int64) { p.recent = offset })
}

// findOffsets asks each leader once for the offsets at a time. A partition that it refuses gets a fault.
func (s *session) findOffsets(ctx context.Context, partitions []*partition, at int64, found func(*partition, int64)) error {
	type key struct {
		topic string
		id    int32
	}
	requests, asked := map[int32]*listoffsets.Request{}, map[key]*partition{}
	for _, p := range partitions {
		if p.fault != 0 {
			continue
		}
		if requests[p.leader] == nil {
			requests[p.leader] = &listoffsets.Request{ReplicaID: -1, IsolationLevel: s.isolation()}
		}
		request := requests[p.leader]
		if len(request.Topics) == 0 || request.Topics[len(request.Topics)-1].Topic != p.topic {
			request.Topics = append(request.Topics, listoffsets.RequestTopic{Topic: p.topic})
		}
		topic := &request.Topics[len(request.Topics)-1]
		topic.Partitions = append(topic.Partitions, listoffsets.RequestPartition{Partition: p.id, CurrentLeaderEpoch: -1, Timestamp: at})
		asked[key{p.topic, p.id}] = p
	}
	for leader, request := range requests {
		l, err := s.broker(ctx, leader)
		if err != nil {
			return err
		}
		reply, err := ask[*listoffsets.Response](ctx, l, request)
		if err != nil {
			return err
		}
		for _, topic := range reply.Topics {
			for _, answer := range topic.Partitions {
				if p := asked[key{topic.Topic, answer.Partition}]; p != nil {
					p.fault = answer.ErrorCode
					found(p, answer.Offset)
				}
			}
		}
	}
	return nil
}
