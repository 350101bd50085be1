package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/drover-sched/drover/internal/cli/connection"
)

// session is one command's use of an agent's HTTP API. It never changes: in and
// until return copies, so that goroutines may share one.
type session struct {
	*app
	ctx               context.Context
	target            connection.Target
	client            *api.Client
	namespace, region string
	verbose, stale    bool
}

// sessionFlags choose an agent and a scope. Every remote command has them.
type sessionFlags struct {
	target            connection.Flags
	namespace, region string
	verbose, stale    bool
}

func (f *sessionFlags) addTo(flags *pflag.FlagSet) {
	f.target.AddTo(flags)
	flags.StringVar(&f.namespace, "namespace", "", "`NAME` of the namespace, or * for all (default $DROVER_NAMESPACE)")
	flags.StringVar(&f.region, "region", "", "`NAME` of the region (default $DROVER_REGION)")
	flags.BoolVar(&f.stale, "stale", false, "read the answering server's own copy of the state, even with no leader")
	flags.BoolVar(&f.verbose, "verbose", false, "show IDs and details in full")
}

// remote gives a command the flags that choose an agent, and has it run in a session.
func (a *app) remote(cmd *cobra.Command, run func(s *session, args []string) error) *cobra.Command {
	shared := pflag.NewFlagSet("", pflag.ContinueOnError)
	a.flags.addTo(shared)
	shared.VisitAll(func(flag *pflag.Flag) { flag.Annotations = map[string][]string{sharedFlag: nil} })
	cmd.Flags().AddFlagSet(shared)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := a.open(cmd.Context())
		if err != nil {
			return err
		}
		defer s.client.Close()
		return s.explainFor(cmd, run(s, args))
	}
	return cmd
}

// open starts the session that the flags and the environment ask for.
func (a *app) open(ctx context.Context) (*session, error) {
	target, err := a.flags.target.Target(a.setting)
	if err != nil {
		return nil, err
	}
	s, err := a.connect(ctx, target)
	if err != nil {
		return nil, err
	}
	s.namespace, s.region = cmp.Or(a.flags.namespace, a.setting("NAMESPACE")), cmp.Or(a.flags.region, a.setting("REGION"))
	s.verbose, s.stale = a.flags.verbose, a.flags.stale
	return s, nil
}

func (a *app) connect(ctx context.Context, target connection.Target) (*session, error) {
	client, err := target.Client()
	return &session{app: a, ctx: ctx, target: target, client: client}, err
}

// until returns the session with its requests ended by another context.
func (s *session) until(ctx context.Context) *session {
	scoped := *s
	scoped.ctx = ctx
	return &scoped
}

// in returns the session with its requests sent to another namespace.
func (s *session) in(namespace string) *session {
	scoped := *s
	scoped.namespace = namespace
	return &scoped
}

func (s *session) query() *api.QueryOptions {
	return (&api.QueryOptions{Namespace: s.namespace, Region: s.region, AllowStale: s.stale}).WithContext(s.ctx)
}

func (s *session) write() *api.WriteOptions {
	return (&api.WriteOptions{Namespace: s.namespace, Region: s.region}).WithContext(s.ctx)
}

func (s *session) interrupted() bool { return s.ctx.Err() != nil }

// command returns a command line to suggest, for the session's namespace.
func (s *session) command(line string) string {
	if s.namespace != "" && s.namespace != api.DefaultNamespace {
		line += " -namespace " + s.namespace
	}
	return "drover " + line
}

// explain puts a failed request in the user's terms.
func (s *session) explain(err error) error {
	if _, done := errors.AsType[exitCode](err); done || err == nil {
		return err
	}
	if s.interrupted() {
		return errors.New("interrupted; whatever the server has accepted goes on")
	}
	return s.target.Explain(err)
}

// explainFor also sends one who asked for a missing record to the list command next to theirs.
func (s *session) explainFor(cmd *cobra.Command, err error) error {
	if isNoMatch(err) && s.lacksNamespace() {
		return fmt.Errorf("%w\n%s", err, s.noNamespaceText())
	}
	explained := s.explain(err)
	if list := subcommand(cmd.Parent(), "list"); list != nil && list != cmd && connection.IsNotFound(err) && strings.Contains(explained.Error(), "not found") {
		return fmt.Errorf("%w\n`%s` shows what there is", explained, s.command(commandName(list)))
	}
	return explained
}

// lacksNamespace is for when nothing was found, as a namespace that does not exist reads like an empty one.
func (s *session) lacksNamespace() bool {
	if s.namespace == "" || s.namespace == api.DefaultNamespace || s.namespace == api.AllNamespacesNamespace {
		return false
	}
	_, _, err := s.client.Namespaces().Info(s.namespace, s.query())
	return connection.IsNotFound(err)
}

func (s *session) noNamespaceText() string {
	return fmt.Sprintf("There is no namespace %q; `drover namespace list` shows what there is", s.namespace)
}

// doubtNamespace warns if a list is empty because its namespace does not exist.
func (s *session) doubtNamespace(listed int) {
	if listed == 0 && s.lacksNamespace() {
		s.warn(s.noNamespaceText())
	}
}
