package docker

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"

	"github.com/drover-sched/drover/agent/internal/driverconfig"
	"github.com/drover-sched/drover/structs"
)

// innerPort is where a claim leads.
func innerPort(claim structs.PortClaim) int {
	if claim.To > 0 {
		return claim.To
	}
	return claim.Port
}

// claims returns the ports that the config names, with port_map applied.
func (s *spec) claims() ([]structs.PortClaim, error) {
	var known []string
	for _, claim := range s.task.Ports {
		known = append(known, claim.Label)
	}
	labels := slices.AppendSeq(slices.Clone(s.config.Ports), maps.Keys(s.config.PortMap))
	slices.Sort(labels)
	var claims []structs.PortClaim
	for _, label := range slices.Compact(labels) {
		key, i := "port_map", slices.Index(known, label)
		if slices.Contains(s.config.Ports, label) {
			key = "ports"
		}
		switch {
		case len(known) == 0:
			return nil, fmt.Errorf("%s: there is no port %q, as the group's network block has none", key, label)
		case i < 0:
			return nil, fmt.Errorf("%s: the group's network block has no port %q%s", key, label, driverconfig.Hint(label, known))
		}
		claim := s.task.Ports[i]
		claim.To = cmp.Or(int(s.config.PortMap[label]), claim.To)
		claims = append(claims, claim)
	}
	return claims, nil
}

var unfitForVariable = regexp.MustCompile(`[^a-zA-Z0-9_]`)

// mapPorts publishes the ports of a container that has a network of its own.
func (s *spec) mapPorts(claims []structs.PortClaim) error {
	moved := map[string]int{}
	for _, claim := range claims {
		if innerPort(claim) != claim.Port {
			moved[claim.Label] = innerPort(claim)
		}
	}
	for label, port := range s.config.PortMap {
		s.env["NOMAD_PORT_"+unfitForVariable.ReplaceAllString(label, "_")] = strconv.Itoa(int(port))
	}
	text, err := json.Marshal(moved)
	if err != nil {
		return err
	}
	s.container.Labels[labelPorts] = string(text)
	return publish(claims, &s.container, &s.host)
}

// publish maps each claim for both TCP and UDP, as a job does not say which.
func publish(claims []structs.PortClaim, config *container.Config, host *container.HostConfig) error {
	config.ExposedPorts, host.PortBindings = network.PortSet{}, network.PortMap{}
	for _, claim := range claims {
		var ip netip.Addr
		if ip.UnmarshalText([]byte(claim.IP)) != nil {
			return fmt.Errorf("port %q: %q is not an IP address", claim.Label, claim.IP)
		}
		for _, protocol := range []network.IPProtocol{network.TCP, network.UDP} {
			port, _ := network.PortFrom(uint16(innerPort(claim)), protocol)
			config.ExposedPorts[port] = struct{}{}
			host.PortBindings[port] = append(host.PortBindings[port], network.PortBinding{HostIP: ip, HostPort: strconv.Itoa(claim.Port)})
		}
	}
	return nil
}
