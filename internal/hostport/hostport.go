// Package hostport has drover's default ports, and completes addresses with them.
package hostport

import (
	"net"
	"strconv"
	"strings"
)

// The default ports, which are Nomad's.
const (
	HTTP = 4646
	RPC  = 4647
)

// Complete adds a port to an address that has none.
func Complete(address string, port int) string {
	if _, _, err := net.SplitHostPort(address); err == nil {
		return address
	}
	return net.JoinHostPort(strings.Trim(address, "[]"), strconv.Itoa(port))
}
