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
	trial, seen := &DrainTrial{fleet: e.fleet, nodeID: nodeID, paced: e.state.Node(nodeID).Draining()}, map[structs.JobKey]bool{}
	for _, job := range movers {
		if seen[job.Key()] || e.state.Job(job.Key()) == nil { // A purged job's work is stopped, not moved.
			continue
		}
		seen[job.Key()] = true
		in := e.newTask(job.Key(), e.state.Job(job.Key())).input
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
	defer func() {
		if cause := recover(); cause != nil {
			warnings = append(warnings, structs.Problem{Message: fmt.Sprint("cannot tell whether its work fits elsewhere: ", cause)})
		}
	}()
	for i, result := range t.fleet.ScheduleAll(t.inputs) {
		in := t.inputs[i]
		service := disruption.Service{Job: in.Job, Deployment: in.Deployment, Allocs: in.Allocs}
		for _, group := range in.Job.Groups {
			warn := func(format string, args ...any) {
				warnings = append(warnings, structs.Problem{Message: fmt.Sprintf("job %q "+format, append([]any{in.Job.ID}, args...)...)})
			}
			here := slices.DeleteFunc(slices.Clone(in.Allocs), func(a *structs.Allocation) bool {
				return a.Group != group.Name || a.NodeID != t.nodeID || !a.Live()
			})
			if len(here) == 0 {
				continue
			}
			if failure := result.Failures[group.Name]; failure != nil && (group.Surges() || in.Job.Gang) && t.paced {
				warn("has nowhere to put %d of group %q; they hold the node until there is room", min(len(here), failure.Unplaced), group.Name)
			} else if failure != nil {
				warn("has nowhere to put %d of group %q; they will be down until there is room", min(len(here), failure.Unplaced), group.Name)
			}
			if cause := service.Obstacle(group, func(id string) bool { return id == t.nodeID }); t.paced && cause != "" {
				warn("cannot move: %s; none moves until that changes or the deadline passes", cause)
			}
		}
	}
	return warnings
}
