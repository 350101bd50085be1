package httpapi

import (
	"bytes"
	"cmp"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/structs"
)

func dispatchJob(c *call) error {
	var req api.JobDispatchRequest
	badBody := c.decodeOptional(&req)
	if err := cmp.Or(badBody, c.checkID("JobID", req.JobID)); err != nil {
		return err
	}
	return c.dispatch(structs.DispatchRequest{Meta: req.Meta, Payload: req.Payload, IDPrefix: req.IdPrefixTemplate, Priority: req.Priority})
}

// dispatchPayload takes the whole body for the payload, as a webhook sends it.
func dispatchPayload(c *call) error {
	var payload bytes.Buffer
	if err := c.readBody(maxOtherBody, &payload); err != nil {
		return err
	}
	return c.dispatch(structs.DispatchRequest{Payload: payload.Bytes()})
}

func (c *call) dispatch(req structs.DispatchRequest) error {
	return c.startChild(func(parent structs.JobKey) (structs.Receipt, error) {
		req.Job, req.IdempotencyToken = parent, c.query.Get("idempotency_token")
		return c.Server.DispatchJob(c.ctx, req)
	})
}

func launchJob(c *call) error {
	return c.startChild(func(parent structs.JobKey) (structs.Receipt, error) { return c.Server.LaunchJob(c.ctx, parent) })
}

// startChild answers with the child that start makes of the path's job.
func (c *call) startChild(start func(parent structs.JobKey) (structs.Receipt, error)) error {
	parent, err := c.jobKey()
	if err != nil {
		return err
	}
	receipt, err := start(parent)
	if err := c.acknowledge(receipt, err); err != nil {
		return err
	}
	st, err := c.current()
	if err != nil {
		return err
	}
	return c.reply(wire.FromChildReceipt(receipt, st.Job(structs.JobKey{Namespace: parent.Namespace, ID: receipt.ChildID})))
}
