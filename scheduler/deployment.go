package scheduler

import "github.com/drover-sched/drover/structs"

// planDeployment returns the deployment as a plan carries it, or nil if there
// is no active one and no cause for one. Unreachable is how many of each
// group's nodes proved to have no place for it.
func planDeployment(in Input, targets []structs.DeploymentGroup, unreachable map[string]int) *structs.Deployment {
	var changed []structs.DeploymentGroup
	for _, target := range targets {
		target.DesiredTotal = max(0, target.DesiredTotal-unreachable[target.Name])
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
