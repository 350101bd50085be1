package client

import (
	"context"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// Events returns the next events after wait.After that a filter chooses, and
// the index to ask after next. It fails with [structs.ErrConflict] if they are
// no longer kept.
func (c *Client) Events(ctx context.Context, filter structs.EventFilter, wait structs.Wait) ([]structs.Event, uint64, error) {
	events, next, err := rpc.Events.Call(ctx, c.conn, filter, wait)
	return events.Unpack(), next, err
}
