package client

import (
	"context"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// PutVariable creates a variable or replaces all its items.
func (c *Client) PutVariable(ctx context.Context, variable structs.Variable, options structs.WriteOptions) (structs.VariableInfo, error) {
	return rpc.PutVariable.Call(ctx, c.conn, variable, options)
}

// DeleteVariable deletes a variable, if it exists.
func (c *Client) DeleteVariable(ctx context.Context, key structs.VariableKey, options structs.WriteOptions) (structs.Receipt, error) {
	return rpc.DeleteVariable.Call(ctx, c.conn, key, options)
}

// Variable returns a variable with its items.
func (c *Client) Variable(ctx context.Context, key structs.VariableKey, wait structs.Wait) (*structs.Variable, uint64, error) {
	return rpc.Variable.Call(ctx, c.conn, key, wait)
}

// Variables lists a namespace's variables whose paths start with a prefix's, in order.
func (c *Client) Variables(ctx context.Context, prefix structs.VariableKey, wait structs.Wait) ([]structs.VariableInfo, uint64, error) {
	return rpc.Variables.Call(ctx, c.conn, prefix, wait)
}
