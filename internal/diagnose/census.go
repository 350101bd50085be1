package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// census is what a job's allocations add up to.
type census struct {
	reached   map[string]int // by group: those that are at the goal
	placed    int            // those that are live or have succeeded
	succeeded int
	obstacles []diagnosis.Obstacle
	moving    bool // some may yet come right by themselves
	givenUp   bool // some have ended badly, and have no successor
}

// slot is a place in a group: an index or, for a per-node job, a node.
type slot struct {
	group, node string
	index       int
}

func (s *standing) slotOf(alloc *structs.Allocation) slot {
	if s.job.Type.PerNode() {
		return slot{group: alloc.Group, node: alloc.NodeID}
	}
	return slot{group: alloc.Group, index: alloc.Index}
}

func (s *standing) takeCensus(goal Goal) census {
	c := census{reached: map[string]int{}}
	// Only a rollout that is under way or has failed is owed a per-node job's older
	// allocations. The rest are on nodes that take no placements.
	d := s.deploymentOf(s.job.Version)
	keepsOld := s.job.Type.PerNode() && (d == nil || d.Status == structs.DeploymentSuccessful)
	ended, filled := map[slot]*structs.Allocation{}, map[slot]bool{}
	for _, alloc := range s.allocs {
		current := s.ofThisRun(alloc) && (s.isCurrent(alloc) || keepsOld)
		switch {
		case alloc.Client == structs.ClientUnknown && (alloc.Next != "" || !alloc.Live()): // The job has gone on without it.
		case alloc.Live():
			filled[s.slotOf(alloc)] = true
			c.countLive(alloc, current, goal)
		case !alloc.Finished():
			c.obstacles, c.moving = append(c.obstacles, stopping(alloc)), true
		case current && hasSucceeded(alloc) && alloc.Next == "":
			filled[s.slotOf(alloc)] = true
			c.placed, c.succeeded, c.reached[alloc.Group] = c.placed+1, c.succeeded+1, c.reached[alloc.Group]+1
		case s.ofThisRun(alloc):
			ended[s.slotOf(alloc)] = alloc
		}
	}
	for _, alloc := range s.allocs {
		if at := s.slotOf(alloc); ended[at] == alloc && !filled[at] && s.misses(alloc, c) {
			c.obstacles = append(c.obstacles, ending(alloc))
			c.givenUp = c.givenUp || !s.job.Type.PerNode() || s.job.Type.RunsOnce()
		}
	}
	return c
}

func (c *census) countLive(alloc *structs.Allocation, current bool, goal Goal) {
	c.placed++
	o, found := trouble(alloc)
	switch {
	case found:
		c.moving = c.moving || current && alloc.Health != structs.Unhealthy
	case !current:
		o = about(diagnosis.KindAllocation, alloc, "still runs version %d", alloc.Job.Version)
	case goal == Complete:
		o, c.moving = about(diagnosis.KindAllocation, alloc, "is still running"), true
	default:
		c.reached[alloc.Group]++
		return
	}
	c.obstacles = append(c.obstacles, o)
}

// misses reports whether the job is the worse for the last allocation of an empty slot having ended.
func (s *standing) misses(alloc *structs.Allocation, c census) bool {
	group := s.job.Group(alloc.Group)
	switch {
	case group == nil, alloc.Next != "", hasSucceeded(alloc), alloc.DesiredDescription == structs.StatusAllocNotNeeded:
		return false
	case s.job.Type.PerNode(): // A node that is gone is owed nothing.
		return group.Count > 0 && s.isCurrent(alloc) && (alloc.Client == structs.ClientFailed || alloc.Slot == structs.SlotAbandoned)
	}
	return c.reached[alloc.Group] < group.Count
}

func hasSucceeded(alloc *structs.Allocation) bool {
	return alloc.Job.Type.RunsOnce() && alloc.Desired == structs.DesiredRun && alloc.Client == structs.ClientComplete
}

// trouble says what keeps a live allocation from counting as running, if anything does.
func trouble(alloc *structs.Allocation) (diagnosis.Obstacle, bool) {
	switch task, check := stalledTask(alloc), failingCheck(alloc); {
	case alloc.Client == structs.ClientUnknown:
		return about(diagnosis.KindNode, alloc, "is unknown, as its node is disconnected"), true
	case alloc.Wish != structs.WishNone:
		return about(diagnosis.KindAllocation, alloc, "is about to be replaced"), true
	case alloc.FellBack():
		status := alloc.Fallback.FallbackStatus
		return about(diagnosis.KindTask, alloc, "fell back to version %d, as version %d was not ready: %s",
			status.RunningVersion, status.FailedVersion, words.Aside(status.Reason, status.Message)), true
	case task != "" && (alloc.Tasks[task].Failed || alloc.Tasks[task].Restarts > 0):
		return aboutTask(alloc, task, "is not running"), true
	case task != "":
		return aboutTask(alloc, task, "has yet to start"), true
	case alloc.Client != structs.ClientRunning:
		return about(diagnosis.KindAllocation, alloc, "has yet to be started by its node"), true
	case alloc.Job.Type.RunsOnce():
	case alloc.Health == structs.Unhealthy:
		return aboutTask(alloc, shakiestTask(alloc), "is unhealthy"), true
	case check != "":
		return about(diagnosis.KindTask, alloc, "is not healthy: %s", check), true
	case alloc.Health == structs.HealthUnset:
		if task := shakiestTask(alloc); alloc.Tasks[task].Restarts > 0 {
			return aboutTask(alloc, task, "has yet to prove healthy"), true
		}
		return about(diagnosis.KindAllocation, alloc, "has yet to prove healthy"), true
	}
	return diagnosis.Obstacle{}, false
}

// stalledTask names the task that should be running and is not, or the one that holds it up.
func stalledTask(alloc *structs.Allocation) (first string) {
	for _, task := range alloc.Job.Group(alloc.Group).Tasks {
		state, reported := alloc.Tasks[task.Name]
		oneShot := task.Lifecycle.Hook != "" && !task.Lifecycle.Sidecar
		switch {
		case !reported, task.Lifecycle.Hook == structs.HookPoststop:
		case state.Failed, state.Phase == structs.TaskPending && state.Restarts > 0:
			return task.Name
		case state.Phase == structs.TaskPending, state.Phase == structs.TaskDead && !oneShot && !alloc.Job.Type.RunsOnce():
			first = cmp.Or(first, task.Name)
		}
	}
	return first
}

// shakiestTask names a task that has failed, or else the one that has restarted most.
func shakiestTask(alloc *structs.Allocation) string {
	tasks := alloc.Job.Group(alloc.Group).Tasks
	if i := slices.IndexFunc(tasks, func(t *structs.Task) bool { return alloc.Tasks[t.Name].Failed }); i >= 0 {
		return tasks[i].Name
	}
	return slices.MaxFunc(tasks, func(a, b *structs.Task) int {
		return cmp.Compare(alloc.Tasks[a.Name].Restarts, alloc.Tasks[b.Name].Restarts)
	}).Name
}

func failingCheck(alloc *structs.Allocation) string {
	for _, endpoint := range alloc.Endpoints {
		for _, check := range endpoint.Checks {
			if check.Status == structs.CheckFailing || check.Status == structs.CheckPending {
				return fmt.Sprintf("check %q of service %q has the status %s", check.Name, endpoint.Name, check.Status)
			}
		}
	}
	return ""
}

func stopping(alloc *structs.Allocation) diagnosis.Obstacle {
	if alloc.Client == structs.ClientUnknown {
		return about(diagnosis.KindNode, alloc, "may still be running, as its node is disconnected")
	}
	for _, task := range alloc.Job.Group(alloc.Group).Tasks {
		if alloc.Tasks[task.Name].Phase == structs.TaskRunning {
			o := aboutTask(alloc, task.Name, "has yet to exit")
			o.Kind = diagnosis.KindAllocation
			return o
		}
	}
	return about(diagnosis.KindAllocation, alloc, "has yet to exit")
}

// ending tells how an allocation that is missed came to its end.
func ending(alloc *structs.Allocation) diagnosis.Obstacle {
	switch task := shakiestTask(alloc); {
	case alloc.DesiredDescription == structs.StatusAllocLost:
		return about(diagnosis.KindNode, alloc, "was lost when its node went down, and has no replacement")
	case alloc.Tasks[task].Failed:
		return aboutTask(alloc, task, "has failed")
	}
	why := cmp.Or(alloc.DesiredDescription, alloc.ClientDescription, "no reason is known")
	return about(diagnosis.KindAllocation, alloc, "is %s, and has no replacement: %s", alloc.Client, why)
}

func about(kind diagnosis.Kind, alloc *structs.Allocation, format string, args ...any) diagnosis.Obstacle {
	o := diagnosis.Obstacle{Kind: kind, Group: alloc.Group, AllocID: alloc.ID, Node: alloc.NodeName}
	return saying(o, "%s (%s) on node %s %s", alloc.Name(), words.ShortID(alloc.ID), alloc.NodeName, fmt.Sprintf(format, args...))
}

func aboutTask(alloc *structs.Allocation, task, what string) diagnosis.Obstacle {
	state := alloc.Tasks[task]
	if state.Restarts > 0 {
		what += " after " + words.Count(state.Restarts, "restart")
	}
	o := about(diagnosis.KindTask, alloc, "%s%s", what, latestEvents(state.Events))
	o.Task = task
	return saying(o, "task %q of %s", task, o.Message)
}

// latestEvents gives a task's last event and, as that is often only what the
// node did about it, the last fault before.
func latestEvents(events []structs.TaskEvent) string {
	if len(events) == 0 {
		return ""
	}
	last := events[len(events)-1]
	text := "; last event: " + words.Detail(last.Type, last.Message)
	for i, event := range slices.Backward(events) {
		if fault := isFault(events[i:]); fault && i < len(events)-1 {
			return text + "; before that: " + words.Detail(event.Type, event.Message)
		} else if fault {
			break
		}
	}
	return text
}

// isFault judges the first of some events. Templates tell of their progress too, so one counts only if the node acted on it.
func isFault(events []structs.TaskEvent) bool {
	if events[0].Type == "Template" {
		return len(events) > 1 && (events[1].Type == "Restarting" || events[1].Type == "Not Restarting")
	}
	return slices.Contains(faultEvents, events[0].Type)
}

var faultEvents = []string{"Terminated", "Driver Failure", "Setup Failure", "Failed Validation", "Failed Artifact Download"}
