package state

import "github.com/drover-sched/drover/structs"

// PutPolicy creates or replaces an ACL policy.
type PutPolicy struct {
	Policy structs.ACLPolicy // its indexes are set as it is stored
}

func (c PutPolicy) apply(w *Writer) {
	policy := c.Policy
	policy.CreateIndex, policy.ModifyIndex = w.Index(), w.Index()
	if old := w.Policy(policy.Name); old != nil {
		policy.CreateIndex = old.CreateIndex
	}
	*w.access.policies.edit(policy.Name) = &policy
	w.touchList(listAccess)
}

// DeletePolicy forgets an ACL policy. What names it goes on doing so.
type DeletePolicy struct {
	Name string // of the policy
}

func (c DeletePolicy) apply(w *Writer) {
	w.access.policies.delete(c.Name)
	w.touchList(listAccess)
}

// PutRole creates or replaces an ACL role.
type PutRole struct {
	Role structs.ACLRole // with its ID set
}

func (c PutRole) apply(w *Writer) {
	role := c.Role
	role.CreateIndex, role.ModifyIndex = w.Index(), w.Index()
	if old := w.Role(role.ID); old != nil {
		role.CreateIndex = old.CreateIndex
	}
	*w.access.roles.edit(role.ID) = &role
	w.touchList(listAccess)
}

// DeleteRole forgets an ACL role.
type DeleteRole struct {
	ID string // of the role
}

func (c DeleteRole) apply(w *Writer) {
	w.access.roles.delete(c.ID)
	w.touchList(listAccess)
}

// PutToken creates an ACL token, or replaces all of one but its secret.
type PutToken struct {
	Token      structs.ACLToken // with its AccessorID set
	SecretHash []byte           // of a new one
	Bootstrap  bool             // it is made by a bootstrap
}

func (c PutToken) apply(w *Writer) {
	token, hash := c.Token, c.SecretHash
	token.CreateTime, token.CreateIndex, token.ModifyIndex = w.time, w.Index(), w.Index()
	if old := w.access.tokens.get(token.AccessorID); old != nil {
		token.CreateTime, token.CreateIndex, hash = old.token.CreateTime, old.token.CreateIndex, old.secretHash
	}
	if c.Bootstrap {
		w.counters.BootstrapIndex = w.Index()
	}
	w.access.putToken(tokenRow{&token, hash})
	w.touchList(listAccess)
}

// DeleteTokens forgets ACL tokens.
type DeleteTokens struct {
	AccessorIDs []string // unknown ones are skipped
}

func (c DeleteTokens) apply(w *Writer) {
	for _, id := range c.AccessorIDs {
		if r := w.access.tokens.get(id); r != nil {
			w.access.secrets.delete(string(r.secretHash))
			w.access.tokens.delete(id)
		}
	}
	w.touchList(listAccess)
}
