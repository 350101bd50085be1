package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// bootstrapResetFile, in the leader's data folder, allows one more bootstrap.
const bootstrapResetFile = "acl-bootstrap-reset"

// ACLEnabled reports whether the server has access control on. If not, the methods
// on tokens, policies and roles fail with [structs.ErrInvalid].
func (s *Server) ACLEnabled(context.Context) (bool, error) { return s.gate != nil, nil }

func (s *Server) needACL() error {
	if s.gate == nil {
		return acl.ErrDisabled
	}
	return nil
}

// writeACL is write for a request that may have been found invalid.
func writeACL[T any](ctx context.Context, s *Server, invalid error, there rpc.Bound[T], decide decision[T]) (none T, _ error) {
	if err := cmp.Or(s.needACL(), invalid); err != nil {
		return none, err
	}
	return write(ctx, s, there, decide)
}

func queryACL[T any](ctx context.Context, s *Server, wait structs.Wait, answer func(*state.Snapshot) (T, error)) (none T, _ uint64, _ error) {
	if err := s.needACL(); err != nil {
		return none, 0, err
	}
	return query(ctx, s, state.TopicAccess(), wait, answer)
}

// BootstrapACL makes a cluster's first management token. The secret is a UUID, or empty to have one made.
//
// It works once. The refusal then names an index, and it works once more if the
// file acl-bootstrap-reset in the leader's data folder holds that.
func (s *Server) BootstrapACL(ctx context.Context, secret string) (structs.IssuedToken, error) {
	return rpc.Issue(secret, func(secret string) (*structs.ACLToken, error) { return s.bootstrap(ctx, secret) })
}

func (s *Server) bootstrap(ctx context.Context, secret string) (*structs.ACLToken, error) {
	if err := cmp.Or(s.needACL(), acl.CheckTokenSecret(secret)); err != nil {
		return nil, err
	}
	return asOneRequest(ctx, s, rpc.BootstrapACL.Bind(secret), func(ctx context.Context, t *term) (*structs.ACLToken, error) {
		reset, err := s.resetIndex()
		if err != nil {
			return nil, err
		}
		return applyOnce(asFirstAttempt(ctx), t, func(e *engine.Engine) (*structs.ACLToken, error) { return e.Bootstrap(secret, reset) })
	})
}

// asFirstAttempt hides that a request is a repeat. The engine stores its refusal of a
// repeat, and a bootstrap needs no token, so anyone could otherwise fill the log.
func asFirstAttempt(ctx context.Context) context.Context {
	id := rpc.RequestIDOf(ctx)
	id.Attempt = min(id.Attempt, 1)
	return rpc.WithRequestID(ctx, id)
}

// resetIndex is 0 if there is no file.
func (s *Server) resetIndex() (uint64, error) {
	if s.config.DataDir == "" {
		return 0, nil
	}
	text, err := os.ReadFile(filepath.Join(s.config.DataDir, bootstrapResetFile))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, fmt.Errorf("cannot read the leader's %s: %w", bootstrapResetFile, errors.Unwrap(err))
	}
	index, err := strconv.ParseUint(strings.Trim(string(text), "\uFEFF \t\r\n"), 10, 64)
	if err != nil {
		return 0, structs.ErrInvalid.Withf("the leader's %s must hold just a number (reset index: %d)", bootstrapResetFile, s.store.Current().BootstrapIndex())
	}
	return index, nil
}

// WhoIs returns whom a secret stands for, and their policies. It fails with
// [structs.ErrDenied] for one that is unknown or has expired.
func (s *Server) WhoIs(ctx context.Context, secret string) (structs.Bearer, error) {
	err := s.needACL()
	if err == nil {
		ctx, err = s.gate.Admit(ctx, gate.Request{Secret: secret, Rule: acl.Known})
	}
	if err != nil {
		return structs.Bearer{}, err
	}
	return gate.CallerOf(ctx).Bearer, nil
}

// CreateToken makes a token. The secret and the AccessorID are UUIDs, or empty to have them made.
func (s *Server) CreateToken(ctx context.Context, token structs.ACLToken, secret string) (structs.IssuedToken, error) {
	return rpc.Issue(secret, func(secret string) (*structs.ACLToken, error) { return s.createToken(ctx, token, secret) })
}

func (s *Server) createToken(ctx context.Context, token structs.ACLToken, secret string) (*structs.ACLToken, error) {
	invalid := cmp.Or(token.Validate(), acl.CheckTokenSecret(secret))
	return writeACL(ctx, s, invalid, rpc.CreateToken.Bind(token, secret), func(e *engine.Engine) (*structs.ACLToken, error) {
		return e.CreateToken(token, secret, s.config.ACL.lives())
	})
}

// UpdateToken replaces a token's name, type, policies and roles.
func (s *Server) UpdateToken(ctx context.Context, token structs.ACLToken) (*structs.ACLToken, error) {
	return writeACL(ctx, s, token.Validate(), rpc.UpdateToken.Bind(token), func(e *engine.Engine) (*structs.ACLToken, error) {
		return e.UpdateToken(token)
	})
}

// DeleteToken revokes a token, which also ends its streams and blocking queries.
func (s *Server) DeleteToken(ctx context.Context, accessorID string) (structs.Receipt, error) {
	return writeACL(ctx, s, nil, rpc.DeleteToken.Bind(accessorID), func(e *engine.Engine) (structs.Receipt, error) {
		return e.DeleteToken(accessorID)
	})
}

// Token returns a token. A wait ends at a change to any token, policy or role, as it does for all their queries.
func (s *Server) Token(ctx context.Context, accessorID string, wait structs.Wait) (*structs.ACLToken, uint64, error) {
	return queryACL(ctx, s, wait, func(st *state.Snapshot) (*structs.ACLToken, error) {
		return found(st.Token(accessorID), "token", accessorID)
	})
}

// Tokens returns every token in order of accessor ID. One that has expired is forgotten an hour later.
func (s *Server) Tokens(ctx context.Context, wait structs.Wait) ([]*structs.ACLToken, uint64, error) {
	return queryACL(ctx, s, wait, func(st *state.Snapshot) ([]*structs.ACLToken, error) { return slices.Collect(st.Tokens("")), nil })
}

// PutPolicy creates or replaces a policy. The receipt warns of rules that have no effect.
func (s *Server) PutPolicy(ctx context.Context, policy structs.ACLPolicy) (structs.Receipt, error) {
	parsed, badRules := acl.Parse(policy.Rules)
	return writeACL(ctx, s, cmp.Or(policy.Validate(), badRules), rpc.PutPolicy.Bind(policy), func(e *engine.Engine) (structs.Receipt, error) {
		receipt := e.PutPolicy(policy)
		receipt.Warnings = parsed.Warnings
		return receipt, nil
	})
}

// DeletePolicy deletes a policy. What names it gets the rights of any later one of that name.
func (s *Server) DeletePolicy(ctx context.Context, name string) (structs.Receipt, error) {
	return writeACL(ctx, s, nil, rpc.DeletePolicy.Bind(name), func(e *engine.Engine) (structs.Receipt, error) { return e.DeletePolicy(name) })
}

// Policy returns a policy.
func (s *Server) Policy(ctx context.Context, name string, wait structs.Wait) (*structs.ACLPolicy, uint64, error) {
	return queryACL(ctx, s, wait, func(st *state.Snapshot) (*structs.ACLPolicy, error) { return found(st.Policy(name), "policy", name) })
}

// Policies returns the policies in name order. A client token is shown only its own.
func (s *Server) Policies(ctx context.Context, wait structs.Wait) ([]*structs.ACLPolicy, uint64, error) {
	return queryACL(ctx, s, wait, func(st *state.Snapshot) ([]*structs.ACLPolicy, error) {
		caller := gate.CallerOf(ctx)
		return chosenFrom(st.Policies(""), func(p *structs.ACLPolicy) bool { return caller.SeesPolicy(p.Name) }), nil
	})
}

// PutRole creates a role or, if it has an ID, replaces one. Its policies must exist.
func (s *Server) PutRole(ctx context.Context, role structs.ACLRole) (*structs.ACLRole, error) {
	return writeACL(ctx, s, role.Validate(), rpc.PutRole.Bind(role), func(e *engine.Engine) (*structs.ACLRole, error) { return e.PutRole(role) })
}

// DeleteRole takes a role from every token that has it.
func (s *Server) DeleteRole(ctx context.Context, id string) (structs.Receipt, error) {
	return writeACL(ctx, s, nil, rpc.DeleteRole.Bind(id), func(e *engine.Engine) (structs.Receipt, error) { return e.DeleteRole(id) })
}

// Role returns a role, by its ID or else its name.
func (s *Server) Role(ctx context.Context, idOrName string, wait structs.Wait) (*structs.ACLRole, uint64, error) {
	return queryACL(ctx, s, wait, func(st *state.Snapshot) (*structs.ACLRole, error) {
		return found(cmp.Or(st.Role(idOrName), st.RoleByName(idOrName)), "role", idOrName)
	})
}

// Roles returns the roles in ID order. A client token is shown only its own.
func (s *Server) Roles(ctx context.Context, wait structs.Wait) ([]*structs.ACLRole, uint64, error) {
	return queryACL(ctx, s, wait, func(st *state.Snapshot) ([]*structs.ACLRole, error) {
		caller := gate.CallerOf(ctx)
		return chosenFrom(st.Roles(""), func(r *structs.ACLRole) bool { return caller.SeesRole(r.ID) }), nil
	})
}
