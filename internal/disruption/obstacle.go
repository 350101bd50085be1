package disruption

import (
	"fmt"

	"github.com/drover-sched/drover/structs"
)

// Service is a job with its allocations, and the deployment of its version if it has one.
type Service struct {
	Job        *structs.Job
	Deployment *structs.Deployment
	Allocs     []*structs.Allocation
}

// Obstacle says why a group could not leave some nodes even with room to go to,
// or is empty. What is starting is taken to turn healthy.
func (s Service) Obstacle(group *structs.Group, leaving func(nodeID string) bool) string {
	sound, excused, costs := map[int]bool{}, 0, false
	for _, alloc := range s.Allocs {
		if !s.owns(group, alloc) || !alloc.Live() || alloc.Client == structs.ClientUnknown || alloc.Handover != structs.HandoverNone {
			continue
		}
		switch works := alloc.Health != structs.Unhealthy || alloc.Serving(); {
		case works && !alloc.Canary:
			sound[alloc.Index], costs = true, costs || leaving(alloc.NodeID)
		case works || leaving(alloc.NodeID): // An unhealthy one goes first.
			excused++
		}
	}
	switch down := max(0, s.slots(group)-len(sound)-excused); {
	case costs && !group.Surges() && len(sound) <= group.MinAvailable():
		return fmt.Sprintf("the budget of group %q keeps %d available, and it has %d to count on", group.Name, group.MinAvailable(), len(sound))
	case down >= group.Migrate.MaxParallel:
		return fmt.Sprintf("group %q has %d missing, failed or unhealthy, and migrate.max_parallel is %d", group.Name, down, group.Migrate.MaxParallel)
	}
	return ""
}

func (s Service) owns(group *structs.Group, alloc *structs.Allocation) bool {
	return alloc.Group == group.Name && alloc.Job.CreateIndex == s.Job.CreateIndex && alloc.Job.Version >= s.Job.StartVersion
}

// slots counts a group's canaries too. Until those are promoted, its count is that of the version before.
func (s Service) slots(group *structs.Group) int {
	part := s.Deployment.Group(group.Name)
	if !part.Unpromoted() || !s.Deployment.Active() && s.Deployment.Status != structs.DeploymentFailed {
		return group.Count
	}
	var before *structs.Job
	for _, alloc := range s.Allocs {
		claims := alloc.Next == "" && !alloc.Canary && (alloc.Desired == structs.DesiredRun || alloc.Slot == structs.SlotVacated)
		if claims && s.owns(group, alloc) && (before == nil || alloc.Job.Version > before.Version) {
			before = alloc.Job
		}
	}
	if before != nil {
		group = before.Group(group.Name)
	}
	if s.Deployment.Active() {
		return group.Count + part.DesiredCanaries
	}
	return group.Count
}
