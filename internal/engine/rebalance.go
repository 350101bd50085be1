package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// RebalanceTrial works out the moves of a rebalance.
type RebalanceTrial struct {
	fleet    *scheduler.Fleet
	state    *state.Snapshot
	request  structs.RebalanceRequest
	reserved *structs.Reservation
}

// NewRebalanceTrial prepares one. Like a task, it must have run before the next is made.
func (e *Engine) NewRebalanceTrial(req structs.RebalanceRequest) (*RebalanceTrial, error) {
	if err := req.Validate(); err != nil {
		return nil, err
	}
	if req.Job.ID != "" {
		job, err := e.job(req.Job)
		if err != nil {
			return nil, err
		}
		if job.Type != structs.JobTypeService {
			return nil, structs.ErrInvalid.Withf("job %q is a %s job, and only services are moved", job.ID, job.Type)
		}
	}
	return &RebalanceTrial{e.syncedFleet(), e.queue.Snapshot(), req, e.broker.Reservation()}, nil
}

// Run returns the moves. Like [Task.Run], it does not touch the engine, and survives a panic.
func (t *RebalanceTrial) Run() (moves *structs.Rebalance, _ error) {
	jobs := []*structs.Job{t.state.Job(t.request.Job.OrDefault())}
	if t.request.Job.ID == "" {
		jobs = slices.Collect(t.state.Jobs(structs.JobKey{}))
	}
	jobs = slices.DeleteFunc(jobs, func(job *structs.Job) bool { return job.Type != structs.JobTypeService || job.Stop })
	slices.SortStableFunc(jobs, func(a, b *structs.Job) int { return cmp.Compare(b.Priority, a.Priority) })
	goal := cmp.Or(t.request.Goal, structs.GoalRules)
	if failure := survive(func() { moves = t.fleet.Rebalance(&t.state.View, jobs, goal, t.reserved) }); failure != nil {
		return nil, failure
	}
	return moves, nil
}

// StartRebalance sets the moves of a trial going, in place of any that an earlier one left to the same jobs.
func (e *Engine) StartRebalance(req structs.RebalanceRequest, planned *structs.Rebalance) *structs.Rebalance {
	targets := map[string]string{} // by allocation
	for _, moving := range e.moves.byTarget {
		for id, job := range moving {
			if req.Job.ID == "" || job.Key() == req.Job.OrDefault() {
				targets[id] = ""
			}
		}
	}
	for _, move := range planned.Moves {
		targets[move.AllocID] = move.ToID
	}
	var set state.SetMoves
	var jobs []*structs.Job
	for _, id := range slices.Sorted(maps.Keys(targets)) {
		if alloc := e.state.Allocation(id); alloc != nil && alloc.Live() && alloc.Handover == structs.HandoverNone && alloc.Noted().MoveTo != targets[id] {
			set.AllocIDs, set.NodeIDs, jobs = append(set.AllocIDs, id), append(set.NodeIDs, targets[id]), append(jobs, alloc.Job)
		}
	}
	var commands []state.Command
	if jobs != nil {
		commands = append(commands, set)
	}
	slices.SortStableFunc(jobs, func(a, b *structs.Job) int { return a.Key().Compare(b.Key()) })
	started := *planned
	started.Receipt = e.write(e.evalsFor(jobs, structs.TriggerRebalance, ""), commands...)
	return &started
}

// moveIndex finds the allocations that a rebalance has yet to move.
type moveIndex struct {
	byTarget map[string]map[string]*structs.Job // by node, then by allocation
	byJob    map[structs.JobKey]int
}

// count adds an allocation (by 1) or takes it out (by -1), if it is to move.
func (x *moveIndex) count(alloc *structs.Allocation, by int) {
	target, key := alloc.Noted().MoveTo, alloc.Job.Key()
	if target == "" || !alloc.Live() {
		return
	}
	if x.byJob[key] += by; x.byJob[key] == 0 {
		delete(x.byJob, key)
	}
	if x.byTarget[target] == nil {
		x.byTarget[target] = map[string]*structs.Job{}
	}
	if by > 0 {
		x.byTarget[target][alloc.ID] = alloc.Job
	} else if delete(x.byTarget[target], alloc.ID); len(x.byTarget[target]) == 0 {
		delete(x.byTarget, target)
	}
}

// callMoversTo evaluates the jobs that may be waiting for a node to clear.
func (e *Engine) callMoversTo(nodeID string) {
	if moving := e.moves.byTarget[nodeID]; moving != nil {
		for _, job := range slices.SortedFunc(maps.Values(moving), func(a, b *structs.Job) int { return a.Key().Compare(b.Key()) }) {
			e.callFor(job, structs.TriggerRebalance)
		}
	}
}
