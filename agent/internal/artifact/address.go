package artifact

import (
	"errors"
	"net/netip"
	"slices"
	"syscall"
)

var errForbidden = errors.New("link-local and cloud metadata addresses are refused")

var (
	// metadataAddresses are those of clouds that do not use a link-local one.
	metadataAddresses = []netip.Addr{
		netip.MustParseAddr("fd00:ec2::254"),   // AWS
		netip.MustParseAddr("fd00:ec2::23"),    // AWS, for pods
		netip.MustParseAddr("fd20:ce::254"),    // Google
		netip.MustParseAddr("100.100.100.200"), // Alibaba
	}
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
)

// isForbidden reports whether an address could hand a job the node's cloud credentials.
func isForbidden(addr netip.Addr) bool {
	addr = addr.WithZone("").Unmap()
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return addr.IsLinkLocalUnicast() || addr.IsLinkLocalMulticast() || slices.Contains(metadataAddresses, addr)
}

// guard is a dialer's control function. It sees the address after the name has
// been resolved, so neither DNS nor a redirect gets round it.
func guard(_, address string, _ syscall.RawConn) error {
	addr, err := netip.ParseAddrPort(address)
	if err != nil || isForbidden(addr.Addr()) {
		return errForbidden
	}
	return nil
}
