package httpapi

import (
	"cmp"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/client/remote"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/structs"
)

func signalAllocation(c *call) error {
	var req api.AllocSignalRequest
	if err := c.decode(maxOtherBody, &req); err != nil {
		return err
	}
	if req.Signal == "" {
		return structs.ErrInvalid.Withf(`Signal: missing; name one, such as "SIGHUP"`)
	}
	return c.replyDone(c.nodes().Signal(c.ctx, c.id, req.Task, req.Signal))
}

func restartAllocation(c *call) error {
	var req api.AllocationRestartRequest
	switch err := c.decodeOptional(&req); {
	case err != nil:
		return err
	case req.AllTasks && req.TaskName != "":
		return structs.ErrInvalid.Withf("AllTasks: give either it or TaskName")
	case req.AllTasks:
		return c.replyDone(c.nodes().RestartAll(c.ctx, c.id))
	}
	return c.replyDone(c.nodes().Restart(c.ctx, c.id, req.TaskName))
}

func (c *call) replyDone(err error) error {
	if err != nil {
		return err
	}
	return c.reply(struct{}{})
}

func readChecks(c *call) error {
	results, err := c.nodes().Checks(c.ctx, c.id)
	if err != nil {
		return err
	}
	return c.reply(wire.FromCheckResults(c.allocName(), results))
}

// allocName is empty on an agent without a server.
func (c *call) allocName() string {
	if c.Server != nil {
		if alloc, _, err := c.Server.Allocation(c.ctx, c.id, structs.Wait{}); err == nil {
			return alloc.Name()
		}
	}
	return ""
}

func readAllocationUsage(c *call) error {
	usage, err := c.nodes().Usage(c.ctx, c.id)
	if err != nil {
		return err
	}
	if task := c.query.Get("task"); task != "" {
		one, running := usage[task]
		if !running {
			return structs.ErrNotFound.Withf("task: allocation %s is not running a task %.80q", c.id, task)
		}
		usage = map[string]structs.TaskUsage{task: one}
	}
	return c.reply(wire.FromUsage(usage))
}

func readHostUsage(c *call) error {
	id, err := c.targetNode()
	if err != nil {
		return err
	}
	usage, err := c.nodes().HostUsage(c.ctx, id)
	if err != nil {
		return err
	}
	return c.reply(wire.FromHostUsage(usage))
}

func readNodeMeta(c *call) error {
	id, err := c.targetNode()
	if err != nil {
		return err
	}
	meta, err := c.nodes().Meta(c.ctx, id)
	if err != nil {
		return err
	}
	return c.reply(wire.FromNodeMeta(id, meta))
}

func setNodeMeta(c *call) error {
	var req api.NodeMetaApplyRequest
	err := c.decode(maxOtherBody, &req)
	switch inQuery := c.query.Get("node_id"); {
	case err != nil:
	case len(req.Meta) == 0:
		err = structs.ErrInvalid.Withf("Meta: missing; give the keys to set, and null for those to remove")
	case req.NodeID == "":
		req.NodeID, err = c.targetNode()
	case cmp.Or(inQuery, req.NodeID) != req.NodeID:
		err = structs.ErrInvalid.Withf("NodeID: the body has %.80q, and the query %.80q", req.NodeID, inQuery)
	}
	if err != nil {
		return err
	}
	meta, err := c.nodes().SetMeta(c.ctx, req.NodeID, req.Meta)
	if err != nil {
		return err
	}
	return c.reply(wire.FromNodeMeta(req.NodeID, meta))
}

func reconcileNode(c *call) error {
	var req structs.ReconcileRequest
	if err := c.decodeOptional(&req); err != nil {
		return err
	}
	findings, err := c.nodes().Reconcile(c.ctx, c.id, req)
	if err != nil {
		return err
	}
	return c.reply(wire.Reconciliation{NodeID: c.id, DryRun: req.DryRun, Findings: append([]structs.Finding{}, findings...)})
}

// nodes goes through the server if there is one, even to the node in this
// process, so that every call takes the same way.
func (c *call) nodes() *remote.Nodes {
	if c.Server != nil {
		return remote.New(c.Server)
	}
	return remote.New(c.Agent)
}

// targetNode returns the node that the query names, or else this process's.
func (c *call) targetNode() (string, error) {
	switch id := c.query.Get("node_id"); {
	case id != "":
		return id, nil
	case c.Agent == nil:
		return "", structs.ErrInvalid.Withf("node_id: missing, and this agent is not a client; name a node")
	}
	return c.Agent.NodeID(), nil
}
