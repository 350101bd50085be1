package check

import (
	"slices"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// This file is invariant 20.

// checkFallbackPlace checks that an update stays on a node that may run it, with room for either version.
func (c *Checker) checkFallbackPlace(s *step) {
	for _, a := range s.placed {
		spec, old := a.Job.Group(a.Group), s.basis.find(a.Previous)
		if spec.Fallback == nil || old == nil || !old.Live() || s.stopReason(old.ID) != structs.StatusAllocUpdating {
			continue
		}
		node := s.Basis.Node(old.NodeID)
		c.Tally["update that may fall back"]++
		switch {
		case a.NodeID != old.NodeID:
			if node.Schedulable() && modelled(spec) && unsuited(a.Job, spec, node) == "" && !some(slices.Concat(a.Job.Constraints, spec.Constraints), isDistinct) {
				c.failf(20, "%s has left %s, where it could fall back", describe(a), node.Name)
			}
		case a.Size != old.Size.Max(spec.Size(node.CoreMHz())) || !covers(a.Claims, old.Claims):
			c.failf(20, "%s does not reserve what %s had", describe(a), describe(old))
		}
	}
}

// fellBackTo returns the version that an allocation runs in place of its own, if
// updates on its node lead back to one that had it. Otherwise it returns nil.
func (g group) fellBackTo(a *alloc) *structs.Job {
	if !fellBack(a) {
		return nil
	}
	old := g.find(a.Previous)
	for ; old != nil && old.NodeID == a.NodeID && old.DesiredDescription == structs.StatusAllocUpdating; old = g.find(old.Previous) {
		if old.Job.Version == a.Fallback.RunningVersion {
			return old.Job
		}
		if old.Fallback == nil || old.Fallback.Verdict == structs.FallbackReady {
			break
		}
	}
	return nil
}

// covers reports whether some claims hold all the ports and custom resources of others.
func covers(claims, others *structs.Claims) bool {
	for resource, amount := range customOf(others) {
		if customOf(claims)[resource] < amount {
			return false
		}
	}
	return !some(portsOf(others), func(p structs.PortClaim) bool { return !slices.Contains(portsOf(claims), p) })
}

// portsOf includes those that are kept for a fallback.
func portsOf(claims *structs.Claims) (ports []structs.PortClaim) {
	for ; claims != nil; claims = claims.Spare {
		ports = append(ports, claims.Ports...)
	}
	return ports
}

// customOf returns the most of each custom resource that any of an allocation's versions needs.
func customOf(claims *structs.Claims) map[string]int {
	if claims == nil {
		return nil
	}
	amounts := map[string]int{}
	for _, claim := range claims.Custom {
		amounts[claim.Resource] += claim.Count
	}
	for resource, amount := range customOf(claims.Spare) {
		amounts[resource] = max(amounts[resource], amount)
	}
	return amounts
}

func (c *Checker) checkVerdicts(s *step) {
	for _, a := range s.allocs {
		was := s.Before.Allocation(a.ID)
		if was == nil || was.Fallback == nil || a.ModifyIndex <= s.Before.Index() {
			continue
		}
		size := was.Size
		if was.Fallback.Reserved && fellBack(a) {
			c.Tally["fallback"]++
			size = was.Fallback.Spare
		} else if was.Fallback.Reserved && a.Fallback.Verdict != structs.FallbackProbing {
			size = was.Fallback.Own
		}
		replaced := s.stopReason(a.ID) == structs.StatusAllocUpdating && a.Handover == structs.HandoverNone
		switch {
		case a.Size != size:
			c.failf(20, "%s is %s, and does not hold the room of the version that runs", describe(a), a.Fallback.Verdict)
		case fellBack(was) && (!fellBack(a) || replaced && s.current(a)):
			c.failf(20, "the fallback of %s was undone", describe(a))
		case fellBack(a) && a.Health != structs.Unhealthy:
			c.failf(20, "%s fell back, and is not unhealthy", describe(a))
		case fellBack(a) && a.Live() && s.deployment.Active() && a.DeploymentID == s.deployment.ID:
			c.failf(20, "%s fell back, and its deployment goes on", describe(a))
		}
	}
}

// checkUsage recounts what a node's allocations hold.
func (c *Checker) checkUsage(s *state.Snapshot, node *structs.Node) {
	var counted structs.Usage
	for _, a := range s.NodeAllocations(node.ID) {
		if !a.Finished() {
			counted = counted.With(a.Size, a.Claims)
		}
	}
	_, stored := s.NodeUsage(node.ID)
	same := stored.Size == counted.Size && stored.Allocs == counted.Allocs
	for resource := range node.Custom {
		same = same && stored.Custom(resource) == counted.Custom(resource)
	}
	for _, a := range s.NodeAllocations(node.ID) {
		same = same && !some(portsOf(a.Claims), func(p structs.PortClaim) bool {
			return stored.HoldsPort(p.IP, p.Port) != counted.HoldsPort(p.IP, p.Port)
		})
	}
	if !same {
		c.failf(20, "the usage of %s is %+v, and a recount %+v", node.Name, stored, counted)
	}
}
