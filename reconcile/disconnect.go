package reconcile

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// checkLost reports whether an unfinished allocation is to be given up, and if
// it is inside a disconnect window, arranges to be asked again when that ends.
func (g *groupReconciler) checkLost(alloc *structs.Allocation) bool {
	switch node := g.Nodes.Node(alloc.NodeID); {
	case node == nil || node.Status == structs.NodeDown:
		return true
	case alloc.Client != structs.ClientUnknown:
		return node.Status == structs.NodeDisconnected
	}
	end := alloc.UnknownTime.Add(alloc.DisconnectPolicy().LostAfter)
	if end.After(g.Now) {
		g.postpone(alloc, end, structs.TriggerDisconnectTimeout)
	}
	return !end.After(g.Now)
}

// mayStillRun reports whether a leaver is lost and its node has yet to stop it
// by stop_on_client_after, and if so postpones its replacement.
func (g *groupReconciler) mayStillRun(leaver *structs.Allocation) bool {
	wait, since := leaver.DisconnectPolicy().StopOnClientAfter, leaver.FinishTime
	if wait == 0 || g.supersededBatch(leaver) {
		return false
	}
	if !leaver.Finished() && g.checkLost(leaver) {
		since = g.Now
	} else if leaver.Client != structs.ClientLost {
		return false
	}
	until := since.Add(wait)
	if until.After(g.Now) {
		g.postpone(leaver, until, structs.TriggerAllocFailure)
	}
	return until.After(g.Now)
}

// settleContests leaves each slot one holder, and the holders in name order. A
// slot has several when an original comes back to its stand-in, or when a
// canary is promoted beside the allocation whose name it has.
func (g *groupReconciler) settleContests(s *slots) {
	slices.SortStableFunc(s.holders, byIndex)
	rest, kept := s.holders, s.holders[:0]
	for len(rest) > 0 {
		n := 1
		for n < len(rest) && rest[n].Index == rest[0].Index {
			n++
		}
		winner := rest[0]
		if n > 1 || cameBack(winner) {
			winner = g.contest(slices.Clone(rest[:n]))
		}
		kept, rest = append(kept, winner), rest[n:]
	}
	s.holders = kept
}

// cameBack reports whether a holder was given a stand-in.
func cameBack(holder *structs.Allocation) bool { return holder.Next != "" }

// contest stops all but one of a slot's claimants, which are oldest first.
func (g *groupReconciler) contest(claimants []*structs.Allocation) (winner *structs.Allocation) {
	reconnect := slices.ContainsFunc(claimants, cameBack)
	winner = claimants[0]
	for _, newer := range claimants[1:] {
		if !g.outlives(winner, newer, reconnect) {
			winner = newer
		}
	}
	if reconnect {
		claimants = append(claimants, g.takeAway(winner)...)
	}
	for _, alloc := range claimants {
		switch {
		case alloc == winner:
		case reconnect && alloc.CreateIndex > winner.CreateIndex:
			g.drop(alloc, structs.StatusAllocReconnected)
		default:
			g.drop(alloc, structs.StatusAllocNotNeeded)
		}
	}
	if cameBack(winner) {
		g.result.Reinstated = append(g.result.Reinstated, winner)
	}
	return winner
}

func sharesSlotWith(holder *structs.Allocation) func(*structs.Allocation) bool {
	return func(alloc *structs.Allocation) bool {
		return alloc.Index == holder.Index && alloc.Canary == holder.Canary
	}
}

// takeAway removes from away, and returns, those that have a holder's slot.
func (g *groupReconciler) takeAway(holder *structs.Allocation) (taken []*structs.Allocation) {
	g.away = slices.DeleteFunc(g.away, func(alloc *structs.Allocation) bool {
		same := sharesSlotWith(holder)(alloc)
		if same {
			taken = append(taken, alloc)
		}
		return same
	})
	return taken
}

// outlives reports whether the older of two claimants keeps the slot. The
// group's own choice counts only between two that are equally sound, current and settled.
func (g *groupReconciler) outlives(older, newer *structs.Allocation, reconnect bool) bool {
	if order := cmp.Compare(soundness(older), soundness(newer)); order != 0 {
		return order > 0
	}
	if stale := g.needsRestart(older); stale != g.needsRestart(newer) {
		return !stale
	}
	if !reconnect {
		return false
	}
	if moves := g.mustMove(older); moves != g.mustMove(newer) {
		return !moves
	}
	switch older.DisconnectPolicy().Reconcile {
	case structs.KeepOriginal:
		return true
	case structs.KeepReplacement:
		return false
	case structs.KeepLongestRunning:
		return ranLonger(older, newer)
	default:
		return older.Score >= newer.Score
	}
}

// mustMove reports whether an allocation cannot stay on its node for long.
func (g *groupReconciler) mustMove(alloc *structs.Allocation) bool {
	return alloc.Live() && (g.leaving(alloc) || g.outdated(alloc) && !g.Nodes.Suits(g.group, alloc))
}

// soundness is higher for an allocation that does its slot more good.
func soundness(alloc *structs.Allocation) int {
	switch {
	case succeeded(alloc):
		return 4
	case !alloc.Live():
		return 0
	case alloc.Client == structs.ClientUnknown:
		return 1
	case alloc.Health == structs.Unhealthy:
		return 2
	}
	return 3
}

// ranLonger reports whether the first allocation has run, without a restart, at least as long as the second.
func ranLonger(a, b *structs.Allocation) bool {
	if b.Client != structs.ClientRunning || a.Client != structs.ClientRunning {
		return b.Client != structs.ClientRunning
	}
	since := func(alloc *structs.Allocation) int64 {
		latest := alloc.StartTime.UnixNano()
		for _, task := range alloc.Tasks {
			if task.Restarts > 0 {
				latest = max(latest, task.StartedAt.UnixNano())
			}
		}
		return latest
	}
	return since(a) <= since(b)
}
