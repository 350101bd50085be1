// Package connection chooses the agent that a command talks to, and says what to do when a request to it fails.
package connection

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/pflag"
)

const (
	defaultPort    = "4646"
	defaultHost    = "127.0.0.1:" + defaultPort
	defaultAddress = "http://" + defaultHost
)

// Target is an agent's HTTP API, and how to be let in.
type Target struct {
	Address string // with its scheme
	Token   string
	TLS     *tls.Config // nil unless the address is HTTPS
}

// Flags are what a command line says of its target.
type Flags struct {
	address, token string
	tls            tlsOptions
}

// AddTo defines the flags.
func (f *Flags) AddTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.address, "address", "", "`URL` of an agent (default $DROVER_ADDR, or "+defaultAddress+")")
	flags.StringVar(&f.token, "token", "", "`SECRET` to send with each request (default $DROVER_TOKEN)")
	f.tls.addFlags(flags)
}

// Target fills in what the flags left out from the environment's settings. A TLS flag makes HTTPS the default.
func (f *Flags) Target(setting func(name string) string) (t Target, err error) {
	t = Target{Address: cmp.Or(f.address, setting("ADDR"), defaultHost), Token: strings.TrimSpace(cmp.Or(f.token, setting("TOKEN")))}
	switch {
	case strings.Contains(t.Address, "://"):
	case f.tls != tlsOptions{}:
		t.Address = "https://" + t.Address
	default:
		t.Address = "http://" + t.Address
	}
	if strings.HasPrefix(strings.ToLower(t.Address), "https://") {
		t.TLS, err = f.tls.orSettings(setting).config()
	}
	return t, err
}

// Client sends nothing, so it needs no agent to be running.
func (t Target) Client() (*api.Client, error) {
	client, err := api.NewClient(&api.Config{Address: t.Address, SecretID: t.Token, HttpClient: httpsClient(t.TLS)})
	if err != nil {
		return nil, fmt.Errorf("%q is not an agent's address, such as %s", t.ShownAddress(), defaultAddress)
	}
	return client, nil
}

// ShownAddress leaves out any password for a proxy.
func (t Target) ShownAddress() string {
	if at := strings.LastIndex(t.Address, "@"); at >= 0 {
		scheme, _, _ := strings.Cut(t.Address, "://")
		return scheme + "://" + t.Address[at+1:]
	}
	return t.Address
}
