package httpapi

import (
	"context"
	"slices"
	"strings"

	"github.com/drover-sched/drover/client/mtls"
	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// newGate returns nil unless there is a server, and it has access control on.
func newGate(s *server.Server) *gate.Gate {
	if s == nil {
		return nil
	}
	if on, _ := s.ACLEnabled(context.Background()); !on { // In process it cannot fail.
		return nil
	}
	return gate.New(s)
}

// admit holds a call to its route's rule, and gives it the context that ends with its rights.
func (h *handler) admit(c *call, r route) error {
	if h.gate == nil && c.Server != nil {
		return nil
	}
	needs, declared := rules[endpoint{r.method, r.pattern}]
	if !declared {
		return acl.ErrUndeclared
	}
	judge := h.judgeHere
	if c.Server == nil {
		judge = judgeByServer
	}
	ctx, err := judge(c, needs, r.method == get)
	if err == nil {
		c.ctx = ctx
	}
	return err
}

func (h *handler) judgeHere(c *call, needs need, reads bool) (context.Context, error) {
	rule := needs.rule(c)
	if rule == nil {
		return c.ctx, nil
	}
	stale, _ := c.stale() // The route complains of a bad value, if it takes one.
	return h.gate.Admit(c.ctx, gate.Request{
		Secret: c.secret(), Certificate: c.certificate(), Rule: rule, Reads: reads, Stale: stale, Leaderless: needs.leaderless,
	})
}

// judgeByServer is for an agent that has none of its own.
func judgeByServer(c *call, needs need, reads bool) (context.Context, error) {
	switch {
	case needs.ofAgent != nil:
	case needs.rule(c) == nil:
		return c.ctx, nil
	default:
		return nil, acl.ErrUndeclared
	}
	request := needs.ofAgent(c)
	request.Token, request.Hold = c.secret(), reads
	return c.Agent.Admit(c.ctx, request)
}

func (c *call) secret() string {
	if secret := c.r.Header.Get("X-Nomad-Token"); secret != "" {
		return secret
	}
	if scheme, secret, _ := strings.Cut(c.r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret)
	}
	return ""
}

// certificate returns the role that the caller has proved, or "".
func (c *call) certificate() mtls.Role {
	if c.r.TLS == nil || len(c.r.TLS.VerifiedChains) == 0 {
		return ""
	}
	for _, role := range []mtls.Role{mtls.RoleServer, mtls.RoleNode} {
		if slices.Contains(c.r.TLS.VerifiedChains[0][0].DNSNames, role.Name(c.Server.Region())) {
			return role
		}
	}
	return mtls.RoleUser
}

// caller says what a list may show. Ask for it after the state is read, as rights may change during a wait.
func (c *call) caller() *acl.Caller { return gate.CallerOf(c.ctx) }

// require holds a call to a rule that depends on its body.
func (c *call) require(rule acl.Rule) error { return gate.Require(c.ctx, rule) }

// endpoint is what a rule is for.
type endpoint struct {
	method  method
	pattern string
}

// need is what a route needs of its caller.
type need struct {
	rule       func(*call) acl.Rule             // it returns nil if a call needs no token
	ofAgent    func(*call) structs.AgentRequest // for a route that an agent without a server has too
	leaderless bool                             // as in a [gate.Request]
}

func depends(rule func(*call) acl.Rule) need { return need{rule: rule} }

func always(rule acl.Rule) need { return depends(func(*call) acl.Rule { return rule }) }

// inNamespace is for a route on one thing in the namespace that the query names.
func inNamespace(wanted acl.Capability) need {
	return depends(func(c *call) acl.Rule { return acl.In(c.namespace(), wanted) })
}

// across is for a list, which must leave out the namespaces that lack the capability.
func across(wanted acl.Capability) need {
	return depends(func(c *call) acl.Rule { return acl.Across(c.namespace(), wanted) })
}

// on is for a route on the record that the path names.
func on(rule func(string, acl.Capability) acl.Rule, wanted acl.Capability) need {
	return named(func(id string) acl.Rule { return rule(id, wanted) })
}

func named(rule func(string) acl.Rule) need {
	return depends(func(c *call) acl.Rule { return rule(c.id) })
}

func ofAgent(request func(*call) structs.AgentRequest) need {
	return need{rule: func(c *call) acl.Rule { return acl.OnAgent(request(c)) }, ofAgent: request}
}

// ofProcess is for a route about the agent's own process, which needs no leader.
func ofProcess(request structs.AgentRequest) need {
	return leaderless(ofAgent(func(*call) structs.AgentRequest { return request }))
}

func ofAllocation(m structs.NodeMethod) need {
	return ofAgent(func(c *call) structs.AgentRequest {
		return structs.AgentRequest{Call: structs.NodeCall{Method: m, AllocID: c.id}}
	})
}

// ofNode names none, as a right on nodes is on them all.
func ofNode(m structs.NodeMethod) need {
	return ofAgent(func(*call) structs.AgentRequest { return structs.AgentRequest{Call: structs.NodeCall{Method: m}} })
}

func leaderless(n need) need {
	n.leaderless = true
	return n
}
