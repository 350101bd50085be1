package docker

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/distribution/reference"
	"github.com/docker/go-units"
)

// imageName is a valid name of an image, with its tag or digest.
type imageName string

func (n *imageName) UnmarshalText(text []byte) error {
	name := string(text)
	for _, scheme := range []string{"docker://", "https://", "http://"} {
		name = strings.TrimPrefix(name, scheme)
	}
	if len(text) == 0 {
		return nil // that is reported as missing
	}
	if strings.HasPrefix(name, "docker-archive:") || strings.HasPrefix(name, "oci-archive:") {
		return errors.New("cannot name an archive: give the file as load, and the image's name here")
	}
	named, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		if strings.Contains(name, "@") && !strings.Contains(name, "@sha") { // it may hold a password
			return errors.New("is not the name of an image; a login belongs in the auth block")
		}
		return fmt.Errorf("%q is not the name of an image: %w", name, err)
	}
	if reference.IsNameOnly(named) {
		name += ":latest"
	}
	*n = imageName(name)
	return nil
}

func (n imageName) isLatest() bool { return strings.HasSuffix(string(n), ":latest") }

func (n imageName) parsed() reference.Named {
	named, _ := reference.ParseNormalizedNamed(string(n))
	return named
}

type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(cmp.Or(string(text), "0"))
	if err != nil || parsed < 0 {
		return fmt.Errorf(`%q is not a duration such as "10m"`, text)
	}
	*d = duration(parsed)
	return nil
}

type byteSize int64

func (s *byteSize) UnmarshalText(text []byte) error {
	size, err := units.RAMInBytes(cmp.Or(string(text), "0"))
	if err != nil || size < 0 {
		return fmt.Errorf(`%q is not a number of bytes, or a size such as "64m"`, text)
	}
	*s = byteSize(size)
	return nil
}

type portNumber uint16

func (p *portNumber) UnmarshalText(text []byte) error {
	number, err := strconv.ParseUint(string(text), 10, 16)
	if err != nil || number == 0 {
		return fmt.Errorf("%q is not a port from 1 to 65535", text)
	}
	*p = portNumber(number)
	return nil
}

// address is an IP address, or is not valid if it was left empty.
type address struct{ netip.Addr }

func (a *address) UnmarshalText(text []byte) error {
	if a.Addr.UnmarshalText(text) != nil {
		return fmt.Errorf("%q is not an IP address", text)
	}
	return nil
}

type macAddress struct{ net.HardwareAddr }

func (m *macAddress) UnmarshalText(text []byte) (err error) {
	if m.HardwareAddr, err = net.ParseMAC(string(text)); err != nil && len(text) > 0 {
		return fmt.Errorf("%q is not a MAC address", text)
	}
	return nil
}

// hostGateway stands for the machine's address on the container's network.
const hostGateway = "host-gateway"

// hostEntry is a line of /etc/hosts.
type hostEntry struct{ names, ip string }

func (h *hostEntry) UnmarshalText(text []byte) error {
	cut := ":"
	if strings.Contains(string(text), "=") {
		cut = "="
	}
	h.names, h.ip, _ = strings.Cut(string(text), cut)
	h.ip = strings.Trim(h.ip, "[]")
	if _, err := netip.ParseAddr(h.ip); err != nil && h.ip != hostGateway || h.names == "" || strings.ContainsAny(h.names, "\r\n") {
		return fmt.Errorf(`%q is not like "name:192.0.2.1"`, text)
	}
	return nil
}

var ulimitNames = strings.Fields("as core cpu data fsize locks memlock msgqueue nice nofile nproc rss rtprio rttime sigpending stack")

// ulimit is written as "SOFT:HARD", or as one number for both. -1 means no limit.
type ulimit struct{ soft, hard int64 }

func (u *ulimit) UnmarshalText(text []byte) error {
	soft, hard, _ := strings.Cut(strings.ReplaceAll(string(text), "unlimited", "-1"), ":")
	var softErr, hardErr error
	u.soft, softErr = strconv.ParseInt(soft, 10, 64)
	u.hard, hardErr = strconv.ParseInt(cmp.Or(hard, soft), 10, 64)
	switch {
	case softErr != nil || hardErr != nil || min(u.soft, u.hard) < -1:
		return fmt.Errorf(`%q is not like "1024" or "1024:4096"`, text)
	case uint64(u.soft) > uint64(u.hard): // which makes -1 the greatest
		return fmt.Errorf("%q has a soft limit above its hard limit", text)
	}
	return nil
}
