package pulsar

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"decant/connectors"
	"decant/problem"
	"decant/wording"
)

const (
	topicScheme     = "persistent://"
	partitionSuffix = "-partition-"
	maxRedirects    = 20
	maxPartitions   = 10_000
	// parallelPartitions is how many are asked at once.
	parallelPartitions = 8
)

var topicPattern = regexp.MustCompile(`^([\w=:.-]+/[\w=:.-]+/)?[^/\s]{1,255}$`)

// topicOf returns the full name of the topic at a path.
func (e *explorer) topicOf(path string) (string, error) {
	match := topicPattern.FindStringSubmatch(strings.TrimPrefix(path, topicScheme))
	switch {
	case strings.HasPrefix(path, "non-persistent://"):
		return "", problem.New(problem.Invalid, "A non-persistent topic drops the messages that no consumer is ready for. Choose a persistent one.").At("path")
	case match == nil:
		return "", problem.New(problem.Invalid, "%s is not a topic's name. Write it like orders, or like tenant/namespace/orders.", wording.Value(path)).At("path")
	case match[1] == "":
		return topicScheme + e.values[keyNamespace] + "/" + match[0], nil
	}
	return topicScheme + match[0], nil
}

// session holds the links that one call, or one receiver, has needed. It is safe for concurrent use.
type session struct {
	*explorer
	mutex sync.Mutex
	// links are by address and, after a proxy's, that of the broker behind it.
	links map[[2]string]*link
}

// inSession runs a call, and again in a new session if a broker went away under it.
func inSession[T any](ctx context.Context, e *explorer, call func(*session) (T, error)) (result T, err error) {
	err = connectors.Backoff{Attempts: 3}.Retry(ctx, func() (err error) {
		s := e.newSession()
		defer s.close()
		result, err = call(s)
		return err
	})
	return result, e.scrubber.Error(err)
}

func (e *explorer) newSession() *session { return &session{explorer: e, links: map[[2]string]*link{}} }

func (s *session) close() {
	for _, l := range s.links {
		l.close()
	}
}

func (s *session) linkTo(ctx context.Context, address, behind string) (l *link, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	key := [2]string{address, behind}
	if l = s.links[key]; l == nil {
		if l, err = s.connect(ctx, address, behind); err == nil {
			s.links[key] = l
		}
	}
	return l, err
}

// ask puts a request to the service URL.
func (s *session) ask(ctx context.Context, about string, kind command, body fields) (fields, error) {
	l, err := s.linkTo(ctx, s.address, "")
	if err != nil {
		return nil, err
	}
	return l.ask(ctx, about, kind, body)
}

// partition is one ordered part of a topic. A topic that is not partitioned is its own.
type partition struct {
	topic string
	index int
	// ofMany says that the topic is partitioned, so that a missing partition is one that the broker has yet to make.
	ofMany bool
}

func (s *session) partitions(ctx context.Context, topic string) ([]partition, error) {
	// The last field keeps the broker from creating a topic that does not exist.
	reply, err := s.ask(ctx, topic, cmdPartitions, fields{}.withText(1, topic).withFlag(6, false))
	count := reply.number(1)
	switch {
	case err != nil:
		return nil, err
	case count == 0:
		return []partition{{topic: topic}}, nil
	case count > maxPartitions:
		return nil, problem.New(problem.Limit, "The topic has more than the limit of %s partitions. Consume single partitions of it.", wording.Number(maxPartitions))
	}
	all := make([]partition, count)
	for i := range all {
		all[i] = partition{topic + partitionSuffix + strconv.Itoa(i), i, true}
	}
	return all, nil
}

// owner returns the link to the broker that serves a partition.
func (s *session) owner(ctx context.Context, topic string) (*link, error) {
	const redirect = 0
	l, err := s.linkTo(ctx, s.address, "")
	for hops, authoritative := 0, false; err == nil && hops < maxRedirects; hops++ {
		request := fields{}.withText(1, topic).withFlag(3, authoritative)
		if listener := s.values[keyListener]; listener != "" {
			request = request.withText(7, listener)
		}
		var reply fields
		if reply, err = l.ask(ctx, topic, cmdLookup, request); err != nil {
			return nil, err
		}
		if l, err = s.follow(ctx, reply); reply.number(3) != redirect {
			return l, err
		}
		authoritative = reply.number(5) != 0
	}
	if err == nil {
		err = problem.New(problem.Unavailable, "The brokers keep passing the topic %s on to each other. Try again.", topic)
	}
	return nil, err
}

// follow connects to the broker that a lookup names, never with less encryption than the service URL has.
func (s *session) follow(ctx context.Context, lookup fields) (*link, error) {
	named, proxied := lookup.text(1), lookup.number(8) != 0
	if s.tls != nil && (!proxied || lookup.text(2) != "") {
		named = lookup.text(2)
	}
	address, _, fault := parseURL(named)
	switch {
	case fault != "":
		return nil, problem.New(problem.Invalid, "The cluster names no address of the service URL's kind for the topic's broker. Enter the name of a listener that has one.")
	case proxied:
		return s.linkTo(ctx, s.address, address)
	}
	l, err := s.linkTo(ctx, address, "")
	if err != nil && ctx.Err() == nil {
		err = problem.New(problem.CodeOf(err), "The cluster sends its clients to %s, which does not work from here: %s "+
			"Enter the name of a listener that Decant can reach, or connect through a Pulsar proxy.", address, connectors.Outcome(err, "").Detail)
	}
	return l, err
}

// consumer is attached to one partition.
type consumer struct {
	partition
	link *link
	id   uint64
}

// attachment says how to attach. Without a start it is to a durable subscription, which the broker makes if need be.
type attachment struct {
	subscription string
	onlyNew      bool
	// start makes the subscription a reader's, which leaves no trace. The first entry is at or just after it.
	start *position
	// deliver must not block.
	deliver func(*consumer, frame)
}

func (s *session) attach(ctx context.Context, p partition, how attachment) (*consumer, error) {
	const exclusive = 0
	l, err := s.owner(ctx, p.topic)
	if err != nil {
		return nil, err
	}
	c := &consumer{partition: p, link: l, id: l.lastID.Add(1)}
	isDurable := how.start == nil
	request := fields{}.withText(1, p.topic).withText(2, how.subscription).withNumber(3, exclusive).withNumber(4, c.id).withText(6, "decant").
		withFlag(8, isDurable).withFlag(13, !how.onlyNew).withFlag(15, isDurable && p.ofMany)
	if !isDurable {
		request = request.withBytes(9, how.start.encode())
	}
	if how.deliver != nil {
		l.listen(c.id, func(received frame) { how.deliver(c, received) })
	}
	_, err = l.ask(ctx, p.topic, cmdSubscribe, request)
	return c, err
}

func (c *consumer) ask(ctx context.Context, kind command, body fields) (fields, error) {
	return c.link.ask(ctx, c.topic, kind, body)
}

// named starts the body of a command whose first field is the consumer.
func (c *consumer) named() fields { return fields{}.withNumber(1, c.id) }

// allow lets the broker send so many more messages. A failure ends the link.
func (c *consumer) allow(messages int) {
	_ = c.link.send(cmdFlow, c.named().withNumber(2, uint64(messages)))
}

// detach returns once the subscription is free for another consumer.
func (c *consumer) detach(ctx context.Context) error {
	c.link.listen(c.id, nil)
	_, err := c.ask(ctx, cmdCloseConsumer, c.named())
	return err
}
