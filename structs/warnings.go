package structs

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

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
	c.warnOfMissingPorts(g)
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

// warnOfDifferencesInGroup covers what drover's agent does differently from Nomad's, or not at all.
func (c *checker) warnOfDifferencesInGroup(g *Group) {
	// A job file with such a mode is refused. A program may have nodes of its own that know it.
	if !slices.Contains([]string{"host", "bridge", "none"}, g.Network.Mode) {
		c.Enter("network")
		c.warn("mode", `drover's agent has only the modes "host", "bridge" and "none", and fails these tasks`)
		c.Leave()
	}
	if g.Disk.Migrate {
		c.Enter("ephemeral_disk")
		c.warn("migrate", "drover does not copy data between nodes, so it is kept only when the replacement lands on the same node")
		c.Leave()
	}
	c.warnOfConsul(g.Services)
}

func (c *checker) warnOfConsul(services []Service) {
	each(c, "service", services, func(s *Service) {
		if s.Provider == "consul" {
			c.warn("provider", `drover does not use Consul, the default provider, so this registers in drover's own catalog; write provider = "nomad" to say so`)
		}
	})
}

// warnOfMissingPorts covers a group's services, whose ports Nomad does not check. In a task's, one is an error.
func (c *checker) warnOfMissingPorts(g *Group) {
	advise := func(label, outcome string) {
		ports := g.Network.Ports
		if _, err := strconv.Atoi(label); err == nil || label == "" || reference.MatchString(label) ||
			slices.ContainsFunc(ports, func(p Port) bool { return p.Label == label }) {
			return
		}
		hint := c.hint(label, len(ports), func(i int) string { return ports[i].Label })
		c.warn("port", fmt.Sprintf("the group has no port %s, so %s; add that block%s", quote(label), outcome, hint))
	}
	each(c, "service", g.Services, func(s *Service) {
		advise(s.Port, "the service will not be registered")
		each(c, "check", s.Checks, func(check *Check) {
			if check.Type != "script" && check.AddressMode != "driver" && check.Port != s.Port {
				advise(check.Port, "the check cannot pass")
			}
		})
	})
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
