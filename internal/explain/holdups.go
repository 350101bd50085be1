package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/drover-sched/drover/internal/deploy"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// findHoldups reports what the reconciler does not ask for yet: one shortfall for each group and cause.
func (f *finder) findHoldups() {
	type key struct {
		group string
		cause structs.Cause
	}
	var order []key
	alike := map[key][]reconcile.Holdup{}
	for _, h := range f.d.Holdups {
		k := key{h.Group, h.Cause}
		if alike[k] == nil {
			order = append(order, k)
		}
		alike[k] = append(alike[k], h)
	}
	for _, k := range order {
		first := slices.MinFunc(alike[k], func(a, b reconcile.Holdup) int { return a.Until.Compare(b.Until) })
		s := structs.Shortfall{Cause: k.cause, Group: k.group, Count: len(alike[k]), Until: first.Until}
		f.add(s, "Group %q has %s %s.", k.group, words.Count(s.Count, "allocation"), f.holdup(first, f.Input.Job.Group(k.group)))
	}
}

// holdup words a cause, with one allocation as its example.
func (f *finder) holdup(h reconcile.Holdup, group *structs.Group) string {
	alloc := h.Alloc
	switch h.Cause {
	case structs.CauseRescheduleDelay:
		return fmt.Sprintf("waiting out a reschedule delay: %s, and is replaced %s", fate(alloc), f.in(h.Until))
	case structs.CauseNoReschedule:
		return fmt.Sprintf("that will not be replaced: %s, and %s", fate(alloc), whyNoRetry(alloc, group))
	case structs.CauseMayStillRun:
		return fmt.Sprintf("lost, and perhaps still running: %s is replaced %s, once stop_on_client_after has passed", alloc.Name(), f.in(h.Until))
	case structs.CauseDisconnected:
		return fmt.Sprintf("out of touch, with no replacement allowed: %s, and is given up %s",
			fate(alloc), f.in(alloc.UnknownTime.Add(alloc.DisconnectPolicy().LostAfter)))
	case structs.CauseStarting:
		return fmt.Sprintf("placed, and not yet running: %s is on %s%s", alloc.Name(), alloc.NodeName, latestEvent(alloc))
	case structs.CauseSurge:
		return fmt.Sprintf("surging: %s runs on until its replacement is healthy", alloc.Name())
	case structs.CauseBudget:
		return fmt.Sprintf("waiting to be %s: its disruption budget keeps %d of %d available, and has none to spare",
			pick(alloc.Job.ModifyIndex == f.Input.Job.ModifyIndex, "moved", "updated"), group.MinAvailable(), group.Count)
	case structs.CauseRollout:
		return "waiting to be updated: " + f.whyNoUpdate(alloc, group)
	case structs.CauseMigration:
		return fmt.Sprintf("waiting to move: %s is on %s, and %s", alloc.Name(), alloc.NodeName, f.whyNoMove(alloc, group))
	}
	return f.frozen(h.Cause, group)
}

func (f *finder) frozen(cause structs.Cause, group *structs.Group) string {
	d := f.Input.Deployment
	switch part := d.Group(group.Name); {
	case cause == structs.CauseDeploymentFailed:
		return fmt.Sprintf("held up by deployment %s, which has failed (%s)", words.ShortID(d.ID), d.Outcome)
	case cause == structs.CauseDeploymentPaused:
		return fmt.Sprintf("held up by deployment %s, which is paused", words.ShortID(d.ID))
	case part == nil:
		return "waiting for canaries to be placed and promoted"
	default:
		return fmt.Sprintf("waiting for deployment %s to be promoted%s: %d of %d canaries are healthy",
			words.ShortID(d.ID), pick(d.PromotesItself() && deploy.Unpromoted(d) != nil, " automatically", " by hand"), part.Available, part.DesiredCanaries)
	}
}

func (f *finder) whyNoUpdate(alloc *structs.Allocation, group *structs.Group) string {
	job, node := f.Input.Job, f.State.Node(alloc.NodeID)
	unhealthy := slices.IndexFunc(f.Input.Allocs, func(a *structs.Allocation) bool {
		return a.Group == group.Name && a.Job.ModifyIndex == job.ModifyIndex && a.Desired == structs.DesiredRun && a.Health == structs.Unhealthy
	})
	switch {
	case job.Type.PerNode() && !node.Schedulable():
		return fmt.Sprintf("%s takes no placements", alloc.NodeName)
	case unhealthy >= 0:
		return fmt.Sprintf("%s is unhealthy, which halts the rollout", f.Input.Allocs[unhealthy].Name())
	case group.Update == nil:
		return "those before them have yet to be replaced"
	}
	return fmt.Sprintf("update.max_parallel is %d, and that many have yet to prove healthy", group.Update.MaxParallel)
}

func (f *finder) whyNoMove(alloc *structs.Allocation, group *structs.Group) string {
	node := f.State.Node(alloc.NodeID)
	switch offer := f.Input.Offers[node.Maintenance.Window]; {
	case !node.Draining() && node.Maintenance.Open && offer != nil && offer.Status == structs.OfferDecline:
		return fmt.Sprintf("the job has declined %s (%s)", f.window(offer.Window), cmp.Or(offer.Reason, "no reason is given"))
	case !node.Draining() && node.Maintenance.Open && (offer == nil || offer.Status != structs.OfferAccept):
		return "the job has yet to accept " + f.window(node.Maintenance.Window)
	case alloc.Health == structs.HealthUnset:
		return "has no verdict on its health yet"
	case !node.Draining() && !node.Maintenance.Open:
		return fmt.Sprintf("its rebalance waits for its new node to clear, or for a turn under migrate.max_parallel = %d", group.Migrate.MaxParallel)
	}
	return fmt.Sprintf("migrate.max_parallel is %d, and that many are unavailable", group.Migrate.MaxParallel)
}

func whyNoRetry(alloc *structs.Allocation, group *structs.Group) string {
	switch policy := group.Reschedule; {
	case alloc.Desired != structs.DesiredRun:
		return "work that is cut short is not run again"
	case alloc.Job.Type.PerNode():
		return fmt.Sprintf("a %s job is not rescheduled", alloc.Job.Type)
	case !policy.Enabled():
		return "rescheduling is off"
	default:
		return fmt.Sprintf("it has used its %s within %s", words.Count(policy.Attempts, "reschedule attempt"), policy.Interval)
	}
}

// fate says what became of an allocation that is not running.
func fate(alloc *structs.Allocation) string {
	switch {
	case alloc.Client == structs.ClientUnknown:
		return fmt.Sprintf("%s is on %s, which is disconnected", alloc.Name(), alloc.NodeName)
	case alloc.Desired != structs.DesiredRun:
		return fmt.Sprintf("%s was stopped on %s (%s)", alloc.Name(), alloc.NodeName, alloc.DesiredDescription)
	}
	text := fmt.Sprintf("%s failed on %s", alloc.Name(), alloc.NodeName)
	if exit, _ := taskExit(alloc); exit != "" {
		text += " (" + exit + ")"
	}
	return text
}

// latestEvent returns a clause on the last that was heard of an allocation's tasks, or "".
func latestEvent(alloc *structs.Allocation) (clause string) {
	var latest structs.TaskEvent
	for _, name := range slices.Sorted(maps.Keys(alloc.Tasks)) {
		if events := alloc.Tasks[name].Events; len(events) > 0 && !events[len(events)-1].Time.Before(latest.Time) {
			latest = events[len(events)-1]
			clause = fmt.Sprintf(", where task %q last reported %q", name, cmp.Or(latest.Message, latest.Type))
		}
	}
	return clause
}

// taskExit words the end of the task that ended an allocation, and returns its event. It is empty if no task has told.
func taskExit(alloc *structs.Allocation) (string, structs.TaskEvent) {
	for _, name := range slices.Sorted(maps.Keys(alloc.Tasks)) {
		task := alloc.Tasks[name]
		if task.Failed != (alloc.Client == structs.ClientFailed) {
			continue
		}
		for _, event := range slices.Backward(task.Events) {
			if how := ending(event); how != "" {
				if task.Restarts > 0 {
					how += ", after " + words.Count(task.Restarts, "restart")
				}
				return fmt.Sprintf("task %q %s", name, how), event
			}
		}
	}
	return "", structs.TaskEvent{}
}

// ending is empty for an event that does not say why a task ended.
func ending(event structs.TaskEvent) string {
	switch {
	case event.OutOfMemory:
		return "ran out of memory"
	case event.Type == "Terminated" && event.Signal != 0:
		return fmt.Sprintf("was ended by signal %d", event.Signal)
	case event.Type == "Terminated":
		return fmt.Sprintf("exited with code %d", event.ExitCode)
	case containsFold(event.Type, "fail") && !containsFold(event.Type, "sibling"):
		return fmt.Sprintf("reported %s: %q", event.Type, event.Message)
	}
	return ""
}
