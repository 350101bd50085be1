package whatif

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/pqueue"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/sim"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// world is one run's simulated cluster, with nodes that behave.
type world struct {
	*sim.Cluster
	ctx       context.Context
	submitted []structs.JobKey // whose canaries are promoted
	added     int              // nodes
	entries   int              // of those of a cluster file
	notes     []string
}

// open returns a world in which what was under way has gone as far as it can at once.
func open(ctx context.Context, config sim.Config, from *state.Snapshot) (*world, error) {
	w := &world{Cluster: sim.Load(config, from), ctx: ctx}
	if settings := from.SchedulerConfig(); settings.PauseEvals || settings.RejectJobs {
		w.notef("The cluster's scheduler is paused or rejects jobs. This is what it would do otherwise.")
		settings.PauseEvals, settings.RejectJobs = false, false
		if _, err := w.SetSchedulerConfig(settings, structs.WriteOptions{}); err != nil {
			return w, err
		}
	}
	err := w.rest()
	if fates := fatesBetween(from, w.State()); len(fates) > 0 {
		w.notef("Work that was under way is finished before the changes, and is not listed: %s.", words.Count(len(fates), "allocation"))
	}
	return w, err
}

func (w *world) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(w.notes, note) {
		w.notes = append(w.notes, note)
	}
}

// make shows the scheduler a change whole, so that nothing moves to a node that the same change takes away.
func (w *world) make(change Change) (done string, err error) {
	w.Hold()
	done, err = change.apply(w)
	if w.Release(); err != nil {
		return "", err
	}
	return done, w.rest()
}

// rest does all that needs no time to pass.
func (w *world) rest() error {
	for {
		if err := w.SyncAll(w.ctx); err != nil || !w.promote() {
			return err
		}
	}
}

// promote does what the author of a job would for its healthy canaries, and reports whether there were any.
func (w *world) promote() (promoted bool) {
	for _, key := range w.submitted {
		d := w.State().LatestDeployment(key)
		if !d.Active() || !slices.ContainsFunc(d.Groups, func(g structs.DeploymentGroup) bool { return g.Unpromoted() }) {
			continue
		}
		if _, refusal := w.PromoteDeployment(d.ID, structs.PromoteOptions{}); refusal == nil {
			w.notef("The canaries of %s are taken to be promoted.", jobName(key))
			promoted = true
		}
	}
	return promoted
}

// awaitTimers lets time pass for as long as something waits for a moment within the horizon.
func (w *world) awaitTimers(horizon time.Duration) error {
	for end := w.Now().Add(max(0, horizon)); ; {
		next, what := w.nextTimer()
		if next.IsZero() {
			return nil
		}
		if next.After(end) {
			w.notef("Beyond the horizon, %s in another %v.", what, next.Sub(w.Now()).Round(time.Second))
			return nil
		}
		if err := w.advanceTo(next); err != nil {
			return err
		}
	}
}

// pass lets exactly so much time pass.
func (w *world) pass(span time.Duration) error {
	for end := w.Now().Add(span); w.Now().Before(end); {
		next, _ := w.nextTimer()
		if err := w.advanceTo(pqueue.Earliest(next, end)); err != nil {
			return err
		}
	}
	return nil
}

// advanceTo goes a minute at a time, so that nodes answer what any other timer starts before its progress deadline.
func (w *world) advanceTo(end time.Time) error {
	for w.Now().Before(end) {
		index := w.State().Index()
		if w.Advance(min(time.Minute, end.Sub(w.Now()))); w.State().Index() != index {
			if err := w.rest(); err != nil {
				return err
			}
		}
	}
	return w.ctx.Err()
}

// nextTimer returns the first moment that work waits for, or the zero time. A deployment's
// deadline is not one: a rollout that is stuck says more than its failure would.
func (w *world) nextTimer() (next time.Time, what string) {
	s := w.State()
	sooner := func(due time.Time) bool { return due.After(w.Now()) && (next.IsZero() || due.Before(next)) }
	for key := range s.JobKeys(structs.JobKey{}) {
		for _, eval := range s.OpenEvaluations(key) {
			if sooner(eval.WaitUntil) {
				next, what = eval.WaitUntil, fmt.Sprintf("%s is evaluated (%s)", jobName(key), eval.Description)
			}
		}
	}
	for node := range s.Nodes("") {
		if node.Draining() && sooner(node.Drain.ForceTime) {
			next, what = node.Drain.ForceTime, fmt.Sprintf("the drain of %s reaches its deadline", node.Name)
		}
	}
	return next, what
}

func jobName(key structs.JobKey) string {
	if key.Namespace == structs.DefaultNamespace {
		return fmt.Sprintf("job %q", key.ID)
	}
	return fmt.Sprintf("job %q of namespace %q", key.ID, key.Namespace)
}
