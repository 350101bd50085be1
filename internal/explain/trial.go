package explain

import (
	"slices"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/structs"
)

// effort bounds a search. A unit is about what a small job costs on 2,000 nodes.
const effort = 300

// outcome is what the scheduler makes of a job after some changes.
type outcome struct {
	*scheduler.Diagnosis // nil if the changes would be refused, or the effort is spent
	job                  *structs.Job
}

func (o outcome) placed() bool { return o.Diagnosis != nil && len(o.Failures) == 0 }

// suffice reports whether the job would be placed after some changes.
func (s *search) suffice(cs changes) bool { return s.try(cs, withoutSurvey).placed() }

// A survey of the nodes costs several passes over them, and only a remedy needs one.
var (
	withSurvey    = scheduler.Inquiry{Brief: true, Survey: true}
	withoutSurvey = scheduler.Inquiry{Brief: true}
)

// try puts the job to the scheduler as it would be after some changes. If a
// rollout would then do only part of the work, the whole must fit too.
func (s *search) try(cs changes, inquiry scheduler.Inquiry) outcome {
	in, allowed := s.suppose(cs)
	if !allowed || s.spent >= effort {
		return outcome{}
	}
	if s.skipPreemption {
		in.Config.Preemption = structs.Preemption{}
	}
	opened := s.opened(cs)
	fleet, perNode := s.supposeNodes(opened), s.perNodeCost(opened)
	if in.Allowance != nil {
		in.Allowance = new(in.Allowance.Plus(perNode, -1))
	}
	d := s.diagnose(fleet, in, inquiry)
	paced := func(h reconcile.Holdup) bool {
		return h.Cause == structs.CauseRollout || h.Cause == structs.CauseBudget || h.Cause == structs.CauseUnpromoted
	}
	if len(d.Failures) == 0 && slices.ContainsFunc(d.Holdups, paced) {
		whole := s.diagnose(fleet, unpaced(in), inquiry)
		whole.Holdups, whole.Peak = d.Holdups, greater(d.Peak, whole.Peak)
		d = whole
	}
	d.Peak = d.Peak.Plus(perNode, 1)
	return outcome{d, in.Job}
}

// perNodeCost returns the most that the namespace's other per-node jobs would take of its quota on some nodes.
func (s *search) perNodeCost(nodes []*structs.Node) (cost structs.Holdings) {
	for _, job := range s.PerNode {
		if job.Namespace != s.Input.Key.Namespace || job.ID == s.Input.Key.ID {
			continue
		}
		for _, group := range job.Groups {
			for _, node := range nodes {
				cost = cost.Plus(structs.HoldingsOf(group.Size(node.CoreMHz()), nil), group.Count)
			}
		}
	}
	return cost
}

// diagnose runs the scheduler, and charges the search an estimate of the work.
func (s *search) diagnose(fleet *scheduler.Fleet, in scheduler.Input, inquiry scheduler.Inquiry) *scheduler.Diagnosis {
	d := fleet.Diagnose(in, inquiry)
	passes := 1 + 4*len(d.Surveys)
	if in.Preempts() && (len(d.Failures) > 0 || evicts(d)) {
		passes += 16
	}
	s.spent += 1 + passes*fleet.Len()/4000 + (len(in.Allocs)+len(d.Plan.Placements))/200
	return d
}

func evicts(d *scheduler.Diagnosis) bool {
	return slices.ContainsFunc(d.Plan.Placements, func(p structs.Placement) bool { return p.Evicts != nil })
}

func greater(a, b structs.Holdings) structs.Holdings {
	return structs.Holdings{
		CPU: max(a.CPU, b.CPU), MemoryMB: max(a.MemoryMB, b.MemoryMB), Allocations: max(a.Allocations, b.Allocations), Devices: max(a.Devices, b.Devices),
	}
}

// unpaced returns an input in which every update is made at once.
func unpaced(in scheduler.Input) scheduler.Input {
	in.Job, in.Deployment = in.Job.Copy(), nil
	for _, group := range in.Job.Groups {
		group.Update, group.Disruption = nil, nil
	}
	return in
}
