package httpapi

import (
	"cmp"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func (c *call) deployments(st *state.Snapshot, prefix string) listing[state.Position, *structs.Deployment] {
	l, covers := byAge(st.Deployments, prefix), c.covers()
	l.keep = func(d *structs.Deployment) bool { return covers(d.Job.Namespace) }
	l.entry = func(d *structs.Deployment) any { return wire.FromDeployment(st, d) }
	return l
}

func listDeployments(c *call) error {
	return serveList(c, state.TopicDeployments(), func(st *state.Snapshot) listing[state.Position, *structs.Deployment] {
		return c.deployments(st, c.query.Get("prefix"))
	})
}

func readDeployment(c *call) error {
	st, err := c.read(state.TopicDeployment(c.id))
	if err != nil {
		return err
	}
	d := st.Deployment(c.id)
	if d == nil {
		return c.notFound("deployment")
	}
	return c.reply(wire.FromDeployment(st, d))
}

func listJobDeployments(c *call) error {
	all, badAll := c.flag("all", false)
	if badAll != nil {
		return badAll
	}
	st, key, err := c.readJobKey()
	if err != nil {
		return err
	}
	deployments := st.JobDeployments(key)
	if !all {
		deployments = slices.DeleteFunc(deployments, func(d *structs.Deployment) bool { return ofPredecessor(st, d) })
	}
	slices.Reverse(deployments)
	return replyList(c, deployments, func(d *structs.Deployment) *api.Deployment { return wire.FromDeployment(st, d) })
}

func readJobDeployment(c *call) error {
	st, key, err := c.readJobKey()
	if err != nil {
		return err
	}
	d := st.LatestDeployment(key)
	if d == nil || ofPredecessor(st, d) {
		return c.reply(nil)
	}
	return c.reply(wire.FromDeployment(st, d))
}

// ofPredecessor reports whether a deployment is that of a purged job whose ID another has taken.
func ofPredecessor(st *state.Snapshot, d *structs.Deployment) bool {
	job := st.Job(d.Job)
	return job != nil && d.JobIndex < job.CreateIndex
}

func listDeploymentAllocations(c *call) error {
	jobOf := func(st *state.Snapshot) *structs.JobKey {
		if d := st.Deployment(c.id); d != nil {
			return &d.Job
		}
		return nil
	}
	return serveAllocationsOf(c, state.TopicDeployment(c.id), jobOf, func(a *structs.Allocation) string { return a.DeploymentID })
}

func promoteDeployment(c *call) error {
	var req api.DeploymentPromoteRequest
	badBody := c.decode(maxOtherBody, &req)
	switch err := cmp.Or(badBody, c.checkID("DeploymentID", req.DeploymentID)); {
	case err != nil:
		return err
	case req.All:
		req.Groups = nil
	case len(req.Groups) == 0:
		return structs.ErrInvalid.Withf(`Groups: missing; name the groups to promote, or send "All": true`)
	}
	receipt, err := c.Server.PromoteDeployment(c.ctx, c.id, structs.PromoteOptions{Groups: req.Groups})
	return replyReceipt(c, receipt, err, wire.FromDeploymentReceipt)
}

func pauseDeployment(c *call) error {
	var req api.DeploymentPauseRequest
	badBody := c.decode(maxOtherBody, &req)
	if err := cmp.Or(badBody, c.checkID("DeploymentID", req.DeploymentID)); err != nil {
		return err
	}
	steer := c.Server.ResumeDeployment
	if req.Pause {
		steer = c.Server.PauseDeployment
	}
	receipt, err := steer(c.ctx, c.id)
	return replyReceipt(c, receipt, err, wire.FromDeploymentReceipt)
}

func failDeployment(c *call) error {
	var req api.DeploymentFailRequest
	badBody := c.decodeOptional(&req)
	if err := cmp.Or(badBody, c.checkID("DeploymentID", req.DeploymentID)); err != nil {
		return err
	}
	receipt, err := c.Server.FailDeployment(c.ctx, c.id)
	return replyReceipt(c, receipt, err, wire.FromDeploymentReceipt)
}

func setAllocationHealth(c *call) error {
	var req api.DeploymentAllocHealthRequest
	badBody := c.decode(maxOtherBody, &req)
	if err := cmp.Or(badBody, c.checkID("DeploymentID", req.DeploymentID)); err != nil {
		return err
	}
	verdicts := structs.HealthVerdicts{Healthy: req.HealthyAllocationIDs, Unhealthy: req.UnhealthyAllocationIDs}
	receipt, err := c.Server.SetAllocationHealth(c.ctx, c.id, verdicts)
	return replyReceipt(c, receipt, err, wire.FromDeploymentReceipt)
}
