package acl

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/drover-sched/drover/client/mtls"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Credentials is what a request has shown.
type Credentials struct {
	Secret      string           // of a token; empty for an anonymous request
	Task        *structs.TaskRef // in place of a secret, if the request is proven to be a task's
	Certificate mtls.Role
}

// maxCached bounds the sets of policies that are kept compiled.
const maxCached = 4096

// Resolver finds callers' rights, and keeps them compiled until a policy, role or
// token changes. Its zero value is ready, and it is safe for concurrent use.
type Resolver struct {
	mu     sync.Mutex
	index  uint64
	cached map[holder]holding
}

// holder has policies: a token, a task, or with neither, the anonymous.
type holder struct {
	accessorID string
	workload   structs.Workload
}

type holding struct {
	policies []*structs.ACLPolicy
	rights   *rights
}

// Resolve never fails: credentials that are of no use give a caller with no rights, whose refusals say why.
func (r *Resolver) Resolve(st *state.Snapshot, shown Credentials, now time.Time) *Caller {
	c := &Caller{certificate: shown.Certificate, rights: &rights{}}
	var who holder
	switch {
	case shown.Task != nil:
		alloc := st.Allocation(shown.Task.AllocID)
		if alloc == nil || alloc.Finished() {
			c.fault = structs.ErrDenied.Withf("Permission denied: the workload token's allocation has finished")
			return c
		}
		c.Task, c.workload = shown.Task, workloadOf(alloc, shown.Task.Task)
		if len(tasksNamed(st, alloc, c.workload.Task)) == 0 { // A node can name only tasks that there are.
			c.workload.Task = ""
		}
		who.workload = c.workload
	case shown.Secret != "":
		token := st.TokenBySecret(shown.Secret)
		if c.fault = checkToken(token, now); c.fault != nil {
			return c
		}
		c.Token, who.accessorID = token, token.AccessorID
	}
	held := r.holdingOf(st, who)
	c.Policies, c.rights = held.policies, held.rights
	return c
}

// checkToken uses the words that Nomad's clients look for.
func checkToken(token *structs.ACLToken, now time.Time) error {
	switch {
	case token == nil:
		return structs.ErrDenied.Withf("Permission denied: ACL token not found")
	case token.Expired(now):
		return structs.ErrDenied.Withf("Permission denied: ACL token expired at %s", token.Expires.Format(time.RFC3339))
	}
	return nil
}

func (r *Resolver) holdingOf(st *state.Snapshot, who holder) holding {
	index := st.IndexOf(state.TopicAccess())
	r.mu.Lock()
	held, found := r.cached[who]
	found = found && index == r.index
	r.mu.Unlock()
	if found {
		return held
	}
	held = hold(who.policies(st))

	r.mu.Lock()
	defer r.mu.Unlock()
	if index > r.index || len(r.cached) >= maxCached {
		r.index, r.cached = index, map[holder]holding{}
	}
	if index == r.index {
		r.cached[who] = held
	}
	return held
}

func (who holder) policies(st *state.Snapshot) (policies []*structs.ACLPolicy) {
	for _, name := range who.policyNames(st) {
		if policy := st.Policy(name); policy != nil {
			policies = append(policies, policy)
		}
	}
	return policies
}

func (who holder) policyNames(st *state.Snapshot) (names []string) {
	switch {
	case who.accessorID != "":
		token := st.Token(who.accessorID)
		names = slices.Clone(token.Policies)
		for _, id := range token.Roles {
			if role := st.Role(id); role != nil {
				names = append(names, role.Policies...)
			}
		}
	case who.workload != structs.Workload{}:
		for policy := range st.Policies("") {
			if covers(policy.Workloads, who.workload) {
				names = append(names, policy.Name)
			}
		}
	default:
		names = []string{structs.AnonymousPolicy}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// hold gives no rights at all if a policy cannot be read, as one that a newer release stored might deny.
func hold(policies []*structs.ACLPolicy) holding {
	var grants []grant
	for _, policy := range policies {
		parsed, err := Parse(policy.Rules)
		if err != nil {
			return holding{policies, &rights{}}
		}
		grants = append(grants, parsed.grants...)
	}
	return holding{policies, compile(grants)}
}

// refusef says that the caller lacks something.
func (c *Caller) refusef(format string, args ...any) error {
	lack := fmt.Sprintf(format, args...)
	switch w := c.workload; {
	case c.fault != nil:
		return c.fault
	case c.Task != nil:
		return structs.ErrDenied.Withf("Permission denied: task %q of job %q lacks %s; attach a policy that gives it to the job", w.Task, w.Job, lack)
	case c.Token == nil:
		return structs.ErrDenied.Withf("Permission denied: the request has no token, and needs %s", lack)
	}
	return structs.ErrDenied.Withf("Permission denied: the token lacks %s", lack)
}
