// Package gate holds requests to the rules of package acl, for HTTP and RPC alike.
// It gives them a state that is new enough and the time, and ends a request that
// outlasts its rights.
package gate

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/drover-sched/drover/client/mtls"
	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// WorkloadPrefix begins the tokens of tasks.
const WorkloadPrefix = "task."

// Server is what a gate needs of one.
type Server interface {
	Read(context.Context, state.Topic, structs.Wait) (*state.Snapshot, uint64, error)
	VerifyWorkloadToken(ctx context.Context, token string) (structs.TaskRef, error)
	Leader() string
}

// Gate judges the requests that one server takes. It is safe for concurrent use.
type Gate struct {
	server   Server
	resolver acl.Resolver
}

// New returns the gate of a server that has access control on.
func New(server Server) *Gate { return &Gate{server: server} }

// Request is what a gate is told of one.
type Request struct {
	Secret      string
	Certificate mtls.Role
	Rule        acl.Rule

	// Reads says that it commits nothing. It is then judged for as long as it lasts,
	// whereas a write that was let in is seen through.
	Reads bool
	// Stale lets this server's own state admit it.
	Stale bool
	// Leaderless is Stale, but only while there is no leader to ask.
	Leaderless bool
}

// Admit returns a refusal, or the context to serve a request under. The one that it
// is given must end with the request.
func (g *Gate) Admit(ctx context.Context, r Request) (context.Context, error) {
	leaderless := r.Leaderless && g.server.Leader() == ""
	stale := r.Stale && r.Reads || leaderless
	p, err := g.judge(ctx, r, structs.Wait{Stale: stale})
	if errors.Is(err, structs.ErrUnavailable) { // It has tried to catch up already, and says why no stale answer will do.
		return nil, err
	}
	// The token, its policy or the record may be newer than what this server has.
	if err != nil && stale && !leaderless && (r.Secret != "" || errors.Is(err, structs.ErrNotFound)) {
		p, err = g.judge(ctx, r, structs.Wait{})
	}
	if err != nil {
		return nil, err
	}
	return p.attach(), nil
}

func (g *Gate) judge(ctx context.Context, r Request, wait structs.Wait) (*pass, error) {
	st, _, err := g.server.Read(ctx, state.TopicAccess(), wait)
	if err != nil {
		return nil, err
	}
	p := &pass{gate: g, outer: ctx, rule: r.Rule, reads: r.Reads, caughtUp: r.Reads && !wait.Stale}
	if p.shown, err = g.credentials(ctx, r); err != nil {
		return nil, err
	}
	return p, p.judge(st)
}

// credentials leaves a forged workload token to fail as any unknown secret does.
func (g *Gate) credentials(ctx context.Context, r Request) (acl.Credentials, error) {
	shown := acl.Credentials{Secret: r.Secret, Certificate: r.Certificate}
	if !strings.HasPrefix(r.Secret, WorkloadPrefix) {
		return shown, nil
	}
	switch task, err := g.server.VerifyWorkloadToken(ctx, r.Secret); {
	case err == nil:
		shown.Task = &task
	case !errors.Is(err, structs.ErrDenied):
		return shown, err
	}
	return shown, nil
}

// Task returns a task as a caller, for a request that its node has vouched for.
func (g *Gate) Task(st *state.Snapshot, task structs.TaskRef) *acl.Caller {
	return g.resolver.Resolve(st, acl.Credentials{Task: &task}, time.Now())
}
