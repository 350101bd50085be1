package maintenance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover-sched/drover/internal/disruption"
	"github.com/drover-sched/drover/internal/order"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Review gives the engine's answers to those of a window's offers that no owner has answered.
//
//  1. [NewReview] runs under the engine's lock. It accepts, for now, for each service that only needs room.
//  2. [Review.Run] runs outside it, and declines for those that find none. Offers is not to be used before.
//  3. The answers depend only on the state, not on earlier answers, so they stop changing when it does.
type Review struct {
	Window *structs.Window // as it was when the review began
	Offers []structs.Offer // parallel to the window's: as they should be, once it has run

	closed []string // the nodes that nothing can move to
	trials []trial
	size   int
}

// trial is a service that must find room.
type trial struct {
	input scheduler.Input
	offer *structs.Offer
}

// NewReview reads all that it needs of the state, and answers what takes no trial.
// Closed lists the nodes of this window and of those at the same time.
func NewReview(view *state.View, w *structs.Window, closed []string, now time.Time, inputOf func(*structs.Job) scheduler.Input) *Review {
	r := &Review{Window: w, Offers: slices.Clone(w.Offers), closed: closed, size: len(closed) + len(w.Offers)}
	work := WorkOn(view, w.Nodes)
	for i := range r.Offers {
		offer := &r.Offers[i]
		job, here := view.Job(offer.Job), work[offer.Job]
		r.size += len(here)
		if here == nil && Forced(w, now) { // Work that was forced off did not consent.
			continue
		}
		if r.needsTrial(view, offer, job, here) {
			r.trials = append(r.trials, trial{inputOf(job), offer})
			r.size += len(r.trials[len(r.trials)-1].input.Allocs)
		}
	}
	slices.SortStableFunc(r.trials, func(a, b trial) int { // An owner's acceptance stands, so its work takes room first.
		return cmp.Or(order.FalseFirst(a.offer.Automatic, b.offer.Automatic), cmp.Compare(b.input.Job.Priority, a.input.Job.Priority))
	})
	return r
}

// Size is about how many records the review reads.
func (r *Review) Size() int { return r.size }

// needsTrial gives an offer the answer that it has if there is room, and reports whether that is in doubt.
func (r *Review) needsTrial(view *state.View, offer *structs.Offer, job *structs.Job, here []*structs.Allocation) bool {
	byOwner := !offer.Automatic && offer.Status != structs.OfferUnknown
	if here != nil && !byOwner {
		fresh := unanswered(offer.Window, job, here)
		offer.Status, offer.Reason, offer.Automatic = fresh.Status, fresh.Reason, fresh.Automatic
	}
	if offer.Automatic {
		answer(offer, r.obstacle(view, job, here))
	}
	return here != nil && job.Type == structs.JobTypeService && offer.Status == structs.OfferAccept
}

// obstacle returns what keeps a job's work on the window's nodes, other than a lack of room, or "".
func (r *Review) obstacle(view *state.View, job *structs.Job, here []*structs.Allocation) string {
	if here == nil || job.Stop {
		return ""
	}
	if job.Type.RunsOnce() {
		return "it is batch work, and has yet to finish"
	}
	if i := slices.IndexFunc(here, func(a *structs.Allocation) bool { return disruption.OnlyWorksThere(job, a) }); i >= 0 {
		return fmt.Sprintf("group %q fell back on node %q, and is not known to work anywhere else", here[i].Group, here[i].NodeName)
	}
	in := scheduler.Gather(view, job.Key(), job)
	service := disruption.Service{Job: job, Deployment: in.Deployment, Allocs: in.Allocs}
	for _, group := range job.Groups {
		if !slices.ContainsFunc(here, func(a *structs.Allocation) bool { return a.Group == group.Name }) {
			continue
		}
		if cause := service.Obstacle(group, func(id string) bool { return r.Window.Machine(id) != nil }); cause != "" {
			return cause
		}
	}
	return ""
}

func answer(offer *structs.Offer, obstacle string) {
	if offer.Status, offer.Reason = structs.OfferAccept, obstacle; obstacle != "" {
		offer.Status = structs.OfferDecline
	}
}

// Run tries the services' moves. It uses only the fleet, and what NewReview read.
func (r *Review) Run(fleet *scheduler.Fleet) {
	if r.trials == nil {
		return
	}
	inputs := make([]scheduler.Input, len(r.trials))
	for i, t := range r.trials {
		inputs[i] = t.input
	}
	for i, move := range fleet.TryVacating(r.closed, inputs) {
		if offer := r.trials[i].offer; offer.Automatic {
			answer(offer, r.whyStuck(move))
		}
	}
}

func (r *Review) whyStuck(move scheduler.Evacuation) string {
	if move.Err != nil {
		return fmt.Sprintf("%.500v", move.Err)
	}
	i := slices.IndexFunc(move.Stuck, func(a *structs.Allocation) bool { return r.Window.Machine(a.NodeID) != nil })
	if i < 0 {
		return ""
	}
	group, failure := move.Stuck[i].Group, cmp.Or(move.Failures[move.Stuck[i].Group], &structs.PlacementFailure{})
	ruledOut := slices.Sorted(maps.Keys(failure.Filtered))
	ofVolume := func(cause string) bool { return strings.Contains(cause, "volume") }
	switch pin := slices.IndexFunc(ruledOut, ofVolume); {
	case failure.Held != "":
		return fmt.Sprintf("group %q is held back: %s", group, failure.Held)
	case len(failure.Exhausted) > 0:
		return fmt.Sprintf("no room for group %q elsewhere: %s", group, firstFew(slices.Sorted(maps.Keys(failure.Exhausted))))
	case pin >= 0:
		return fmt.Sprintf("group %q is pinned by a volume: %s", group, ruledOut[pin])
	case ruledOut != nil:
		return fmt.Sprintf("no room for group %q, as no other node suits it: %s", group, firstFew(ruledOut))
	}
	return fmt.Sprintf("no room for group %q, as it has no other node to go to", group)
}

func firstFew(causes []string) string {
	return fmt.Sprintf("%.500s", strings.Join(causes[:min(len(causes), 3)], "; "))
}
