package scheduler

import (
	"fmt"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// keptRankings is how many rankings a fleet keeps. A request that scores nodes
// as one of them did takes it up again, and rescores only the nodes that have
// been touched since, so a stream of like jobs costs the same on any number of nodes.
const keptRankings = 4

// rank returns the ranking for a request, given where the group's allocations are.
// A version is spread around its own allocations, and an outdated one around all
// the outdated.
func (f *Fleet) rank(req *request, algorithm structs.Algorithm, presences []presence, outdated bool) *ranking {
	key := rankingKey(req, algorithm)
	i := slices.IndexFunc(f.rankings[:], func(r *ranking) bool { return r != nil && key != "" && r.key == key })
	known := i >= 0
	if !known {
		i = keptRankings - 1
	}
	r := f.rankings[i]
	if r == nil {
		r = &ranking{}
	}
	copy(f.rankings[1:], f.rankings[:i]) // The one that was used last is first.
	f.rankings[0], r.key = r, ""         // It has no key until it is sound, in case of a panic.
	if known {
		r.resume(req, presences)
	} else {
		r.start(f, req, algorithm, presences, outdated)
	}
	r.key = key
	return r
}

// rankingKey is equal for requests that give each node without a copy the same
// score. It is empty for those whose scores rest on more than the node's room.
func rankingKey(req *request, algorithm structs.Algorithm) string {
	if req.devices != nil || req.scorers != nil || len(req.job.Spreads)+len(req.group.Spreads) > 0 {
		return ""
	}
	key := fmt.Appendf(make([]byte, 0, 256), "%s %t %d %d %d %d",
		algorithm, req.job.Type == structs.JobTypeService, req.size.CPU, req.size.MemoryMB, req.size.DiskMB, req.cores)
	for _, r := range req.rules {
		if r.key == "" {
			return ""
		}
		key = fmt.Appendf(key, " %d:%s", len(r.key), r.key)
	}
	for _, a := range affinitiesOf(req.job, req.group) {
		key = fmt.Appendf(key, " %d %q %q %q", a.Weight, a.Attribute, a.Operator, a.Value)
	}
	return string(key)
}

// touchRankings notes that a node's room has changed.
func (f *Fleet) touchRankings(slot int) {
	for _, r := range f.rankings {
		if r != nil && r.key != "" {
			r.touch(slot)
		}
	}
}

// forgetRankings is for when a node itself has changed, and so may suit differently.
func (f *Fleet) forgetRankings() {
	for _, r := range f.rankings {
		if r != nil {
			r.key = ""
		}
	}
}

// touch notes that a node's score may differ from what a new ranking would give it.
func (r *ranking) touch(slot int) {
	if s := &r.seats[slot]; !s.touched {
		s.touched, r.touched = true, append(r.touched, slot)
	}
}

// resume is start for a ranking that has served a like request.
func (r *ranking) resume(req *request, presences []presence) {
	r.request = req
	for _, slot := range r.touched {
		r.seats[slot].copies = 0
	}
	for _, p := range presences {
		r.seats[p.slot].copies += int32(p.by)
		r.touch(p.slot)
	}
	if len(r.touched) > 64+len(r.seats)/8 { // A rescore climbs the whole tournament.
		r.play()
	} else {
		for _, slot := range r.touched {
			r.rescore(slot)
		}
	}
	r.touched = slices.DeleteFunc(r.touched, func(slot int) bool {
		s := &r.seats[slot]
		s.touched = s.copies != 0
		return !s.touched
	})
}
