package client

import (
	"context"
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// These are the calls that a node makes, each with the ID and secret that it registered under.

// RegisterNode adds a node, or changes its spec.
func (c *Client) RegisterNode(ctx context.Context, auth structs.NodeAuth, spec structs.NodeSpec) (structs.Receipt, error) {
	return rpc.RegisterNode.Call(ctx, c.conn, auth, spec)
}

// Heartbeat makes a node ready, and returns the time within which it must send the next.
func (c *Client) Heartbeat(ctx context.Context, auth structs.NodeAuth) (time.Duration, error) {
	return rpc.Heartbeat.Call(ctx, c.conn, auth)
}

// AssignedAllocations returns a node its allocations, oldest first. The job of
// each has only that allocation's group.
//
// When wait.After is the index of the node's last answer, only the changes are
// fetched, and the two answers share the rest. So treat the records as read-only.
func (c *Client) AssignedAllocations(ctx context.Context, auth structs.NodeAuth, wait structs.Wait) ([]*structs.Allocation, uint64, error) {
	var last assignment
	if kept, found := c.assignments.LoadAndDelete(auth.ID); found && kept.(assignment).index == wait.After {
		last = kept.(assignment)
	}
	for {
		changes, index, err := rpc.AssignedAllocations.Call(ctx, c.conn, rpc.AssignedRequest{Auth: auth, Have: last.index}, wait)
		if err != nil {
			return nil, index, err
		}
		allocs, ok := changes.Apply(last.allocs)
		if ok {
			c.assignments.Store(auth.ID, assignment{index, allocs})
			return slices.Clone(allocs), index, nil
		}
		if last.index == 0 {
			return nil, index, structs.ErrUnavailable.Withf("the server sent an incomplete list of allocations")
		}
		last, wait = assignment{}, structs.Wait{}
	}
}

// ReportAllocations stores what a node says of its own allocations.
func (c *Client) ReportAllocations(ctx context.Context, auth structs.NodeAuth, reports []structs.AllocReport) (structs.Receipt, error) {
	return rpc.ReportAllocations.Call(ctx, c.conn, auth, reports)
}

// AssignedVolumes returns a node its volumes and snapshots.
func (c *Client) AssignedVolumes(ctx context.Context, auth structs.NodeAuth, wait structs.Wait) (structs.NodeVolumes, uint64, error) {
	return rpc.AssignedVolumes.Call(ctx, c.conn, auth, wait)
}

// ReportVolume stores what a node says of one of its volumes or snapshots.
func (c *Client) ReportVolume(ctx context.Context, auth structs.NodeAuth, report structs.VolumeReport) (structs.Receipt, error) {
	return rpc.ReportVolume.Call(ctx, c.conn, auth, report)
}

// assignment is the last list that a node was given.
type assignment struct {
	index  uint64
	allocs []*structs.Allocation
}

// Lookup answers a node's question for a template of one of its allocations.
func (c *Client) Lookup(ctx context.Context, auth structs.NodeAuth, lookup structs.Lookup, wait structs.Wait) (structs.Found, uint64, error) {
	return rpc.Lookup.Call(ctx, c.conn, rpc.LookupRequest{Auth: auth, Lookup: lookup}, wait)
}

// WorkloadToken gets a token for one of a node's tasks.
func (c *Client) WorkloadToken(ctx context.Context, auth structs.NodeAuth, task structs.TaskRef) (string, error) {
	return rpc.WorkloadToken.Call(ctx, c.conn, auth, task)
}

// JudgeAgentRequest asks whether a node may answer a request that came to it directly.
func (c *Client) JudgeAgentRequest(ctx context.Context, auth structs.NodeAuth, request structs.AgentRequest) error {
	_, err := rpc.JudgeAgentRequest.Call(ctx, c.conn, auth, request)
	return err
}
