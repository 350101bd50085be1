package engine

import (
	"slices"

	"github.com/drover-sched/drover/internal/deploy"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// agenda is what recent changes have given the controllers to look at. Its
// lists may repeat an item. It is empty between calls to the engine.
type agenda struct {
	deployments []string
	unhealthy   []*structs.Allocation // members of those
	nodes       []string
	machines    []string         // nodes that are in maintenance windows, or were
	jobs        []structs.JobKey // that others wait for, or that are under a max_concurrent
	gates       []structs.JobKey
	calls       []call
}

func (a *agenda) empty() bool {
	return len(a.deployments)+len(a.nodes)+len(a.machines)+len(a.jobs)+len(a.gates)+len(a.calls) == 0
}

// call is a need for an evaluation.
type call struct {
	job     *structs.Job
	trigger structs.Trigger
}

// absorb brings the indexes level with a change, and adds to the agenda.
func (e *Engine) absorb(effects *state.Effects) {
	for _, id := range effects.Nodes {
		e.staleNodes[id] = struct{}{}
		e.broker.NodeChanged(id)
		e.callMoversTo(id)
		if e.windows.byNode[id] != nil {
			e.agenda.machines = append(e.agenda.machines, id)
		}
	}
	if len(e.windows.names) > 0 {
		e.reviews.outdate(e.now)
	}
	for _, eval := range effects.Evals {
		e.broker.Track(e.now, eval)
		e.noteJob(eval.Job)
	}
	for _, id := range effects.Opened {
		if node, used := e.state.NodeUsage(id); node != nil {
			if e.broker.NodeOpened(node, used); node.ModifyIndex == e.Index() {
				e.broker.NodeReshaped(node)
			}
		}
	}
	for _, change := range effects.Allocs {
		e.absorbAlloc(change.Old, change.New)
	}
	for _, d := range effects.Deployments {
		e.agenda.deployments = append(e.agenda.deployments, d.ID)
		e.noteJob(d.Job)
	}
}

func (e *Engine) absorbAlloc(old, alloc *structs.Allocation) {
	e.noteRevisit(alloc)
	e.absorbQueueing(old, alloc)
	if old.Live() && !alloc.Live() {
		e.broker.JobVacated(alloc.Job.Key())
	}
	if old.Live() && alloc.Finished() && e.crowdedOutUpdate(alloc) {
		e.callFor(alloc.Job, structs.TriggerAllocFailure)
	}
	if old.Desired != alloc.Desired && alloc.Desired == structs.DesiredEvict {
		e.callFor(alloc.Job, structs.TriggerPreemption)
	}
	heardOf := old.Client == structs.ClientUnknown && alloc.Client != structs.ClientUnknown
	if heardOf && alloc.Client != structs.ClientLost {
		e.callFor(alloc.Job, structs.TriggerReconnect)
	}
	if ended := old.Live() != alloc.Live() || old.Finished() != alloc.Finished(); heardOf || ended && e.state.Node(alloc.NodeID).Draining() {
		e.agenda.nodes = append(e.agenda.nodes, alloc.NodeID)
	}
	if old.Live() != alloc.Live() && e.windows.byNode[alloc.NodeID] != nil {
		e.agenda.machines = append(e.agenda.machines, alloc.NodeID)
	}
	e.absorbHealth(old, alloc)
}

// absorbQueueing tells whatever waits on an allocation: a dependency, a turn, a quota, a reservation or a move.
func (e *Engine) absorbQueueing(old, alloc *structs.Allocation) {
	e.noteJob(alloc.Job.Key())
	if old.Live() && (!alloc.Live() || old.Size != alloc.Size || old.Claims != alloc.Claims) && e.hasQuota(alloc.Job.Namespace) {
		e.broker.QuotaEased(alloc.Job.Namespace)
	}
	if alloc.Job.Type == structs.JobTypeSystem && alloc.Finished() && !old.Finished() {
		if node := e.state.Node(alloc.NodeID); node != nil {
			e.broker.NodeReshaped(node)
		}
	}
	if old.Notes != nil || alloc.Notes != nil {
		e.moves.count(old, -1)
		e.moves.count(alloc, 1)
	}
	if old.Noted().MoveTo != alloc.Noted().MoveTo {
		e.callMoversTo(alloc.NodeID)
	}
}

// crowdedOutUpdate reports whether a distinct property may have kept a per-node
// job's version off some node for the sake of an older allocation.
func (e *Engine) crowdedOutUpdate(alloc *structs.Allocation) bool {
	if !alloc.Job.Type.PerNode() || alloc.Desired != structs.DesiredRun {
		return false
	}
	job := e.state.Job(alloc.Job.Key())
	return job != nil && job.ModifyIndex != alloc.Job.ModifyIndex && hasDistinctProperty(job)
}

// absorbHealth calls for an evaluation only if a rollout, a drain or a budget may wait
// on the verdict, so that most reports cost nothing more.
func (e *Engine) absorbHealth(old, alloc *structs.Allocation) {
	proven := alloc.Available() && !old.Available()
	disproven := alloc.Health == structs.Unhealthy && alloc.Desired == structs.DesiredRun &&
		(old.Health != structs.Unhealthy || old.DeploymentID != alloc.DeploymentID || alloc.Finished() && !old.Finished())
	retried := alloc.Health == structs.Unhealthy && old.Next != alloc.Next // so it halts the rollout no more
	switch {
	case (proven || retried) && alloc.DeploymentID != "" && deploy.WantsMore(e.state.Deployment(alloc.DeploymentID), alloc.Group):
		e.callFor(alloc.Job, structs.TriggerDeployment)
	case (proven || disproven) && e.movers.Has(alloc.Job.Key()):
		e.callFor(alloc.Job, structs.TriggerNodeDrain)
	case (proven || disproven) && e.moves.byJob[alloc.Job.Key()] > 0:
		e.callFor(alloc.Job, structs.TriggerRebalance)
	case alloc.Live() && old.Serving() != alloc.Serving() && e.hasBudget(alloc):
		e.callFor(alloc.Job, structs.TriggerDisruption)
	}
	failed := alloc.Client == structs.ClientFailed && old.Live()
	if (disproven || failed) && alloc.DeploymentID != "" {
		e.agenda.unhealthy = append(e.agenda.unhealthy, alloc)
		e.agenda.deployments = append(e.agenda.deployments, alloc.DeploymentID)
	}
}

// hasBudget reports whether an allocation's group has a disruption block, or had as its surge began.
func (e *Engine) hasBudget(alloc *structs.Allocation) bool {
	has := func(job *structs.Job) bool {
		group := job.Group(alloc.Group)
		return group != nil && group.Disruption != nil
	}
	if alloc.Job.Type != structs.JobTypeService {
		return false
	}
	current := e.state.Job(alloc.Job.Key())
	return current != nil && (has(current) || has(alloc.Job))
}

func (e *Engine) callFor(job *structs.Job, trigger structs.Trigger) {
	e.agenda.calls = append(e.agenda.calls, call{job, trigger})
}

// react runs the controllers until the agenda is empty. What they write goes
// into the same batch as what they react to, so a new leader never finds the
// one without the other.
func (e *Engine) react() {
	if e.reacting {
		return
	}
	e.reacting = true
	defer func() { e.reacting = false }()
	for !e.agenda.empty() {
		todo := e.agenda
		e.agenda = agenda{}
		for _, id := range distinct(todo.deployments) {
			e.stepDeployment(id, todo.unhealthy)
		}
		for _, id := range distinct(todo.nodes) {
			e.stepConnection(id)
			e.stepDrain(id)
		}
		e.stepMachines(distinct(todo.machines))
		e.stepGates(distinct(todo.jobs), todo.gates)
		for _, c := range todo.calls {
			e.write(e.evalsFor([]*structs.Job{c.job}, c.trigger, ""))
		}
	}
}

// distinct drops repeats, and keeps the order.
func distinct[K comparable](ids []K) []K {
	if len(ids) < 2 {
		return ids
	}
	seen := make(map[K]bool, len(ids))
	return slices.DeleteFunc(ids, func(id K) bool {
		repeat := seen[id]
		seen[id] = true
		return repeat
	})
}
