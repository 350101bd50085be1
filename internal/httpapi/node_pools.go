package httpapi

import (
	"cmp"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func poolName(pool *structs.NodePool) string { return pool.Name }

func (c *call) pools(st *state.Snapshot, prefix string) listing[string, *structs.NodePool] {
	l, caller := byName(st.NodePools, poolName, prefix), c.caller()
	l.keep = func(pool *structs.NodePool) bool { return caller.SeesPool(pool.Name) }
	return l
}

func listNodePools(c *call) error {
	return serveList(c, state.TopicCluster(), func(st *state.Snapshot) listing[string, *structs.NodePool] {
		l := c.pools(st, c.query.Get("prefix"))
		l.entry = func(pool *structs.NodePool) any { return wire.FromNodePool(pool) }
		return l
	})
}

func readNodePool(c *call) error {
	st, err := c.read(state.TopicCluster())
	if err != nil {
		return err
	}
	if pool := st.NodePool(c.id); pool != nil {
		return c.reply(wire.FromNodePool(pool))
	}
	return c.notFound("node pool")
}

func putNodePool(c *call) error {
	var req api.NodePool
	badBody := c.decode(maxOtherBody, &req)
	if err := cmp.Or(badBody, c.checkID("Name", req.Name)); err != nil {
		return err
	}
	req.Name = cmp.Or(req.Name, c.id)
	if err := c.require(acl.OnPool(req.Name, acl.Write)); err != nil {
		return err
	}
	return c.acknowledge(c.Server.PutNodePool(c.ctx, wire.ToNodePool(&req)))
}

func deleteNodePool(c *call) error { return c.acknowledge(c.Server.DeleteNodePool(c.ctx, c.id)) }

func listNodePoolNodes(c *call) error {
	return serveNodes(c, func(node *structs.Node) bool { return c.id == structs.AllNodePools || node.Pool == c.id })
}

func listNodePoolJobs(c *call) error {
	return serveJobs(c, func(job *structs.Job) bool { return job.NodePool == c.id })
}
