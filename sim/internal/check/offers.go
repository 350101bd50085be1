package check

import (
	"slices"
	"strings"
	"time"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// This file is the part of invariant 19 that is about offers.

func byOwner(offer *structs.Offer) bool {
	return !offer.Automatic && offer.Status != structs.OfferUnknown
}

// checkOffersKept checks that offers stay listed, and owners' answers stand, while a window asks the same.
func (c *Checker) checkOffersKept(commit Commit) {
	for was := range commit.Before.Windows() {
		w := commit.After.Window(was.Name)
		if w == nil || !w.Start.Equal(was.Start) || !slices.Equal(w.Nodes, was.Nodes) {
			continue
		}
		for _, old := range was.Offers {
			if offer := w.Offer(old.Job); offer == nil || byOwner(&old) && offer.Automatic && offer.JobIndex == old.JobIndex {
				c.failf(19, "window %s has lost the answer of %s", w.Name, old.Job.ID)
			}
		}
	}
}

// workIn returns the live allocations on a window's nodes that call for an offer.
func workIn(s *state.Snapshot, w *structs.Window) (work []*alloc) {
	for _, id := range w.Nodes {
		work = append(work, where(s.NodeAllocations(id), func(a *alloc) bool {
			job := s.Job(a.Job.Key())
			return a.Live() && job != nil && job.CreateIndex == a.Job.CreateIndex && job.Type != structs.JobTypeSystem
		})...)
	}
	return work
}

func (c *Checker) checkOffers(s *state.Snapshot, w *structs.Window, now time.Time) {
	work := workIn(s, w)
	for _, a := range work {
		if offer := w.Offer(a.Job.Key()); offer == nil || offer.JobIndex != a.Job.CreateIndex {
			c.failf(19, "%s has no offer in window %s", describe(a), w.Name)
		}
	}
	for _, offer := range w.Offers {
		if byOwner(&offer) || retriesLater(s, offer.Job) {
			continue
		}
		own := where(work, func(a *alloc) bool { return a.Job.Key() == offer.Job })
		groups := where(groupsOf(s, offer.Job), func(g group) bool { return some(own, func(a *alloc) bool { return a.Group == g.name }) })
		if forced := w.ForceAfter != 0 && !w.ForceTime().After(now); own == nil && forced { // It keeps the answer that was overruled.
			continue
		}
		if !c.isTrue(offer, groups) {
			c.failf(19, "window %s has %s for %s, which is untrue: %s", w.Name, offer.Status, offer.Job.ID, offer.Reason)
		}
	}
}

// isTrue judges an offer that no owner has answered, by the groups that have work on the window's nodes.
func (c *Checker) isTrue(offer structs.Offer, groups []group) bool {
	switch {
	case groups == nil:
		return offer.Status == structs.OfferAccept || !offer.Automatic
	case some(groups, func(g group) bool { return g.policy().Consent == structs.ConsentManual }):
		return offer.Status == structs.OfferUnknown && !offer.Automatic
	case groups[0].job.Type.RunsOnce():
		return offer.Status == structs.OfferDecline
	case offer.Status != structs.OfferDecline:
		return offer.Status == structs.OfferAccept
	}
	for cause, holds := range declines {
		if strings.Contains(offer.Reason, cause) {
			c.Tally["decline: "+cause]++
			return some(groups, holds)
		}
	}
	return false
}

// declines has what must be true of some group, by the words that only that cause has.
var declines = map[string]func(group) bool{
	"the budget":           group.atFloor,
	"migrate.max_parallel": group.tooFewToMove,
	"no room":              func(g group) bool { return !g.hasRefuge() },
	"quota of namespace": func(g group) bool {
		return !g.withinQuota(g.spec.Count+g.canaries()) || len(g.job.Groups) > 1 && hasQuota(g)
	},
	"rest of its gang": func(g group) bool { return g.job.Gang },
	"fell back on":     func(g group) bool { return some(g.allocs, func(a *alloc) bool { return a.Live() && fellBack(a) }) },
	"is pinned by":     func(g group) bool { return g.spec.Volumes != nil },
}

// tooFewToMove reports whether slots that do not work may use up migrate.max_parallel.
func (g group) tooFewToMove() bool {
	_, most := g.counts()
	working := count(g.allocs, func(a *alloc) bool { return holds(a) && (a.Available() || fellBack(a) && works(a)) })
	return most+g.canaries()-working >= g.spec.Migrate.MaxParallel
}

// hasRefuge reports whether a node that is in no window could surely take all that any service wants.
func (g group) hasRefuge() bool {
	var wanted []*alloc
	for job := range g.state.Jobs(structs.JobKey{}) {
		for _, other := range where(groupsOf(g.state, job.Key()), group.wanted) {
			for _, version := range other.versions() {
				spec := version.Group(other.name)
				wanted = append(wanted, slices.Repeat([]*alloc{{Size: spec.Size(0)}}, spec.Count+other.canaries()+len(other.allocs))...)
			}
		}
	}
	for node := range g.state.Nodes("") {
		tenants := append(where(g.state.NodeAllocations(node.ID), func(a *alloc) bool { return !a.Finished() }), wanted...)
		if node.Schedulable() && firstWindow(g.state, node.ID) == nil && !some(g.versions(), func(job *structs.Job) bool {
			spec := job.Group(g.name)
			return !modelled(spec) || spec.Network.Ports != nil || customNeeds(spec) != nil || some(slices.Concat(job.Constraints, spec.Constraints), isDistinct) ||
				unsuited(job, spec, node) != "" || lacking(spec, node, tenants) != ""
		}) {
			return true
		}
	}
	return false
}
