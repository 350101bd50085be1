package scheduler

import (
	"slices"

	"github.com/drover-sched/drover/structs"
)

// planDeployment returns the deployment as a plan carries it, or nil if there
// is no active one and no cause for one. Unreachable is how many of each
// group's nodes proved to have no place for it.
func planDeployment(in Input, targets []structs.DeploymentGroup, unreachable map[string]int) *structs.Deployment {
	var changed []structs.DeploymentGroup
	for _, target := range targets {
		target.DesiredTotal = max(0, target.DesiredTotal-unreachable[target.Name])
		if in.Job.Type.PerNode() && target.Unpromoted() { // It could never be promoted with more canaries than nodes.
			target.DesiredCanaries = min(target.DesiredCanaries, max(1, target.DesiredTotal))
		}
		known := in.Deployment.Group(target.Name)
		if known == nil && target.DesiredTotal > 0 || known != nil && known.DesiredTotal != target.DesiredTotal {
			changed = append(changed, target)
		}
	}
	switch {
	case in.Deployment.Active():
		return &structs.Deployment{ID: in.Deployment.ID, Groups: changed}
	case changed == nil:
		return nil
	}
	return &structs.Deployment{
		ID: in.NewID(), Job: in.Key, Type: in.Job.Type, JobVersion: in.Job.Version, JobIndex: in.Job.ModifyIndex,
		Status: structs.DeploymentRunning, Groups: changed,
	}
}

// unsettlesDeployment reports whether a per-node plan changes what its own
// choices were drawn from, so that the job needs another look: which old version
// is the newest, where a canary could go or how many are wanted, or which nodes
// the new constraints leave to wait for. So does a service's retry of an old
// version, in a slot that the new one may have given up on.
func (r *Result) unsettlesDeployment() bool {
	plan := r.Plan
	if plan.Deployment == nil {
		return false
	}
	if !r.input.Job.Type.PerNode() {
		return slices.ContainsFunc(plan.Placements, func(p structs.Placement) bool {
			return p.VersionOf != "" && p.StopReason == structs.StatusAllocRescheduled
		})
	}
	fills := func(p structs.Placement) bool { return p.VersionOf != "" || p.Canary }
	drops := func(s structs.Stop) bool { return s.Reason == structs.StatusAllocUpdating }
	lowers := func(g structs.DeploymentGroup) bool {
		known := r.input.Deployment.Group(g.Name)
		return known != nil && known.DesiredCanaries != g.DesiredCanaries
	}
	return slices.ContainsFunc(plan.Placements, fills) || slices.ContainsFunc(plan.Stops, drops) || slices.ContainsFunc(plan.Deployment.Groups, lowers)
}
