package generate

import (
	"fmt"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// disruptionPolicy gives every word, so that it also undoes an earlier policy.
func (g *generator) disruptionPolicy(j *job) (words string) {
	if !j.perNode() {
		words += g.with(consents, "consent=manual", "consent=auto")
	}
	if j.kind == service && !j.gang {
		words += g.with(budgets, "max_unavailable= min_available=1", "max_unavailable= min_available=2", "max_unavailable= min_available=60%",
			"min_available= max_unavailable=1", "min_available= max_unavailable=40%", "min_available= max_unavailable=")
	}
	switch {
	case j.kind == service && g.has(surges):
		return fmt.Sprint(words, " fallback= surge=", g.chance(85))
	case !j.runsOnce() && g.has(fallbacks):
		return words + " surge=false fallback=" + pick(g, "2m", "2m", "2m", "")
	}
	return words
}

func (g *generator) window() []string {
	if open := pick(g, slices.Collect(g.state.Windows())...); open != nil && g.chance(25) {
		return lines("end-window " + open.Name)
	}
	return lines("window " + pick(g, "w1", "w1", "w2", "w3") + " " + g.node() + g.maybe(25, g.node()) +
		g.maybe(35, "start=0s", "start=30s", "start=1m", "start=5m") + g.maybe(55, "duration=30s", "duration=1m", "duration=5m", "duration=20m") +
		g.maybe(30, "force_after=30s", "force_after=5m") + g.maybe(5, "dry"))
}

// answer leaves out dispatched jobs, whose IDs are random.
func (g *generator) answer() []string {
	var offers []structs.Offer
	for w := range g.state.Windows() {
		offers = append(offers, w.Offers...)
	}
	offer := pick(g, offers...)
	if !slices.ContainsFunc(g.jobs, func(j *job) bool { return j.id == offer.Job.ID }) {
		return nil
	}
	return lines("answer " + offer.Window + " " + offer.Job.ID + " " + pick(g, "accept", "accept", "accept", "decline", "unknown"))
}

// verdict has a node judge a version that it may fall back from. If none is reserved, it may update first.
func (g *generator) verdict() (all []string) {
	judged := slices.DeleteFunc(g.unfinished(), func(a *structs.Allocation) bool { return a.Fallback == nil })
	if reserved := slices.DeleteFunc(slices.Clone(judged), func(a *structs.Allocation) bool { return !a.Fallback.Reserved }); len(reserved) > 0 {
		judged = reserved
	}
	a := pick(g, judged...)
	if a == nil {
		return nil
	}
	if !a.Fallback.Reserved && g.chance(70) {
		g.builds++
		all = lines(fmt.Sprint("job ", a.Job.ID, " group=", a.Group, " build=", g.builds, g.maybe(40, "cpu=100", "cpu=1000", "port=http")))
	}
	return append(all, "verdict "+pick(g, "restored", "restored", "stranded", "ready")+" status=pending job="+a.Job.ID+g.maybe(70, "limit=1")+g.maybe(15, "delayed"))
}

// undercut has a plan made to move or update an allocation under a budget, and
// takes away what it counted on before it is verified.
func (g *generator) undercut() []string {
	budgeted := slices.DeleteFunc(g.unfinished(), func(a *structs.Allocation) bool { return !a.Available() || a.Job.Group(a.Group).Disruption == nil })
	a := pick(g, budgeted...)
	if a == nil {
		return nil
	}
	sibling := pick(g, slices.DeleteFunc(budgeted, func(b *structs.Allocation) bool { return b.Job.Key() != a.Job.Key() })...)
	g.builds++
	g.held = false
	cause := pick(g, lines("drain "+a.NodeID), lines(fmt.Sprint("job ", a.Job.ID, " group=", a.Group, " build=", g.builds)),
		lines("window w1 "+a.NodeID, "step", "step", "answer w1 "+a.Job.ID+" accept"))
	blow := pick(g, "report running unhealthy"+slotWords(sibling), "report failed"+slotWords(sibling), "answer w1 "+a.Job.ID+" decline")
	return slices.Concat(lines("release", "hold"), cause, lines("step", blow, "release"))
}
