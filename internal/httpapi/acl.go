package httpapi

import (
	"cmp"
	"errors"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func needingACL(routes []route) []route {
	for i, r := range routes {
		routes[i].handle = func(c *call) error {
			if on, err := c.Server.ACLEnabled(c.ctx); !on {
				return cmp.Or(err, acl.ErrDisabled)
			}
			c.w.Header().Set("Cache-Control", "no-store")
			return r.handle(c)
		}
	}
	return routes
}

func bootstrapACL(c *call) error {
	var req api.BootstrapRequest
	if err := c.decodeOptional(&req); err != nil {
		return err
	}
	issued, err := c.Server.BootstrapACL(c.ctx, req.BootstrapSecret)
	return c.replyToken(&issued.ACLToken, issued.Secret, err)
}

func listPolicies(c *call) error {
	return serveList(c, state.TopicAccess(), func(st *state.Snapshot) listing[string, *structs.ACLPolicy] {
		l, caller := byName(st.Policies, func(p *structs.ACLPolicy) string { return p.Name }, c.query.Get("prefix")), c.caller()
		l.keep = func(p *structs.ACLPolicy) bool { return caller.SeesPolicy(p.Name) }
		l.entry = func(p *structs.ACLPolicy) any { return wire.FromPolicyStub(p) }
		return l
	})
}

func listOwnPolicies(c *call) error {
	if _, err := c.read(state.TopicAccess()); err != nil {
		return err
	}
	return replyList(c, c.caller().Policies, wire.FromPolicyStub)
}

func readPolicy(c *call) error {
	st, err := c.read(state.TopicAccess())
	if err != nil {
		return err
	}
	if policy := st.Policy(c.id); policy != nil {
		return c.reply(wire.FromPolicy(policy))
	}
	return c.notFound("ACL policy")
}

func putPolicy(c *call) error {
	var req api.ACLPolicy
	badBody := c.decode(maxOtherBody, &req)
	if err := cmp.Or(badBody, c.checkID("Name", req.Name)); err != nil {
		return err
	}
	req.Name = c.id
	receipt, err := c.Server.PutPolicy(c.ctx, wire.ToPolicy(&req))
	return replyReceipt(c, receipt, err, wire.FromPolicyReceipt)
}

func deletePolicy(c *call) error { return c.acknowledge(c.Server.DeletePolicy(c.ctx, c.id)) }

func listTokens(c *call) error {
	return serveList(c, state.TopicAccess(), func(st *state.Snapshot) listing[string, *structs.ACLToken] {
		l := byName(st.Tokens, func(t *structs.ACLToken) string { return t.AccessorID }, c.query.Get("prefix"))
		l.entry = func(t *structs.ACLToken) any { return wire.FromTokenStub(st, t) }
		return l
	})
}

func readToken(c *call) error {
	st, err := c.read(state.TopicAccess())
	if err != nil {
		return err
	}
	if token := st.Token(c.id); token != nil {
		return c.reply(wire.FromToken(st, token, ""))
	}
	return structs.ErrNotFound.Withf("ACL token not found; give its accessor ID")
}

func readOwnToken(c *call) error {
	st, err := c.read(state.TopicAccess())
	if err != nil {
		return err
	}
	if token := c.caller().Token; token != nil {
		return c.reply(wire.FromToken(st, token, c.secret()))
	}
	return structs.ErrNotFound.Withf("ACL token not found: the request is a task's, or has no token; /v1/acl/policy/self lists its policies")
}

// putToken changes the token that the path names, unless it is given a secret that is not that token's.
func putToken(c *call) error {
	var req api.ACLToken
	badBody := c.decode(maxOtherBody, &req)
	st, err := c.current()
	if err := cmp.Or(badBody, c.checkID("AccessorID", req.AccessorID), err); err != nil {
		return err
	}
	token := wire.ToToken(&req)
	token.AccessorID = cmp.Or(token.AccessorID, c.id)
	if holder := st.TokenBySecret(req.SecretID); c.id != "" && (req.SecretID == "" || holder != nil && holder.AccessorID == c.id) {
		updated, err := c.Server.UpdateToken(c.ctx, token)
		return c.replyToken(updated, "", err)
	}
	issued, err := c.Server.CreateToken(c.ctx, token, req.SecretID)
	return c.replyToken(&issued.ACLToken, issued.Secret, err)
}

// replyToken needs no leader to name the roles, as a secret that is not shown now is lost.
func (c *call) replyToken(token *structs.ACLToken, secret string, err error) error {
	if err != nil {
		return err
	}
	st, _, err := c.Server.Read(c.ctx, state.TopicAccess(), structs.Wait{Stale: true})
	if err != nil {
		return err
	}
	c.setIndex(token.ModifyIndex)
	return c.reply(wire.FromToken(st, token, secret))
}

func deleteToken(c *call) error { return c.acknowledge(c.Server.DeleteToken(c.ctx, c.id)) }

func listRoles(c *call) error {
	return serveList(c, state.TopicAccess(), func(st *state.Snapshot) listing[string, *structs.ACLRole] {
		l, caller := byName(st.Roles, func(r *structs.ACLRole) string { return r.ID }, c.query.Get("prefix")), c.caller()
		l.keep = func(r *structs.ACLRole) bool { return caller.SeesRole(r.ID) }
		l.entry = func(r *structs.ACLRole) any { return wire.FromRole(r) }
		return l
	})
}

func readRole(c *call) error {
	wait, err := c.wait()
	if err != nil {
		return err
	}
	role, index, err := c.Server.Role(c.ctx, c.id, wait)
	if errors.Is(err, structs.ErrNotFound) {
		return c.notFound("ACL role")
	} else if err != nil {
		return err
	}
	c.setReadHeaders(index)
	return c.reply(wire.FromRole(role))
}

func putRole(c *call) error {
	var req api.ACLRole
	badBody := c.decode(maxOtherBody, &req)
	if err := cmp.Or(badBody, c.checkID("ID", req.ID)); err != nil {
		return err
	}
	req.ID = cmp.Or(req.ID, c.id)
	role, err := c.Server.PutRole(c.ctx, wire.ToRole(&req))
	if err != nil {
		return err
	}
	c.setIndex(role.ModifyIndex)
	return c.reply(wire.FromRole(role))
}

func deleteRole(c *call) error { return c.acknowledge(c.Server.DeleteRole(c.ctx, c.id)) }
