package wire

import (
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// FromDeployment returns a deployment, or nil for nil.
func FromDeployment(st *state.Snapshot, d *structs.Deployment) *api.Deployment {
	if d == nil {
		return nil
	}
	out := &api.Deployment{
		ID: d.ID, Namespace: d.Job.Namespace, JobID: d.Job.ID, JobVersion: d.JobVersion,
		JobModifyIndex: d.JobIndex, JobSpecModifyIndex: d.JobIndex,
		Status: string(d.Status), StatusDescription: d.Description(), TaskGroups: make(map[string]*api.DeploymentState, len(d.Groups)),
		CreateIndex: d.CreateIndex, ModifyIndex: d.ModifyIndex, CreateTime: fromTime(d.CreateTime), ModifyTime: fromTime(d.ModifyTime),
	}
	if job := st.Job(d.Job); job != nil && job.CreateIndex <= d.JobIndex {
		out.JobCreateIndex = job.CreateIndex
	}
	canaries := canariesByGroup(st, d)
	for _, g := range d.Groups {
		group := &api.DeploymentState{
			AutoRevert: g.AutoRevert, ProgressDeadline: g.ProgressDeadline,
			DesiredCanaries: g.DesiredCanaries, PlacedCanaries: canaries[g.Name], Promoted: g.Promoted,
			DesiredTotal: g.DesiredTotal, PlacedAllocs: g.Placed, HealthyAllocs: g.Healthy, UnhealthyAllocs: g.Unhealthy,
		}
		if d.Status == structs.DeploymentRunning {
			group.RequireProgressBy = g.RequireProgressBy()
		}
		out.TaskGroups[g.Name] = group
	}
	return out
}

// canariesByGroup returns the IDs of the members that have not been promoted.
func canariesByGroup(st *state.Snapshot, d *structs.Deployment) map[string][]string {
	if !slices.ContainsFunc(d.Groups, func(g structs.DeploymentGroup) bool { return g.Unpromoted() }) {
		return nil
	}
	ids := map[string][]string{}
	for _, alloc := range st.JobAllocations(d.Job) {
		if alloc.Canary && alloc.DeploymentID == d.ID {
			ids[alloc.Group] = append(ids[alloc.Group], alloc.ID)
		}
	}
	return ids
}
