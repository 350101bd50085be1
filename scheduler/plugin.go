package scheduler

import (
	"fmt"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// Plugin adds an embedder's own rules to placement. It has any of the three parts.
//
// Each must be quick, safe for concurrent use, and a pure function of its
// arguments, which it must not change. One that panics fails the evaluation that
// called it, and nothing of that evaluation's plan is committed.
type Plugin struct {
	Name      string    // shown with its rejections, and the name of the resource that it procures
	Predicate Predicate // nil rules no node out
	Scorer    Scorer    // nil prefers no node
	Procurer  Procurer  // nil hands nothing out
}

// Predicate rules nodes out for what they are, as a constraint does.
type Predicate interface {
	// Check returns why a node does not suit a group, or nil.
	Check(job *structs.Job, group *structs.Group, node *structs.Node) error
}

// Scorer prefers some nodes to others, as an affinity does.
type Scorer interface {
	// Score returns a weight from -100 to 100.
	Score(Candidate) int
}

// Procurer hands out a custom resource to the tasks that ask for it by the plug-in's name.
type Procurer interface {
	// Procure returns the IDs of the count that a task would get, none of which
	// [structs.Usage.HoldsCustom], or why the node cannot give them. It returns no
	// IDs for a resource that is only counted.
	//
	// It acquires nothing: the scheduler calls it to learn whether a node fits, and
	// keeps the answer for the node that it chooses. So the two cannot disagree.
	Procure(on Candidate, task *structs.Task, count int) (ids []string, err error)
}

// Candidate is a node that is being considered for one allocation.
type Candidate struct {
	Job   *structs.Job   // the version that it would run
	Group *structs.Group // of that version
	Node  *structs.Node  // which meets its constraints
	Used  structs.Usage  // with what the same plan has placed so far
}

// ValidatePlugins returns an error of kind [structs.ErrInvalid] unless each has a name of its own and some part.
func ValidatePlugins(plugins []Plugin) error {
	for i, p := range plugins {
		switch {
		case p.Name == "":
			return structs.ErrInvalid.Withf("plug-in %d has no name", i+1)
		case slices.ContainsFunc(plugins[:i], func(other Plugin) bool { return other.Name == p.Name }):
			return structs.ErrInvalid.Withf("two plug-ins are named %q", p.Name)
		case p.Predicate == nil && p.Scorer == nil && p.Procurer == nil:
			return structs.ErrInvalid.Withf("plug-in %q has no Predicate, Scorer or Procurer", p.Name)
		}
	}
	return nil
}

// blame, when deferred, puts the plug-in's name to a panic.
func (p *Plugin) blame() {
	if cause := recover(); cause != nil {
		panic(fmt.Sprintf("plug-in %q: %v", p.Name, cause))
	}
}

// rejection words a plug-in's error for a placement failure.
func (p *Plugin) rejection(err error) string { return fmt.Sprintf("%s: %.200s", p.Name, err.Error()) }

// rule has no key, since nothing tells which jobs a predicate treats alike.
func (p *Plugin) rule(job *structs.Job, group *structs.Group) rule {
	explain := func(node *structs.Node) string {
		defer p.blame()
		if err := p.Predicate.Check(job, group, node); err != nil {
			return p.rejection(err)
		}
		return ""
	}
	return rule{holds: func(node *structs.Node) bool { return explain(node) == "" }, explain: explain}
}

func (p *Plugin) score(on Candidate) int {
	defer p.blame()
	return min(max(p.Scorer.Score(on), -100), 100)
}

// procure holds a procurer to its contract, which no later check could mend.
func (p *Plugin) procure(on Candidate, task *structs.Task, count int) (ids []string, lacks string) {
	defer p.blame()
	ids, err := p.Procurer.Procure(on, task, count)
	if err != nil {
		return nil, p.rejection(err)
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids))) // nil if there are none
	if held := func(id string) bool { return on.Used.HoldsCustom(p.Name, id) }; ids != nil && len(ids) != count || slices.ContainsFunc(ids, held) {
		panic(fmt.Sprintf("asked for %d that are free, it gave %q", count, ids))
	}
	return ids, ""
}
