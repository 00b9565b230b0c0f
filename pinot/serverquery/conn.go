// Package serverquery runs a selection on one Pinot server, through its gRPC query port. A broker cannot be aimed at
// a replica; this can.
package serverquery

import (
	"cmp"
	"context"
	"errors"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"

	"decant/pinot"
	"decant/problem"
)

const (
	submitMethod  = "/org.apache.pinot.common.proto.PinotQueryServer/Submit"
	maxReplyBytes = 256 << 20
	replyTimeout  = 30 * time.Second
)

// The field numbers of ServerRequest, of an entry in its map, and of ServerResponse, in Pinot's server.proto.
const (
	requestMetadata, requestSQL, requestSegments = 1, 2, 3
	entryKey, entryValue                         = 1, 2
	responsePayload                              = 2
)

// Conn is a connection to one server. It is safe for concurrent use.
type Conn struct {
	server        *pinot.Server
	channel       *grpc.ClientConn
	authorization string
}

// Open prepares a connection, which the first query makes.
func Open(server *pinot.Server) (*Conn, error) {
	target, settings, authorization := server.QueryAccess()
	if target == "" {
		return nil, problem.New(problem.Unavailable,
			"Server %s has no gRPC query port. Set pinot.server.grpc.enable=true on it, or give that port's address as an override.", server.ID)
	}
	security := insecure.NewCredentials()
	if settings != nil {
		security = credentials.NewTLS(settings)
	}
	channel, err := grpc.NewClient("passthrough:///"+target, grpc.WithTransportCredentials(security),
		grpc.WithDefaultCallOptions(grpc.ForceCodec(Codec{}), grpc.MaxCallRecvMsgSize(maxReplyBytes)))
	if err != nil {
		return nil, problem.New(problem.Invalid, "%s is not a gRPC address. Give server %s another as an override.", target, server.ID).Because(err)
	}
	return &Conn{server: server, channel: channel, authorization: authorization}, nil
}

// Close ends the connection.
func (c *Conn) Close() { _ = c.channel.Close() }

// Select runs sql, which names its table with the type suffix, on one segment.
func (c *Conn) Select(ctx context.Context, sql, segment string) (*Table, error) {
	limited, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	var request, response []byte
	for key, value := range map[string]string{"payloadType": "sql", "enableStreaming": "false", "brokerId": "decant", "authorization": c.authorization} {
		if value != "" {
			request = appendField(request, requestMetadata, string(appendField(appendField(nil, entryKey, key), entryValue, value)))
		}
	}
	request = appendField(appendField(request, requestSQL, sql), requestSegments, segment)
	// Without streaming there is exactly one response, so the call has the shape of a unary one.
	if err := c.channel.Invoke(limited, submitMethod, &request, &response); err != nil {
		return nil, cmp.Or(ctx.Err(), c.explain(err))
	}
	table, err := Decode(Field(response, responsePayload))
	if refusal, ok := errors.AsType[refusalError](err); ok {
		return nil, problem.New(problem.Refused, "Server %s could not answer a query: %s. Its log has the details.", c.server.ID, c.server.Redact(string(refusal)))
	} else if err != nil {
		return nil, problem.New(problem.Refused, "The answer of server %s cannot be read (%s). Check that %s is its gRPC query port.", c.server.ID, err, c.server.Address.Query)
	}
	return table, nil
}

func (c *Conn) explain(err error) error {
	reply := status.Convert(err)
	switch reply.Code() {
	case codes.Unavailable, codes.DeadlineExceeded, codes.Unimplemented:
		return problem.New(problem.Unavailable, "Cannot reach the gRPC query port of server %s at %s. Check that the server runs, or give another address as an override.",
			c.server.ID, c.server.Address.Query).Because(err)
	default:
		return problem.New(problem.Refused, "Server %s refused a query (%s). Its log has the details.",
			c.server.ID, c.server.Redact(cmp.Or(reply.Message(), reply.Code().String())))
	}
}

func appendField(message []byte, number protowire.Number, content string) []byte {
	return protowire.AppendString(protowire.AppendTag(message, number, protowire.BytesType), content)
}

// Field returns the first text or bytes with that number in a protobuf message, or nil.
func Field(message []byte, wanted protowire.Number) []byte {
	for {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil
		}
		if number == wanted && kind == protowire.BytesType {
			content, _ := protowire.ConsumeBytes(message[protowire.SizeTag(number):])
			return content
		}
		message = message[size:]
	}
}

// Codec passes a *[]byte through gRPC as it is. Two messages of four fields need no generated code.
type Codec struct{}

// Name implements encoding.Codec.
func (Codec) Name() string { return "proto" }

// Marshal implements encoding.Codec.
func (Codec) Marshal(message any) ([]byte, error) { return *message.(*[]byte), nil }

// Unmarshal implements encoding.Codec.
func (Codec) Unmarshal(data []byte, message any) error {
	*message.(*[]byte) = data
	return nil
}
