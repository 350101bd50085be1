package gate

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// watchAfter spares the many short requests a watch of their own.
const watchAfter = 100 * time.Millisecond

// pass is a request that has been admitted. It travels in the request's context.
type pass struct {
	gate     *Gate
	outer    context.Context // the request's, without the pass
	shown    acl.Credentials
	rule     acl.Rule
	reads    bool
	caughtUp bool

	mu     sync.Mutex
	index  uint64      // of the newest state that it was judged by
	caller *acl.Caller // as of that
}

type passKey struct{}

func passOf(ctx context.Context) *pass {
	p, _ := ctx.Value(passKey{}).(*pass)
	return p
}

func (p *pass) judge(st *state.Snapshot) error {
	caller := p.gate.resolver.Resolve(st, p.shown, time.Now())
	p.mu.Lock()
	if st.Index() >= p.index {
		p.index, p.caller = st.Index(), caller
	}
	p.mu.Unlock()
	return p.rule(caller, st)
}

func (p *pass) attach() context.Context {
	ctx := context.WithValue(p.outer, passKey{}, p)
	if !p.reads {
		return ctx
	}
	ctx, end := context.WithCancelCause(ctx)
	time.AfterFunc(watchAfter, func() {
		if task := p.shown.Task; task != nil {
			go func() { end(p.watch(state.TopicAllocation(task.AllocID))) }()
		}
		end(p.watch(state.TopicAccess()))
	})
	return ctx
}

// watch judges the request at each change to a topic, and when its token expires.
// It returns a refusal, or why the request has ended otherwise.
func (p *pass) watch(topic state.Topic) error {
	for wait := (structs.Wait{Stale: true}); ; {
		st, index, err := p.gate.server.Read(p.outer, topic, wait)
		if err == nil {
			err = p.judge(st)
		}
		if err != nil {
			return err
		}
		wait.After = index
		if token := p.latestCaller().Token; token != nil && !token.Expires.IsZero() {
			wait.Timeout = max(time.Until(token.Expires), time.Millisecond)
		}
	}
}

func (p *pass) latestCaller() *acl.Caller {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.caller
}

// CallerOf returns the caller of a request. It returns nil if no gate has judged the request,
// as for a call in the server's own process. A nil caller has every right.
func CallerOf(ctx context.Context) *acl.Caller {
	if p := passOf(ctx); p != nil {
		return p.latestCaller()
	}
	return nil
}

// CaughtUp reports whether a request only reads, and the server has caught up for it already.
func CaughtUp(ctx context.Context) bool {
	p := passOf(ctx)
	return p != nil && p.caughtUp
}

// Again judges a read by the state that is about to answer it, so that nothing
// that came after its rights ended is ever shown.
func Again(ctx context.Context, st *state.Snapshot) error {
	if p := passOf(ctx); p != nil && p.reads {
		return p.judge(st)
	}
	return nil
}

// Require holds a request to a further rule, which could not be known before its body was read.
func Require(ctx context.Context, rule acl.Rule) error {
	p := passOf(ctx)
	if p == nil {
		return nil
	}
	st, _, err := p.gate.server.Read(p.outer, state.TopicAccess(), structs.Wait{Stale: true})
	if err != nil {
		return err
	}
	return rule(p.gate.resolver.Resolve(st, p.shown, time.Now()), st)
}

// Explain replaces the error of a request that was cut short with the refusal that did it, if one did.
func Explain(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); err != nil && errors.Is(cause, structs.ErrDenied) {
		return cause
	}
	return err
}
