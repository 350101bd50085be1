package scheduler_test

import (
	"slices"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func TestPlacementAgreesWithAPlainScan(t *testing.T) {
	eachWorld(t, 80, func(w *world) {
		for range 40 {
			key := w.churn()
			result := w.schedule(key)
			compareWithPlain(w, key, result)
			if w.random.IntN(5) > 0 { // A plan that is dropped must leave no mark on the fleet.
				w.commit(result)
			}
			if w.random.IntN(30) == 0 {
				w.fleet = scheduler.NewFleet(w.Snapshot())
			}
		}
	})
}

// Allocations that keep failing soon have a history on every node that suits them.
func TestReschedulingAgreesWithAPlainScan(t *testing.T) {
	eachWorld(t, 30, func(w *world) {
		key := w.churn()
		for range 12 {
			result := w.schedule(key)
			compareWithPlain(w, key, result)
			w.commit(result)
			for _, placed := range result.Plan.Placements {
				w.do(state.ReportAllocs{Reports: []structs.AllocReport{{ID: placed.ID, Status: structs.ClientFailed}}})
			}
		}
	})
}

func compareWithPlain(w *world, key structs.JobKey, result *scheduler.Result) {
	job := w.Job(key)
	p := newPlain(w, job)
	wanted := reconcile.Reconcile(reconcile.Input{Job: job, Allocs: w.JobAllocations(key), Nodes: p, Now: w.now})
	must.SliceLen(w.t, len(wanted.Stops), result.Plan.Stops)
	must.SliceLen(w.t, len(wanted.Updates), result.Plan.Updates)
	for _, stop := range wanted.Stops {
		p.held = without(p.held, stop.Alloc)
	}
	for _, update := range wanted.Updates {
		updated := *update.Alloc
		updated.Job = job
		p.held = append(without(p.held, update.Alloc), updated)
	}

	type choice struct {
		Group string
		Index int
		Node  string
	}
	rest := result.Plan.Placements
	for _, place := range wanted.Places {
		before := p.held
		if place.StopReason != "" {
			p.held = without(p.held, place.Previous)
		}
		node := p.best(place)
		if node == nil {
			p.held = before
			continue
		}
		must.SliceNotEmpty(w.t, rest, must.Sprintf("%s[%d] fits on %s", place.Group.Name, place.Index, node.ID))
		got := rest[0]
		must.Eq(w.t, choice{place.Group.Name, place.Index, node.ID}, choice{got.Group, got.Index, got.NodeID})
		p.held, rest = append(p.held, structs.Allocation{
			Job: job, Group: got.Group, NodeID: node.ID, Desired: structs.DesiredRun,
			Size: place.Group.Size(node.CoreMHz()), Claims: got.Claims, // Any free port is as good as another.
		}), rest[1:]
	}
	must.SliceEmpty(w.t, rest, must.Sprint("the plain scan found no node for these"))
}

func without(allocs []structs.Allocation, gone *structs.Allocation) []structs.Allocation {
	return slices.DeleteFunc(slices.Clone(allocs), func(a structs.Allocation) bool { return a.ID == gone.ID })
}

// This judges the state that a plan leaves, and knows nothing of how it was made.
func TestNoPlanOverfillsANodeOrBreaksAConstraint(t *testing.T) {
	eachWorld(t, 30, func(w *world) {
		for range 40 {
			key := w.churn()
			leaving := map[string]bool{}
			for _, alloc := range w.JobAllocations(key) {
				leaving[alloc.ID] = alloc.Live()
			}
			result := w.schedule(key)
			w.do(state.ApplyPlan{Plan: result.Plan})

			p := newPlain(w, w.Job(key))
			p.held = slices.DeleteFunc(p.held, func(a structs.Allocation) bool { return leaving[a.ID] && !a.Live() })
			for _, placement := range result.Plan.Placements {
				checkPlaced(w.t, *p, w.Allocation(placement.ID))
			}
		}
	})
}

func checkPlaced(t *testing.T, p plain, alloc *structs.Allocation) {
	p.held = without(p.held, alloc)
	node, group, which := p.Node(alloc.NodeID), p.job.Group(alloc.Group), must.Sprint(alloc.Name(), " on ", alloc.NodeID)
	must.True(t, node.Schedulable() && p.suits(node, group, alloc.Index), which)
	must.True(t, p.distinct(node, group, p.held), which)
	_, fits := p.left(node, group)
	must.True(t, fits, which)

	ports, cores := claimed(alloc.Claims)
	must.SliceLen(t, len(group.Network.Ports), slices.Compact(slices.Sorted(slices.Values(ports))), which)
	must.SliceLen(t, group.Tasks[0].Resources.Cores, cores, which)
	for _, other := range p.held {
		if theirPorts, theirCores := claimed(other.Claims); other.NodeID == node.ID {
			must.False(t, overlap(ports, theirPorts) || overlap(cores, theirCores), which)
		}
	}
}

func overlap(a, b []int) bool {
	return slices.ContainsFunc(a, func(n int) bool { return slices.Contains(b, n) })
}

// For as long as nothing would wake a blocked evaluation, running it must place nothing.
func TestDemandNeverMissesAChangeThatHelps(t *testing.T) {
	slept := 0
	eachWorld(t, 120, func(w *world) {
		for range 30 {
			key := w.churn()
			result, awake := w.schedule(key), false
			if result.Demand == nil {
				w.commit(result)
				continue
			}
			w.observe = func(effects *state.Effects) { awake = awake || wakes(w, key, result.Demand, effects) }
			w.commit(result)
			live := liveOnKnownNodes(w, key)
			for !awake && liveOnKnownNodes(w, key) == live { // Any loss calls for an evaluation of its own.
				must.SliceEmpty(w.t, w.schedule(key).Plan.Placements)
				w.disturb()
				slept++
			}
			w.observe = nil
		}
	})
	must.Greater(t, 1000, slept)
}

func wakes(w *world, key structs.JobKey, demand *scheduler.Demand, effects *state.Effects) bool {
	for _, id := range effects.Opened {
		// A per-node job is evaluated anyway when a node arrives or changes.
		node, used := w.NodeUsage(id)
		if node != nil && (demand.CouldUse(node, used) || w.Job(key).Type.PerNode() && node.ModifyIndex == w.Index()) {
			return true
		}
	}
	vacates := func(c state.AllocChange) bool { return c.New.Job.Key() == key && c.Old.Live() && !c.New.Live() }
	return slices.ContainsFunc(effects.Allocs, vacates) && demand.WaitsOnSiblings()
}

func liveOnKnownNodes(w *world, key structs.JobKey) (count int) {
	for _, alloc := range w.JobAllocations(key) {
		if node := w.Node(alloc.NodeID); alloc.Live() && node != nil && node.Status != structs.NodeDown {
			count++
		}
	}
	return count
}
