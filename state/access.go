package state

import (
	"iter"

	"github.com/drover-sched/drover/structs"
)

// accessTables holds the records of access control. They make no events.
type accessTables struct {
	policies table[string, *structs.ACLPolicy]
	roles    table[string, *structs.ACLRole]
	tokens   table[string, tokenRow]
	secrets  table[string, string] // accessor IDs, by the hash of the secret
}

type tokenRow struct {
	token      *structs.ACLToken
	secretHash []byte
}

func (r *tokenRow) current() *structs.ACLToken { return orZero(r).token }

func newAccessTables() (t accessTables) {
	t.policies.tableSpec = &tableSpec[string, *structs.ACLPolicy]{name: "policies", encode: encodeName}
	t.roles.tableSpec = &tableSpec[string, *structs.ACLRole]{name: "roles", encode: encodeName}
	t.tokens.tableSpec = &tableSpec[string, tokenRow]{name: "tokens", encode: encodeName}
	t.secrets.tableSpec = &tableSpec[string, string]{name: "secrets", encode: encodeName}
	return t
}

func (t *accessTables) putToken(r tokenRow) {
	*t.tokens.edit(r.token.AccessorID) = r
	*t.secrets.edit(string(r.secretHash)) = r.token.AccessorID
}

// Policy returns an ACL policy.
func (v *View) Policy(name string) *structs.ACLPolicy { return orZero(v.access.policies.get(name)) }

// Role returns an ACL role.
func (v *View) Role(id string) *structs.ACLRole { return orZero(v.access.roles.get(id)) }

// Token returns an ACL token, which may have expired.
func (v *View) Token(accessorID string) *structs.ACLToken {
	return v.access.tokens.get(accessorID).current()
}

// TokenBySecret returns the ACL token that has a secret. It may have expired.
func (v *View) TokenBySecret(secret string) *structs.ACLToken {
	if id := v.access.secrets.get(string(HashSecret(secret))); id != nil {
		return v.Token(*id)
	}
	return nil
}

// BootstrapIndex returns the index of the last ACL bootstrap, or 0.
func (v *View) BootstrapIndex() uint64 { return v.counters.BootstrapIndex }

// Policies yields the ACL policies in name order, starting at a name.
func (s *Snapshot) Policies(from string) iter.Seq[*structs.ACLPolicy] {
	return present(s.access.policies.from(from), orZero)
}

// Roles yields the ACL roles in ID order, starting at an ID.
func (s *Snapshot) Roles(from string) iter.Seq[*structs.ACLRole] {
	return present(s.access.roles.from(from), orZero)
}

// RoleByName is Role, by its name.
func (s *Snapshot) RoleByName(name string) *structs.ACLRole {
	for role := range s.Roles("") {
		if role.Name == name {
			return role
		}
	}
	return nil
}

// Tokens yields the ACL tokens in order of accessor ID, starting at one.
func (s *Snapshot) Tokens(from string) iter.Seq[*structs.ACLToken] {
	return present(s.access.tokens.from(from), (*tokenRow).current)
}

// savedAccess is the part of a section that is about access control.
type savedAccess struct {
	Policies []*structs.ACLPolicy
	Roles    []*structs.ACLRole
	Tokens   []savedToken
}

type savedToken struct {
	Token      structs.ACLToken
	SecretHash []byte
}

func (sv *saver) addAccess(s *Snapshot) {
	for policy := range s.Policies("") {
		add(sv, &sv.section.Access.Policies, policy)
	}
	for role := range s.Roles("") {
		add(sv, &sv.section.Access.Roles, role)
	}
	for r := range s.access.tokens.all() {
		add(sv, &sv.section.Access.Tokens, savedToken{*r.token, r.secretHash})
	}
}

func (l *loader) loadAccess(saved savedAccess) {
	for _, policy := range saved.Policies {
		*l.access.policies.edit(policy.Name) = policy
	}
	for _, role := range saved.Roles {
		*l.access.roles.edit(role.ID) = role
	}
	for _, r := range saved.Tokens {
		l.access.putToken(tokenRow{&r.Token, r.SecretHash})
	}
}
