package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
)

const defaultAddress = "http://127.0.0.1:4646"

// target is the agent that a command talks to, and the scope of its requests.
type target struct {
	address, namespace, region, token string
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
	flags := cmd.Flags()
	flags.StringVar(&given.address, "address", "", "`URL` of an agent (default $DROVER_ADDR, or "+defaultAddress+")")
	flags.StringVar(&given.namespace, "namespace", "", "`NAME` of the namespace, or * for all (default $DROVER_NAMESPACE)")
	flags.StringVar(&given.region, "region", "", "`NAME` of the region (default $DROVER_REGION)")
	flags.StringVar(&given.token, "token", "", "`SECRET` to send with each request (default $DROVER_TOKEN)")
	verbose := flags.Bool("verbose", false, "show IDs and details in full")
	acceptFlag(cmd, "no-color")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := a.connect(cmd.Context(), target{
			address:   cmp.Or(given.address, a.setting("ADDR"), defaultAddress),
			namespace: cmp.Or(given.namespace, a.setting("NAMESPACE")),
			region:    cmp.Or(given.region, a.setting("REGION")),
			token:     cmp.Or(given.token, a.setting("TOKEN")),
		})
		if err != nil {
			return err
		}
		defer s.client.Close()
		s.verbose = *verbose
		return s.explain(run(s, args))
	}
	return cmd
}

// connect sends nothing, so it needs no agent to be running.
func (a *app) connect(ctx context.Context, to target) (*session, error) {
	if !strings.Contains(to.address, "://") {
		to.address = "http://" + to.address
	}
	client, err := api.NewClient(&api.Config{Address: to.address, SecretID: to.token})
	if err != nil {
		return nil, fmt.Errorf("%q is not an agent's address, such as %s", to.address, defaultAddress)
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
		return errors.New(cmp.Or(strings.TrimSpace(refusal.Body()), "the agent answered "+refusal.StatusText()))
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return fmt.Errorf("no agent answers at %s: %w\nStart one with `drover agent -dev`, or name another with -address or DROVER_ADDR",
			s.address, failure.Err)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("no reply from %s: %w\nCheck that the agent is still running, and that this is its HTTP address",
			s.address, failure.Err)
	}
	return err
}
