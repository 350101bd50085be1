package explain

import (
	"fmt"
	"slices"

	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/structs"
)

// findUnplaced reports what a group asked of the scheduler, and did not get.
func (f *finder) findUnplaced(group string, failure *structs.PlacementFailure) {
	refused, survey := f.d.Refused[group], f.d.Surveys[group]
	if refused > 0 {
		f.findQuota(group, refused)
	}
	switch left := failure.Unplaced - refused; {
	case survey != nil && failure.Unplaced == 0 && survey.Suiting > 0 && f.heldUp(group): // That is why it runs nowhere.
	case survey != nil:
		f.findNoNode(group, left, survey)
	case left > 0:
		f.add(structs.Shortfall{Cause: structs.CauseGang, Group: group, Count: left},
			"Group %q has room for %s, but the job is a gang, and the rest of it cannot be placed.", group, words.Count(left, "allocation"))
	}
}

func (f *finder) heldUp(group string) bool {
	return slices.ContainsFunc(f.d.Holdups, func(h reconcile.Holdup) bool { return h.Group == group })
}

func (f *finder) findQuota(group string, refused int) {
	in := f.Input
	in.Allowance = new(structs.Quota{}.Left(structs.Holdings{}))
	need, held := f.Fleet.Diagnose(in, scheduler.Inquiry{}).Peak, f.State.Holdings(in.Key.Namespace)
	quota := f.State.Namespace(in.Key.Namespace).Quota
	var lacks []string
	for _, dim := range quotaDimensions {
		if limit := *dim.limit(&quota); limit != nil && dim.of(need) > max(0, *limit-dim.of(held)) {
			lacks = append(lacks, fmt.Sprintf("%d of its %d%s are in use, and the job needs %d more", dim.of(held), *limit, dim.unit, dim.of(need)))
		}
	}
	if lacks == nil {
		lacks = []string{"it has too little left"}
	}
	f.add(structs.Shortfall{Cause: structs.CauseQuota, Group: group, Count: refused},
		"The quota of namespace %q holds up %s of group %q: %s.", in.Key.Namespace, words.Count(refused, "allocation"), group, clauses(lacks))
}

// quotaDimension is one of the things that a quota limits.
type quotaDimension struct {
	unit  string
	limit func(*structs.Quota) **int
	of    func(structs.Holdings) int
}

var quotaDimensions = []quotaDimension{
	{" MHz of cpu", func(q *structs.Quota) **int { return &q.CPU }, func(h structs.Holdings) int { return h.CPU }},
	{" MB of memory", func(q *structs.Quota) **int { return &q.MemoryMB }, func(h structs.Holdings) int { return h.MemoryMB }},
	{" allocations", func(q *structs.Quota) **int { return &q.Allocations }, func(h structs.Holdings) int { return h.Allocations }},
	{" devices", func(q *structs.Quota) **int { return &q.Devices }, func(h structs.Holdings) int { return h.Devices }},
}

func (f *finder) findNoNode(group string, unplaced int, survey *scheduler.Survey) {
	s := structs.Shortfall{Cause: structs.CauseNoRoom, Group: group, Count: unplaced, Nodes: survey.Nodes}
	for _, tally := range survey.Rules {
		s.Rules = append(s.Rules, f.tally(tally))
	}
	for _, v := range survey.Nearest {
		s.Nearest = append(s.Nearest, f.verdict(v))
	}
	lacks := f.lacks(group, unplaced)
	reserved := func(t structs.RuleTally) bool { return t.Obstacle.Kind == structs.ObstacleReserved && t.Only > 0 }
	switch {
	case survey.Nodes == 0:
		s.Cause = structs.CauseNoNode
		f.add(s, "%s: the cluster has no nodes.", lacks)
	case survey.Suiting == 0:
		s.Cause = structs.CauseNoNode
		f.add(s, "%s: no ready and eligible node meets all its rules.", lacks)
	case f.d.Awaited != nil:
		s.Cause = structs.CausePreempting
		f.add(s, "%s until what is stopping on %s has exited.", lacks, f.nodeName(f.d.Awaited[0].Name))
	case slices.ContainsFunc(survey.Rules, reserved):
		s.Cause = structs.CauseReserved
		other := f.Input.Reservation.Job
		if f.shows(other, f.Input.Key) {
			s.Other = other
		}
		f.add(s, "%s: the room that it could use is reserved for %s, which has waited longer.", lacks, f.jobName(other, f.Input.Key))
	default:
		f.add(s, "%s: %s its rules, and cannot take more.", lacks, agree(survey.Suiting, "node", "meets", "meet"))
	}
}

func (f *finder) lacks(group string, unplaced int) string {
	switch {
	case unplaced == 0:
		return fmt.Sprintf("Group %q runs nowhere", group)
	case f.Input.Job.Gang:
		return fmt.Sprintf("Group %q is in a gang, and cannot place its %s along with the rest", group, words.Count(unplaced, "allocation"))
	}
	return fmt.Sprintf("Group %q cannot place %s", group, words.Count(unplaced, "allocation"))
}
