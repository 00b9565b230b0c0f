package pulsar

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"decant/connectors"
	"decant/connectors/internal/clienttls"
)

const (
	// requestTime bounds one exchange with a broker.
	requestTime = 30 * time.Second
	// A broker that has been silent for pingAfter is asked for a sign of life, and given as long again.
	pingAfter = 30 * time.Second
	// protocolVersion is that of Pulsar 2.8, which confirms acknowledgements.
	protocolVersion = 17
	// maxGreetingBytes tells a broker's first reply from another protocol's, whose first four bytes read as a huge size.
	maxGreetingBytes = 64 << 10
)

var errDetached = errors.New("it has handed the topic to another broker")

// link is a connection to one broker. It is safe for concurrent use, and of no more use once it has ended.
type link struct {
	address string
	conn    net.Conn
	// version is the broker's own description of itself.
	version string
	lastID  atomic.Uint64
	writing sync.Mutex

	// ended is closed when the reader has stopped, after fault is set.
	ended chan struct{}
	fault error

	mutex     sync.Mutex
	replies   map[uint64]chan frame
	consumers map[uint64]func(frame)
}

// dial opens a connection, with TLS if that is in use. It sends no token.
func (e *explorer) dial(ctx context.Context, address string) (net.Conn, error) {
	conn, err := connectors.Dial(ctx, address)
	if err != nil {
		return nil, unreachable(address, err)
	}
	if e.tls == nil {
		return conn, nil
	}
	encrypted, err := clienttls.Handshake(ctx, conn, address, e.tls)
	if err != nil {
		return nil, e.handshakeFault(address, err)
	}
	return encrypted, nil
}

// connect signs in at an address. If that is a proxy's, behind names the broker to be passed on to.
func (e *explorer) connect(ctx context.Context, address, behind string) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	conn, err := e.dial(ctx, address)
	if err != nil {
		return nil, err
	}
	l := &link{address: address, conn: conn, ended: make(chan struct{}), replies: map[uint64]chan frame{}, consumers: map[uint64]func(frame){}}
	hello := fields{}.withText(1, "Decant").withNumber(4, protocolVersion).withText(5, e.values[keyAuth]).withText(3, e.values[keyToken])
	if behind != "" {
		hello = hello.withText(6, behind)
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	reader := bufio.NewReaderSize(conn, 64<<10)
	var reply frame
	if err = l.send(cmdConnect, hello); err == nil {
		reply, err = readFrame(reader, maxGreetingBytes)
	}
	switch {
	case !stop() || err != nil:
		err = e.greetingFault(address, cmp.Or(ctx.Err(), err))
	case reply.command == cmdError:
		err = refusal(address, reply.body.number(2), reply.body.text(3))
	case reply.command != cmdConnected:
		err = e.greetingFault(address, errNotPulsar)
	case reply.body.number(2) < protocolVersion:
		err = tooOld(address)
	default:
		l.version = reply.body.text(1)
		go l.read(reader)
		return l, nil
	}
	_ = conn.Close()
	return nil, err
}

func (l *link) close() {
	_ = l.conn.Close()
	<-l.ended
}

func (l *link) send(kind command, body fields) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	_ = l.conn.SetWriteDeadline(time.Now().Add(requestTime)) // The write fails too if this does.
	_, err := l.conn.Write(encodeFrame(kind, body))
	if err != nil {
		_ = l.conn.Close()
	}
	return err
}

func (l *link) read(reader *bufio.Reader) {
	defer close(l.ended)
	ping := time.AfterFunc(pingAfter, func() { _ = l.send(cmdPing, nil) })
	defer ping.Stop()
	for l.fault == nil {
		ping.Reset(pingAfter)
		_ = l.conn.SetReadDeadline(time.Now().Add(2 * pingAfter)) // The read fails too if this does.
		received, err := readFrame(reader, maxFrameBytes)
		if err == nil {
			err = l.dispatch(received)
		}
		if err != nil {
			l.fault = brokeOff(l.address, err)
		}
	}
	_ = l.conn.Close()
}

func (l *link) dispatch(received frame) error {
	if received.command == cmdPing {
		return l.send(cmdPong, nil)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	layout, isReply := replyFields[received.command]
	switch deliver := l.consumers[received.body.number(1)]; {
	case isReply:
		select {
		case l.replies[received.body.number(layout.id)] <- received:
		default:
		}
	case received.command == cmdMessage && deliver != nil:
		deliver(received)
	case received.command == cmdCloseConsumer && deliver != nil:
		return errDetached
	}
	return nil
}

// listen has the reader call deliver, which must not block, with each message of a consumer. Nil ends that.
func (l *link) listen(consumerID uint64, deliver func(frame)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.consumers[consumerID] = deliver; deliver == nil {
		delete(l.consumers, consumerID)
	}
}

// ask sends a request about a topic or a namespace, and returns the body of its reply.
func (l *link) ask(ctx context.Context, about string, kind command, body fields) (fields, error) {
	id, replied := l.lastID.Add(1), make(chan frame, 1)
	l.mutex.Lock()
	l.replies[id] = replied
	l.mutex.Unlock()
	defer func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		delete(l.replies, id)
	}()
	_ = l.send(kind, body.withNumber(requestIDField[kind], id)) // A failure ends the link, which is seen below.
	var reply frame
	select {
	case reply = <-replied:
	case <-l.ended:
		select {
		case reply = <-replied:
		default:
			return nil, l.fault
		}
	case <-ctx.Done():
		return nil, connectors.Interrupted(ctx)
	case <-time.After(requestTime):
		return nil, brokeOff(l.address, context.DeadlineExceeded)
	}
	if layout := replyFields[reply.command]; layout.code != 0 && reply.body.has(layout.code) {
		return nil, refusal(about, reply.body.number(layout.code), reply.body.text(layout.text))
	}
	return reply.body, nil
}
