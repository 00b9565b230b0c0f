package network

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
)

// Server is a host, by name or address, and a port.
type Server struct {
	Host string
	Port uint16
}

// Guard applies Rules to what is dialed.
type Guard struct {
	Rules Rules
	// Databases are looked up whenever their port is dialed, since a failover moves them.
	Databases []Server
}

// The guard is the whole process's, so that no connector can be opened without it.
var enforced atomic.Pointer[Guard]

// Enforce sets the Guard of every later Dial and CheckHost.
func Enforce(guard Guard) { enforced.Store(&guard) }

func current() *Guard { return cmp.Or(enforced.Load(), &Guard{}) }

// Dial connects over TCP unless the Guard refuses. A nil resolver is the system's.
func Dial(ctx context.Context, resolver *net.Resolver, address string) (net.Conn, error) {
	return current().dial(ctx, resolver, address)
}

// ClusterDialer returns a dialer that refuses only link-local and metadata addresses. Clusters are exempt from the other
// rules, since they are in the very networks that connections should be kept from.
func ClusterDialer(timeout time.Duration) *net.Dialer { return new(Guard).dialer(nil, timeout) }

// Refused returns the Refusal behind an error, or nil.
func Refused(err error) *Refusal {
	refusal, _ := errors.AsType[*Refusal](err)
	return refusal
}

func (g *Guard) dial(ctx context.Context, resolver *net.Resolver, address string) (net.Conn, error) {
	return g.dialer(resolver, 10*time.Second).DialContext(ctx, "tcp", address)
}

func (g *Guard) dialer(resolver *net.Resolver, timeout time.Duration) *net.Dialer {
	// The control sees each address after resolution, so no name and no redirect can stand in for it.
	control := func(ctx context.Context, _, resolved string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return g.check(ctx, target)
	}
	return &net.Dialer{Timeout: timeout, Resolver: resolver, ControlContext: control}
}

// CheckHost is for a server that something else will dial, such as a proxy. A name that cannot be looked up here
// passes, unless only some networks are allowed.
func CheckHost(ctx context.Context, server Server) error { return current().checkHost(ctx, server) }

func (g *Guard) checkHost(ctx context.Context, server Server) error {
	addresses := lookUp(ctx, server.Host)
	if len(addresses) == 0 && len(g.Rules.Allowed) > 0 {
		return &Refusal{"not known to be in an allowed network", "Check its spelling, and the DNS of the machine that runs Decant."}
	}
	for _, address := range addresses {
		if err := g.check(ctx, netip.AddrPortFrom(address, server.Port)); err != nil {
			return err
		}
	}
	return nil
}

func (g *Guard) check(ctx context.Context, target netip.AddrPort) error {
	rules := g.Rules
	rules.Own = slices.Clone(rules.Own)
	for _, database := range g.Databases {
		if database.Port == target.Port() {
			for _, address := range withAliases(lookUp(ctx, database.Host)) {
				rules.Own = append(rules.Own, netip.AddrPortFrom(address, database.Port))
			}
		}
	}
	return rules.Check(target)
}

func lookUp(ctx context.Context, host string) []netip.Addr {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host) // The callers say what no address means.
	return addresses
}

// withAliases adds all of this machine's addresses to a list that has one of them.
func withAliases(addresses []netip.Addr) []netip.Addr {
	var local []netip.Addr
	interfaces, _ := net.InterfaceAddrs() // Without them, loopback is still recognised.
	for _, entry := range interfaces {
		if network, err := netip.ParsePrefix(entry.String()); err == nil {
			local = append(local, network.Addr())
		}
	}
	if slices.ContainsFunc(addresses, func(a netip.Addr) bool { return a.IsLoopback() || slices.Contains(local, canonical(a)) }) {
		return append(addresses, local...)
	}
	return addresses
}
