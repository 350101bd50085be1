package httpapi

import (
	"cmp"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func nodeID(node *structs.Node) string { return node.ID }

func listNodes(c *call) error { return serveNodes(c, nil) }

func serveNodes(c *call, keep func(*structs.Node) bool) error {
	resources, badResources := c.flag("resources", false)
	os, badOS := c.flag("os", false)
	if err := cmp.Or(badResources, badOS); err != nil {
		return err
	}
	options := wire.NodeStubs{Resources: resources, OS: os}
	return serveList(c, state.TopicNodes(), func(st *state.Snapshot) listing[string, *structs.Node] {
		l := byNameBothWays(st.Nodes, st.NodesDownFrom, nodeID, c.query.Get("prefix"))
		l.keep = keep
		l.entry = func(node *structs.Node) any { return options.FromNode(st, node) }
		l.whole = func(node *structs.Node) any { return wire.FromNode(st, node) }
		return l
	})
}

func readNode(c *call) error {
	st, err := c.read(state.TopicNode(c.id))
	if err != nil {
		return err
	}
	node := st.Node(c.id)
	if node == nil {
		return c.notFound("node")
	}
	return c.reply(wire.FromNode(st, node))
}

func listNodeAllocations(c *call) error {
	if c.isFromNode() {
		return listAssignedAllocations(c)
	}
	st, err := c.read(state.TopicNodeAllocations(c.id))
	if err != nil {
		return err
	}
	caller := c.caller()
	allocs := slices.DeleteFunc(st.NodeAllocations(c.id), func(a *structs.Allocation) bool { return !caller.May(a.Job.Namespace, acl.ReadJob) })
	return replyList(c, allocs, wire.FromAssigned(st))
}

func setNodeEligibility(c *call) error {
	var req api.NodeUpdateEligibilityRequest
	badBody := c.decode(maxOtherBody, &req)
	if err := cmp.Or(badBody, c.checkID("NodeID", req.NodeID)); err != nil {
		return err
	}
	receipt, err := c.Server.SetNodeEligibility(c.ctx, c.id, structs.Eligibility(req.Eligibility))
	return replyReceipt(c, receipt, err, wire.FromNodeReceipt)
}

// drainNode cancels the drain if the request describes none.
func drainNode(c *call) error {
	var req api.NodeUpdateDrainRequest
	badBody := c.decode(maxOtherBody, &req)
	if err := cmp.Or(badBody, c.checkID("NodeID", req.NodeID)); err != nil {
		return err
	}
	if req.DrainSpec == nil {
		receipt, err := c.Server.CancelDrain(c.ctx, c.id, structs.CancelDrainOptions{MarkEligible: req.MarkEligible})
		return replyReceipt(c, receipt, err, wire.FromNodeReceipt)
	}
	receipt, err := c.Server.DrainNode(c.ctx, c.id, wire.ToDrainOptions(&req))
	return replyReceipt(c, receipt, err, wire.FromNodeReceipt)
}

func purgeNode(c *call) error {
	receipt, err := c.Server.PurgeNode(c.ctx, c.id)
	return replyReceipt(c, receipt, err, wire.FromNodeReceipt)
}
