package client

import (
	"context"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// ACLEnabled reports whether the server has access control on.
func (c *Client) ACLEnabled(ctx context.Context) (bool, error) {
	return rpc.ACLEnabled.Call(ctx, c.conn, rpc.None{})
}

// BootstrapACL makes a cluster's first management token. The secret is a UUID, or empty to have one made.
func (c *Client) BootstrapACL(ctx context.Context, secret string) (structs.IssuedToken, error) {
	return rpc.Issue(secret, func(secret string) (*structs.ACLToken, error) { return rpc.BootstrapACL.Call(ctx, c.conn, secret) })
}

// WhoIs returns whom a secret stands for, and their policies.
func (c *Client) WhoIs(ctx context.Context, secret string) (structs.Bearer, error) {
	return rpc.WhoIs.Call(ctx, c.conn, secret)
}

// CreateToken makes a token. The secret is a UUID, or empty to have one made.
func (c *Client) CreateToken(ctx context.Context, token structs.ACLToken, secret string) (structs.IssuedToken, error) {
	return rpc.Issue(secret, func(secret string) (*structs.ACLToken, error) {
		return rpc.CreateToken.Call(ctx, c.conn, token, secret)
	})
}

// UpdateToken replaces a token's name, type, policies and roles.
func (c *Client) UpdateToken(ctx context.Context, token structs.ACLToken) (*structs.ACLToken, error) {
	return rpc.UpdateToken.Call(ctx, c.conn, token)
}

// DeleteToken revokes a token.
func (c *Client) DeleteToken(ctx context.Context, accessorID string) (structs.Receipt, error) {
	return rpc.DeleteToken.Call(ctx, c.conn, accessorID)
}

// Token returns a token, without its secret.
func (c *Client) Token(ctx context.Context, accessorID string, wait structs.Wait) (*structs.ACLToken, uint64, error) {
	return rpc.Token.Call(ctx, c.conn, accessorID, wait)
}

// Tokens returns every token, in order of accessor ID.
func (c *Client) Tokens(ctx context.Context, wait structs.Wait) ([]*structs.ACLToken, uint64, error) {
	return rpc.Tokens.Call(ctx, c.conn, rpc.None{}, wait)
}

// PutPolicy creates or replaces a policy.
func (c *Client) PutPolicy(ctx context.Context, policy structs.ACLPolicy) (structs.Receipt, error) {
	return rpc.PutPolicy.Call(ctx, c.conn, policy)
}

// DeletePolicy deletes a policy.
func (c *Client) DeletePolicy(ctx context.Context, name string) (structs.Receipt, error) {
	return rpc.DeletePolicy.Call(ctx, c.conn, name)
}

// Policy returns a policy.
func (c *Client) Policy(ctx context.Context, name string, wait structs.Wait) (*structs.ACLPolicy, uint64, error) {
	return rpc.Policy.Call(ctx, c.conn, name, wait)
}

// Policies returns those that the client's token may see, in name order.
func (c *Client) Policies(ctx context.Context, wait structs.Wait) ([]*structs.ACLPolicy, uint64, error) {
	return rpc.Policies.Call(ctx, c.conn, rpc.None{}, wait)
}

// PutRole creates a role or, if it has an ID, replaces one.
func (c *Client) PutRole(ctx context.Context, role structs.ACLRole) (*structs.ACLRole, error) {
	return rpc.PutRole.Call(ctx, c.conn, role)
}

// DeleteRole takes a role from every token that has it.
func (c *Client) DeleteRole(ctx context.Context, id string) (structs.Receipt, error) {
	return rpc.DeleteRole.Call(ctx, c.conn, id)
}

// Role returns a role, by its ID or else its name.
func (c *Client) Role(ctx context.Context, idOrName string, wait structs.Wait) (*structs.ACLRole, uint64, error) {
	return rpc.Role.Call(ctx, c.conn, idOrName, wait)
}

// Roles returns those that the client's token may see, in ID order.
func (c *Client) Roles(ctx context.Context, wait structs.Wait) ([]*structs.ACLRole, uint64, error) {
	return rpc.Roles.Call(ctx, c.conn, rpc.None{}, wait)
}
