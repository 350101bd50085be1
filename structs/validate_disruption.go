package structs

import "slices"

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
		c.between(field, a.Value, 0, maxJobCount)
	}
}
