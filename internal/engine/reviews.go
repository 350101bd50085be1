package engine

import (
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/maintenance"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/structs"
)

// reviewClock says when the offers are next answered. Any change may alter an
// answer, so two things keep reviews to a small share of the scheduler's time:
// they let evaluations go first, and a large one is followed by a rest.
type reviewClock struct {
	outdated time.Time // since when; zero while the answers are current
	restEnds time.Time // zero once it has
}

const (
	reviewPatience  = time.Second            // the longest that it waits behind evaluations
	restPerThousand = 100 * time.Millisecond // of the records that it read, and of the nodes
)

func (c *reviewClock) outdate(now time.Time) {
	if c.outdated.IsZero() {
		c.outdated = now
	}
}

func (c *reviewClock) tick(now time.Time) {
	if !c.restEnds.After(now) {
		c.restEnds = time.Time{}
	}
}

func (e *Engine) reviewDue() bool {
	c := &e.reviews
	return !c.outdated.IsZero() && c.restEnds.IsZero() && (!e.broker.Deliverable() || e.now.Sub(c.outdated) >= reviewPatience)
}

// ReviewPostponed reports whether the offers may be out of date until a rest ends.
func (e *Engine) ReviewPostponed() bool {
	return !e.reviews.outdated.IsZero() && !e.reviews.restEnds.IsZero()
}

// reviewAll is the work of answering the offers of every window.
type reviewAll []*maintenance.Review

func (e *Engine) newReviewTask() *Task {
	var reviews reviewAll
	size := e.syncedFleet().Len()
	for _, name := range e.windows.names {
		review := e.newReview(e.state.Window(name))
		reviews, size = append(reviews, review), size+review.Size()
	}
	if e.reviews = (reviewClock{}); size >= 1000 {
		e.reviews.restEnds = e.now.Add(time.Duration(size/1000) * restPerThousand)
	}
	return e.newTask(reviews)
}

func (reviewAll) String() string { return "review of maintenance offers" }

func (reviews reviewAll) run(fleet *scheduler.Fleet) {
	for _, review := range reviews {
		review.Run(fleet)
	}
}

func (e *Engine) newReview(w *structs.Window) *maintenance.Review {
	closed := slices.Clone(w.Nodes)
	for _, name := range e.windows.names {
		if other := e.state.Window(name); len(w.Offers) > 0 && name != w.Name && maintenance.Overlap(&other.WindowSpec, &w.WindowSpec) {
			closed = append(closed, other.Nodes...)
		}
	}
	return maintenance.NewReview(e.state, w, closed, e.now, func(job *structs.Job) scheduler.Input { return e.plannableInput(job.Key(), job) })
}

// finish stores the answers that have changed, but for offers that have changed meanwhile.
func (reviews reviewAll) finish(e *Engine, failure error) (retry *Task) {
	if failure != nil { // Offers that it never tried would count as accepted. The next change brings another review.
		return nil
	}
	outdated := e.reviews.outdated
	for _, review := range reviews {
		w := e.state.Window(review.Window.Name)
		if w == nil || w.CreateIndex != review.Window.CreateIndex {
			continue
		}
		var changed []structs.Offer
		for i, offer := range review.Offers {
			if was, is := review.Window.Offers[i], w.Offer(offer.Job); offer != was && is != nil && *is == was {
				changed = append(changed, offer)
			}
		}
		e.putOffers(w, changed)
	}
	e.reviews.outdated = outdated // Its own answers call for no other.
	return nil
}

// WindowTrial is a dry run of a maintenance window.
type WindowTrial struct {
	fleet  *scheduler.Fleet
	review *maintenance.Review
}

// NewWindowTrial prepares to try a window out. Like a task, it must have run before the next is made.
func (e *Engine) NewWindowTrial(spec structs.WindowSpec) (*WindowTrial, error) {
	w, err := e.admitWindow(spec)
	if err != nil {
		return nil, err
	}
	fresh := maintenance.WorkOn(e.state, w.Nodes).NewOffers(e.state, w)
	for i := range fresh {
		fresh[i].Time = e.now
	}
	w.Offers = append(fresh, w.Offers...)
	slices.SortStableFunc(w.Offers, func(a, b structs.Offer) int { return a.Job.Compare(b.Job) })
	w.Offers = slices.CompactFunc(w.Offers, func(a, b structs.Offer) bool { return a.Job == b.Job })
	return &WindowTrial{e.syncedFleet(), e.newReview(w)}, nil
}

// Run returns the window as it would be. Like [Task.Run], it does not touch the engine.
func (t *WindowTrial) Run() *structs.Window {
	t.review.Run(t.fleet)
	w := *t.review.Window
	w.Offers = t.review.Offers
	return &w
}
