package docker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client/pkg/versions"

	"github.com/drover-sched/drover/structs"
)

func (s *spec) addNetwork(ctx context.Context) error {
	claims, err := s.claims()
	if err != nil {
		return err
	}
	mode := s.config.NetworkMode
	if s.task.Network != nil && slices.Contains([]string{"", "bridge", "default"}, mode) {
		return s.joinGroup(ctx)
	}
	if other, ok := strings.CutPrefix(mode, "task:"); ok {
		return s.joinTask(ctx, other)
	}
	if other, ok := strings.CutPrefix(mode, "container:"); ok {
		return s.joinContainer(ctx, other)
	}
	if s.task.Network != nil {
		s.task.Note(fmt.Sprintf("network_mode %q keeps the task out of its group's network", mode))
	}
	return s.ownNetwork(claims)
}

func (s *spec) ownNetwork(claims []structs.PortClaim) error {
	c := s.config
	s.host.NetworkMode = container.NetworkMode(c.NetworkMode)
	s.container.Hostname = c.Hostname
	s.container.Labels[labelIPv6] = strconv.FormatBool(c.AdvertiseIPv6)
	for _, entry := range c.ExtraHosts {
		s.host.ExtraHosts = append(s.host.ExtraHosts, entry.names+":"+entry.ip)
	}
	if err := setDNS(&s.host, c.dnsOver(s.task.DNS)); err != nil {
		return err
	}
	if err := s.addEndpoint(); err != nil {
		return err
	}
	if c.NetworkMode != "host" && c.NetworkMode != "none" {
		return s.mapPorts(claims)
	}
	for _, claim := range claims {
		if c.NetworkMode == "none" || innerPort(claim) != claim.Port {
			s.task.Note(fmt.Sprintf("Port %q is not mapped to %d, as network_mode is %q", claim.Label, innerPort(claim), c.NetworkMode))
		}
	}
	return nil
}

func (c *taskConfig) describesEndpoint() bool {
	return len(c.NetworkAliases) > 0 || c.IPv4.IsValid() || c.IPv6.IsValid() || c.MAC.HardwareAddr != nil
}

func (s *spec) addEndpoint() error {
	c := s.config
	if !c.describesEndpoint() {
		return nil
	}
	if c.MAC.HardwareAddr != nil && versions.LessThan(s.engine.ClientVersion(), "1.44") {
		return errors.New("mac_address: needs an engine with API 1.44, such as Docker 25")
	}
	endpoint := &network.EndpointSettings{Aliases: c.NetworkAliases, MacAddress: network.HardwareAddr(c.MAC.HardwareAddr)}
	if c.IPv4.IsValid() || c.IPv6.IsValid() {
		endpoint.IPAMConfig = &network.EndpointIPAMConfig{IPv4Address: c.IPv4.Addr, IPv6Address: c.IPv6.Addr}
	}
	if s.host.NetworkMode == "" {
		s.host.NetworkMode = "bridge"
	}
	s.network = &network.NetworkingConfig{EndpointsConfig: map[string]*network.EndpointSettings{string(s.host.NetworkMode): endpoint}}
	return nil
}

// dnsOver returns the task's resolver settings, and the group's where it has none.
func (c *taskConfig) dnsOver(group *structs.DNS) (dns structs.DNS) {
	if group != nil {
		dns = *group
	}
	var servers []string
	for _, server := range c.DNSServers {
		if server.IsValid() {
			servers = append(servers, server.String())
		}
	}
	if len(servers) > 0 {
		dns.Servers = servers
	}
	if len(c.DNSSearch) > 0 {
		dns.Searches = c.DNSSearch
	}
	if len(c.DNSOptions) > 0 {
		dns.Options = c.DNSOptions
	}
	return dns
}

func setDNS(host *container.HostConfig, dns structs.DNS) error {
	host.DNSSearch, host.DNSOptions = dns.Searches, dns.Options
	for _, server := range dns.Servers {
		ip, err := netip.ParseAddr(server)
		if err != nil {
			return fmt.Errorf("dns: the server %q is not an IP address", server)
		}
		host.DNS = append(host.DNS, ip)
	}
	return nil
}

// addressOf returns a container's address on its first network, and the gateway there.
func addressOf(c container.InspectResponse) (ip, gateway string) {
	networks := c.NetworkSettings.Networks
	for _, name := range slices.Sorted(maps.Keys(networks)) {
		switch endpoint := networks[name]; {
		case endpoint == nil:
		case c.Config.Labels[labelIPv6] == "true" && endpoint.GlobalIPv6Address.IsValid():
			return endpoint.GlobalIPv6Address.String(), endpoint.IPv6Gateway.String()
		case endpoint.IPAddress.IsValid():
			return endpoint.IPAddress.String(), endpoint.Gateway.String()
		}
	}
	return "", ""
}
