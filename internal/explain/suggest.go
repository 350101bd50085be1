package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drover-sched/drover/internal/deploy"
	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/structs"
)

// These bound a search, as effort does.
const (
	mostSuggestions = 5
	mostMisses      = 3    // of the nodes that nearly suit, how many the job is edited to fit
	mostRounds      = 8    // of mending one failure after another
	manyNodes       = 1000 // above which a search may skip preemption
	mostNewNodes    = 1024 // in one suggestion
)

// search finds the suggestions for one job.
//
//  1. It first undoes whatever keeps the job from asking for room, such as a dependency or a paused deployment.
//  2. If placements then fail, each [remedy] guesses changes from the scheduler's survey of the nodes.
//  3. A guess is kept only if the real scheduler then places the whole job, and is cut to the least that does.
//  4. It stops when its [effort] is spent, so it may miss a suggestion, but never gives a false one.
type search struct {
	*Case
	spent int // of its effort
	found []changes
	// skipPreemption is set on a large cluster where preemption is slow, and has found no victim.
	// That is safe, since what fits without preemption is placed without it.
	skipPreemption bool
}

// A remedy guesses what would mend one group's failure, or returns nil. It is asked again, with the
// next round and the outcome of the changes so far, for as long as they are not enough.
type remedy func(o outcome, group string, soFar changes, round int) changes

func (s *search) suggest(d *scheduler.Diagnosis, shortfalls []structs.Shortfall) (suggestions []structs.Suggestion) {
	base, o := s.unblocking(d, shortfalls), outcome{d, s.Input.Job}
	if base != nil {
		o = s.try(base, withSurvey)
	}
	switch {
	case o.Diagnosis == nil:
	case o.placed() && base != nil:
		s.keep(base)
	case !o.placed() && o.Awaited == nil: // A preemption that is under way needs no help.
		s.skipPreemption = s.Fleet.Len() > manyNodes && len(o.Surveys) > 0 && !evicts(o.Diagnosis) && !o.job.Gang
		for _, r := range s.remedies(o) {
			s.pursue(r, base, o)
		}
	}
	found := slices.DeleteFunc(slices.Clone(s.found), s.needless)
	slices.SortStableFunc(found, func(a, b changes) int { return cmp.Compare(s.weight(a), s.weight(b)) })
	for _, cs := range found[:min(len(found), mostSuggestions)] {
		suggestions = append(suggestions, s.suggestion(cs))
	}
	return suggestions
}

// unblocking returns the changes that let the job ask for all that it lacks.
func (s *search) unblocking(d *scheduler.Diagnosis, shortfalls []structs.Shortfall) (cs changes) {
	for _, lack := range shortfalls {
		if lack.Depth == 0 {
			cs = cs.with(s.unblock(lack, d.Holdups)...)
		}
	}
	if s.Input.Config.PauseEvals && (cs != nil || len(d.Failures) > 0) {
		cs = cs.with(structs.Change{Kind: structs.ChangeResumeEvals})
	}
	return cs
}

func (s *search) unblock(lack structs.Shortfall, holdups []reconcile.Holdup) (cs changes) {
	d := s.Input.Deployment
	switch lack.Cause {
	case structs.CauseStopped, structs.CauseDependency:
		return s.ungating()
	case structs.CauseConcurrency:
		return changes{{Kind: structs.ChangeMaxConcurrent, Name: lack.Other.ID, Value: s.Turn.Active + s.Turn.Ahead + 1}}.onlyIf(s.hasParent())
	case structs.CauseEvalsPaused:
		return changes{{Kind: structs.ChangeResumeEvals}}
	case structs.CauseUnevaluated:
		return changes{{Kind: structs.ChangeEvaluate}}.onlyIf(len(s.State.OpenEvaluations(s.Input.Key)) == 0)
	case structs.CauseDeploymentPaused:
		return changes{{Kind: structs.ChangeResumeDeployment, Name: d.ID}}
	case structs.CauseDeploymentFailed:
		return changes{{Kind: structs.ChangeRevert, Value: int(s.StableVersion)}}.onlyIf(s.Stable != nil)
	case structs.CauseUnpromoted:
		if d.Active() {
			_, err := deploy.Promotable(d, nil)
			return changes{{Kind: structs.ChangePromote, Name: d.ID}}.onlyIf(err == nil)
		}
	case structs.CauseNoReschedule, structs.CauseRescheduleDelay:
		retries := func(h reconcile.Holdup) bool { return h.Cause == lack.Cause && mayRetry(s.Input.Job, h.Alloc) }
		return changes{{Kind: structs.ChangeRetry}}.onlyIf(!s.Proposed && slices.ContainsFunc(holdups, retries))
	}
	return nil
}

func (s *search) hasParent() bool {
	origin := s.Input.Job.Origin
	parent := s.State.Job(structs.JobKey{Namespace: s.Input.Key.Namespace, ID: origin.ParentID})
	return parent != nil && parent.CreateIndex == origin.ParentIndex && s.Next != nil
}

// ungating submits the job again, without the dependencies that it would still wait for.
func (s *search) ungating() (cs changes) {
	if s.Next == nil {
		return nil
	}
	for _, a := range s.Next.Awaited {
		cs = cs.with(structs.Change{Kind: structs.ChangeDropDependency, Name: a.Job})
	}
	if cs == nil || s.Input.Job.Stop {
		cs = changes{{Kind: structs.ChangeRun}}.with(cs...)
	}
	return cs
}

// failing returns the first group that has a failure of its own, and not just its gang's.
func (o outcome) failing() string {
	for _, group := range o.job.Groups {
		if o.Surveys[group.Name] != nil || o.Refused[group.Name] > 0 {
			return group.Name
		}
	}
	return ""
}

// pursue applies a remedy until the job is placed, and keeps the least of it that will do.
func (s *search) pursue(r remedy, base changes, o outcome) {
	cs := base
	for round := 0; round < mostRounds && o.Diagnosis != nil && !o.placed() && o.failing() != ""; round++ {
		more := r(o, o.failing(), cs, round)
		if more == nil && o.Refused[o.failing()] > 0 {
			more = s.raiseQuota(cs)
		}
		if more == nil {
			return
		}
		cs = cs.with(more...)
		o = s.try(cs, withSurvey)
	}
	if o.placed() {
		s.keep(s.least(cs, base))
	}
}

// least drops the changes that are not needed, and brings each amount as near as it can to what it is now.
func (s *search) least(cs, base changes) changes {
	for i := len(cs) - 1; i >= 0 && len(cs) > 1; i-- {
		if fewer := slices.Delete(slices.Clone(cs), i, i+1); !slices.Contains(base, cs[i]) && fewer.editJob() == cs.editJob() && s.suffice(fewer) {
			cs = fewer
		}
	}
	for _, c := range cs {
		if now := amountIn(s.Input.Job, c); now >= 0 {
			cs = s.bisect(cs, c, now)
		}
	}
	if cs.has(structs.ChangeQuota) {
		if exact := cs.with(s.raiseQuota(cs)...); s.suffice(exact) {
			return exact
		}
	}
	return cs
}

// bisect moves a change's value, which will do, towards one that will not. The guess is often exact, so it steps by one first.
func (s *search) bisect(cs changes, c structs.Change, bad int) changes {
	good := c.Value
	for c.Value += cmp.Compare(bad, good); c.Value != good && c.Value != bad; c.Value = (good + bad) / 2 {
		if nearer := cs.with(c); s.suffice(nearer) {
			cs, good = nearer, c.Value
		} else {
			bad = c.Value
		}
	}
	return cs
}

func (s *search) keep(cs changes) {
	text := s.text(cs)
	if !slices.ContainsFunc(s.found, func(other changes) bool { return s.text(other) == text }) {
		s.found = append(s.found, cs)
	}
}

// needless reports whether a part of some changes has been found to do by itself.
func (s *search) needless(cs changes) bool {
	lacks := func(c structs.Change) bool {
		return !slices.ContainsFunc(cs, func(own structs.Change) bool { return s.change(own) == s.change(c) })
	}
	return slices.ContainsFunc(s.found, func(other changes) bool { return len(other) < len(cs) && !slices.ContainsFunc(other, lacks) })
}

// weight is larger the more is changed. A lowered amount weighs the part that is given up.
func (s *search) weight(cs changes) (sum float64) {
	for _, c := range cs {
		switch now := amountIn(s.Input.Job, c); {
		case c.Kind == structs.ChangeAddNodes:
			sum += 1.5
		case c.Kind == structs.ChangeEligible || c.Kind == structs.ChangeQuota:
			sum += 0.5
		case c.Kind == structs.ChangeCount: // It gives up on the missing allocations, so it comes late.
			sum += 1 + float64(now-c.Value)/float64(now)
		case now > 0:
			sum += float64(now-c.Value) / float64(now)
		default:
			sum++
		}
	}
	return sum
}

func (s *search) text(cs changes) string {
	parts := make([]string, len(cs))
	for i, c := range cs {
		parts[i] = s.change(c)
	}
	text := list(parts)
	return strings.ToUpper(text[:1]) + text[1:] + "."
}

func (s *search) suggestion(cs changes) structs.Suggestion {
	suggestion := structs.Suggestion{Changes: cs, Text: s.text(cs), Rivals: s.rivals(cs)}
	if suggestion.Rivals > 0 {
		suggestion.Text += " " + agree(suggestion.Rivals, "other job", "waits", "wait") + ", and may be served first."
	}
	return suggestion
}
