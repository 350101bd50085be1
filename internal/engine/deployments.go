package engine

import (
	"slices"

	"github.com/drover-sched/drover/internal/deploy"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// stepDeployment carries out what the deployment controller decides.
func (e *Engine) stepDeployment(id string, unhealthy []*structs.Allocation) {
	d := e.state.Deployment(id)
	members := slices.DeleteFunc(slices.Clone(unhealthy), func(a *structs.Allocation) bool { return a.DeploymentID != id })
	decision := deploy.Step(d, members, e.now)
	e.deadlines.SetOrRemove(id, decision.Next)
	switch {
	case decision.End == structs.DeploymentFailed:
		e.failDeployment(d, decision.Outcome, decision.Revert)
	case decision.End == structs.DeploymentCancelled && len(deploy.Unpromoted(d)) > 0: // It no longer holds the old version.
		e.steer(d, state.SetDeploymentStatus{ID: id, Status: decision.End, Outcome: decision.Outcome})
	case decision.End != "":
		e.write(nil, state.SetDeploymentStatus{ID: id, Status: decision.End, Outcome: decision.Outcome})
	case decision.Promote != nil:
		e.steer(d, state.PromoteDeployment{ID: id, Groups: decision.Promote})
	}
}

// steer changes a deployment's course, and has its job evaluated.
func (e *Engine) steer(d *structs.Deployment, commands ...state.Command) structs.Receipt {
	eval := e.newEval(e.state.Job(d.Job), structs.TriggerDeployment, 0)
	eval.DeploymentID = d.ID
	return e.write([]structs.Evaluation{eval}, commands...)
}

func (e *Engine) failDeployment(d *structs.Deployment, outcome string, revert bool) structs.Receipt {
	failed := e.state.Job(d.Job)
	var commands []state.Command
	if !failed.Rollback { // It may have been a scale, which began as stable as the version before.
		commands = append(commands, state.SetStable{Job: d.Job, Version: failed.Version})
	}
	var target *structs.Job
	if revert {
		var more string
		target, more = deploy.Rollback(e.state.JobHistory(d.Job), e.checkNeeds)
		outcome += more
	}
	commands = append(commands, state.SetDeploymentStatus{ID: d.ID, Status: structs.DeploymentFailed, Outcome: outcome})
	if target == nil {
		return e.steer(d, commands...)
	}
	put := e.restored(failed, structs.JobVersion{Job: target, Stable: true})
	put.Stable = true
	receipt := e.writeJob(put, e.newEval(put.Job, structs.TriggerDeployment, 0), commands)
	receipt.RevertedTo = new(target.Version)
	return receipt
}

func (e *Engine) activeDeployment(id string) (*structs.Deployment, error) {
	switch d := e.state.Deployment(id); {
	case d == nil:
		return nil, structs.ErrNotFound.Withf("deployment %q not found", id)
	case !d.Active():
		return nil, structs.ErrConflict.Withf("deployment %s has already ended: %s", id, d.Outcome)
	default:
		return d, nil
	}
}

// PromoteDeployment promotes the canaries of some groups, or with none of all.
func (e *Engine) PromoteDeployment(id string, groups []string) (structs.Receipt, error) {
	d, err := e.activeDeployment(id)
	if err == nil {
		groups, err = deploy.Promotable(d, groups)
	}
	if err != nil {
		return structs.Receipt{}, err
	}
	return e.steer(d, state.PromoteDeployment{ID: id, Groups: groups}), nil
}

// PauseDeployment pauses or resumes a deployment.
func (e *Engine) PauseDeployment(id string, pause bool) (structs.Receipt, error) {
	d, err := e.activeDeployment(id)
	if err != nil || pause == (d.Status == structs.DeploymentPaused) {
		return e.write(nil), err
	}
	status := structs.DeploymentRunning
	if pause {
		status = structs.DeploymentPaused
	}
	return e.steer(d, state.SetDeploymentStatus{ID: id, Status: status}), nil
}

// FailDeployment fails a deployment, which reverts its job if any group says so.
func (e *Engine) FailDeployment(id string) (structs.Receipt, error) {
	d, err := e.activeDeployment(id)
	if err != nil {
		return structs.Receipt{}, err
	}
	revert := slices.ContainsFunc(d.Groups, func(g structs.DeploymentGroup) bool { return g.AutoRevert })
	return e.failDeployment(d, deploy.FailedByHand, revert), nil
}

// SetAllocationHealth gives an operator's verdicts on a deployment's members,
// which count as their nodes' would.
func (e *Engine) SetAllocationHealth(id string, verdicts structs.HealthVerdicts) (structs.Receipt, error) {
	if _, err := e.activeDeployment(id); err != nil {
		return structs.Receipt{}, err
	}
	all := slices.Concat(verdicts.Healthy, verdicts.Unhealthy)
	if count := len(all); count == 0 || len(distinct(all)) < count {
		return structs.Receipt{}, structs.ErrInvalid.Withf("name at least one allocation as healthy or unhealthy, and none twice")
	}
	for _, allocID := range all {
		if alloc := e.state.Allocation(allocID); alloc == nil || alloc.DeploymentID != id {
			return structs.Receipt{}, structs.ErrInvalid.Withf("allocation %q is not in deployment %s", allocID, id)
		}
	}
	return e.write(nil,
		state.SetHealth{IDs: verdicts.Healthy, Health: structs.Healthy},
		state.SetHealth{IDs: verdicts.Unhealthy, Health: structs.Unhealthy},
	), nil
}
