package check

import (
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// This file is invariant 21.

func holdingsOf(a *alloc) structs.Holdings {
	h := structs.Holdings{CPU: a.Size.CPU, MemoryMB: a.Size.MemoryMB, Allocations: 1}
	if a.Claims != nil {
		for _, claim := range a.Claims.Devices {
			h.Devices += len(claim.IDs)
		}
	}
	return h
}

// heldBy recounts what a namespace holds.
func heldBy(s *state.Snapshot, namespace string) (held structs.Holdings) {
	for _, a := range s.Allocations("", 0) {
		if a.Live() && a.Job.Namespace == namespace {
			held = held.Plus(holdingsOf(a), 1)
		}
	}
	return held
}

// quotaLeft rests on the stored holdings, which checkHoldings recounts.
func quotaLeft(s *state.Snapshot, namespace string) structs.Holdings {
	return s.Namespace(namespace).Quota.Left(s.Holdings(namespace))
}

func hasQuota(g group) bool { return g.state.Namespace(g.key.Namespace).Quota != structs.Quota{} }

func dimensions(h structs.Holdings) [4]int {
	return [4]int{h.CPU, h.MemoryMB, h.Allocations, h.Devices}
}

func exceeds(need, left structs.Holdings) bool {
	for i, amount := range dimensions(need) {
		if amount > 0 && amount > dimensions(left)[i] {
			return true
		}
	}
	return false
}

// checkHoldings lets a namespace be over its quota only by as much as it already was.
func (c *Checker) checkHoldings(commit Commit) {
	for namespace := range commit.After.Namespaces("") {
		name := namespace.Name
		held := heldBy(commit.After, name)
		if stored := commit.After.Holdings(name); stored != held {
			c.failf(21, "namespace %s holds %+v, and by a recount %+v", name, stored, held)
		}
		before, seen := dimensions(commit.Before.Holdings(name)), dimensions(commit.Basis.Holdings(name))
		for i, limit := range [4]*int{namespace.Quota.CPU, namespace.Quota.MemoryMB, namespace.Quota.Allocations, namespace.Quota.Devices} {
			if limit != nil && dimensions(held)[i] > max(*limit, before[i], seen[i]) {
				c.failf(21, "namespace %s has grown to %+v, beyond its quota", name, held)
			}
		}
	}
}

// atOnce returns how many of a group must be placed together.
func (g group) atOnce() int {
	if g.job.Gang {
		return g.queued()
	}
	return 1
}

// withinQuota reports whether the quota surely allows some more of a group, with the rest of its gang.
func (g group) withinQuota(more int) bool {
	need := structs.Holdings{}.Plus(g.largest(), more)
	for _, other := range groupsOf(g.state, g.key) {
		if g.job.Gang && other.name != g.name && other.queued() > 0 {
			need = need.Plus(other.largest(), other.queued())
		}
	}
	return !exceeds(need, quotaLeft(g.state, g.key.Namespace))
}

// largest returns the most that one more of a group could hold.
func (g group) largest() structs.Holdings {
	var size structs.Size
	devices := 0
	for _, job := range g.versions() {
		size = size.Max(job.Group(g.name).Size(structs.Unlimited >> 20))
		for _, task := range job.Group(g.name).Tasks {
			for _, wanted := range task.Resources.Devices {
				devices += wanted.Count
			}
		}
	}
	for _, a := range where(g.allocs, (*alloc).Live) {
		if g.spec.Fallback != nil {
			size = size.Max(a.Size)
		}
	}
	return structs.Holdings{CPU: size.CPU, MemoryMB: size.MemoryMB, Allocations: 1, Devices: devices}
}

// shareOf returns the largest part that a namespace holds of anything that the ready nodes have, over its weight.
func shareOf(s *state.Snapshot, namespace string) float64 {
	var all structs.Holdings
	for node := range s.Nodes("") {
		if node.Status != structs.NodeReady {
			continue
		}
		all = all.Plus(holdingsOf(&alloc{Size: node.Capacity.Minus(node.Reserved)}), 1)
		for _, devices := range node.Devices {
			all.Devices += len(devices.Instances)
		}
	}
	held := s.Holdings(namespace)
	part := func(held, all int) float64 { return float64(held) / float64(max(1, all)) }
	return max(part(held.CPU, all.CPU), part(held.MemoryMB, all.MemoryMB), part(held.Devices, all.Devices)) / float64(max(1, s.Namespace(namespace).Weight))
}
