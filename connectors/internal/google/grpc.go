package google

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

// Dial returns a gRPC connection that dials, by the transport's rules, when it is first used.
func Dial(transport *http.Transport, address *url.URL, maxReplyBytes int) (*grpc.ClientConn, error) {
	security, port := credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12}), "443"
	if address.Scheme == "http" {
		security, port = insecure.NewCredentials(), "80"
	}
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(security), grpc.WithDisableServiceConfig(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxReplyBytes)),
	}
	// gRPC goes by HTTPS_PROXY whatever the scheme.
	target := net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), port))
	proxy, err := transport.Proxy(&http.Request{URL: &url.URL{Scheme: "https", Host: target}})
	if err != nil {
		return nil, err
	}
	// The transport's dialer refuses metadata addresses, but only gRPC's own can pass through a proxy.
	if proxy == nil {
		options = append(options, grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) {
			return transport.DialContext(ctx, "tcp", address)
		}))
	}
	return grpc.NewClient("passthrough:///"+target, options...)
}
