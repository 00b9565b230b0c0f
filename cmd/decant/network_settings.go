package main

import (
	"net/netip"
	"path/filepath"

	"github.com/spf13/cobra"

	"decant/network"
	"decant/store"
)

// networkSettings say what connections may reach.
type networkSettings struct{ allowed, denied networksFlag }

func (s *networkSettings) addNetworkFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(&s.allowed, "allow-networks", "the only `networks` that connections may reach, such as 10.2.0.0/16,private; by default all")
	flags.Var(&s.denied, "deny-networks", "`networks` that connections may not reach, such as loopback,10.0.0.0/8")
	allowVariables(flags, "allow-networks", "deny-networks")
}

func (s *networkSettings) guardNetwork(db *store.Store) {
	guard := network.Guard{Rules: network.Rules{Allowed: s.allowed.networks, Denied: s.denied.networks}}
	config := db.Pool.Config().ConnConfig
	add := func(host string, port uint16) {
		// A server behind a Unix socket may listen on that port too.
		if filepath.IsAbs(host) {
			host = "127.0.0.1"
		}
		guard.Databases = append(guard.Databases, network.Server{Host: host, Port: port})
	}
	add(config.Host, config.Port)
	for _, fallback := range config.Fallbacks {
		add(fallback.Host, fallback.Port)
	}
	network.Enforce(guard)
}

// networksFlag gathers the networks of each time that it is given.
type networksFlag struct{ networks []netip.Prefix }

func (f *networksFlag) Set(list string) error {
	networks, err := network.ParseNetworks(list)
	f.networks = append(f.networks, networks...)
	return err
}

func (f *networksFlag) String() string { return "" }
func (f *networksFlag) Type() string   { return "networks" }
