package structs

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/hashicorp/cronexpr"
)

// Validate returns an [*Error] of kind [ErrInvalid] that lists the job's
// problems, or nil if it has none. Call [Job.SetDefaults] first. Whether its
// namespace, node pool and region exist is for the server to say.
func (j *Job) Validate() error {
	if j == nil {
		return ErrInvalid.Withf("missing job")
	}
	var c checker
	if c.fits("", j, maxJobBytes) {
		c.job(j)
	}
	return c.verdict("job", j.ID)
}

func (c *checker) job(j *Job) {
	c.name("id", j.ID)
	if strings.ContainsFunc(j.ID, unicode.IsSpace) {
		c.failf("id", "%s has a space; use a dash instead", quote(j.ID))
	}
	if j.Name != j.ID {
		c.name("name", j.Name)
	}
	c.name("namespace", j.Namespace)
	c.name("region", j.Region)
	c.name("node_pool", j.NodePool)
	oneOf(c, "type", j.Type, JobTypeService, JobTypeBatch, JobTypeSystem, JobTypeSysbatch)
	c.between("priority", j.Priority, 1, 100)
	if c.few("datacenters", len(j.Datacenters), maxDatacenters) {
		for _, datacenter := range j.Datacenters {
			c.name("datacenters", datacenter)
		}
	}
	c.constraints(j.Constraints, onGroups)
	c.preferences(j.Type, j.Affinities, j.Spreads)
	c.periodic(j.Type, j.Periodic)
	c.parameterized(j.Type, j.Parameterized)
	c.queueing(j)
	c.groups(j)
}

func (c *checker) groups(j *Job) {
	if len(j.Groups) == 0 {
		c.failf("", "missing a group; add a group block with a task in it")
	}
	if !c.few("group", len(j.Groups), maxGroups) {
		return
	}
	var names seen[string]
	total := 0
	for i, g := range j.Groups {
		if g == nil {
			c.failf("group", "entry %d is nil; remove it", i+1)
			continue
		}
		c.EnterLabelled("group", g.Name)
		if names.again(g.Name) {
			c.failf("", "another group has this name; rename one")
		}
		c.group(j.Type, g)
		c.Leave()
		if g.Count > 0 && g.Count <= maxJobCount { // any other has been reported
			total += g.Count
		}
	}
	if total > maxJobCount {
		c.failf("", "the groups' counts add up to %d, and the limit is %d; split the job", total, maxJobCount)
	}
}

func (c *checker) periodic(kind JobType, p *Periodic) {
	if p == nil {
		return
	}
	c.Enter("periodic")
	defer c.Leave()
	if p.Disabled {
		return
	}
	c.launchesCopies(kind)
	if len(p.Crons) == 0 {
		c.failf("crons", `missing a schedule; give one such as ["0 3 * * *"]`)
	}
	if c.few("crons", len(p.Crons), maxListed) {
		for _, cron := range p.Crons {
			if !isCron(cron) {
				c.failf("crons", `%s is not a cron expression such as "0 3 * * *" or "@daily"`, quote(cron))
			}
		}
	}
	if _, err := time.LoadLocation(p.TimeZone); err != nil || p.TimeZone == "Local" { // That would differ between servers.
		c.failf("time_zone", `%s is not a time zone such as "Europe/Paris"`, quote(p.TimeZone))
	}
}

func isCron(text string) bool {
	const maxFields = 7 // The parser would ignore the rest.
	if len(text) > maxNameBytes || len(strings.Fields(text)) > maxFields {
		return false
	}
	_, err := cronexpr.Parse(text)
	return err == nil
}

func (c *checker) parameterized(kind JobType, p *Parameterized) {
	if p == nil {
		return
	}
	c.Enter("parameterized")
	defer c.Leave()
	c.launchesCopies(kind)
	oneOf(c, "payload", p.Payload, "optional", "required", "forbidden")
	if !c.few("meta_required", len(p.MetaRequired), maxListed) || !c.few("meta_optional", len(p.MetaOptional), maxListed) {
		return
	}
	for _, key := range p.MetaOptional {
		if slices.Contains(p.MetaRequired, key) {
			c.failf("meta_optional", "%s is in meta_required too; keep it in one", quote(key))
		}
	}
}

func (c *checker) launchesCopies(kind JobType) {
	if !kind.RunsOnce() {
		c.failf("", `this block is for work that ends; set type to "batch" or "sysbatch"`)
	}
}
