package scheduler

import (
	"fmt"
	"maps"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// survey is what a request's rules make of the nodes, whatever those hold. It reads every
// node, and like jobs tend to fail together, so the fleet keeps it until a node changes.
type survey struct {
	counts    structs.PlacementFailure
	remaining bitset // the nodes that meet all the rules
}

// maxCachedSurveys bounds the cache of surveys, which is emptied when it is full.
const maxCachedSurveys = 256

// survey writes into a failure the nodes in scope and those that each rule filters
// out, and returns the rest. The caller must not change them.
func (f *Fleet) survey(req *request, failure *structs.PlacementFailure) bitset {
	key := surveyKey(req)
	s, known := f.surveys[key]
	if !known {
		s = f.newSurvey(req)
		f.keepSurvey(key, s)
	}
	failure.NodesInPool, failure.NodesAvailable = s.counts.NodesInPool, maps.Clone(s.counts.NodesAvailable)
	failure.Filtered, failure.FilteredClasses = maps.Clone(s.counts.Filtered), maps.Clone(s.counts.FilteredClasses)
	return s.remaining
}

// surveyKey is equal for requests that rule out the same nodes for the same reasons. It is empty if that cannot be known.
func surveyKey(req *request) string {
	var key []byte
	for _, r := range req.rules {
		if r.key == "" || r.explain != nil {
			return ""
		}
		key = fmt.Appendf(key, "%q%q", r.key, r.reason)
	}
	return string(key)
}

func (f *Fleet) keepSurvey(key string, s survey) {
	if key == "" {
		return
	}
	if f.surveys == nil || len(f.surveys) == maxCachedSurveys {
		f.surveys = map[string]survey{}
	}
	f.surveys[key] = s
}

func (f *Fleet) newSurvey(req *request) survey {
	s, inScope := survey{remaining: f.suiting(nil)}, f.meeting(req.rules[0])
	for slot := range s.remaining.all() {
		node := f.nodes[slot]
		if req.job.NodePool == structs.AllNodePools || req.job.NodePool == node.Pool {
			s.counts.NodesInPool++
		}
		if inScope.has(slot) {
			increment(&s.counts.NodesAvailable, node.Datacenter)
		}
	}
	s.remaining.intersect(inScope)
	for _, r := range req.rules[1:] {
		meeting := slices.Clone(s.remaining)
		f.narrow(meeting, r)
		for slot := range s.remaining.all() {
			if !meeting.has(slot) {
				noteFiltered(&s.counts, f.nodes[slot], r.reasonFor(f.nodes[slot]))
			}
		}
		s.remaining = meeting
	}
	return s
}
