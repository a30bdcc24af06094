package capability

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// origin is where a request goes.
type origin struct{ scheme, host, port string }

var defaultPorts = map[string]string{"https": "443", "http": "80"}

func originOf(u *url.URL) origin {
	// Only ASCII is folded: Unicode folding would equate names that DNS does not.
	host := strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, u.Hostname())
	return origin{u.Scheme, host, cmp.Or(u.Port(), defaultPorts[u.Scheme])}
}

// String writes the origin as a grant would.
func (o origin) String() string {
	address := strings.TrimSuffix(net.JoinHostPort(o.host, o.port), ":"+defaultPorts[o.scheme])
	return strings.TrimPrefix(o.scheme+"://"+address, "https://")
}

// parseOrigin reads "name", "name:port" or either after "http://" or "https://".
func parseOrigin(host string) (origin, error) {
	withScheme := host
	if !strings.Contains(host, "://") {
		withScheme = "https://" + host
	}
	u, err := url.Parse(strings.TrimSuffix(withScheme, "/"))
	if err != nil || defaultPorts[u.Scheme] == "" || u.Hostname() == "" || strings.ContainsAny(host, "*@?#") || u.Path != "" {
		return origin{}, fmt.Errorf("%q is not a host such as api.example.com, example.com:8443 or http://10.0.0.5:8080", host)
	}
	return originOf(u), nil
}

// allowList is where one rule's requests may go.
type allowList struct {
	origins []origin
	// networks are the private addresses that a listed name may resolve to.
	networks []netip.Prefix
}

func (l *allowList) add(host string) error {
	if network, err := netip.ParsePrefix(host); err == nil {
		l.networks = append(l.networks, network)
		return nil
	}
	o, err := parseOrigin(host)
	if err != nil {
		return err
	}
	l.origins = append(l.origins, o)
	return nil
}

// mayConnect judges the address that a listed host has resolved to.
func (l *allowList) mayConnect(to netip.AddrPort) bool {
	address := to.Addr().Unmap()
	return isPublic(address) ||
		slices.ContainsFunc(l.networks, func(network netip.Prefix) bool { return network.Contains(address) }) ||
		slices.ContainsFunc(l.origins, func(o origin) bool {
			listed, err := netip.ParseAddrPort(net.JoinHostPort(o.host, o.port))
			return err == nil && listed == netip.AddrPortFrom(address, to.Port())
		})
}

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	// special holds what is not public though [netip.Addr] does not say so.
	special = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier-grade NAT, also used by overlay networks
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host agent
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/32"), // Teredo and 6to4 carry an IPv4 address
		netip.MustParsePrefix("2002::/16"),
	}
)

func isPublic(address netip.Addr) bool {
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && (address.Is4() || globalIPv6.Contains(address)) &&
		!slices.ContainsFunc(special, func(network netip.Prefix) bool { return network.Contains(address) })
}
