package explain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/structs"
)

// finder lists the shortfalls of one job in a chain of dependencies.
type finder struct {
	*Case
	*Subject
	wording
	d     *scheduler.Diagnosis
	depth int
	found []structs.Shortfall
}

func (f *finder) add(s structs.Shortfall, format string, args ...any) {
	s.Job, s.Depth, s.Text = f.Input.Key, f.depth, fmt.Sprintf(format, args...)
	f.found = append(f.found, s)
}

func (f *finder) find() []structs.Shortfall {
	job := f.Input.Job
	switch {
	case job.Stop:
		f.add(structs.Shortfall{Cause: structs.CauseStopped}, "The job is stopped.")
		return f.found
	case job.IsParent():
		f.findParent()
	default:
		f.findUnevaluated()
	}
	if f.Input.Block != nil && len(f.d.Failures) > 0 {
		f.findGate()
	}
	for _, group := range job.Groups {
		if failure := f.d.Failures[group.Name]; failure != nil && (f.Input.Block == nil || failure.Unplaced == 0) {
			f.findUnplaced(group.Name, failure)
		}
	}
	f.findHoldups()
	return f.found
}

func (f *finder) findParent() {
	s := structs.Shortfall{Cause: structs.CauseParent}
	switch job := f.Input.Job; {
	case job.Parameterized != nil:
		f.add(s, "The job is parameterized: each dispatch starts a child, and it runs nothing itself.")
	case job.Periodic.Disabled:
		f.add(s, "The job is periodic, and its schedule is disabled.")
	default:
		f.add(s, "The job is periodic: each launch starts a child, and it runs nothing itself.")
	}
}

// findUnevaluated reports what has room, and is still not placed.
func (f *finder) findUnevaluated() {
	s := structs.Shortfall{Cause: structs.CauseUnevaluated, Count: len(f.d.Plan.Placements) + len(f.d.Plan.Updates)}
	open := f.State.OpenEvaluations(f.Input.Key)
	switch {
	case s.Count == 0:
	case f.Input.Config.PauseEvals:
		s.Cause = structs.CauseEvalsPaused
		f.add(s, "Evaluations are paused in the scheduler configuration, which holds up %s.", words.Count(s.Count, "allocation"))
	case f.Proposed && f.depth == 0:
	case len(open) == 0:
		f.add(s, "There is room for %s, but nothing has called for an evaluation.", words.Count(s.Count, "allocation"))
	default:
		next := slices.MinFunc(open, func(a, b *structs.Evaluation) int { return a.WaitUntil.Compare(b.WaitUntil) })
		when := "has yet to run"
		if next.WaitUntil.After(f.Input.Now) {
			s.Until, when = next.WaitUntil, "runs "+f.in(next.WaitUntil)
		}
		f.add(s, "There is room for %s, and evaluation %s (%s) %s.", words.Count(s.Count, "allocation"), words.ShortID(next.ID), next.TriggeredBy, when)
	}
}

func (f *finder) in(t time.Time) string {
	return "in " + max(time.Second, t.Sub(f.Input.Now).Round(time.Second)).String()
}

func (f *finder) findGate() {
	held, job := 0, f.Input.Job
	for _, failure := range f.d.Failures {
		held += failure.Unplaced
	}
	for _, a := range f.Awaited {
		f.findDependency(a, held)
	}
	if t := f.Turn; t != nil && f.Awaited == nil {
		parent := structs.JobKey{Namespace: job.Namespace, ID: job.Origin.ParentID}
		f.add(structs.Shortfall{Cause: structs.CauseConcurrency, Count: held, Other: parent},
			"It waits for a turn: %q has max_concurrent = %d, with %d running and %d more ahead of this one.", parent.ID, t.Limit, t.Active, t.Ahead)
	}
}

func (f *finder) findDependency(a Awaited, held int) {
	s := structs.Shortfall{Cause: structs.CauseDependency, Count: held, Until: a.Deadline, Other: structs.JobKey{Namespace: f.Input.Key.Namespace, ID: a.Job}}
	why := cmp.Or(a.Verdict.Why, "it is now")
	if a.Beyond {
		why += "; explain that job to follow the chain further"
	}
	switch {
	case !a.Deadline.IsZero() && !a.Deadline.After(f.Input.Now):
		f.add(s, "It gave up waiting for job %q to be %s after %s, and must be run again: %s.", a.Job, a.Until, a.Timeout, why)
	case a.Verdict.Failed:
		f.add(s, "It waits for job %q to be %s, which it will not be unless somebody acts: %s.", a.Job, a.Until, why)
	case !a.Deadline.IsZero():
		f.add(s, "It waits for job %q to be %s, and gives up %s: %s.", a.Job, a.Until, f.in(a.Deadline), why)
	default:
		f.add(s, "It waits for job %q to be %s: %s.", a.Job, a.Until, why)
	}
	if a.Subject != nil {
		d := f.Fleet.Diagnose(a.Subject.Input, scheduler.Inquiry{Survey: true})
		f.found = append(f.found, (&finder{Case: f.Case, wording: f.wording, Subject: a.Subject, d: d, depth: f.depth + 1}).find()...)
	}
}
