// Package constraint turns a job's constraints into tests of nodes and devices.
package constraint

import (
	"slices"

	"github.com/drover-sched/drover/internal/match"
	"github.com/drover-sched/drover/structs"
)

// OnNodes returns the test of a constraint that is not a distinct one.
func OnNodes(c structs.Constraint) func(*structs.Node) bool {
	return Compile(c, match.Compile, (*structs.Node).Resolve)
}

// Compile returns the test of a constraint on any subject whose references can be
// resolved. A constraint that does not compile holds for nothing.
func Compile[Subject any](
	c structs.Constraint,
	operator func(operator, right string) (match.Test, error),
	resolve func(Subject, string) (string, bool),
) func(Subject) bool {
	if _, varies := match.ReferenceName(c.Value); !varies {
		test, err := operator(c.Operator, c.Value)
		return func(s Subject) bool { return err == nil && test(resolve(s, c.Attribute)) }
	}
	return func(s Subject) bool {
		left, hasLeft := resolve(s, c.Attribute)
		right, hasRight := resolve(s, c.Value)
		if !hasRight { // A missing value equals nothing but another.
			return hasLeft && (c.Operator == "!=" || c.Operator == "not")
		}
		test, err := operator(c.Operator, right)
		return err == nil && test(left, hasLeft)
	}
}

// InScope reports whether a node is in a job's pool and in one of its datacenters.
func InScope(job *structs.Job, node *structs.Node) bool {
	return (job.NodePool == structs.AllNodePools || job.NodePool == node.Pool) &&
		slices.ContainsFunc(job.Datacenters, func(pattern string) bool { return match.Glob(pattern, node.Datacenter) })
}
