package kafka

import (
	"cmp"
	"context"
	"errors"
	"net"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/metadata"

	"decant/connectors"
	"decant/problem"
)

var topicName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)

// session holds the connections of one call, for one goroutine.
type session struct {
	*explorer
	// first is to a bootstrap server. It is signed in once entered is set.
	first   *link
	entered bool
	// advertised has each broker's address by its id, and links the connections made to them.
	advertised map[int32]string
	links      map[int32]*link
}

func (s *session) close() {
	if s.first != nil {
		s.first.close()
	}
	for _, l := range s.links {
		l.close()
	}
}

// anyOf tries all addresses at once, so that one that is down costs no time. It returns the first to succeed, or else
// the most telling error. discard gets the other successes.
func anyOf[T any](ctx context.Context, addresses []string, try func(context.Context, string) (T, error), discard func(T)) (winner T, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var tries sync.WaitGroup
	var first sync.Once
	won, faults := false, make([]error, len(addresses))
	for i, address := range addresses {
		tries.Go(func() {
			var result T
			if result, faults[i] = try(ctx, address); faults[i] != nil {
				return
			}
			kept := false
			first.Do(func() { winner, won, kept = result, true, true })
			if cancel(); !kept {
				discard(result)
			}
		})
	}
	if tries.Wait(); won {
		return winner, nil
	}
	telling := slices.IndexFunc(faults, func(err error) bool { return problem.CodeOf(err) != problem.Unavailable })
	return winner, faults[max(telling, 0)]
}

func (s *session) greetFirst(ctx context.Context) (err error) {
	if s.first == nil {
		s.first, err = anyOf(ctx, s.bootstrap, s.greet, (*link).close)
	}
	return err
}

// metadata describes the brokers and the named topics: all of them for nil, and none for an empty list.
func (s *session) metadata(ctx context.Context, topics []string) (*metadata.Response, error) {
	if !s.entered {
		if err := s.greetFirst(ctx); err != nil {
			return nil, err
		}
		if err := s.signIn(ctx, s.first); err != nil {
			return nil, err
		}
		s.entered = true
	}
	reply, err := ask[*metadata.Response](ctx, s.first, &metadata.Request{TopicNames: topics})
	if s.mechanism == nil && s.advertised == nil && connectors.HungUp(errors.Unwrap(err)) {
		return nil, problem.New(problem.Unauthorized,
			"The listener at %s closed the connection, as one does that requires a sign-in. Choose its SASL mechanism, and enter the credentials.", s.first.address)
	}
	if err != nil {
		return nil, err
	}
	s.advertised = map[int32]string{}
	for _, broker := range reply.Brokers {
		s.advertised[broker.NodeID] = net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port)))
	}
	return reply, nil
}

// connect signs in to a broker at the address that the cluster gives for it.
func (e *explorer) connect(ctx context.Context, id int32, address string) (*link, error) {
	l, err := e.greet(ctx, address)
	if err == nil {
		if err = e.signIn(ctx, l); err != nil {
			l.close()
		}
	}
	if err != nil {
		return nil, astray(id, address, err)
	}
	return l, nil
}

func (s *session) broker(ctx context.Context, id int32) (*link, error) {
	if s.advertised[id] == s.first.address {
		return s.first, nil
	}
	if s.links[id] == nil {
		l, err := s.connect(ctx, id, s.advertised[id])
		if err != nil {
			return nil, err
		}
		if s.links == nil {
			s.links = map[int32]*link{}
		}
		s.links[id] = l
	}
	return s.links[id], nil
}

// partition is what is known of one so far.
type partition struct {
	topic      string
	id, leader int32
	// fault is the broker's code if the partition cannot be read.
	fault int16
	// first and end are its offsets, and recent is that of its first message in the rateWindow.
	first, end, recent int64
}

func (s *session) partitionsOf(topic metadata.ResponseTopic) []*partition {
	partitions := make([]*partition, len(topic.Partitions))
	for i, p := range topic.Partitions {
		partitions[i] = &partition{topic: topic.Name, id: p.PartitionIndex, leader: p.LeaderID}
		if _, up := s.advertised[p.LeaderID]; !up {
			partitions[i].fault = int16(kafka.LeaderNotAvailable)
		}
	}
	slices.SortFunc(partitions, func(a, b *partition) int { return cmp.Compare(a.id, b.id) })
	return partitions
}

// topic returns a topic's partitions with their first and end offsets.
func (s *session) topic(ctx context.Context, name string) ([]*partition, error) {
	if !topicName.MatchString(name) {
		return nil, problem.New(problem.Invalid, "A topic's name has 1 to 249 letters, digits, dots, hyphens and underscores. Choose one topic.").At("path")
	}
	reply, err := s.metadata(ctx, []string{name})
	if err != nil {
		return nil, err
	}
	if len(reply.Topics) != 1 {
		return nil, topicFault(name, int16(kafka.UnknownTopicOrPartition))
	}
	if err := topicFault(name, reply.Topics[0].ErrorCode); err != nil {
		return nil, err
	}
	partitions := s.partitionsOf(reply.Topics[0])
	if err := s.findBounds(ctx, partitions); err != nil {
		return nil, err
	}
	return partitions, firstFault(partitions)
}

func firstFault(partitions []*partition) error {
	for _, p := range partitions {
		if kafka.Error(p.fault) == kafka.UnknownTopicOrPartition {
			// The topic is known, so its leader has yet to hear of it.
			return topicFault(p.topic, int16(kafka.LeaderNotAvailable))
		}
		if p.fault != 0 {
			return topicFault(p.topic, p.fault)
		}
	}
	return nil
}

// isolation is the protocol's number for the connection's isolation level.
func (e *explorer) isolation() int8 {
	if e.security.Uncommitted {
		return int8(kafka.ReadUncommitted)
	}
	return int8(kafka.ReadCommitted)
}
