package httpapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/jobspec"
	"github.com/drover-sched/drover/structs"
)

// jobRequest is the body of a registration, a plan or a validation.
type jobRequest struct {
	apijob.RegisterRequest
	Diff bool

	unknown unknownFields
}

func (r *jobRequest) unmarshal(body []byte) error {
	if decodesExactly(body, r) {
		return nil
	}
	*r = jobRequest{}
	var raw struct{ Job json.RawMessage }
	if err := cmp.Or(json.Unmarshal(body, r), json.Unmarshal(body, &raw)); err != nil {
		return withoutEmbedded(err, reflect.TypeFor[jobRequest]())
	}
	r.unknown.find(raw.Job, reflect.TypeFor[apijob.Job](), []string{"Job"})
	return nil
}

func (r *jobRequest) toJob() (*structs.Job, []structs.Problem, error) {
	job, warnings, err := apijob.ToJob(r.Job)
	return job, append(warnings, r.unknown...), err
}

// decodeJob reads a request, and puts its job in the namespace that was asked for.
func (c *call) decodeJob() (*jobRequest, error) {
	var req jobRequest
	if err := c.decodeWith(maxJobBody, req.unmarshal); err != nil {
		return nil, err
	}
	if req.Job == nil {
		return nil, structs.ErrInvalid.Withf(`Job: missing; send {"Job": {...}}`)
	}
	if namespace := cmp.Or(c.query.Get("namespace"), req.Namespace); namespace != "" && namespace != allNamespaces {
		req.Job.Namespace = &namespace
	}
	if c.id != "" {
		req.Job.ID = cmp.Or(req.Job.ID, &c.id)
		return &req, c.checkID("Job.ID", *req.Job.ID)
	}
	return &req, nil
}

// receiveJob reads a request, and converts its job, which the caller must be allowed to submit.
func (c *call) receiveJob() (req *jobRequest, job *structs.Job, warnings []structs.Problem, err error) {
	if req, err = c.decodeJob(); err == nil {
		job, warnings, err = req.toJob()
	}
	if err == nil {
		err = c.require(acl.Submit(job))
	}
	return req, job, warnings, err
}

// allWarnings gathers what there is to say of a job that the server has found valid.
func allWarnings(job *structs.Job, ofConversion, ofServer []structs.Problem) []structs.Problem {
	return slices.Concat(ofConversion, ofServer, agent.CheckTasks(job))
}

func registerJob(c *call) error {
	req, job, warnings, err := c.receiveJob()
	if err != nil {
		return err
	}
	options := wire.ToSubmitOptions(&req.JobRegisterRequest)
	options.IdempotencyToken = c.query.Get("idempotency_token")
	receipt, err := c.Server.SubmitJob(c.ctx, job, options)
	if err == nil {
		receipt.Warnings = allWarnings(job, warnings, receipt.Warnings)
	}
	return replyReceipt(c, receipt, err, wire.FromJobReceipt)
}

func planJob(c *call) error {
	req, job, warnings, err := c.receiveJob()
	if err != nil {
		return err
	}
	run, err := c.Server.PlanJob(c.ctx, job, wire.ToSubmitOptions(&req.JobRegisterRequest))
	if err != nil {
		return err
	}
	st, err := c.current()
	if err != nil {
		return err
	}
	run.Warnings = allWarnings(job, warnings, run.Warnings)
	plan := wire.FromDryRun(st, run, req.Diff)
	c.setIndex(plan.JobModifyIndex)
	return c.reply(plan)
}

// validateJob answers 200 for an invalid job too, with the faults in the body.
func validateJob(c *call) error {
	req, err := c.decodeJob()
	if err != nil {
		return err
	}
	job, warnings, err := req.toJob()
	if err == nil {
		err = c.require(acl.Validate(job))
	}
	if err == nil {
		var ofServer []structs.Problem
		if ofServer, err = c.Server.ValidateJob(c.ctx, job); err == nil {
			warnings = allWarnings(job, warnings, ofServer)
		}
	}
	if err != nil && !errors.Is(err, structs.ErrInvalid) && !errors.Is(err, structs.ErrConflict) {
		return err
	}
	return c.reply(wire.FromValidation(warnings, err))
}

// parseJob gives the file no folder and no environment, so it can read neither.
func parseJob(c *call) error {
	var req api.JobsParseRequest
	if err := c.decode(maxJobBody, &req); err != nil {
		return err
	}
	if req.JobHCL == "" {
		return structs.ErrInvalid.Withf("JobHCL: missing; send the text of a job file")
	}
	var options jobspec.Options
	if req.Variables != "" {
		options.VarFiles = []jobspec.VarFile{{Name: "Variables", Text: []byte(req.Variables)}}
	}
	file, err := jobspec.Parse("JobHCL", []byte(req.JobHCL), options)
	if err != nil {
		return err
	}
	if !req.Canonicalize {
		return c.reply(file)
	}
	job, err := withDefaults(file)
	if err != nil {
		return err
	}
	return c.reply(job.ForJSON())
}

// withDefaults returns a file's job with Nomad's defaults filled in.
func withDefaults(file *jobspec.File) (*apijob.Job, error) {
	written, err := file.MarshalJSON()
	if err != nil {
		return nil, err
	}
	job := new(apijob.Job)
	if err := json.Unmarshal(written, job); err != nil {
		return nil, err
	}
	return job, apijob.Canonicalize(job)
}
