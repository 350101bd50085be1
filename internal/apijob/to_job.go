// Package apijob converts jobs between Nomad's API shapes and drover's records,
// and compares versions of a job in the form that Nomad's CLI prints.
package apijob

import (
	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/structs"
)

// ToJob converts a job, and warns of what it leaves out. It refuses, with a
// [*structs.Error], what drover lacks and any fault that would not survive
// conversion; the rest is for the result's SetDefaults and Validate.
//
// It fills in the defaults of in, and the result shares maps and lists with it.
func ToJob(in *Job) (*structs.Job, []structs.Problem, error) {
	if in == nil {
		return nil, nil, structs.ErrInvalid.Withf("missing job")
	}
	var c converter
	var job *structs.Job
	if c.canonicalize(in) {
		job = c.job(in)
	}
	if err := c.verdict(in); err != nil {
		return nil, c.warnings.All(), err
	}
	return job, c.warnings.All(), nil
}

// Canonicalize fills in a job's defaults and leaves it in the API's shape. It
// refuses what drover lacks, and what the API's own method would panic on.
func Canonicalize(in *Job) error {
	var c converter
	c.canonicalize(in)
	return c.verdict(in)
}

// canonicalize reports whether the job passed screening, and so has its defaults.
func (c *converter) canonicalize(in *Job) bool {
	nomad := in.Nomad()
	sound(c, "depends_on", in.DependsOn)
	if c.screenJob(nomad); c.problems.Len() > 0 {
		return false
	}
	for _, g := range in.TaskGroups {
		g.inherit(&in.OwnJob)
		for _, t := range g.Tasks {
			if t.Resources == nil { // Nomad would give one to the embedded task alone.
				t.Resources = new(Resources)
				t.nomad()
			}
		}
	}
	nomad.Canonicalize()
	return true
}

func (c *converter) verdict(in *Job) error {
	if c.problems.Len() == 0 {
		return nil
	}
	return &structs.Error{
		Kind:     structs.ErrInvalid,
		Message:  "job " + fieldpath.Quote(convert.OrZero(in.ID)) + " is invalid:",
		Problems: c.problems.All(),
	}
}

// converter walks a job twice: to screen it as it was written, and then to
// convert it with its defaults filled in.
type converter struct {
	fieldpath.Path
	problems, warnings fieldpath.List[structs.Problem]
	blocks             int // screened so far
	jobName            string
}

func (c *converter) failf(field, format string, args ...any) {
	c.problems.Add(&c.Path, field, format, args...)
}

func (c *converter) refuseIf(written bool, field, message string) {
	if written {
		c.problems.AddOnce(&c.Path, field, message)
	}
}

func (c *converter) warnIf(written bool, field, message string) {
	if written {
		c.warnings.AddOnce(&c.Path, field, message)
	}
}

// nonZero returns a value for which the records would read zero as "use the
// default", and refuses it if zero is what the user wrote.
func nonZero[T comparable](c *converter, field string, written T) T {
	var zero T
	if written == zero {
		c.failf(field, "%#v is not allowed; give a value, or leave it out for the default", written)
	}
	return written
}

// numbered is [convert.List] for a run of blocks without labels, whose conversion may
// have something to say.
func numbered[A, B any](c *converter, block string, items []A, each func(A) B) []B {
	next := 0
	return convert.List(items, func(item A) B {
		c.EnterNth(block, next)
		defer c.Leave()
		next++
		return each(item)
	})
}

// list and table make empty collections nil, so that equal jobs compare equal.
func list[T any](items []T) []T {
	if len(items) == 0 {
		return nil
	}
	return items
}

func table[V any](entries map[string]V) map[string]V {
	if len(entries) == 0 {
		return nil
	}
	return entries
}

func (c *converter) job(in *Job) *structs.Job {
	if *in.ID != "" {
		nonZero(c, "name", *in.Name)
	}
	c.jobName = *in.Name
	kind := structs.JobType(nonZero(c, "type", *in.Type))
	return &structs.Job{
		ID:            *in.ID,
		Name:          *in.Name,
		Namespace:     *in.Namespace,
		Region:        *in.Region,
		Type:          kind,
		Priority:      *in.Priority,
		AllAtOnce:     *in.AllAtOnce,
		Gang:          convert.OrZero(in.Gang),
		DependsOn:     convert.List(in.DependsOn, c.dependency),
		Datacenters:   list(in.Datacenters),
		NodePool:      *in.NodePool,
		Constraints:   c.constraints(in.Constraints),
		Affinities:    c.affinities(in.Affinities),
		Spreads:       convert.List(in.Spreads, toSpread),
		Groups:        convert.List(in.TaskGroups, func(g *Group) *structs.Group { return c.group(kind, g) }),
		Meta:          table(in.Meta),
		Stop:          *in.Stop,
		Periodic:      c.periodic(in.Periodic),
		Parameterized: toParameterized(in.ParameterizedJob),
		MaxConcurrent: convert.OrZero(in.MaxConcurrent),
	}
}

func (c *converter) periodic(in *api.PeriodicConfig) *structs.Periodic {
	if in == nil {
		return nil
	}
	c.Enter("periodic")
	defer c.Leave()
	crons := list(in.Specs)
	if *in.Spec != "" {
		c.refuseIf(crons != nil, "cron", "the block has both cron and crons; list every schedule in crons")
		crons = []string{*in.Spec}
	}
	return &structs.Periodic{Disabled: !*in.Enabled, Crons: crons, TimeZone: *in.TimeZone, ProhibitOverlap: *in.ProhibitOverlap}
}

func toParameterized(in *api.ParameterizedJobConfig) *structs.Parameterized {
	if in == nil {
		return nil
	}
	return &structs.Parameterized{Payload: in.Payload, MetaRequired: list(in.MetaRequired), MetaOptional: list(in.MetaOptional)}
}

func (c *converter) constraints(in []*api.Constraint) []structs.Constraint {
	return numbered(c, "constraint", in, func(rule *api.Constraint) structs.Constraint {
		return structs.Constraint{Attribute: rule.LTarget, Operator: nonZero(c, "operator", rule.Operand), Value: rule.RTarget}
	})
}

func (c *converter) affinities(in []*api.Affinity) []structs.Affinity {
	return numbered(c, "affinity", in, func(rule *api.Affinity) structs.Affinity {
		return structs.Affinity{
			Constraint: structs.Constraint{Attribute: rule.LTarget, Operator: nonZero(c, "operator", rule.Operand), Value: rule.RTarget},
			Weight:     int(*rule.Weight),
		}
	})
}

func toSpread(in *api.Spread) structs.Spread {
	return structs.Spread{
		Attribute: in.Attribute,
		Weight:    int(*in.Weight),
		Targets: convert.List(in.SpreadTarget, func(t *api.SpreadTarget) structs.SpreadTarget {
			return structs.SpreadTarget{Value: t.Value, Percent: int(t.Percent)}
		}),
	}
}
