package scheduler

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// vacatedReason is given for the nodes that a trial keeps out of.
const vacatedReason = "under maintenance"

// vacatingSample is how many full nodes a trial asks what they lack. Thousands of jobs may fail in one.
const vacatingSample = 256

// vacating is the nodes that a trial empties.
type vacating struct {
	nodes   map[string]bool
	rule    rule
	evicted map[string]*structs.Allocation // by the jobs that could move
}

// hasEvicted reports whether an earlier job of the trial, which may be nil, has taken an allocation's room.
func (v *vacating) hasEvicted(alloc *structs.Allocation) bool {
	return v != nil && v.evicted[alloc.ID] != nil
}

// Evacuation is what became of one job in [Fleet.TryVacating].
type Evacuation struct {
	Stuck    []*structs.Allocation                // those that found no other place
	Failures map[string]*structs.PlacementFailure // by group; of the nodes without room, they count only a sample
	Err      error                                // if the scheduler panicked
}

// TryVacating finds out whether the services of some inputs could leave some nodes.
// Each job in turn takes the room that it needs, unless it cannot move whole. The
// fleet is left as it was.
func (f *Fleet) TryVacating(nodeIDs []string, inputs []Input) (moves []Evacuation) {
	defer f.unmark()
	v := &vacating{nodes: make(map[string]bool, len(nodeIDs)), evicted: map[string]*structs.Allocation{}}
	for _, id := range nodeIDs {
		v.nodes[id] = true
	}
	digest := sha256.Sum256([]byte(ruleKey(nodeIDs...)))
	v.rule = rule{key: ruleKey("vacating", string(digest[:])), reason: vacatedReason, holds: func(n *structs.Node) bool { return !v.nodes[n.ID] }}
	for _, in := range inputs {
		in.vacating = v
		moves = append(moves, f.tryEvacuation(in))
	}
	return moves
}

func (f *Fleet) tryEvacuation(in Input) (move Evacuation) {
	rollBack := f.savepoint()
	defer func() {
		if cause := recover(); cause != nil {
			rollBack()
			move.Err = fmt.Errorf("the scheduler panicked: %v", cause)
		}
	}()
	result, gone := f.schedule(in), map[string]bool{}
	for _, stop := range result.Plan.Stops {
		gone[stop.AllocID] = true
	}
	for _, p := range result.Plan.Placements {
		gone[p.Previous] = true
	}
	move.Failures, move.Stuck = result.Failures, slices.DeleteFunc(slices.Clone(in.Allocs), func(a *structs.Allocation) bool {
		onItsWay := gone[a.ID] || a.Handover != structs.HandoverNone && !slices.Contains(result.Plan.Reinstated, a.ID)
		return !in.vacating.nodes[a.NodeID] || !a.Live() || a.Client == structs.ClientUnknown || onItsWay
	})
	if len(move.Stuck) > 0 {
		rollBack()
	} else {
		maps.Copy(in.vacating.evicted, result.evicted)
	}
	for _, failure := range move.Failures {
		delete(failure.Filtered, vacatedReason)
	}
	return move
}
