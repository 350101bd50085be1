package engine

import (
	"slices"
	"time"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// expiredTokenLife is how long an expired token is kept, so that its holder is told why it fails.
const expiredTokenLife = time.Hour

// TokenLives bounds the life of a token that expires.
type TokenLives struct {
	Min, Max time.Duration
}

// Bootstrap makes the first management token. It makes another only if reset is the index of the last.
func (e *Engine) Bootstrap(secret string, reset uint64) (*structs.ACLToken, error) {
	switch last := e.state.BootstrapIndex(); {
	case last == 0 || last == reset:
	case reset == 0:
		return nil, structs.ErrInvalid.Withf("ACL bootstrap already done (reset index: %d)", last)
	default:
		return nil, structs.ErrInvalid.Withf("ACL bootstrap already done, and the reset file has %d (reset index: %d)", reset, last)
	}
	return e.issue(structs.ACLToken{Name: "Bootstrap Token", Type: structs.TokenManagement, Global: true}, secret, true)
}

// CreateToken makes a token that is valid in itself.
func (e *Engine) CreateToken(token structs.ACLToken, secret string, lives TokenLives) (*structs.ACLToken, error) {
	if token.TTL != 0 && !token.Expires.IsZero() {
		return nil, structs.ErrInvalid.Withf("give a token a TTL or a time to expire, not both")
	}
	if token.TTL != 0 {
		token.Expires = e.now.Add(token.TTL)
	}
	if life := token.Expires.Sub(e.now); !token.Expires.IsZero() && (life < lives.Min || life > lives.Max) {
		return nil, structs.ErrInvalid.Withf("a token that expires must last from %s to %s, not %s", lives.Min, lives.Max, life.Round(time.Second))
	}
	token.Expires = token.Expires.UTC()
	return e.issue(token, secret, false)
}

func (e *Engine) issue(token structs.ACLToken, secret string, bootstrap bool) (*structs.ACLToken, error) {
	if token.AccessorID == "" {
		token.AccessorID = e.config.IDs.New()
	}
	switch {
	case e.state.Token(token.AccessorID) != nil:
		return nil, structs.ErrConflict.Withf("token %s exists, and its secret cannot be changed", token.AccessorID)
	case e.state.TokenBySecret(secret) != nil || secret == token.AccessorID:
		return nil, structs.ErrConflict.Withf("that secret is in use; choose another")
	}
	return e.putToken(state.PutToken{Token: token, SecretHash: state.HashSecret(secret), Bootstrap: bootstrap})
}

// UpdateToken changes the name and the rights of a token.
func (e *Engine) UpdateToken(token structs.ACLToken) (*structs.ACLToken, error) {
	old, err := e.token(token.AccessorID)
	if err != nil {
		return nil, err
	}
	if token.TTL != 0 && token.TTL != old.TTL || !token.Expires.IsZero() && !token.Expires.Equal(old.Expires) {
		return nil, structs.ErrInvalid.Withf("the time at which a token expires cannot be changed; create another")
	}
	token.TTL, token.Expires = old.TTL, old.Expires
	return e.putToken(state.PutToken{Token: token})
}

func (e *Engine) putToken(put state.PutToken) (_ *structs.ACLToken, err error) {
	if put.Token.Roles, err = e.roleIDs(put.Token.Roles); err != nil {
		return nil, err
	}
	put.Token.Policies = slices.Clone(put.Token.Policies)
	e.write(nil, put)
	e.noteToken(&put.Token)
	return e.state.Token(put.Token.AccessorID), nil
}

func (e *Engine) roleIDs(idsOrNames []string) (ids []string, _ error) {
	for _, given := range idsOrNames {
		role := e.state.Role(given)
		if role == nil {
			role = e.queue.Snapshot().RoleByName(given)
		}
		if role == nil {
			return nil, structs.ErrInvalid.Withf("role %q does not exist; create it first", given)
		}
		if !slices.Contains(ids, role.ID) {
			ids = append(ids, role.ID)
		}
	}
	return ids, nil
}

// DeleteToken revokes a token.
func (e *Engine) DeleteToken(accessorID string) (structs.Receipt, error) {
	if _, err := e.token(accessorID); err != nil {
		return structs.Receipt{}, err
	}
	return e.forgetTokens([]string{accessorID}), nil
}

// token does not repeat the ID, as people mistake secrets for those.
func (e *Engine) token(accessorID string) (*structs.ACLToken, error) {
	if token := e.state.Token(accessorID); token != nil {
		return token, nil
	}
	return nil, structs.ErrNotFound.Withf("no token has that accessor ID")
}

func (e *Engine) noteToken(token *structs.ACLToken) {
	if !token.Expires.IsZero() {
		e.expiries.Set(token.AccessorID, token.Expires.Add(expiredTokenLife))
	}
}

func (e *Engine) expiredTokens() (ids []string) {
	for token := range e.queue.Snapshot().Tokens("") {
		if token.Expired(e.now) {
			ids = append(ids, token.AccessorID)
		}
	}
	return ids
}

func (e *Engine) forgetTokens(ids []string) structs.Receipt {
	if len(ids) == 0 {
		return e.write(nil)
	}
	for _, id := range ids {
		e.expiries.Remove(id)
	}
	return e.write(nil, state.DeleteTokens{AccessorIDs: ids})
}

// PutPolicy stores a policy that is valid.
func (e *Engine) PutPolicy(policy structs.ACLPolicy) structs.Receipt {
	return e.write(nil, state.PutPolicy{Policy: policy})
}

// DeletePolicy takes a policy from all who have it.
func (e *Engine) DeletePolicy(name string) (structs.Receipt, error) {
	if e.state.Policy(name) == nil {
		return structs.Receipt{}, structs.ErrNotFound.Withf("policy %.128q not found", name)
	}
	return e.write(nil, state.DeletePolicy{Name: name}), nil
}

// PutRole creates a role that is valid in itself or, if it has an ID, replaces one.
func (e *Engine) PutRole(role structs.ACLRole) (*structs.ACLRole, error) {
	if role.ID == "" {
		role.ID = e.config.IDs.New()
	} else if e.state.Role(role.ID) == nil {
		return nil, structs.ErrNotFound.Withf("role %.128q not found", role.ID)
	}
	if other := e.queue.Snapshot().RoleByName(role.Name); other != nil && other.ID != role.ID {
		return nil, structs.ErrConflict.Withf("a role named %q exists already", role.Name)
	}
	for _, name := range role.Policies {
		if e.state.Policy(name) == nil {
			return nil, structs.ErrInvalid.Withf("policy %q does not exist; create it first", name)
		}
	}
	role.Policies = slices.Clone(role.Policies)
	e.write(nil, state.PutRole{Role: role})
	return e.state.Role(role.ID), nil
}

// DeleteRole takes a role from all who have it.
func (e *Engine) DeleteRole(id string) (structs.Receipt, error) {
	if e.state.Role(id) == nil {
		return structs.Receipt{}, structs.ErrNotFound.Withf("role %.128q not found", id)
	}
	return e.write(nil, state.DeleteRole{ID: id}), nil
}
