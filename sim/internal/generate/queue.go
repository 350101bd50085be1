package generate

import (
	"fmt"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// A theme has a script dwell on what an even mix seldom reaches.
type theme int

const (
	anything theme = iota
	crowd          // jobs vie for too little room
	drift          // services get out of balance
)

var themes = map[theme][]move{
	crowd: {(*generator).finish, (*generator).report, (*generator).child, (*generator).child, (*generator).addJob, (*generator).update, (*generator).wait},
	drift: {(*generator).rebalance, (*generator).rebalance, (*generator).editNode, (*generator).sync, (*generator).addJob},
}

func (g *generator) impatience() []string {
	return lines("config reserve_after=" + pick(g, "5s", "30s"))
}

func (g *generator) firstNamespaces() (all []string) {
	for _, name := range g.namespaces[1:] {
		all = append(all, "namespace "+name+g.maybe(40, "weight=2", "weight=5")+g.maybe(40, g.limit()))
	}
	return all
}

func (g *generator) limit() string {
	return pick(g, "cpu=1000", "cpu=2500", "cpu=5000", "memory=1500", "allocations=0", "allocations=2", "allocations=5")
}

func (g *generator) quota() []string {
	return lines("namespace " + pick(g, g.namespaces...) + " " + pick(g, g.limit(), g.limit(), "cpu= memory= allocations=", "weight=3"))
}

// queueing is for a new job.
func (g *generator) queueing(j *job) (words string) {
	if j.namespace != structs.DefaultNamespace {
		words += " namespace=" + j.namespace
	}
	if j.gang = !j.perNode() && g.has(gangs) && g.chance(60); j.gang {
		words += " gang=true"
	}
	return words + g.dependsOn(j)
}

// dependsOn mostly names a job that there is and a milestone that it can reach. It may close a cycle.
func (g *generator) dependsOn(j *job) string {
	other := pick(g, slices.DeleteFunc(slices.Clone(g.jobs), func(other *job) bool { return other == j || other.namespace != j.namespace })...)
	switch {
	case !g.has(dependencies) || g.chance(30):
		return ""
	case other == nil && g.chance(70) || g.chance(15):
		return " depends_on="
	case other == nil || g.chance(10):
		other = &job{kind: pick(g, g.kinds...)}
		other.id = fmt.Sprint(other.kind, len(g.jobs))
	}
	until := pick(g, "started", "healthy", "healthy")
	if other.runsOnce() {
		until = pick(g, "started", "complete", "complete")
	}
	return " depends_on=" + other.id + ":" + until + pick(g, "", "", "", ":30s", ":5m")
}

func (g *generator) concurrency(j *job) string {
	if !j.periodic && !j.parameterized {
		return ""
	}
	return g.with(caps, "max_concurrent=1", "max_concurrent=1", "max_concurrent=2", "max_concurrent=0")
}

// finish has all of a job's run-once work succeed, which frees room, turns and the jobs that depend on it.
func (g *generator) finish() []string {
	a := pick(g, slices.DeleteFunc(g.unfinished(), func(a *structs.Allocation) bool { return !a.Job.Type.RunsOnce() })...)
	if a == nil {
		return nil
	}
	return lines("report complete job=" + Pattern(a.Job))
}

// rebalance may first give it something to mend.
func (g *generator) rebalance() (all []string) {
	if g.chance(50) {
		all = append(g.editNode(), "sync")
	}
	return append(all, "rebalance"+g.maybe(25, pick(g, g.jobs...).id)+g.maybe(40, "goal=pack")+g.maybe(10, "dry"))
}
