package client

import (
	"context"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// PutWindow creates a maintenance window, or changes the one of that name.
func (c *Client) PutWindow(ctx context.Context, spec structs.WindowSpec) (structs.Receipt, error) {
	return rpc.PutWindow.Call(ctx, c.conn, spec)
}

// PlanWindow changes nothing, and returns the window as PutWindow would make it.
func (c *Client) PlanWindow(ctx context.Context, spec structs.WindowSpec) (*structs.Window, error) {
	return rpc.PlanWindow.Call(ctx, c.conn, spec)
}

// EndWindow ends a window, or calls it off.
func (c *Client) EndWindow(ctx context.Context, name string) (structs.Receipt, error) {
	return rpc.EndWindow.Call(ctx, c.conn, name)
}

// AnswerOffer gives a job's answer to a window.
func (c *Client) AnswerOffer(ctx context.Context, response structs.OfferResponse) (structs.Receipt, error) {
	return rpc.AnswerOffer.Call(ctx, c.conn, response)
}

// Window returns a maintenance window that has yet to end.
func (c *Client) Window(ctx context.Context, name string, wait structs.Wait) (*structs.Window, uint64, error) {
	return rpc.Window.Call(ctx, c.conn, name, wait)
}

// Windows returns every such window, in order of name.
func (c *Client) Windows(ctx context.Context, wait structs.Wait) ([]*structs.Window, uint64, error) {
	return rpc.Windows.Call(ctx, c.conn, rpc.None{}, wait)
}
