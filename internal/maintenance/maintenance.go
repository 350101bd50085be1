// Package maintenance decides how far the nodes of a window have come, which jobs
// get offers, and what the engine answers for them. Moving the work of those that
// accept is the reconciler's affair.
package maintenance

import (
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/drain"
	"github.com/drover-sched/drover/internal/pqueue"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Started reports whether a window's start has come.
func Started(w *structs.Window, now time.Time) bool { return !w.Start.After(now) }

// Forced reports whether a window has ceased to wait for consent.
func Forced(w *structs.Window, now time.Time) bool {
	return w.ForceAfter != 0 && !w.ForceTime().After(now)
}

// Ended reports whether a window's time is up.
func Ended(w *structs.WindowSpec, now time.Time) bool { return w.Duration != 0 && !w.End().After(now) }

// Next returns when something next falls due in a window, or the zero time.
func Next(w *structs.Window, now time.Time) (next time.Time) {
	for _, t := range [...]time.Time{w.Start, w.ForceTime(), w.End()} {
		if t.After(now) {
			next = pqueue.Earliest(next, t)
		}
	}
	return next
}

// Step returns the mode of a node with these allocations, and those that the
// window can wait for no longer: system work once it is the last, and all after ForceAfter.
func Step(w *structs.Window, allocs []*structs.Allocation, now time.Time) (structs.MachineMode, []*structs.Allocation) {
	switch {
	case !Started(w, now):
		return structs.MachineScheduled, nil
	case !slices.ContainsFunc(allocs, func(a *structs.Allocation) bool { return !a.Finished() }):
		return structs.MachineDown, nil
	case Ended(&w.WindowSpec, now): // It is about to be deleted.
		return structs.MachineDraining, nil
	}
	return structs.MachineDraining, drain.Step(&structs.Drain{ForceTime: w.ForceTime()}, allocs, now).Stop
}

// Work is the allocations on some nodes that call for an offer, by job.
type Work map[structs.JobKey][]*structs.Allocation

// WorkOn finds the live allocations on some nodes. It leaves out those of system jobs and of purged ones.
func WorkOn(view *state.View, nodeIDs []string) Work {
	work := Work{}
	for _, id := range nodeIDs {
		for _, alloc := range view.NodeAllocations(id) {
			if !alloc.Live() || alloc.Job.Type == structs.JobTypeSystem {
				continue
			}
			if job := view.Job(alloc.Job.Key()); job != nil && job.CreateIndex == alloc.Job.CreateIndex {
				work[job.Key()] = append(work[job.Key()], alloc)
			}
		}
	}
	return work
}

// NewOffers returns, in order, an offer for each job with such work that the window has none for.
func (work Work) NewOffers(view *state.View, w *structs.Window) (offers []structs.Offer) {
	for key, allocs := range work {
		job := view.Job(key)
		if known := w.Offer(key); known == nil || known.JobIndex != job.CreateIndex {
			offers = append(offers, unanswered(w.Name, job, allocs))
		}
	}
	slices.SortFunc(offers, func(a, b structs.Offer) int { return a.Job.Compare(b.Job) })
	return offers
}

// unanswered returns an offer that waits for the owner, if any of the work needs that, or else for the engine.
func unanswered(window string, job *structs.Job, work []*structs.Allocation) structs.Offer {
	offer := structs.Offer{Window: window, Job: job.Key(), JobIndex: job.CreateIndex, Status: structs.OfferUnknown, Automatic: true}
	if slices.ContainsFunc(work, func(a *structs.Allocation) bool { return job.Group(a.Group).NeedsConsent() }) {
		offer.Automatic, offer.Reason = false, "its owner must answer"
	}
	return offer
}

// Overlap reports whether two windows share any time.
func Overlap(a, b *structs.WindowSpec) bool { return !Ended(a, b.Start) && !Ended(b, a.Start) }
