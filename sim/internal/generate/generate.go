// Package generate writes random scripts for the simulator.
//
// Each script first draws a temperament: how much it likes each kind of move,
// and each feature of a job. Some then never lose a node, and others do little
// else, which reaches further than an even mix. A move looks at the cluster as
// it is, and aims at what is under way.
package generate

import (
	"iter"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

type generator struct {
	random *rand.Rand
	state  *state.Snapshot

	weights  []int // of the moves
	features [featureCount]int
	kinds    []string // of jobs, with repeats
	roomy    bool
	theme    theme

	namespaces []string

	jobs       []*job
	silent     []string
	held       bool
	builds     int
	dispatches int
}

// A move returns some lines, or none if it has nothing to act on.
type move func(*generator) []string

var moves = []struct {
	move
	weight int
	always bool
}{
	{(*generator).sync, 14, true}, {(*generator).wait, 7, true}, {(*generator).update, 7, true},
	{(*generator).addJob, 2, true}, {(*generator).steer, 5, true}, {(*generator).resume, 4, true},
	{(*generator).twin, 3, true}, {(*generator).report, 7, false}, {(*generator).crashLoop, 1, false},
	{(*generator).silence, 4, false}, {(*generator).drain, 3, false}, {(*generator).editNode, 3, false},
	{(*generator).operate, 4, false}, {(*generator).child, 3, true}, {(*generator).hold, 3, false},
	{(*generator).conflict, 2, false}, {(*generator).delay, 3, false}, {(*generator).disturb, 2, false},
	{(*generator).configure, 1, false}, {(*generator).race, 4, false}, {(*generator).window, 5, false},
	{(*generator).answer, 4, true}, {(*generator).verdict, 4, true}, {(*generator).undercut, 3, true},
	{(*generator).quota, 3, false}, {(*generator).rebalance, 4, false}, {(*generator).finish, 4, false},
}

// Script yields the lines of a seed's script. Each must be played before the
// next is asked for, on the cluster whose state current returns.
func Script(seed uint64, current func() *state.Snapshot) iter.Seq[string] {
	return func(yield func(string) bool) {
		g := newGenerator(seed)
		play := func(m move) bool {
			g.state = current()
			return !slices.ContainsFunc(m(g), func(line string) bool { return !yield(line) })
		}
		if slices.ContainsFunc(g.opening(), func(m move) bool { return !play(m) }) {
			return
		}
		for range g.between(20, 60) {
			if !play(g.nextMove()) {
				return
			}
		}
	}
}

func newGenerator(seed uint64) *generator {
	g := &generator{random: rand.New(rand.NewPCG(seed, 1))}
	for _, m := range moves {
		factor := pick(g, 0, 1, 1, 2)
		if m.always {
			factor = max(1, factor)
		}
		g.weights = append(g.weights, m.weight*factor)
	}
	for f := range g.features {
		g.features[f] = pick(g, 0, 30, 30, 90)
	}
	for range 3 {
		g.kinds = append(g.kinds, pick(g, service, service, service, service, batch, batch, system, system, sysbatch))
	}
	if g.roomy = g.chance(40); g.chance(30) { // Budgets and surges show only in services.
		g.kinds = append(g.kinds, service, service, service)
		g.features[budgets], g.features[pick(g, surges, surges, fallbacks)] = 70, 90
	}
	switch g.theme = pick(g, anything, anything, anything, crowd, drift); g.theme {
	case crowd:
		g.roomy, g.kinds = false, lines(batch, batch, batch, service, pick(g, g.kinds...))
		g.features[tenants], g.features[parents], g.features[caps], g.features[constraints] = 60, pick(g, 0, 60), 90, 10
	case drift:
		g.kinds, g.features[spreads] = lines(service, service, service, pick(g, g.kinds...)), 80
	}
	if g.namespaces = lines(structs.DefaultNamespace); g.has(tenants) {
		g.namespaces = append(g.namespaces, "team")
	}
	return g
}

// opening brings a cluster up. One that is short of room gets several jobs to
// vie for it, and some go straight into a rollout, a disconnect and a drain.
func (g *generator) opening() []move {
	opening := []move{(*generator).firstNodes, (*generator).firstNamespaces, (*generator).configure, (*generator).addJob, (*generator).rollOut}
	if !g.roomy && g.chance(60) {
		opening = append(opening, (*generator).addJob, (*generator).addJob, (*generator).rollOut)
	}
	if g.theme == crowd {
		opening = append(opening, (*generator).impatience, (*generator).addJob, (*generator).addJob)
	}
	if g.chance(35) {
		g.features[canaries], g.features[disconnects] = max(g.features[canaries], 70), 90
		storm := []move{(*generator).update, (*generator).silence, (*generator).drain, (*generator).sync}
		g.random.Shuffle(len(storm), reflect.Swapper(storm))
		opening = append(opening, storm...)
	}
	if g.chance(20) {
		opening = append(opening, (*generator).window)
	}
	return opening
}

func (g *generator) nextMove() move {
	if g.held && g.chance(45) {
		return (*generator).hold
	}
	if favourites := themes[g.theme]; favourites != nil && g.chance(40) {
		return pick(g, favourites...)
	}
	total := 0
	for _, weight := range g.weights {
		total += weight
	}
	n, i := g.random.IntN(total), 0
	for ; n >= g.weights[i]; i++ {
		n -= g.weights[i]
	}
	return moves[i].move
}

func (g *generator) chance(percent int) bool { return g.random.IntN(100) < percent }

func (g *generator) between(least, most int) int { return least + g.random.IntN(most-least+1) }

// pick returns the zero value if there is no choice.
func pick[T any](g *generator, choices ...T) (chosen T) {
	if len(choices) > 0 {
		chosen = choices[g.random.IntN(len(choices))]
	}
	return chosen
}

// maybe returns a word with a space before it, or nothing.
func (g *generator) maybe(percent int, words ...string) string {
	if g.chance(percent) {
		return " " + pick(g, words...)
	}
	return ""
}

func lines(all ...string) []string { return all }

func (g *generator) wait() []string {
	if g.chance(2) && !slices.ContainsFunc(g.jobs, func(j *job) bool { return j.periodic }) {
		return lines("wait 65m") // for garbage collection by age
	}
	return lines("wait " + pick(g, "5s", "5s", "10s", "15s", "30s", "30s", "1m", "2m", "6m", "10m"))
}

func (g *generator) hold() []string {
	if !g.held {
		g.held = true
		return lines("hold")
	}
	if g.held = g.chance(70); g.held {
		return lines("step")
	}
	return lines("release")
}

// race has something happen between the making of a plan and its verification.
func (g *generator) race() []string {
	events := []move{
		(*generator).report, (*generator).report, (*generator).resume, (*generator).silence, (*generator).drain,
		(*generator).update, (*generator).steer, (*generator).operate, (*generator).editNode, (*generator).sync,
		(*generator).window, (*generator).answer, (*generator).verdict,
	}
	g.held = false
	return slices.Concat(lines("hold"), pick(g, events...)(g), lines("wait "+pick(g, "0s", "0s", "10s"), "step"),
		pick(g, events...)(g), pick(g, events...)(g), lines("release"))
}

// conflict keeps changing every node under a plan.
func (g *generator) conflict() []string {
	all := append(lines("hold"), g.update()...)
	for range pick(g, 1, 2, 5) {
		all = append(all, "step", g.touchNodes())
	}
	g.held = false
	return append(all, "release")
}

func (g *generator) disturb() []string { return lines(pick(g, "gc", "gc", "restart", "restore")) }

func (g *generator) twin() []string {
	return lines("twin " + pick(g, "gc", "gc", "gc", "restart", "restart", "restore"))
}

func (g *generator) configure() []string {
	return lines("config" + g.maybe(30, "algorithm=spread", "algorithm=binpack") +
		g.maybe(60, "reserve_after=10s", "reserve_after=10s", "reserve_after=1m", "reserve_after=-1s") +
		g.maybe(70, "preempt_service=true preempt_batch=true preempt_sysbatch=true", "preempt_service=true", "preempt_system=false"))
}
