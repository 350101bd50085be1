package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
)

const (
	defaultHost    = "127.0.0.1:4646"
	defaultAddress = "http://" + defaultHost
)

// target is the agent that a command talks to, and the scope of its requests.
type target struct {
	address, namespace, region, token string
	tls                               *tls.Config // nil unless the address is HTTPS
}

// session is one command's use of an agent's HTTP API.
type session struct {
	*app
	target
	ctx     context.Context
	client  *api.Client
	verbose bool
}

// remote gives a command the flags that choose an agent, and has it run in a session.
func (a *app) remote(cmd *cobra.Command, run func(s *session, args []string) error) *cobra.Command {
	var given target
	var givenTLS tlsOptions
	flags := cmd.Flags()
	flags.StringVar(&given.address, "address", "", "`URL` of an agent (default $DROVER_ADDR, or "+defaultAddress+")")
	flags.StringVar(&given.namespace, "namespace", "", "`NAME` of the namespace, or * for all (default $DROVER_NAMESPACE)")
	flags.StringVar(&given.region, "region", "", "`NAME` of the region (default $DROVER_REGION)")
	flags.StringVar(&given.token, "token", "", "`SECRET` to send with each request (default $DROVER_TOKEN)")
	givenTLS.addFlags(flags)
	verbose := flags.Bool("verbose", false, "show IDs and details in full")
	acceptFlag(cmd, "no-color")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		to, err := a.completeTarget(given, givenTLS)
		if err != nil {
			return err
		}
		s, err := a.connect(cmd.Context(), to)
		if err != nil {
			return err
		}
		defer s.client.Close()
		s.verbose = *verbose
		return s.explain(run(s, args))
	}
	return cmd
}

// completeTarget fills in what the flags left out. A TLS flag makes HTTPS the default.
func (a *app) completeTarget(given target, givenTLS tlsOptions) (to target, err error) {
	to = target{
		address:   cmp.Or(given.address, a.setting("ADDR"), defaultHost),
		namespace: cmp.Or(given.namespace, a.setting("NAMESPACE")),
		region:    cmp.Or(given.region, a.setting("REGION")),
		token:     cmp.Or(given.token, a.setting("TOKEN")),
	}
	switch {
	case strings.Contains(to.address, "://"):
	case givenTLS != tlsOptions{}:
		to.address = "https://" + to.address
	default:
		to.address = "http://" + to.address
	}
	if strings.HasPrefix(strings.ToLower(to.address), "https://") {
		to.tls, err = givenTLS.orSettings(a.setting).config()
	}
	return to, err
}

// shownAddress leaves out any password for a proxy.
func (t target) shownAddress() string {
	if at := strings.LastIndex(t.address, "@"); at >= 0 {
		scheme, _, _ := strings.Cut(t.address, "://")
		return scheme + "://" + t.address[at+1:]
	}
	return t.address
}

// connect sends nothing, so it needs no agent to be running.
func (a *app) connect(ctx context.Context, to target) (*session, error) {
	client, err := api.NewClient(&api.Config{Address: to.address, SecretID: to.token, HttpClient: httpsClient(to.tls)})
	if err != nil {
		return nil, fmt.Errorf("%q is not an agent's address, such as %s", to.shownAddress(), defaultAddress)
	}
	return &session{app: a, target: to, ctx: ctx, client: client}, nil
}

// in returns the session with its requests sent to another namespace.
func (s *session) in(namespace string) *session {
	scoped := *s
	scoped.namespace = namespace
	return &scoped
}

func (s *session) query() *api.QueryOptions {
	return (&api.QueryOptions{Namespace: s.namespace, Region: s.region}).WithContext(s.ctx)
}

func (s *session) write() *api.WriteOptions {
	return (&api.WriteOptions{Namespace: s.namespace, Region: s.region}).WithContext(s.ctx)
}

func (s *session) interrupted() bool { return s.ctx.Err() != nil }

// command returns a command line to suggest, for the session's namespace.
func (s *session) command(words string) string {
	if s.namespace != "" && s.namespace != api.DefaultNamespace {
		words += " -namespace " + s.namespace
	}
	return "drover " + words
}

// explain puts a failed request in the user's terms.
func (s *session) explain(err error) error {
	if _, done := errors.AsType[exitCode](err); done || err == nil {
		return err
	}
	if s.interrupted() {
		return errors.New("interrupted; whatever the server has accepted goes on")
	}
	if refusal, ok := errors.AsType[api.UnexpectedResponseError](err); ok {
		return s.explainRefusal(refusal)
	}
	if mismatch := s.explainTLS(err); mismatch != nil {
		return mismatch
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return fmt.Errorf("no agent answers at %s: %w\nStart one with `drover agent -dev`, or name another with -address or DROVER_ADDR",
			s.shownAddress(), failure.Err)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("no reply from %s: %w\nCheck that the agent is still running, and that this is its HTTP address",
			s.shownAddress(), failure.Err)
	}
	return err
}

func isNotFound(err error) bool {
	refusal, ok := errors.AsType[api.UnexpectedResponseError](err)
	return ok && refusal.StatusCode() == http.StatusNotFound
}

func isForbidden(err error) bool {
	refusal, ok := errors.AsType[api.UnexpectedResponseError](err)
	return ok && refusal.StatusCode() == http.StatusForbidden
}

// explainRefusal gives the agent's reason, and what to do about it.
func (s *session) explainRefusal(refusal api.UnexpectedResponseError) error {
	reason, status := cmp.Or(strings.TrimSpace(refusal.Body()), "the agent answered "+refusal.StatusText()), refusal.StatusCode()
	aboutAccess := status == http.StatusForbidden && strings.HasPrefix(reason, "Permission denied")
	switch {
	case status == http.StatusBadRequest && strings.HasPrefix(reason, "Client sent an HTTP request to an HTTPS server"):
		return fmt.Errorf("the agent at %s uses TLS\nUse %s, and name the cluster's authority with -ca-cert or DROVER_CACERT",
			s.shownAddress(), strings.Replace(s.shownAddress(), "http", "https", 1))
	case aboutAccess && s.token == "":
		return fmt.Errorf("%s\nGive a token with -token or DROVER_TOKEN", reason)
	case aboutAccess:
		return fmt.Errorf("%s\nCheck the token that -token or DROVER_TOKEN gives, with `drover acl token self`", reason)
	case status == http.StatusTooManyRequests:
		return fmt.Errorf("%s\nThe agent is too busy for this request; try again in a moment", reason)
	case status == http.StatusServiceUnavailable && strings.HasPrefix(reason, "No cluster leader"):
		return fmt.Errorf("%s\nAn election takes seconds. If this lasts, see which servers are missing with `drover server members`", reason)
	case status == http.StatusServiceUnavailable:
		return fmt.Errorf("%s\nThis may pass; try again in a moment", reason)
	}
	return errors.New(reason)
}
