package agent

import (
	"context"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/structs"
)

// This file keeps the node's allocations those of the server. Between rounds it
// follows the server's changes. A round trusts none of that: it takes the whole
// list afresh and asks the drivers what they have, so it finds what was missed.
//
// Only an answer from the server is ever acted on. Its silence changes nothing.

const (
	watchTimeout = time.Minute
	// firstFollowUp is how soon the allocations that a round found wrong are
	// compared again. The wait doubles for as long as they stay so.
	firstFollowUp = time.Second
)

// inquiry is an operator's request for a round.
type inquiry struct {
	structs.ReconcileRequest
	answer func([]structs.Finding, error)
}

// watcher is the one goroutine that applies the server's lists, so that an older
// one never follows a newer. It lasts as long as contact is unbroken.
type watcher struct {
	*session
	seen uint64 // the index of the last list; 0 before the first

	nextRound time.Time // of all the allocations
	unsettled []string
	followUp  time.Duration
}

func (s *session) watch(ctx context.Context) error {
	w := watcher{session: s}
	for retry := (backoff.Backoff{}); ctx.Err() == nil; {
		switch err := w.step(ctx); {
		case isDisowned(err):
			return err
		case err != nil:
			w = watcher{session: s} // The next server to answer may count differently.
			s.pauseAfter(ctx, "cannot read the node's allocations", err, retry.Next())
		default:
			retry = backoff.Backoff{}
		}
	}
	return ctx.Err()
}

// step does what is due, or else waits for the next thing to do.
func (w *watcher) step(ctx context.Context) error {
	untilRound := time.Until(w.nextRound)
	if untilRound <= 0 {
		w.nextRound, w.followUp = time.Now().Add(w.reconcileEvery), firstFollowUp
		return w.routineRound(ctx, nil)
	}
	var followUp <-chan time.Time
	if len(w.unsettled) > 0 {
		followUp = time.After(w.followUp)
	}
	waiting, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	changed := make(chan listing, 1)
	go func(seen uint64) {
		changed <- w.list(waiting, structs.Wait{After: seen, Timeout: min(watchTimeout, untilRound)})
	}(w.seen)
	select {
	case latest := <-changed:
		if latest.err == nil {
			w.apply(latest)
		}
		return latest.err
	case <-followUp:
		stopWaiting()
		<-changed
		w.followUp = min(2*w.followUp, w.reconcileEvery)
		return w.routineRound(ctx, w.unsettled)
	case asked := <-w.inquiries:
		stopWaiting()
		<-changed
		findings, err := w.round(ctx, asked.ReconcileRequest)
		asked.answer(findings, err)
		return err
	}
}

// listing is the server's answer on the node's allocations.
type listing struct {
	allocs []*structs.Allocation
	index  uint64
	err    error
}

func (s *session) list(ctx context.Context, wait structs.Wait) (l listing) {
	ctx, cancel := context.WithTimeout(ctx, wait.Timeout+2*callTimeout)
	defer cancel()
	l.allocs, l.index, l.err = s.server.AssignedAllocations(ctx, s.auth, wait)
	return l
}

func (w *watcher) apply(latest listing) {
	w.seen = max(latest.index, 1) // 0 would not block
	w.allocs.apply(latest.allocs)
}

func (w *watcher) routineRound(ctx context.Context, ids []string) error {
	findings, err := w.round(ctx, structs.ReconcileRequest{AllocIDs: ids})
	w.unsettled = logUnsettled(w.log, findings, ids)
	return err
}

// logUnsettled returns the allocations that needed an action. It does not warn again of those
// that are being followed up, as a task may take many seconds to stop.
func logUnsettled(log hclog.Logger, findings []structs.Finding, followedUp []string) (unsettled []string) {
	for _, f := range findings {
		if f.Action == "" {
			continue
		}
		unsettled = append(unsettled, f.AllocID)
		if f.Verdict != structs.VerdictStale && !slices.Contains(followedUp, f.AllocID) {
			log.Warn("the node and the server disagree", "alloc", f.AllocID, "server", f.Server, "node", f.Node, "action", f.Action)
		}
	}
	return unsettled
}

func (w *watcher) round(ctx context.Context, request structs.ReconcileRequest) ([]structs.Finding, error) {
	runs := w.findStrayRuns(ctx)
	latest := w.list(ctx, structs.Wait{})
	if latest.err != nil {
		return nil, latest.err
	}
	all := w.allocs.gather(latest.allocs, runs)
	findings := compare(all, request.AllocIDs)
	if request.DryRun {
		return findings, nil
	}
	for _, f := range findings {
		if f.Action != "" {
			w.mend(ctx, all[f.AllocID])
		}
	}
	w.apply(latest)
	return findings, nil
}

// mend does what applying the list would not. Stray runs go before the server
// hears that their allocation is lost, and replaces it.
func (w *watcher) mend(ctx context.Context, a *accounts) {
	for _, run := range a.runs {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		if err := run.owner.Destroy(ctx, run.Run); err != nil {
			w.log.Warn("cannot remove a stray run", "alloc", run.AllocID, "task", run.Task, "error", err)
		}
		cancel()
	}
	if a.runner != nil && a.server != nil {
		w.reporter.mark(a.runner)
	}
}

// foundRun is a run that a driver has.
type foundRun struct {
	driver.Run
	owner driver.Sweeper
}

// findStrayRuns returns the runs that nothing supervises. It looks at the runners
// first, as one that ends while the drivers answer has cleared away its own.
func (s *session) findStrayRuns(ctx context.Context) []foundRun {
	supervised := map[string]bool{}
	for _, r := range s.allocs.all() {
		supervised[r.Dir().ID()] = !r.Ended()
	}
	return slices.DeleteFunc(s.findRuns(ctx), func(run foundRun) bool { return supervised[run.AllocID] })
}

// findRuns leaves out those of a driver that cannot say.
func (s *session) findRuns(ctx context.Context) (found []foundRun) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for name, d := range s.allocs.cfg.Drivers {
		sweeper, can := d.(driver.Sweeper)
		if !can || !s.self.node().Drivers[name].Healthy {
			continue
		}
		runs, err := sweeper.Runs(ctx, s.auth.ID)
		if err != nil {
			s.log.Warn("cannot list a driver's runs", "driver", name, "error", err)
		}
		for _, run := range runs {
			if !slices.ContainsFunc(found, func(f foundRun) bool { return f.Run == run }) { // Two drivers may share an engine.
				found = append(found, foundRun{run, sweeper})
			}
		}
	}
	return found
}

// inquire asks the watcher for a round on an operator's behalf, and waits for its findings.
func (s *session) inquire(ctx context.Context, request structs.ReconcileRequest) (findings []structs.Finding, err error) {
	answered := make(chan struct{})
	asked := inquiry{request, func(result []structs.Finding, failure error) {
		findings, err = result, failure
		close(answered)
	}}
	select {
	case s.inquiries <- asked:
		<-answered
	case <-time.After(callTimeout):
		err = context.DeadlineExceeded
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, structs.ErrUnavailable.Withf("the node cannot get the server's account, so it has changed nothing: %v", err)
	}
	return findings, nil
}
