package check

import "github.com/drover-sched/drover/structs"

// step is what one commit did to one group. Its lists hold the records as they are after it.
type step struct {
	Commit
	group       // after
	basis group // as the scheduler saw it

	placed     []*alloc
	stopped    []*alloc // or evicted
	updated    []*alloc // in place
	reinstated []*alloc
}

func newStep(commit Commit, after group) *step {
	s := &step{Commit: commit, group: after, basis: groupOf(commit.Basis, after.key, after.name)}
	for _, a := range after.allocs {
		if a.ModifyIndex <= commit.Before.Index() {
			continue
		}
		switch was := commit.Before.Allocation(a.ID); {
		case was == nil:
			s.placed = append(s.placed, a)
		case was.Desired != a.Desired:
			s.stopped = append(s.stopped, a)
		case was.Job.ModifyIndex != a.Job.ModifyIndex:
			s.updated = append(s.updated, a)
		}
		if was := commit.Before.Allocation(a.ID); was != nil && was.Next != "" && a.Next == "" {
			s.reinstated = append(s.reinstated, a)
		}
	}
	return s
}

// stoppedFor returns, as the scheduler saw them, the live allocations that were stopped for a reason.
func (s *step) stoppedFor(reason string) (seen []*alloc) {
	for _, a := range s.stopped {
		if was := s.basis.find(a.ID); a.DesiredDescription == reason && was != nil && was.Live() {
			seen = append(seen, was)
		}
	}
	return seen
}

// stopReason returns why this commit stopped an allocation, or "" if it did not.
func (s *step) stopReason(id string) string {
	for _, a := range s.stopped {
		if a.ID == id {
			return a.DesiredDescription
		}
	}
	return ""
}

// ruling returns the group under the deployment that the plan had to obey:
// the one that it saw, or else the one that it began.
func (s *step) ruling() group {
	g := s.basis
	if g.part() == nil && s.part() != nil {
		begun := *s.deployment
		begun.Status = structs.DeploymentRunning
		if g.deployment != nil {
			begun.Status = g.deployment.Status
		}
		g.deployment = &begun
	}
	return g
}
