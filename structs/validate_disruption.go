package structs

import (
	"fmt"
	"slices"
	"time"
)

func (c *checker) disruption(kind JobType, g *Group) {
	p := g.Disruption
	oneOf(c, "consent", p.Consent, ConsentAuto, ConsentManual)
	c.amount("min_available", p.MinAvailable)
	c.amount("max_unavailable", p.MaxUnavailable)
	bound := func(v Volume) bool { return v.PerAlloc || v.Sticky }
	switch {
	case kind.RunsOnce() && (p.MinAvailable != nil || p.MaxUnavailable != nil || p.Surge):
		c.failf("", "a %s job is never healthy, so it can have no budget or surge; keep only consent", kind)
	case p.MinAvailable != nil && p.MaxUnavailable != nil:
		c.failf("max_unavailable", "%v contradicts min_available = %v; keep one of them", p.MaxUnavailable, p.MinAvailable)
	case p.Surge && g.Fallback != nil:
		c.failf("surge", "it starts an update beside the old allocation, and fallback starts it in that one's place; keep one of them")
	case p.Surge && slices.ContainsFunc(g.Volumes, bound):
		c.failf("surge", "a replacement would need the per_alloc or sticky volume of the allocation beside it; remove surge")
	}
}

func (c *checker) amount(field string, a *Amount) {
	switch {
	case a == nil:
	case a.Percent && (a.Value < 0 || a.Value > 100):
		c.failf(field, "%v is out of range; use 0%% to 100%%", a)
	case !a.Percent:
		c.between(field, a.Value, 0, MaxJobCount)
	}
}

func (c *checker) warnOfBudget(g *Group) {
	if g.Immovable() {
		c.warn("disruption", fmt.Sprintf("the budget keeps all %d of the group available, so it can never allow a move: "+
			"updates will stall, and drains wait for their deadlines; loosen it, raise count, or set surge = true", g.Count))
	}
}

func (c *checker) warnOfFallback(g *Group) {
	if g.Fallback == nil || g.Update == nil || g.Update.MinHealthyTime < g.Fallback.ReadyWithin || g.hasReadinessCheck() {
		return
	}
	c.warn("fallback", fmt.Sprintf("with no checks a version is ready only after min_healthy_time (%s), so none can be within ready_within (%s) "+
		"and every update will fall back; raise ready_within, lower min_healthy_time, or add a check", g.Update.MinHealthyTime, g.Fallback.ReadyWithin))
}

func (g *Group) hasReadinessCheck() bool {
	checked := func(s Service) bool {
		return slices.ContainsFunc(s.Checks, func(check Check) bool { return check.OnUpdate != "ignore" })
	}
	return slices.ContainsFunc(g.Services, checked) ||
		slices.ContainsFunc(g.Tasks, func(t *Task) bool { return t != nil && slices.ContainsFunc(t.Services, checked) })
}

func (c *checker) fallback(p *FallbackPolicy) { atLeast(c, "ready_within", p.ReadyWithin, time.Second) }

func (c *checker) fallbackStatus(s *FallbackStatus) {
	if s == nil {
		return
	}
	c.Enter("Fallback")
	defer c.Leave()
	oneOf(c, "Verdict", s.Verdict, FallbackProbing, FallbackReady, FallbackRestored, FallbackStranded)
	c.fits("Reason", s.Reason, maxNameBytes)
	c.fits("Message", s.Message, MaxReasonBytes)
}

// Validate returns an [*Error] of kind [ErrInvalid] that lists the spec's
// problems, or nil. Whether its nodes exist is for the server to say.
func (s *WindowSpec) Validate() error {
	var c checker
	if !isShortName(s.Name, "-_.") || s.Name == "." || s.Name == ".." {
		c.failf("Name", "%s is not a window's name; use 1 to %d letters, digits, dots, dashes and underscores", quote(s.Name), maxShortNameBytes)
	}
	if len(s.Nodes) == 0 {
		c.failf("Nodes", "missing; give the name or ID of at least one node")
	}
	c.few("Nodes", len(s.Nodes), maxWindowNodes)
	if s.Start.Year() > lastYear {
		c.failf("Start", "it is after the year %d", lastYear)
	} else if !s.Start.IsZero() && s.Start.Unix() < 0 {
		c.failf("Start", "it is before 1970; leave it out to start now")
	}
	atLeast(&c, "Duration", s.Duration, 0)
	atLeast(&c, "ForceAfter", s.ForceAfter, 0)
	return c.verdict("maintenance window", s.Name)
}

// Validate returns an [*Error] of kind [ErrInvalid] that lists the response's problems, or nil.
func (r *OfferResponse) Validate() error {
	var c checker
	c.name("JobID", r.Job.ID)
	oneOf(&c, "Status", r.Status, OfferAccept, OfferDecline, OfferUnknown)
	c.fits("Reason", r.Reason, MaxReasonBytes)
	return c.verdict("the answer to window", r.Window)
}
