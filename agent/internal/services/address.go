package services

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sched/drover/internal/suggest"
	"github.com/drover-sched/drover/structs"
)

// locate finds where a port, given by label or number, is reached in an address
// mode. An address that is not empty replaces the node's. No label gives port 0.
func (r *resolver) locate(mode, address, label string) (host string, port int, err error) {
	if strings.Contains(address, "${") {
		return "", 0, errors.New("its address refers to something that has no value")
	}
	switch mode {
	case "driver":
		// A task that has no network of its own is on its group's.
		if host = cmp.Or(r.DriverIP, r.NetworkIP); host == "" {
			return "", 0, errors.New(`address_mode is "driver", but the task has no address of its own; use "host"`)
		}
		if mapped, ok := r.DriverPorts[label]; ok {
			return host, mapped, nil
		}
	case "alloc", "alloc_ipv6":
		if host = r.NetworkIP; host == "" {
			return "", 0, fmt.Errorf(`address_mode is %q, but the group has no address of its own; use "host", or network mode "bridge"`, mode)
		}
		if mode == "alloc_ipv6" && !strings.Contains(host, ":") {
			return "", 0, errors.New(`address_mode is "alloc_ipv6", but the group has no IPv6 address; use "alloc"`)
		}
	default:
		claim, err := r.claim(label)
		if net.ParseIP(claim.IP).IsUnspecified() {
			claim.IP = ""
		}
		return cmp.Or(strings.Trim(address, "[]"), claim.IP, r.nodeIP), claim.Port, err
	}
	claim, err := r.claim(label)
	return host, cmp.Or(max(claim.To, 0), claim.Port), err
}

// claim returns the port that has a label, or else the one that it spells.
func (r *resolver) claim(label string) (structs.PortClaim, error) {
	if label == "" {
		return structs.PortClaim{}, nil
	}
	var labels []string
	for _, claim := range r.Ports {
		labels = append(labels, claim.Label)
	}
	if i := slices.Index(labels, label); i >= 0 {
		return r.Ports[i], nil
	}
	number, err := strconv.Atoi(label)
	if err != nil {
		return structs.PortClaim{}, fmt.Errorf("the group has no port %q%s", label, suggest.Hint(label, labels))
	}
	if number < 1 || number > 65535 {
		return structs.PortClaim{}, fmt.Errorf("port %d is out of range; use 1 to 65535", number)
	}
	return structs.PortClaim{Port: number}, nil
}
