package whatif

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/internal/diagnose"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Shortfall is a group that lacks allocations, with the changes or without them.
type Shortfall struct {
	Job           structs.JobKey    // that has the group
	Group         string            // its name
	Before, After int               // how many it lacks
	Cause         structs.WaitCause // what it waits for after the changes, if it is in the queue
	Reasons       []string          // why they find no node, for people
}

func (s Shortfall) caused() int { return max(0, s.After-s.Before) }

type groupKey struct {
	job   structs.JobKey
	group string
}

func shortfalls(base, before, after *state.Snapshot) (list []Shortfall) {
	was, is := missing(before, base.Index()), missing(after, base.Index())
	for key, count := range is {
		s := Shortfall{Job: key.job, Group: key.group, Before: was[key], After: count}
		s.Cause, s.Reasons = whyShort(after, key)
		list = append(list, s)
	}
	for key, count := range was {
		if is[key] == 0 {
			list = append(list, Shortfall{Job: key.job, Group: key.group, Before: count})
		}
	}
	slices.SortFunc(list, func(a, b Shortfall) int {
		return cmp.Or(cmp.Compare(b.caused(), a.caused()), a.Job.Compare(b.Job), cmp.Compare(a.Group, b.Group))
	})
	return list
}

// missing counts what each group lacks. That is more than what is queued: a service may be
// short with nothing waiting for room, and batch work may have been cut short since an index.
func missing(s *state.Snapshot, since uint64) map[groupKey]int {
	counts := map[groupKey]int{}
	for job := range s.Jobs(structs.JobKey{}) {
		if job.Stop || job.IsParent() {
			continue
		}
		working, cutShort := map[string]int{}, map[string]int{}
		for _, a := range s.JobAllocations(job.Key()) {
			if works(a) {
				working[a.Group]++
			} else if a.Slot == structs.SlotAbandoned && a.ModifyIndex > since && !job.Type.PerNode() {
				cutShort[a.Group]++
			}
		}
		for _, group := range job.Groups {
			count := s.Queued(job.Key())[group.Name] + cutShort[group.Name]
			if job.Type == structs.JobTypeService {
				count = max(count, group.Count-working[group.Name])
			}
			if count > 0 {
				counts[groupKey{job.Key(), group.Name}] = count
			}
		}
	}
	return counts
}

func whyShort(s *state.Snapshot, key groupKey) (structs.WaitCause, []string) {
	for _, eval := range s.OpenEvaluations(key.job) {
		if failure := eval.Failures[key.group]; eval.Status == structs.EvalBlocked && failure != nil {
			return eval.Cause, reasonsFor(eval.Cause, failure)
		}
	}
	if d := s.LatestDeployment(key.job); d != nil && (d.Status == structs.DeploymentFailed || d.Status == structs.DeploymentPaused) {
		return "", append([]string{d.Description()}, lastReasons(s, key)...)
	}
	for _, a := range slices.Backward(s.JobAllocations(key.job)) {
		switch {
		case a.Group != key.group || a.Next != "":
		case a.Client == structs.ClientUnknown && a.Live():
			return "", []string{"it waits for the disconnected node " + a.NodeName}
		case a.Slot == structs.SlotAbandoned:
			return "", []string{"its work on " + a.NodeName + " is cut short, and is not run again"}
		case a.Client == structs.ClientFailed && a.Desired == structs.DesiredRun:
			return "", []string{"it failed on " + a.NodeName + ", and its reschedule policy allows no replacement now"}
		}
	}
	if s.LatestDeployment(key.job).Active() {
		return "", []string{"its rollout has not got that far"}
	}
	return "", []string{"its policies allow no replacement now"}
}

// lastReasons says why a group last found no room, if it ever did not.
func lastReasons(s *state.Snapshot, key groupKey) []string {
	for _, eval := range slices.Backward(s.JobEvaluations(key.job)) {
		if failure := eval.Failures[key.group]; failure != nil {
			return reasonsFor(eval.Cause, failure)
		}
	}
	return nil
}

func reasonsFor(cause structs.WaitCause, failure *structs.PlacementFailure) (reasons []string) {
	if failure.Held != "" {
		reasons = append(reasons, failure.Held)
	} else if cause == structs.WaitGang {
		reasons = append(reasons, "a gang needs room for all its allocations at once")
	}
	if searched := len(failure.Filtered)+len(failure.Exhausted) > 0; searched || failure.Held == "" {
		reasons = append(reasons, diagnose.Reasons(failure)...)
	}
	return reasons
}
