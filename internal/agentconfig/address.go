package agentconfig

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/hashicorp/go-sockaddr/template"

	"github.com/drover-sched/drover/internal/hostport"
)

// ListenAddr returns the address that an endpoint listens on.
func (c *Config) ListenAddr(e Endpoint) string {
	return net.JoinHostPort(cmp.Or(e.Host, c.BindAddr), strconv.Itoa(e.Port))
}

func (l *loader) checkListeners() {
	c := l.config
	l.fail(c.checkListener("HTTP", c.HTTP, c.TLS.HTTP))
	if c.ServerEnabled {
		l.fail(c.checkListener("RPC", c.RPC, c.TLS.RPC))
		if c.RPC.Port != 0 && c.ListenAddr(c.RPC) == c.ListenAddr(c.HTTP) {
			l.fail(fmt.Errorf("HTTP and RPC would both listen on %s; give ports.http and ports.rpc different values", c.ListenAddr(c.RPC)))
		}
	}
}

// checkListener demands both TLS and access control beyond loopback.
func (c *Config) checkListener(protocol string, e Endpoint, hasTLS bool) error {
	if c.InsecureListen || isLoopback(cmp.Or(e.Host, c.BindAddr)) || hasTLS && c.ACL.Enabled {
		return nil
	}
	tlsKey := "tls." + strings.ToLower(protocol)
	lack, keys := "TLS and access control: whoever reaches it could run jobs", tlsKey+" and acl.enabled"
	switch {
	case hasTLS:
		lack, keys = "access control: whoever may connect could run jobs", "acl.enabled"
	case c.ACL.Enabled:
		lack, keys = "TLS: tokens would cross the network in the clear", tlsKey
	}
	return fmt.Errorf("refusing to serve %s on %s without %s\n"+
		"Set %s, or listen on 127.0.0.1. On a network that you trust, give -insecure-listen or set insecure_listen = true",
		protocol, c.ListenAddr(e), lack, keys)
}

// isLoopback trusts no name but localhost, as what another resolves to may change.
func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

// parseAddress evaluates a template such as {{ GetPrivateIP }}, if there is one.
func parseAddress(text string) (string, error) {
	address, err := template.Parse(text)
	if err != nil {
		return "", err
	}
	if words := strings.Fields(address); len(words) == 1 {
		return words[0], nil
	}
	return "", fmt.Errorf("must be one address, not %q", address)
}

func parseHost(text string) (string, error) {
	address, err := parseAddress(text)
	if _, _, noPort := net.SplitHostPort(address); noPort == nil {
		return "", fmt.Errorf("%q must have no port; set ports in the ports block", address)
	}
	return strings.Trim(address, "[]"), err
}

func parseServerAddr(text string) (string, error) {
	if strings.ContainsAny(text, "=/@") { // It is not quoted, as a URL or a cloud's "provider=" line may hold credentials.
		return "", fmt.Errorf("must be a host and RPC port, such as \"10.0.0.1:%d\", not a URL or a cloud provider's settings", hostport.RPC)
	}
	address, err := parseAddress(text)
	if err != nil {
		return "", err
	}
	address = hostport.Complete(address, hostport.RPC)
	_, port, _ := net.SplitHostPort(address)
	_, err = parsePort(port)
	return address, err
}

// interfaceIP returns an address of a network interface, IPv4 if it has one.
func interfaceIP(text string) (string, error) { return findIP(text, netip.Prefix{}) }

func addressesOf(device string) ([]net.Addr, error) {
	if device == "" {
		return net.InterfaceAddrs()
	}
	name, err := template.Parse(device)
	if err != nil {
		return nil, err
	}
	found, err := net.InterfaceByName(name)
	if err != nil {
		return nil, fmt.Errorf("this machine has no network interface %q", name)
	}
	return found.Addrs()
}

// findIP returns an address of an interface, within a range, or both. It prefers IPv4.
func findIP(device string, within netip.Prefix) (string, error) {
	addresses, err := addressesOf(device)
	if err != nil {
		return "", err
	}
	var v6 string
	for _, address := range addresses {
		switch prefix, err := netip.ParsePrefix(address.String()); {
		case err != nil || prefix.Addr().IsLinkLocalUnicast() || within.IsValid() && !within.Contains(prefix.Addr()):
		case prefix.Addr().Is4():
			return prefix.Addr().String(), nil
		default:
			v6 = cmp.Or(v6, prefix.Addr().String())
		}
	}
	switch {
	case v6 != "":
		return v6, nil
	case within.IsValid():
		return "", fmt.Errorf("this machine has no such address in %s", within)
	}
	return "", fmt.Errorf("the network interface %q has no address", device)
}
