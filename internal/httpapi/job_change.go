package httpapi

import (
	"cmp"
	"errors"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/structs"
)

func stopJob(c *call) error {
	key, badKey := c.jobKey()
	purge, badPurge := c.flag("purge", false)
	priority, badPriority := c.number("eval_priority")
	noDelay, badDelay := c.flag("no_shutdown_delay", false)
	if err := cmp.Or(badKey, badPurge, badPriority, badDelay); err != nil {
		return err
	}
	receipt, err := c.Server.StopJob(c.ctx, key, structs.StopOptions{Purge: purge, EvalPriority: int(priority), NoShutdownDelay: noDelay})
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
	key, badKey := c.jobKey()
	badBody := c.decodeOptional(&req)
	if err := cmp.Or(badKey, badBody, c.checkID("JobID", req.JobID)); err != nil {
		return err
	}
	receipt, err := c.Server.EvaluateJob(c.ctx, key, structs.EvaluateOptions{RetryFailed: req.EvalOptions.ForceReschedule})
	return replyReceipt(c, receipt, err, wire.FromJobReceipt)
}

// versionRequest is the body of a revert, or of a change of stability.
type versionRequest struct {
	JobID               string
	JobVersion          *uint64 // required, as its zero value names a real version
	EnforcePriorVersion *uint64
	Stable              bool
}

func (c *call) decodeVersion() (req versionRequest, key structs.JobKey, err error) {
	key, badKey := c.jobKey()
	badBody := c.decode(maxOtherBody, &req)
	if err = cmp.Or(badKey, badBody, c.checkID("JobID", req.JobID)); err == nil && req.JobVersion == nil {
		err = structs.ErrInvalid.Withf("JobVersion: missing; name a version of the job")
	}
	return req, key, err
}

func revertJob(c *call) error {
	req, key, err := c.decodeVersion()
	if err != nil {
		return err
	}
	revert := structs.RevertRequest{Job: key, Version: *req.JobVersion, IfVersion: req.EnforcePriorVersion}
	if err := c.require(acl.Revert(revert)); err != nil {
		return err
	}
	receipt, err := c.Server.RevertJob(c.ctx, revert)
	return replyReceipt(c, receipt, err, wire.FromJobReceipt)
}

func setJobStability(c *call) error {
	req, key, err := c.decodeVersion()
	if err != nil {
		return err
	}
	receipt, err := c.Server.SetJobStability(c.ctx, structs.StabilityRequest{Job: key, Version: *req.JobVersion, Stable: req.Stable})
	return replyReceipt(c, receipt, err, wire.FromJobReceipt)
}
