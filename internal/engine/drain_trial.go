package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/drover-sched/drover/internal/disruption"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/structs"
)

// DrainTrial tries to find a place for all the services on a node at once.
type DrainTrial struct {
	fleet  *scheduler.Fleet
	nodeID string
	inputs []scheduler.Input
	paced  bool // by the groups' migrate blocks
}

func (e *Engine) newDrainTrial(nodeID string, movers []*structs.Job) *DrainTrial {
	trial, seen := &DrainTrial{fleet: e.syncedFleet(), nodeID: nodeID, paced: e.state.Node(nodeID).Draining()}, map[structs.JobKey]bool{}
	for _, job := range movers {
		if seen[job.Key()] || e.state.Job(job.Key()) == nil { // A purged job's work is stopped, not moved.
			continue
		}
		seen[job.Key()] = true
		in := e.plannableInput(job.Key(), e.state.Job(job.Key()))
		for i, alloc := range in.Allocs {
			if alloc.NodeID == nodeID && alloc.Live() {
				in.Allocs[i] = new(*alloc)
				in.Allocs[i].Wish = structs.WishMigrate
			}
		}
		trial.inputs = append(trial.inputs, in)
	}
	slices.SortFunc(trial.inputs, func(a, b scheduler.Input) int { // as the broker will
		return cmp.Or(cmp.Compare(b.Job.Priority, a.Job.Priority), a.Key.Compare(b.Key))
	})
	return trial
}

// Run returns a warning for each group that would not find room, or cannot move yet. Like
// [Task.Run], it does not touch the engine, and survives a panic.
func (t *DrainTrial) Run() (warnings []structs.Problem) {
	var results []*scheduler.Result
	if failure := survive(func() { results = t.fleet.ScheduleAll(t.inputs) }); failure != nil {
		return []structs.Problem{{Message: fmt.Sprint("cannot tell whether its work fits elsewhere: ", failure.cause)}}
	}
	for i, in := range t.inputs {
		for _, group := range in.Job.Groups {
			for _, trouble := range t.troubles(in, group, results[i].Failures[group.Name]) {
				warnings = append(warnings, structs.Problem{Message: fmt.Sprintf("job %q %s", in.Job.ID, trouble)})
			}
		}
	}
	return warnings
}

// troubles words what stands in one group's way. The failure is nil if it found room.
func (t *DrainTrial) troubles(in scheduler.Input, group *structs.Group, failure *structs.PlacementFailure) (troubles []string) {
	here := len(slices.DeleteFunc(slices.Clone(in.Allocs), func(a *structs.Allocation) bool {
		return a.Group != group.Name || a.NodeID != t.nodeID || !a.Live()
	}))
	if here == 0 {
		return nil
	}
	if failure != nil {
		fate := "they will be down"
		if t.paced && (group.Surges() || in.Job.Gang) {
			fate = "they hold the node"
		}
		troubles = append(troubles, fmt.Sprintf("has nowhere to put %d of group %q; %s until there is room", min(here, failure.Unplaced), group.Name, fate))
	}
	service := disruption.Service{Job: in.Job, Deployment: in.Deployment, Allocs: in.Allocs}
	if cause := service.Obstacle(group, func(id string) bool { return id == t.nodeID }); t.paced && cause != "" {
		troubles = append(troubles, fmt.Sprintf("cannot move: %s; none moves until that changes or the deadline passes", cause))
	}
	return troubles
}
