package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/apiversions"
	"github.com/segmentio/kafka-go/protocol/saslauthenticate"
	"github.com/segmentio/kafka-go/protocol/saslhandshake"

	"decant/connectors"
	"decant/connectors/internal/clienttls"
	"decant/problem"
	"decant/wording"
)

const (
	clientID = "decant"
	// requestTime bounds one exchange with a broker.
	requestTime = 20 * time.Second
	// maxGreetingBytes tells a broker's first reply from another protocol's, whose first four bytes read as a huge size.
	maxGreetingBytes = 64 << 10
	maxReplyBytes    = 128 << 20
	// oldestFetch came with transactions, in Kafka 0.11.
	oldestFetch = 4
	// tlsAlert is the first byte of what a TLS listener answers to anything else.
	tlsAlert = 0x15
)

var (
	errExpectsTLS = errors.New("the port expects TLS")
	errNotKafka   = errors.New("the reply is not Kafka's")
)

// link is a connection to one broker, for one goroutine. It speaks through kafka-go's protocol package, since its
// Transport hides which address failed and why, and asks for every topic's metadata in the background.
type link struct {
	address  string
	conn     *protocol.Conn
	versions map[protocol.ApiKey]int16
	// encryption is nil without TLS.
	encryption *tls.ConnectionState
}

// greet connects to a broker and learns which versions of the protocol it speaks. It sends no password.
func (e *explorer) greet(ctx context.Context, address string) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	conn, err := connectors.Dial(ctx, address)
	if err != nil {
		return nil, unreachable(address, err)
	}
	l := &link{address: address, versions: map[protocol.ApiKey]int16{}}
	if e.tls != nil {
		encrypted, err := clienttls.Handshake(ctx, conn, address, e.tls)
		if err != nil {
			return nil, e.handshakeFault(address, err)
		}
		conn, l.encryption = encrypted, new(encrypted.ConnectionState())
	}
	l.conn = protocol.NewConn(conn, clientID)
	reply, err := l.exchange(ctx, &apiversions.Request{}, maxGreetingBytes)
	if err != nil {
		l.close()
		return nil, e.greetingFault(address, err)
	}
	for _, api := range reply.(*apiversions.Response).ApiKeys {
		key := protocol.ApiKey(api.ApiKey)
		l.versions[key] = key.SelectVersion(api.MinVersion, api.MaxVersion)
	}
	if l.versions[protocol.Fetch] < oldestFetch {
		l.close()
		return nil, problem.New(problem.Invalid, "%s serves no messages: it is a controller, or older than Kafka 0.11. Enter the address of a broker.", address)
	}
	return l, nil
}

func (l *link) close() { _ = l.conn.Close() }

// exchange sends one request and reads its reply. After an error the link is of no more use.
func (l *link) exchange(ctx context.Context, request protocol.Message, limit uint32) (reply protocol.Message, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	defer context.AfterFunc(ctx, l.close)()
	defer func() {
		// The library trusts the counts in a reply.
		if recover() != nil {
			err = errNotKafka
		}
		if err != nil {
			err = cmp.Or(ctx.Err(), err)
		}
	}()
	version := l.versions[request.ApiKey()]
	if err := protocol.WriteRequest(l.conn, version, 0, clientID, request); err != nil {
		return nil, err
	}
	switch size, err := l.conn.Peek(4); {
	case err != nil:
		return nil, err
	case size[0] == tlsAlert:
		return nil, errExpectsTLS
	case binary.BigEndian.Uint32(size) > limit:
		return nil, errNotKafka
	}
	_, reply, err = protocol.ReadResponse(l.conn, request.ApiKey(), version)
	return reply, err
}

// ask is exchange with a typed reply and an error for people.
func ask[Reply protocol.Message](ctx context.Context, l *link, request protocol.Message) (Reply, error) {
	reply, err := l.exchange(ctx, request, maxReplyBytes)
	if err != nil {
		var none Reply
		return none, problem.New(problem.Unavailable, "The broker at %s broke off or did not answer (%s). Try again.", l.address, plainly(err)).Because(err)
	}
	return reply.(Reply), nil
}

// signIn does nothing for a connection without SASL.
func (e *explorer) signIn(ctx context.Context, l *link) error {
	if e.mechanism == nil {
		return nil
	}
	// The token comes first, so that its endpoint is not blamed on the broker.
	conversation, message, err := e.mechanism.Start(ctx)
	if err != nil {
		return err
	}
	offer, err := ask[*saslhandshake.Response](ctx, l, &saslhandshake.Request{Mechanism: e.mechanism.Name()})
	switch {
	case err != nil:
		return err
	case kafka.Error(offer.ErrorCode) == kafka.UnsupportedSASLMechanism:
		return problem.New(problem.Unauthorized, "The broker at %s does not take %s. Choose one that it does: %s.",
			l.address, e.mechanism.Name(), wording.List(offer.Mechanisms))
	case offer.ErrorCode != 0:
		return problem.New(problem.Invalid, "The listener at %s takes no SASL sign-in. Sign in with nothing, or use the port of one that does.", l.address)
	}
	for done := false; !done; {
		reply, err := ask[*saslauthenticate.Response](ctx, l, &saslauthenticate.Request{AuthBytes: message})
		if err != nil {
			return err
		}
		if reply.ErrorCode != 0 {
			return e.refusedSignIn()
		}
		if done, message, err = conversation.Next(ctx, reply.AuthBytes); problem.All(err) != nil {
			return err
		} else if err != nil {
			return problem.New(problem.Unauthorized, "The broker at %s could not prove that it knows this user. Check the address.", l.address)
		}
	}
	return nil
}
