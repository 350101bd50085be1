package structs

import "time"

// AnonymousPolicy names the policy for requests that carry no token.
const AnonymousPolicy = "anonymous"

// ACLPolicy is a named set of rights.
type ACLPolicy struct {
	Name        string // 1 to 128 letters, digits and dashes
	Description string // for people
	Rules       string // in Nomad's policy language, as HCL or JSON
	// Workloads, unless zero, also gives the policy to the tasks that it covers.
	Workloads Workload

	CreateIndex uint64 // of the change that created it
	ModifyIndex uint64 // of the last change to it
}

// Workload names a task or, with its last fields left empty, all those of a
// group, a job or a namespace. The children of a job go by their parent's ID.
type Workload struct {
	Namespace, Job, Group, Task string // each needs those before it
}

// ACLRole is a named set of policies.
type ACLRole struct {
	ID          string   // empty for a new role
	Name        string   // unique; 1 to 128 letters, digits and dashes
	Description string   // for people
	Policies    []string // by name; at least one

	CreateIndex uint64 // of the change that created it
	ModifyIndex uint64 // of the last change to it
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
	AccessorID string    // names it, and gives no rights
	Name       string    // for people; it need not be unique
	Type       TokenType // required
	Policies   []string  // by name; they need not exist yet
	Roles      []string  // by ID; a request may also give names
	Global     bool      // has no effect, as a cluster is one region

	// A new token may be given one of these, and then expires. Neither can be changed.
	TTL     time.Duration // how long it lasts from its creation
	Expires time.Time     // when it ends

	CreateTime  time.Time // when it was created
	CreateIndex uint64    // of the change that created it
	ModifyIndex uint64    // of the last change to it
}

// Expired reports whether the token's time is over.
func (t *ACLToken) Expired(now time.Time) bool { return !t.Expires.IsZero() && !now.Before(t.Expires) }

// IssuedToken is a new token. Its secret is never shown again.
type IssuedToken struct {
	ACLToken
	Secret string // what its holder sends with each request
}

// Bearer is the identity behind a secret: an ACL token or a task. With neither, the caller is anonymous.
type Bearer struct {
	Token    *ACLToken    // nil unless the secret is an ACL token's
	Task     *TaskRef     // nil unless it is a workload token
	Policies []*ACLPolicy // all that apply, however they were given
}

// TaskRef names a task of an allocation.
type TaskRef struct {
	AllocID, Task string // the allocation's ID in full, and the task's name
}

// AgentRequest describes a request that reached a node's own HTTP API, so that
// the node's server can say whether its token allows it.
type AgentRequest struct {
	Token string   // the caller's secret
	Call  NodeCall // what is asked; zero for a request about the node's process itself
	Debug bool     // it would profile the process, and not just read its metrics
	Hold  bool     // it is being answered already, and the node waits to hear when that must stop
}
