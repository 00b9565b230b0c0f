package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"decant/connectors"
	"decant/stream"
	"decant/wording"
)

const brokersAtOnce = 32

// trial is one staged test. Its stages share a session.
type trial struct {
	session
	topicName string
}

// Test passes the first stages if one bootstrap server does, as a client would.
func (e *explorer) Test(ctx context.Context, selection connectors.Selection) []connectors.Check {
	t := &trial{session: session{explorer: e}, topicName: selection.Path}
	defer t.close()
	steps := []connectors.Step{
		{Stage: connectors.ResolveName, Run: t.checkName}, {Stage: connectors.OpenPort, Run: t.checkPort},
		{Stage: connectors.TLS, Run: t.checkEncryption}, {Stage: connectors.Login, Run: t.checkSignIn},
		{Stage: connectors.Brokers, Run: t.checkBrokers}, {Stage: connectors.List, Run: t.checkList}, {Stage: connectors.Read, Run: t.checkRead},
	}
	if e.Registry != nil {
		steps = append(steps, connectors.Step{Stage: connectors.SchemaRegistry, Run: e.Registry.Check})
	}
	return e.scrubber.Checks(connectors.RunSteps(ctx, steps...))
}

func (t *trial) checkName(ctx context.Context) connectors.Check {
	found, err := anyOf(ctx, t.bootstrap, func(ctx context.Context, address string) (string, error) {
		host, _, _ := net.SplitHostPort(address)
		if net.ParseIP(host) != nil {
			return host + " is an address, so there is no name to look up.", nil
		}
		ips, err := net.DefaultResolver.LookupHost(ctx, host)
		if err != nil {
			return "", unreachable(address, err)
		}
		return host + " is at " + ips[0] + ".", nil
	}, func(string) {})
	return connectors.Outcome(err, found)
}

func (t *trial) checkPort(ctx context.Context) connectors.Check {
	open, err := anyOf(ctx, t.bootstrap, func(ctx context.Context, address string) (string, error) {
		conn, err := connectors.Dial(ctx, address)
		if err != nil {
			return "", unreachable(address, err)
		}
		return address, conn.Close()
	}, func(string) {})
	return connectors.Outcome(err, open+" accepts connections.")
}

// checkEncryption runs without TLS too, since that is how a listener that expects it is found out.
func (t *trial) checkEncryption(ctx context.Context) connectors.Check {
	switch err := t.greetFirst(ctx); {
	case err != nil:
		return connectors.Outcome(err, "")
	case t.tls == nil && t.security.SASL != nil && (t.security.SASL.Mechanism == stream.Plain || t.security.SASL.Mechanism == stream.OAuthBearer):
		return connectors.Skip("A Kafka broker answers. Traffic is not encrypted, so anyone on the way can read the credentials.")
	case t.tls == nil:
		return connectors.Skip("A Kafka broker answers. Traffic is not encrypted.")
	}
	return connectors.Pass("%s, with a certificate that is valid until %s.",
		tls.VersionName(t.first.encryption.Version), t.first.encryption.PeerCertificates[0].NotAfter.UTC().Format(time.DateOnly))
}

func (t *trial) checkSignIn(ctx context.Context) connectors.Check {
	switch _, err := t.metadata(ctx, []string{}); {
	case err != nil:
		return connectors.Outcome(err, "")
	case t.security.SASL != nil:
		return connectors.Pass("Signed in as %s, by %s.", t.security.SASL.User, t.security.SASL.Mechanism)
	case t.security.TLS != nil && t.security.TLS.Certificate != "":
		return connectors.Pass("The broker took the client certificate.")
	}
	return connectors.Skip("The listener asks for no sign-in.")
}

func (t *trial) checkBrokers(ctx context.Context) connectors.Check {
	ids := slices.Sorted(maps.Keys(t.advertised))
	addresses, faults := make([]string, len(ids)), make([]error, len(ids))
	var tries errgroup.Group
	tries.SetLimit(brokersAtOnce)
	for i, id := range ids {
		addresses[i] = t.advertised[id]
		tries.Go(func() error {
			var l *link
			if l, faults[i] = t.connect(ctx, id, addresses[i]); l != nil {
				l.close()
			}
			return nil
		})
	}
	_ = tries.Wait() // The faults are kept by broker.
	check := connectors.Outcome(cmp.Or(faults...),
		fmt.Sprintf("Reached the %s that the cluster advertises: %s.", wording.Count(len(ids), "broker", "brokers"), wording.List(addresses)))
	if failed := len(slices.DeleteFunc(faults, func(err error) bool { return err == nil })); failed > 1 {
		check.Detail += fmt.Sprintf(" In all, %d of its %d brokers fail.", failed, len(ids))
	}
	return check
}

func (t *trial) checkList(ctx context.Context) connectors.Check {
	topics, err := t.topics(ctx)
	return connectors.Outcome(err, "Found "+wording.Count(len(topics), "topic", "topics")+" that this user may see.")
}

func (t *trial) checkRead(ctx context.Context) connectors.Check {
	if t.topicName == "" {
		return connectors.Skip("Name a topic to try reading.")
	}
	partitions, err := t.topic(ctx, t.topicName)
	if err != nil {
		return connectors.Outcome(err, "")
	}
	// Fetching at the end asks for the right to read even of a topic that is empty.
	atEnd := &cursor{partition: partitions[0], next: partitions[0].end, until: partitions[0].end + 1}
	if err := newFetcher(&t.session).read(ctx, []*cursor{atEnd}); err != nil {
		return connectors.Outcome(err, "")
	}
	newest, err := t.latest(ctx, partitions, len(partitions))
	described := fmt.Sprintf("%s, which has %s", t.topicName, wording.Count(len(partitions), "partition", "partitions"))
	if len(newest) == 0 {
		return connectors.Outcome(err, fmt.Sprintf("May read %s and no messages. The isolation level is %s.", described, t.values[keyIsolation]))
	}
	return connectors.Outcome(err, fmt.Sprintf("Read from %s. The isolation level is %s.", described, t.values[keyIsolation]))
}
