package scheduler

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// These bound a survey, however many nodes there are.
const (
	namesPerRule  = 5
	nearestMisses = 5
	sampledMisses = 24
	briefSample   = 1000
	closedNodes   = 64
)

// Survey is what keeps an allocation off each node. Its records have no Text.
type Survey struct {
	Nodes   int                   // how many were checked
	Suiting int                   // the schedulable nodes that meet its rules
	Rules   []structs.RuleTally   // each obstacle, with those that alone rule out most nodes first
	Nearest []structs.NodeVerdict // the nodes that come closest to holding it
	Samples []structs.NodeVerdict // the nearest node with each set of obstacles, for the nearest sets
	Closed  []*structs.Node       // some that would hold it, were they eligible
	Model   *structs.Node         // the largest that would hold it, were it empty and open; nil if none would
}

// surveyor makes a Survey.
type surveyor struct {
	Survey
	*planner
	request *request
	given   bool // its placements had no choice of node
	tallies []structs.RuleTally

	nearest, samples []miss // in order of distance
}

// miss is a node's verdict, with how far it is from fitting.
type miss struct {
	distance  int
	signature uint64 // of the checks that it fails
	verdict   structs.NodeVerdict
}

func newSurveyor(p *planner, place reconcile.Place, checks []check) *surveyor {
	return &surveyor{planner: p, request: p.request, given: place.Node != nil, tallies: make([]structs.RuleTally, len(checks))}
}

func (s *surveyor) visitAll(checks []check) {
	for slot, node := range s.fleet.nodes {
		if node != nil {
			s.visit(slot, checks)
		}
	}
}

// wholeMiss is the distance of an obstacle that is not an amount, and of lacking all of one that is.
const wholeMiss = 1 << 16

func (s *surveyor) visit(slot int, checks []check) {
	var m miss
	var failed [ofLoad + 1]int
	var last int
	for i := range checks {
		c := &checks[i]
		short := c.short(slot)
		if short <= 0 {
			continue
		}
		if c.class == ofNature && s.input.witness.Brief && s.Suiting > 0 && s.Nodes > briefSample {
			return
		}
		s.count(&s.tallies[i], c, slot, short)
		failed[c.class]++
		last, m.signature = i, m.signature*1099511628211+uint64(i)+1
		if m.distance += wholeMiss; c.need > 0 {
			m.distance -= wholeMiss * max(0, c.need-short) / c.need
		}
	}
	if failed[ofState]+failed[ofNature]+failed[ofLoad] == 1 {
		s.tallies[last].Only++
	}
	s.sort(s.fleet.nodes[slot], failed)
	verdict := func() structs.NodeVerdict { return s.verdict(slot, checks) }
	s.nearest = rankMiss(s.nearest, m, nearestMisses, verdict)
	if i := slices.IndexFunc(s.samples, func(o miss) bool { return o.signature == m.signature }); i < 0 {
		s.samples = rankMiss(s.samples, m, sampledMisses, verdict)
	} else if m.distance < s.samples[i].distance {
		s.samples = rankMiss(slices.Delete(s.samples, i, i+1), m, sampledMisses, verdict)
	}
}

func (s *surveyor) count(t *structs.RuleTally, c *check, slot, short int) {
	if t.Nodes++; t.Nodes == 1 || short < t.Obstacle.Short {
		t.Obstacle = c.on(slot, short)
		t.Obstacle.Has = ""
	}
	if len(t.Names) < namesPerRule {
		t.Names = append(t.Names, s.fleet.nodes[slot].Name)
	}
}

// sort notes what a node is good for, given how many checks of each class it fails.
func (s *surveyor) sort(node *structs.Node, failed [ofLoad + 1]int) {
	if s.Nodes++; failed[ofNature] > 0 {
		return
	}
	if failed[ofState] == 0 {
		s.Suiting++
	} else if failed[ofLoad] == 0 && node.Status == structs.NodeReady && len(s.Closed) < closedNodes {
		s.Closed = append(s.Closed, node)
	}
	larger := s.Model == nil || heft(node.Allocatable()) > heft(s.Model.Allocatable())
	if larger && !s.given && s.request.fit(node, structs.Usage{}, 0).lacks == "" {
		s.Model = node
	}
}

// rankMiss adds a miss to a bounded list, if it is near enough.
func rankMiss(list []miss, m miss, most int, verdict func() structs.NodeVerdict) []miss {
	at := len(list)
	for at > 0 && m.distance < list[at-1].distance {
		at--
	}
	if at == most {
		return list
	}
	m.verdict = verdict()
	list = slices.Insert(list, at, m)
	return list[:min(len(list), most)]
}

func (s *surveyor) finish() *Survey {
	s.Rules = slices.DeleteFunc(s.tallies, func(t structs.RuleTally) bool { return t.Nodes == 0 })
	slices.SortStableFunc(s.Rules, func(a, b structs.RuleTally) int {
		return cmp.Or(cmp.Compare(b.Only, a.Only), cmp.Compare(b.Nodes, a.Nodes))
	})
	for _, m := range s.nearest {
		s.Nearest = append(s.Nearest, m.verdict)
	}
	for _, m := range s.samples {
		s.Samples = append(s.Samples, m.verdict)
	}
	return &s.Survey
}
