package generate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sched/drover/structs"
)

const maxNodes = 6

func (g *generator) firstNodes() (all []string) {
	for i := range g.between(2, maxNodes-1) {
		all = append(all, g.newNode(i+1))
	}
	return all
}

func (g *generator) newNode(number int) string {
	return fmt.Sprint("node n", number, " dc=", pick(g, "dc1", "dc2"), g.capacity()) + g.maybe(90, "meta.rack=r1", "meta.rack=r2")
}

func (g *generator) capacity() string {
	if g.roomy {
		return " cpu=64000 memory=128000 custom=seats:100"
	}
	return fmt.Sprint(" cpu=", pick(g, 1000, 2000, 2000, 3000, 4000)) + g.maybe(15, "memory=4000", "max_allocs=2", "max_port=20001") +
		g.maybe(80, "custom=seats:2", "custom=seats:5")
}

// node prefers one that runs something, and most of all a canary, a retry or what would wait for it.
func (g *generator) node() string {
	var ids []string
	for node := range g.state.Nodes("") {
		ids = append(ids, node.ID)
		for _, a := range g.state.NodeAllocations(node.ID) {
			if a.Live() {
				ids = append(ids, node.ID)
			}
			if a.Live() && (a.Canary || a.Retries != nil || a.DisconnectPolicy().LostAfter > 0) {
				ids = append(ids, node.ID, node.ID)
			}
		}
	}
	if ids == nil {
		return "n1"
	}
	return pick(g, ids...)
}

func (g *generator) editNode() []string {
	id := g.node()
	return lines(pick(g, g.newNode(g.between(1, maxNodes)), g.newNode(g.between(1, maxNodes)),
		"node "+id+g.capacity(), "node "+id+" meta.rack="+pick(g, "r1", "r2"),
		"ineligible "+id, "eligible "+g.closedNode(), "purge "+id))
}

// touchNodes changes every node, in a way that matters to no job.
func (g *generator) touchNodes() string {
	ids := lines("n1")
	for node := range g.state.Nodes("n2") {
		ids = append(ids, node.ID)
	}
	g.builds++
	return fmt.Sprint("node ", strings.Join(ids, " "), " meta.touched=", g.builds)
}

func (g *generator) closedNode() string {
	for node := range g.state.Nodes("") {
		if node.Ineligible && g.chance(70) {
			return node.ID
		}
	}
	return g.node()
}

func (g *generator) drain() []string {
	if g.chance(30) {
		return lines("undrain " + g.closedNode())
	}
	return lines("drain " + g.node() + g.maybe(50, "deadline=30s", "deadline=5m", "force") + g.maybe(20, "ignore-system"))
}

func (g *generator) silence() []string {
	id := g.node()
	if !slices.Contains(g.silent, id) {
		g.silent = append(g.silent, id)
	}
	if g.chance(50) {
		return lines("silence "+id, "wait "+pick(g, "10s", "10s", "30s")) // until a stand-in is due
	}
	return lines("silence " + id + g.maybe(25, "nowait"))
}

func (g *generator) resume() []string {
	id := pick(g, g.silent...)
	if id == "" {
		return nil
	}
	g.silent = slices.DeleteFunc(g.silent, func(other string) bool { return other == id })
	return lines("resume " + id + g.maybe(40, "failed", "complete", "quiet"))
}

func (g *generator) unfinished() (allocs []*structs.Allocation) {
	for _, a := range g.state.Allocations("", 0) {
		if !a.Finished() && !slices.Contains(g.silent, a.NodeID) {
			allocs = append(allocs, a)
		}
	}
	return allocs
}

// target returns the words that select one allocation, often a recent one.
func (g *generator) target() string {
	allocs := g.unfinished()
	if g.chance(50) {
		allocs = allocs[max(0, len(allocs)-2):]
	}
	a := pick(g, allocs...)
	if a == nil {
		return ""
	}
	return slotWords(a) + " node=" + a.NodeID
}

func slotWords(a *structs.Allocation) string {
	return fmt.Sprint(" job=", Pattern(a.Job), " group=", a.Group, " index=", a.Index)
}

// Pattern selects a job without naming the random part of its ID.
func Pattern(job *structs.Job) string {
	if job.Origin != nil && job.Origin.Dispatched {
		return job.ID[:strings.LastIndex(job.ID, "-")] + "*"
	}
	return job.ID
}

func (g *generator) sync() []string {
	if g.chance(25) {
		return lines("sync" + g.target())
	}
	return lines("sync")
}

func (g *generator) report() []string {
	what := pick(g, "failed", "failed", "failed unhealthy", "complete", "complete", "running", "running unhealthy", "running healthy")
	return lines("report " + what + g.target())
}

// crashLoop fails one slot again and again, for its delays to grow and its attempts to run out.
func (g *generator) crashLoop() (all []string) {
	a := pick(g, g.unfinished()...)
	for range g.between(2, 5) {
		if a != nil {
			all = append(all, "report failed"+slotWords(a), "wait "+pick(g, "10s", "20s", "40s", "1m"))
		}
	}
	return all
}

func (g *generator) delay() []string {
	if g.chance(50) {
		return lines("deliver" + g.maybe(40, "again"))
	}
	return lines(pick(g, g.sync, g.report)()[0] + " delayed")
}
