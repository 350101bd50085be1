package client

import (
	"context"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// Services lists a namespace's services that have instances, in order.
func (c *Client) Services(ctx context.Context, namespace string, wait structs.Wait) ([]structs.ServiceSummary, uint64, error) {
	return rpc.Services.Call(ctx, c.conn, namespace, wait)
}

// Service returns a service's instances, sick ones too, in ID order.
func (c *Client) Service(ctx context.Context, key structs.ServiceKey, wait structs.Wait) ([]structs.ServiceInstance, uint64, error) {
	return rpc.Service.Call(ctx, c.conn, key, wait)
}
