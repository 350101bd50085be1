package structs

import "strings"

// Warnings lists what a valid job asks for that will have no effect, and says
// what happens instead. A warning that holds in many places is given once.
// Call [Job.SetDefaults] first.
func (j *Job) Warnings() []Problem {
	var c checker
	c.adviseOnPreferences(j.Type, j.Affinities, j.Spreads)
	for _, g := range j.Groups {
		if g != nil {
			c.adviseOnGroup(j.Type, g)
		}
	}
	return c.problems.All()
}

func (c *checker) adviseOnGroup(kind JobType, g *Group) {
	c.EnterLabelled("group", g.Name)
	defer c.Leave()
	if kind == JobTypeSysbatch && g.Count > 1 {
		c.warn("count", "a sysbatch job runs one allocation on each node, whatever the count")
	}
	c.adviseOnPreferences(kind, g.Affinities, g.Spreads)
	c.warnOfDifferencesInGroup(g)
	c.warnOfBudget(g)
	c.warnOfFallback(g)
	for _, t := range g.Tasks {
		if t == nil {
			continue
		}
		c.EnterLabelled("task", t.Name)
		c.adviseOnPreferences(kind, t.Affinities, nil)
		c.warnOfConsul(t.Services)
		c.Leave()
	}
}

func (c *checker) adviseOnPreferences(kind JobType, affinities []Affinity, spreads []Spread) {
	advise := func(attribute string) {
		if kind == JobTypeSysbatch {
			c.warn("", "a sysbatch job runs on every node that suits it, so preferences have no effect")
		} else if strings.HasPrefix(attribute, "${") && !isKnownReference(attribute) {
			c.warn("attribute", unknownReference(attribute))
		}
	}
	each(c, "affinity", affinities, func(a *Affinity) { advise(a.Attribute) })
	each(c, "spread", spreads, func(s *Spread) { advise(s.Attribute) })
}
