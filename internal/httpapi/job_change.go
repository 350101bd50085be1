package httpapi

import (
	"cmp"
	"errors"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/structs"
)

func stopJob(c *call) error {
	key, badKey := c.jobKey()
	purge, badPurge := c.flag("purge", false)
	priority, badPriority := c.number("eval_priority")
	if err := cmp.Or(badKey, badPurge, badPriority); err != nil {
		return err
	}
	receipt, err := c.Server.StopJob(c.ctx, key, structs.StopOptions{Purge: purge, EvalPriority: int(priority)})
	if errors.Is(err, structs.ErrNotFound) { // It is gone, as asked; tools rely on being able to repeat this.
		err = nil
	}
	return replyReceipt(c, receipt, err, wire.FromJobReceipt)
}

func scaleJob(c *call) error {
	var req api.ScalingRequest
	key, badKey := c.jobKey()
	badBody := c.decode(maxOtherBody, &req)
	if err := cmp.Or(badKey, badBody, c.checkID("Target.Job", req.Target["Job"])); err != nil {
		return err
	}
	scale, err := wire.ToScaleRequest(key, &req)
	if err != nil {
		return err
	}
	receipt, err := c.Server.ScaleJob(c.ctx, scale)
	return replyReceipt(c, receipt, err, wire.FromJobReceipt)
}

func evaluateJob(c *call) error {
	var req api.JobEvaluateRequest
	key, err := c.jobKey()
	if err == nil && c.r.ContentLength != 0 { // The body is optional.
		err = c.decode(maxOtherBody, &req)
	}
	if err := cmp.Or(err, c.checkID("JobID", req.JobID)); err != nil {
		return err
	}
	receipt, err := c.Server.EvaluateJob(c.ctx, key, req.EvalOptions.ForceReschedule)
	return replyReceipt(c, receipt, err, wire.FromJobReceipt)
}
