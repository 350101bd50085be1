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
	mostMisses      = 3 // that the job is edited to fit
	mostRounds      = 8 // of mending one failure after another
	manyNodes       = 1000
	mostNewNodes    = 1024
)

// search finds suggestions. It guesses from a survey, and keeps only what a trial bears out.
type search struct {
	*Case
	spent int
	found []changes
	// gentle leaves preemption out of the trials, where it is dear and has found no victim. That
	// can miss a suggestion, but never gives a false one: what fits without it is placed without it.
	gentle bool
}

// A remedy guesses what would mend one group's failure, after so many guesses that were not enough.
type remedy func(o outcome, group string, soFar changes, round int) changes

func (s *search) suggest(d *scheduler.Diagnosis, shortfalls []structs.Shortfall) (suggestions []structs.Suggestion) {
	base, o := s.unblocking(d, shortfalls), outcome{d, s.Input.Job}
	if base != nil {
		o = s.try(base, true)
	}
	switch {
	case o.Diagnosis == nil:
	case o.placed() && base != nil:
		s.keep(base)
	case !o.placed() && o.Awaited == nil: // A preemption that is under way needs no help.
		s.gentle = s.Fleet.Len() > manyNodes && len(o.Surveys) > 0 && !evicts(o.Diagnosis) && !o.job.Gang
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

func (cs changes) onlyIf(wanted bool) changes {
	if !wanted {
		return nil
	}
	return cs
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
		o = s.try(cs, true)
	}
	if o.placed() {
		s.keep(s.least(cs, base))
	}
}

// least drops the changes that are not needed, and brings each amount as near as it can to what it is now.
func (s *search) least(cs, base changes) changes {
	for i := len(cs) - 1; i >= 0 && len(cs) > 1; i-- {
		if fewer := slices.Delete(slices.Clone(cs), i, i+1); !slices.Contains(base, cs[i]) && fewer.editJob() == cs.editJob() && s.try(fewer, false).placed() {
			cs = fewer
		}
	}
	for _, c := range cs {
		if now := amountIn(s.Input.Job, c); now >= 0 {
			cs = s.bisect(cs, c, now)
		}
	}
	if cs.has(structs.ChangeQuota) {
		if exact := cs.with(s.raiseQuota(cs)...); s.try(exact, false).placed() {
			return exact
		}
	}
	return cs
}

// bisect moves a change's value, which will do, towards one that will not. The guess is often exact, so it steps by one first.
func (s *search) bisect(cs changes, c structs.Change, bad int) changes {
	good := c.Value
	for c.Value += cmp.Compare(bad, good); c.Value != good && c.Value != bad; c.Value = (good + bad) / 2 {
		if nearer := cs.with(c); s.try(nearer, false).placed() {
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
		case c.Kind == structs.ChangeCount: // It leaves what is missing missing.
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

// rivals counts the jobs that the changes would let go too, and that are not surely behind this one.
func (s *search) rivals(cs changes) (n int) {
	job := s.Input.Job
	frees := cs.has(structs.ChangeAddNodes) || cs.has(structs.ChangeEligible) || cs.has(structs.ChangeEndWindow)
	for _, eval := range s.Blocked {
		sameQuota := eval.Job.Namespace == job.Namespace && cs.has(structs.ChangeQuota)
		if eval.Job != job.Key() && (eval.Priority >= job.Priority || s.Proposed) && !eval.Cause.Gated() && (frees || sameQuota) {
			n++
		}
	}
	if frees {
		n += s.stuckInWindows() + s.owedReruns(cs)
	}
	if cs.has(structs.ChangeMaxConcurrent) {
		n += s.Turn.Ahead
	}
	if cs.has(structs.ChangeResumeEvals) {
		for _, eval := range s.State.Evaluations("", 0) {
			if eval.Open() && eval.Job != job.Key() {
				n++
			}
		}
	}
	return n
}

// stuckInWindows counts the other services that the engine would move off nodes under maintenance, if it could.
func (s *search) stuckInWindows() (n int) {
	for window := range s.State.Windows() {
		for _, offer := range window.Offers {
			job := s.State.Job(offer.Job)
			if offer.Automatic && offer.Status == structs.OfferDecline && job != nil && job.Type == structs.JobTypeService && offer.Job != s.Input.Key {
				n++
			}
		}
	}
	return n
}

// owedReruns counts the dead sysbatch jobs that would run again what they lost on the nodes that some changes open.
func (s *search) owedReruns(cs changes) int {
	jobs := map[structs.JobKey]bool{}
	for _, node := range s.opened(cs) {
		for _, a := range s.State.NodeAllocations(node.ID) {
			owed := a.Job.Type == structs.JobTypeSysbatch && a.Desired != structs.DesiredRun && a.Slot == structs.SlotVacated && a.Next == ""
			if key := a.Job.Key(); owed && key != s.Input.Key && s.State.JobStatus(key) == structs.JobDead {
				jobs[key] = true
			}
		}
	}
	return len(jobs)
}
