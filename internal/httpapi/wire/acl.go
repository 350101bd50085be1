package wire

import (
	"cmp"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// FromPolicy returns a policy's JSON shape.
func FromPolicy(p *structs.ACLPolicy) *api.ACLPolicy {
	out := &api.ACLPolicy{Name: p.Name, Description: p.Description, Rules: p.Rules, CreateIndex: p.CreateIndex, ModifyIndex: p.ModifyIndex}
	if w := p.Workloads; w != (structs.Workload{}) {
		out.JobACL = &api.JobACL{Namespace: w.Namespace, JobID: w.Job, Group: w.Group, Task: w.Task}
	}
	return out
}

// FromPolicyStub returns a policy's shape in a list.
func FromPolicyStub(p *structs.ACLPolicy) *api.ACLPolicyListStub {
	return &api.ACLPolicyListStub{
		Name: p.Name, Description: p.Description, JobACL: FromPolicy(p).JobACL, CreateIndex: p.CreateIndex, ModifyIndex: p.ModifyIndex,
	}
}

// ToPolicy converts a policy that was sent.
func ToPolicy(in *api.ACLPolicy) structs.ACLPolicy {
	policy := structs.ACLPolicy{Name: in.Name, Description: in.Description, Rules: in.Rules}
	if w := in.JobACL; w != nil {
		policy.Workloads = structs.Workload{Namespace: w.Namespace, Job: w.JobID, Group: w.Group, Task: w.Task}
	}
	return policy
}

// PolicyReceipt answers the writing of a policy. Nomad's answer is empty.
type PolicyReceipt struct {
	Warnings []string
}

// FromPolicyReceipt returns the answer to the writing of a policy.
func FromPolicyReceipt(receipt structs.Receipt) (out PolicyReceipt) {
	for _, warning := range receipt.Warnings {
		out.Warnings = append(out.Warnings, warning.String())
	}
	return out
}

// FromToken returns a token's JSON shape, without the roles that have been deleted.
func FromToken(st *state.Snapshot, t *structs.ACLToken, secret string) *api.ACLToken {
	out := &api.ACLToken{
		AccessorID: t.AccessorID, SecretID: secret, Name: t.Name, Type: string(t.Type), Policies: t.Policies, Global: t.Global,
		CreateTime: t.CreateTime, ExpirationTTL: t.TTL, CreateIndex: t.CreateIndex, ModifyIndex: t.ModifyIndex,
	}
	if !t.Expires.IsZero() {
		out.ExpirationTime = &t.Expires
	}
	for _, id := range t.Roles {
		if role := st.Role(id); role != nil {
			out.Roles = append(out.Roles, &api.ACLTokenRoleLink{ID: id, Name: role.Name})
		}
	}
	return out
}

// FromTokenStub returns a token's shape in a list.
func FromTokenStub(st *state.Snapshot, token *structs.ACLToken) *api.ACLTokenListStub {
	t := FromToken(st, token, "")
	return &api.ACLTokenListStub{
		AccessorID: t.AccessorID, Name: t.Name, Type: t.Type, Policies: t.Policies, Roles: t.Roles, Global: t.Global,
		CreateTime: t.CreateTime, ExpirationTime: t.ExpirationTime, CreateIndex: t.CreateIndex, ModifyIndex: t.ModifyIndex,
	}
}

// ToToken converts a token that was sent, but for its secret.
func ToToken(in *api.ACLToken) structs.ACLToken {
	token := structs.ACLToken{
		AccessorID: in.AccessorID, Name: in.Name, Type: structs.TokenType(in.Type), Policies: in.Policies, Global: in.Global, TTL: in.ExpirationTTL,
	}
	if in.ExpirationTime != nil {
		token.Expires = *in.ExpirationTime
	}
	for _, link := range in.Roles {
		link = cmp.Or(link, &api.ACLTokenRoleLink{})
		token.Roles = append(token.Roles, cmp.Or(link.ID, link.Name))
	}
	return token
}

// FromRole returns a role's JSON shape, which is the same in a list.
func FromRole(r *structs.ACLRole) *api.ACLRole {
	out := &api.ACLRole{ID: r.ID, Name: r.Name, Description: r.Description, CreateIndex: r.CreateIndex, ModifyIndex: r.ModifyIndex}
	for _, name := range r.Policies {
		out.Policies = append(out.Policies, &api.ACLRolePolicyLink{Name: name})
	}
	return out
}

// ToRole converts a role that was sent.
func ToRole(in *api.ACLRole) structs.ACLRole {
	role := structs.ACLRole{ID: in.ID, Name: in.Name, Description: in.Description}
	for _, link := range in.Policies {
		role.Policies = append(role.Policies, cmp.Or(link, &api.ACLRolePolicyLink{}).Name)
	}
	return role
}
