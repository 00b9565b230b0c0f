package network

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func networks(t *testing.T, list string) []netip.Prefix {
	parsed, err := ParseNetworks(list)
	require.NoError(t, err)
	return parsed
}

// This only classifies addresses: nothing is dialed.
func TestRules(t *testing.T) {
	const metadata, database, denied, outside = "metadata", "own database", "denied", "outside"
	own := []netip.AddrPort{netip.MustParseAddrPort("10.1.0.5:5432"), netip.MustParseAddrPort("127.0.0.1:6432")}
	for _, c := range []struct{ allow, deny, target, want string }{
		{"", "", "192.0.2.1:443", ""},
		{"", "", "127.0.0.1:9000", ""},
		{"all,169.254.0.0/16", "", "169.254.1.1:80", metadata},
		{"", "", "[::ffff:169.254.1.1]:80", metadata},
		{"", "", "[64:ff9b::a9fe:101]:80", metadata},
		{"", "", "[fe80::1%eth0]:80", metadata},
		{"", "", "[fd00:ec2::254]:80", metadata},
		{"private", "", "10.1.0.5:5432", database},
		{"", "", "10.1.0.5:5433", ""},
		{"", "", "127.8.8.8:6432", database},
		{"", "", "[::]:6432", database},
		{"", "loopback", "0.0.0.0:80", denied},
		{"", "private", "[::ffff:10.0.0.1]:80", denied},
		{"", "private", "192.0.2.1:80", ""},
		{"10.2.0.0/16", "", "192.0.2.1:80", outside},
		{"all, 10.2.0.0/16", "private", "10.2.3.4:80", ""},
		{"all, 10.2.0.0/16", "private", "10.3.3.4:80", denied},
		{"10.2.3.4", "10.2.3.4", "10.2.3.4:80", denied},
	} {
		err := Rules{Allowed: networks(t, c.allow), Denied: networks(t, c.deny), Own: own}.Check(netip.MustParseAddrPort(c.target))
		if c.want == "" {
			assert.NoError(t, err, c)
		} else {
			assert.ErrorContains(t, err, c.want, c)
		}
	}
}

// The dialer's control is asked directly: nothing is dialed.
func TestAClusterMayBeAnywhereButAtALinkLocalAddress(t *testing.T) {
	control := ClusterDialer(0).ControlContext
	assert.NoError(t, control(t.Context(), "tcp", "10.0.0.1:9000", nil))
	assert.NotNil(t, Refused(control(t.Context(), "tcp", "169.254.1.1:80", nil)))
}

func FuzzParseNetworks(f *testing.F) {
	for _, seed := range []string{"private, 10.0.0.1/8", "fe80::1%eth0", "::ffff:10.0.0.0/104", "example.com", "10.0.0.0/33"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		parsed, _ := ParseNetworks(list)
		for _, network := range parsed {
			require.True(t, network.Contains(network.Addr().Unmap()), "%s can match nothing", network)
		}
	})
}

func TestTheDialerChecksNamesAndRedirects(t *testing.T) {
	var reached atomic.Bool
	database := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer database.Close()
	_, port, _ := net.SplitHostPort(database.Listener.Addr().String())
	source := httptest.NewServer(http.RedirectHandler("http://localhost:"+port, http.StatusFound))
	defer source.Close()
	get := func(guard Guard) error {
		client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return guard.dial(ctx, nil, address)
		}}}
		reply, err := client.Get(source.URL)
		if err != nil {
			return err
		}
		return reply.Body.Close()
	}
	own := Server{"localhost", netip.MustParseAddrPort(database.Listener.Addr().String()).Port()}

	assert.Contains(t, Refused(get(Guard{Databases: []Server{own}})).Reason, "own database")
	assert.Contains(t, Refused(get(Guard{Rules: Rules{Denied: networks(t, "loopback")}})).Reason, "denied")
	assert.ErrorContains(t, (&Guard{Databases: []Server{own}}).checkHost(t.Context(), Server{"127.0.0.1", own.Port}), "own database")
	assert.False(t, reached.Load())

	assert.NoError(t, get(Guard{Rules: Rules{Allowed: networks(t, "loopback")}}))
	assert.True(t, reached.Load())
}
