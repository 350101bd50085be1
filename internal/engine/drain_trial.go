package engine

import (
	"cmp"
	"fmt"
	"slices"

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
		in, tallies := t.inputs[i], t.tally(t.inputs[i].Allocs)
		for _, group := range in.Job.Groups {
			warn := func(format string, args ...any) {
				warnings = append(warnings, structs.Problem{Message: fmt.Sprintf("job %q "+format, append([]any{in.Job.ID}, args...)...)})
			}
			n := tallies[group.Name]
			if failure := result.Failures[group.Name]; failure != nil && n.here > 0 {
				warn("has nowhere to put %d of group %q; they will be down until there is room", min(n.here, failure.Unplaced), group.Name)
			}
			if t.paced && n.here > 0 && n.broken >= group.Migrate.MaxParallel {
				warn("has %d of group %q failed or unhealthy, and migrate.max_parallel is %d; none moves until that changes or the deadline passes",
					n.broken, group.Name, group.Migrate.MaxParallel)
			}
		}
	}
	return warnings
}

// drainTally counts a group's allocations that are to move, and those that hold them up.
type drainTally struct{ here, broken int }

func (t *DrainTrial) tally(allocs []*structs.Allocation) map[string]drainTally {
	tallies := map[string]drainTally{}
	for _, alloc := range allocs {
		n := tallies[alloc.Group]
		switch {
		case alloc.Live() && alloc.NodeID == t.nodeID:
			n.here++
		case alloc.Live() && alloc.Health == structs.Unhealthy,
			alloc.Client == structs.ClientFailed && alloc.Desired == structs.DesiredRun && alloc.Next == "":
			n.broken++
		}
		tallies[alloc.Group] = n
	}
	return tallies
}
