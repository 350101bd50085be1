package httpapi

import (
	"cmp"
	"time"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/structs"
)

const nodeSecretHeader = "X-Drover-Node-Secret"

func (c *call) isFromNode() bool { return c.r.Header.Values(nodeSecretHeader) != nil }

func (c *call) nodeAuth() (structs.NodeAuth, error) {
	auth := structs.NodeAuth{ID: c.id, Secret: c.r.Header.Get(nodeSecretHeader)}
	if auth.Secret == "" {
		return auth, structs.ErrDenied.Withf("%s: missing; a node chooses a secret, and sends it with every request", nodeSecretHeader)
	}
	return auth, nil
}

// decodeFromNode reads the credentials and the body of a node's request.
func (c *call) decodeFromNode(into any) (structs.NodeAuth, error) {
	auth, err := c.nodeAuth()
	if err != nil {
		return auth, err
	}
	return auth, c.decode(maxNodeBody, into)
}

func registerNode(c *call) error {
	var req struct{ Node *wire.Node }
	auth, err := c.decodeFromNode(&req)
	if err != nil {
		return err
	}
	if req.Node == nil {
		return structs.ErrInvalid.Withf(`Node: missing; send {"Node": {...}}`)
	}
	spec, err := wire.ToNodeSpec(req.Node)
	if err := cmp.Or(acl.CheckNodeCertificate(c.certificate()), c.checkID("Node.ID", req.Node.ID), err); err != nil {
		return err
	}
	receipt, err := c.Server.RegisterNode(c.ctx, auth, spec)
	return replyReceipt(c, receipt, err, wire.FromNodeReceipt)
}

func heartbeat(c *call) error {
	auth, err := c.nodeAuth()
	if err != nil {
		return err
	}
	ttl, err := c.Server.Heartbeat(c.ctx, auth)
	if err != nil {
		return err
	}
	return c.reply(struct{ HeartbeatTTL time.Duration }{ttl})
}

func listAssignedAllocations(c *call) error {
	auth, badAuth := c.nodeAuth()
	wait, badWait := c.wait()
	if err := cmp.Or(badAuth, badWait); err != nil {
		return err
	}
	allocs, index, err := c.Server.AssignedAllocations(c.ctx, auth, wait)
	if err != nil {
		return err
	}
	st, err := c.current()
	if err != nil {
		return err
	}
	c.setReadHeaders(index)
	return replyList(c, allocs, wire.FromAssigned(st))
}

func reportAllocations(c *call) error {
	var req struct{ Allocs []wire.Report }
	auth, err := c.decodeFromNode(&req)
	if err != nil {
		return err
	}
	if req.Allocs == nil {
		return structs.ErrInvalid.Withf(`Allocs: missing; send {"Allocs": [...]}`)
	}
	receipt, err := c.Server.ReportAllocations(c.ctx, auth, wire.ToReports(req.Allocs))
	return replyReceipt(c, receipt, err, wire.FromNodeReceipt)
}
