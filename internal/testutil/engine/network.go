package engine

import (
	"context"
	"net"
	"net/http"
	"testing"

	"github.com/shoenig/test/must"
)

// Dial connects to an IP address and port as the engine's machine would: a
// mapped port on its loopback, or a container's own address.
func (e *Engine) Dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	err = e.Inside(func() error {
		conn, err = new(net.Dialer).DialContext(ctx, network, address)
		return err
	})
	return conn, err
}

// HTTPClient returns a client that connects with [Engine.Dial].
func (e *Engine) HTTPClient() *http.Client {
	return &http.Client{Transport: &http.Transport{DialContext: e.Dial, DisableKeepAlives: true}}
}

// Listen opens a TCP port in the engine's network, until the test ends.
func (e *Engine) Listen(t testing.TB, address string) (listener net.Listener) {
	t.Helper()
	must.NoError(t, e.Inside(func() (err error) {
		listener, err = net.Listen("tcp", address)
		return err
	}))
	t.Cleanup(func() { listener.Close() })
	return listener
}
