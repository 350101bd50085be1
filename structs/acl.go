package structs

import "time"

// AnonymousPolicy names the policy for requests that carry no token.
const AnonymousPolicy = "anonymous"

// ACLPolicy is a named set of rights.
type ACLPolicy struct {
	Name        string
	Description string
	Rules       string // in Nomad's policy language, as HCL or JSON
	// Workloads, unless zero, also gives the policy to the tasks that it covers.
	Workloads Workload

	CreateIndex uint64
	ModifyIndex uint64
}

// Workload names a task or, with its last fields left empty, all those of a
// group, a job or a namespace. The children of a job go by their parent's ID.
type Workload struct {
	Namespace, Job, Group, Task string
}

// WorkloadOf names a task of an allocation.
func WorkloadOf(alloc *Allocation, task string) Workload {
	w := Workload{alloc.Job.Namespace, alloc.Job.ID, alloc.Group, task}
	if origin := alloc.Job.Origin; origin != nil {
		w.Job = origin.ParentID
	}
	return w
}

// Covers reports whether a task is among those named.
func (w Workload) Covers(task Workload) bool {
	within := func(scope, name string) bool { return scope == "" || scope == name }
	return w.Namespace == task.Namespace && within(w.Job, task.Job) && within(w.Group, task.Group) && within(w.Task, task.Task)
}

// ACLRole is a named set of policies.
type ACLRole struct {
	ID          string // empty for a new role
	Name        string
	Description string
	Policies    []string

	CreateIndex uint64
	ModifyIndex uint64
}

// TokenType says where a token's rights come from.
type TokenType string

// The types of token.
const (
	TokenClient     TokenType = "client"     // has those of its policies and roles
	TokenManagement TokenType = "management" // has all
)

// ACLToken is all of a token but its secret, of which a cluster keeps only a hash.
type ACLToken struct {
	AccessorID string // names it, and gives no rights
	Name       string
	Type       TokenType
	Policies   []string // by name; they need not exist yet
	Roles      []string // by ID; a request may also give names
	Global     bool     // has no effect, as a cluster is one region

	// A new token may be given one of these, and then expires. Neither can be changed.
	TTL     time.Duration
	Expires time.Time

	CreateTime  time.Time
	CreateIndex uint64
	ModifyIndex uint64
}

// Expired reports whether the token's time is over.
func (t *ACLToken) Expired(now time.Time) bool { return !t.Expires.IsZero() && !now.Before(t.Expires) }

// IssuedToken is a new token. Its secret is never shown again.
type IssuedToken struct {
	ACLToken
	Secret string
}

// Bearer is whom a secret stands for: a token, a task, or with neither, nobody.
type Bearer struct {
	Token    *ACLToken
	Task     *TaskRef
	Policies []*ACLPolicy // all that apply, however they were given
}

// TaskRef names a task of an allocation.
type TaskRef struct {
	AllocID, Task string
}

// AgentRequest is something that is asked of a node's own process, which its
// server is to judge. It is a Call or, without one, about the process itself.
type AgentRequest struct {
	Token string
	Call  NodeCall
	Debug bool // it would profile the process, and not just read its metrics
	Hold  bool // it is being answered already, and the node waits to hear when that must stop
}
