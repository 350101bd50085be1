package scheduler

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/drover-sched/drover/structs"
)

// tally enforces one distinct_hosts or distinct_property constraint, by
// counting allocations for each value of an attribute.
type tally struct {
	constraint structs.Constraint

	attribute string
	limit     int
	hosts     bool
	counts    map[string]int
	counted   map[string]string // by node: the value that its allocations were counted under
}

// newTallies returns an empty tally for each distinct constraint in a list.
func newTallies(job *structs.Job, constraints []structs.Constraint) (tallies []*tally) {
	for _, c := range constraints {
		t := tally{constraint: c, attribute: c.Attribute, limit: 1}
		switch c.Operator {
		case structs.OpDistinctHosts:
			if on, err := strconv.ParseBool(c.Value); job.Type.PerNode() || err == nil && !on {
				continue
			}
			t.attribute, t.hosts = "${node.unique.id}", true
		case structs.OpDistinctProperty:
			if limit, err := strconv.Atoi(c.Value); err == nil {
				t.limit = limit
			}
		default:
			continue
		}
		t.counts, t.counted = map[string]int{}, map[string]string{}
		tallies = append(tallies, &t)
	}
	return tallies
}

// crowd is the nodes that share one value in one tally.
type crowd struct {
	tally   *tally
	value   string
	missing bool // they lack the attribute
}

func (t *tally) crowdOf(node *structs.Node) crowd {
	value, found := node.Resolve(t.attribute)
	return crowd{t, value, !found}
}

func (c crowd) reason() string {
	switch {
	case c.tally.hosts:
		return structs.OpDistinctHosts
	case c.missing:
		return fmt.Sprintf("missing property %q", c.tally.attribute)
	}
	return fmt.Sprintf("distinct_property: %s=%s used by %d allocs", c.tally.attribute, c.value, c.tally.counts[c.value])
}

// tallies is all the distinct constraints on one group.
type tallies []*tally

// refuse returns the first crowd that keeps one more allocation off a node.
func (ts tallies) refuse(node *structs.Node) (crowd, bool) {
	for _, t := range ts {
		if c := t.crowdOf(node); c.missing || t.counts[c.value] >= t.limit {
			return c, true
		}
	}
	return crowd{}, false
}

func (ts tallies) add(node *structs.Node, by int) {
	for _, t := range ts {
		if c := t.crowdOf(node); !c.missing {
			if t.counts[c.value] += by; !t.hosts {
				t.counted[node.ID] = c.value
			}
		}
	}
}

// outdatedBy reports whether a node has left the crowd that its allocations were counted in.
func (ts tallies) outdatedBy(node *structs.Node) bool {
	return slices.ContainsFunc(ts, func(t *tally) bool {
		value, counted := t.counted[node.ID]
		return counted && t.crowdOf(node) != crowd{tally: t, value: value}
	})
}

// census keeps a job's tallies, which count the allocations that it is told to.
type census struct {
	job     *structs.Job
	shared  tallies // of the job's own constraints, which span its groups
	byGroup map[string]tallies
}

func newCensus(job *structs.Job) *census {
	c := &census{job: job, shared: newTallies(job, job.Constraints)}
	for _, group := range job.Groups {
		if own := newTallies(job, group.Constraints); own != nil {
			if c.byGroup == nil {
				c.byGroup = map[string]tallies{}
			}
			c.byGroup[group.Name] = append(own, c.shared...)
		}
	}
	return c
}

func (c *census) of(group string) tallies {
	if own, found := c.byGroup[group]; found {
		return own
	}
	return c.shared
}

// count adds those of the allocations that pass a filter and are on a known node.
func (c *census) count(fleet *Fleet, allocs []*structs.Allocation, filter func(*structs.Allocation) bool) *census {
	if c.shared == nil && c.byGroup == nil {
		return c
	}
	for _, alloc := range allocs {
		if node := fleet.node(alloc.NodeID); node != nil && filter(alloc) {
			c.of(alloc.Group).add(node, 1)
		}
	}
	return c
}

func always(*structs.Allocation) bool { return true }
