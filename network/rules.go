// Package network decides which addresses Decant may reach on a user's behalf, and dials only those.
package network

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Rules say where connections may go. The zero Rules refuse only link-local and metadata addresses.
type Rules struct {
	// The longest network that holds an address decides, and Denied wins a tie. An address in none of them is refused
	// if there are Allowed ones.
	Allowed, Denied []netip.Prefix
	// Own has the addresses of Decant's own database.
	Own []netip.AddrPort
}

// Refusal is the error for an address that the Rules forbid.
type Refusal struct {
	// Reason completes "The address is".
	Reason, Remedy string
}

func (r *Refusal) Error() string { return "the address is " + r.Reason }

// Sentence says that Decant does not connect to something.
func (r *Refusal) Sentence(subject string) string {
	return subject + " is " + r.Reason + ", which Decant does not connect to."
}

var (
	// Whatever answers at these speaks for the server's own identity.
	metadataServices = []string{"fd00:ec2::254", "fd00:ec2::23", "fd20:ce::254", "100.100.100.200", "168.63.129.16"}
	nat64            = netip.MustParsePrefix("64:ff9b::/96")
)

// Check returns nil, or a *Refusal.
func (r Rules) Check(target netip.AddrPort) error {
	const enterTheSource, askAdministrator = "Enter the address of the service itself.", "Ask an administrator to allow its network."
	address := canonical(target.Addr())
	isOwn := func(own netip.AddrPort) bool {
		host := canonical(own.Addr())
		return own.Port() == target.Port() && (host == address || host.IsLoopback() && address.IsLoopback())
	}
	allowed, denied := longestMatch(r.Allowed, address), longestMatch(r.Denied, address)
	switch {
	case address.IsLinkLocalUnicast() || slices.Contains(metadataServices, address.String()):
		return &Refusal{"a link-local or cloud metadata address", enterTheSource}
	case slices.ContainsFunc(r.Own, isOwn):
		return &Refusal{"the server of Decant's own database", "Use a service on another address or port."}
	case denied >= 0 && denied >= allowed:
		return &Refusal{"in a denied network", askAdministrator}
	case allowed < 0 && len(r.Allowed) > 0:
		return &Refusal{"outside the allowed networks", askAdministrator}
	}
	return nil
}

// canonical returns the address that is really reached under another spelling.
func canonical(address netip.Addr) netip.Addr {
	address = address.Unmap().WithZone("")
	switch {
	case nat64.Contains(address):
		bytes := address.As16()
		return canonical(netip.AddrFrom4([4]byte(bytes[12:])))
	case address == netip.IPv4Unspecified():
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	case address.IsUnspecified():
		return netip.IPv6Loopback()
	}
	return address
}

func longestMatch(networks []netip.Prefix, address netip.Addr) int {
	longest := -1
	for _, network := range networks {
		if network.Contains(address) {
			longest = max(longest, network.Bits())
		}
	}
	return longest
}

var namedNetworks = map[string][]string{
	"all":      {"0.0.0.0/0", "::/0"},
	"loopback": {"127.0.0.0/8", "::1/128"},
	"private":  {"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7"},
}

// ParseNetworks reads a list, with commas between, of networks, single addresses and the words all, loopback and private.
func ParseNetworks(list string) ([]netip.Prefix, error) {
	var networks []netip.Prefix
	for entry := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		if named, ok := namedNetworks[entry]; ok {
			for _, text := range named {
				networks = append(networks, netip.MustParsePrefix(text))
			}
			continue
		}
		network, err := netip.ParsePrefix(entry)
		if address, addressErr := netip.ParseAddr(entry); addressErr == nil {
			network, err = netip.PrefixFrom(address, address.BitLen()), nil
		}
		// Addresses are compared as IPv4 where they can be, so these would never match.
		if err != nil || network.Addr().Is4In6() {
			return nil, fmt.Errorf("%q is not a network: write it like 10.0.0.0/8, or as all, loopback or private", entry)
		}
		networks = append(networks, network.Masked())
	}
	return networks, nil
}
