package connectors

import (
	"context"
	"net"
	"strings"
)

// Outcome is the Check of a stage that ended with err, whose last sentence is its remedy.
func Outcome(err error, passed string) Check {
	if err == nil {
		return Pass("%s", passed)
	}
	message := err.Error()
	if last := strings.LastIndex(message, ". "); last >= 0 {
		return Fail(message[:last+1], message[last+2:])
	}
	return Fail(message, "Check the connection's settings.")
}

// Dial opens a TCP connection for a source that does not speak HTTP. It uses no proxy, and follows the network rules.
func Dial(ctx context.Context, address string) (net.Conn, error) {
	return Endpoint{}.dial(ctx, "tcp", address)
}
