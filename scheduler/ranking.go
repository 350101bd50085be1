package scheduler

import (
	"encoding/binary"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// ranking finds the best node for each allocation of one group in turn. It
// scores every suiting node once; after that a placement costs O(log nodes).
//
// Nodes that agree on every spread attribute form a bucket. A spread moves a
// whole bucket's scores at once, so each bucket has a tournament of its own,
// and their winners meet in a final.
//
//  1. A node's score in its bucket is exact, or is noScore because it was dropped.
//  2. A bucket's score in the final may be too high, as spread costs only rise.
//     It is corrected when it comes out on top.
//
// It must agree with a plain scan of all nodes, which a test checks.
type ranking struct {
	fleet     *Fleet
	request   *request
	algorithm structs.Algorithm
	tight     bool // see algorithmTight
	spreads   []*spread
	weights   int // the sum of the affinities' absolute weights

	suiting bitset
	seats   []seat // by slot
	buckets []bucket
	final   tournament
	memory  []score // for all the tournaments

	key     string // see rankingKey; empty if it cannot serve again
	touched []int  // slots
}

// seat is one node's place in the ranking.
type seat struct {
	bucket, leaf int32
	copies       int32 // of the group
	liking       int32 // the weights of the affinities that it meets
	bias         int64
	touched      bool
}

type bucket struct {
	shares []*share
	size   int32
	nodes  tournament
}

// start scores every node afresh.
func (r *ranking) start(fleet *Fleet, req *request, algorithm structs.Algorithm, presences []presence, outdated bool) {
	*r = ranking{
		fleet: fleet, request: req, algorithm: algorithm,
		spreads: newSpreads(req.job, req.group), suiting: fleet.suiting(req.rules),
		seats: slices.Grow(r.seats[:0], len(fleet.nodes))[:len(fleet.nodes)], buckets: r.buckets[:0], memory: r.memory,
		touched: r.touched[:0],
	}
	if r.tight = algorithm == algorithmTight; r.tight {
		r.spreads = nil
	}
	clear(r.seats)
	for _, p := range presences {
		r.touch(p.slot)
		if r.seats[p.slot].copies += int32(p.by); p.outdated != outdated || p.moving {
			continue
		}
		for _, s := range r.spreads {
			s.shareOf(fleet.nodes[p.slot]).add(p.by)
		}
	}
	if req.job.Type == structs.JobTypeService {
		for slot := range fleet.meeting(awaitsMaintenance).all() {
			r.seats[slot].bias -= maintenanceWeight
		}
	}
	r.weighAffinities()
	r.seatNodes()
	r.play()
}

func (r *ranking) weighAffinities() {
	for _, affinity := range affinitiesOf(r.request.job, r.request.group) {
		r.weights += max(affinity.Weight, -affinity.Weight)
		for slot := range r.fleet.meeting(constraintRule(affinity.Constraint)).all() {
			r.seats[slot].liking += int32(affinity.Weight)
		}
	}
}

func (r *ranking) seatNodes() {
	byShares := map[string]int32{}
	if r.spreads == nil {
		r.buckets = append(r.buckets, bucket{})
	}
	for slot := range r.suiting.all() {
		s := &r.seats[slot]
		if r.spreads != nil {
			s.bucket = r.bucketFor(r.fleet.nodes[slot], byShares)
		}
		s.leaf = r.buckets[s.bucket].size
		r.buckets[s.bucket].size++
	}
}

func (r *ranking) bucketFor(node *structs.Node, byShares map[string]int32) int32 {
	key, shares := make([]byte, 0, 32), make([]*share, 0, 8)
	for _, s := range r.spreads {
		shares = append(shares, s.shareOf(node))
		key = binary.AppendVarint(key, int64(shares[len(shares)-1].id))
	}
	index, found := byShares[string(key)]
	if !found {
		index = int32(len(r.buckets))
		byShares[string(key)], r.buckets = index, append(r.buckets, bucket{shares: slices.Clone(shares)})
	}
	return index
}

// play scores every node, and settles every tournament.
func (r *ranking) play() {
	r.memory = slices.Grow(r.memory[:0], 2*(len(r.seats)+len(r.buckets)))
	spare := r.memory[:cap(r.memory)]
	for i := range r.buckets {
		b := &r.buckets[i]
		b.nodes, spare = spare[:2*b.size], spare[2*b.size:]
	}
	for slot := range r.suiting.all() {
		s := &r.seats[slot]
		*r.buckets[s.bucket].nodes.leaf(int(s.leaf)) = r.scoreNode(slot)
	}
	r.final = spare[:2*len(r.buckets)]
	for i := range r.buckets {
		r.buckets[i].nodes.play()
		*r.final.leaf(i) = r.buckets[i].best()
	}
	r.final.play()
}

// scoreNode leaves out the spreads, which are the bucket's to add.
func (r *ranking) scoreNode(slot int) score {
	room, s := &r.fleet.rooms[slot], &r.seats[slot]
	size := r.request.sizeOn(room.coreMHz)
	if room.free.Lacks(size) != "" {
		return noScore
	}
	if r.tight {
		return score{local: localScore(room.fit(size, structs.AlgorithmBinpack), slot)}
	}
	liking := int(s.liking)
	if r.request.devices != nil {
		liking += r.request.deviceLiking(r.fleet.nodes[slot], r.fleet.usage[slot])
	}
	if r.request.scorers != nil {
		liking += r.request.pluginLiking(r.fleet.nodes[slot], r.fleet.usage[slot])
	}
	fit := crowded(room.fit(size, r.algorithm), int(s.copies), r.request.group.Count)
	return score{wanted: s.bias + percent*int64(liking), local: localScore(fit, slot)}
}

func (b *bucket) best() score {
	best := b.nodes.best()
	if best != noScore {
		for _, s := range b.shares {
			best.wanted -= s.cost()
		}
	}
	return best
}

// best returns the top node that has not been dropped, if there is one with room.
func (r *ranking) best() (slot int, found bool) {
	for {
		top := r.final.best()
		if top == noScore {
			return 0, false
		}
		b := int(r.seats[top.slot()].bucket)
		exact := r.buckets[b].best()
		if exact == top {
			return top.slot(), true
		}
		r.final.set(b, exact)
	}
}

// wanted is that part of a node's score, whether or not it has room.
func (r *ranking) wanted(slot int) int64 {
	s := r.seats[slot]
	wanted := s.bias + percent*int64(s.liking)
	for _, share := range r.buckets[s.bucket].shares {
		wanted -= share.cost()
	}
	return wanted
}

// merit sums up, for people and for comparing allocations, how well a node suits.
func (r *ranking) merit(slot int) float64 {
	fit := float64(r.scoreNode(slot).local>>slotBits) / fitScale
	return fit + float64(r.seats[slot].liking)/float64(max(1, r.weights))
}

func (r *ranking) set(slot int, s score) {
	if r.touch(slot); r.suiting.has(slot) {
		at := r.seats[slot]
		r.buckets[at.bucket].nodes.set(int(at.leaf), s)
		r.final.set(int(at.bucket), r.buckets[at.bucket].best())
	}
}

// rescore takes note of a change to a node, and undoes a drop.
func (r *ranking) rescore(slot int) {
	if r.suiting.has(slot) { // A plug-in is asked of no other.
		r.set(slot, r.scoreNode(slot))
	} else {
		r.touch(slot)
	}
}

// drop takes a node out until it is rescored.
func (r *ranking) drop(slot int) { r.set(slot, noScore) }

// placed counts a new allocation.
func (r *ranking) placed(slot int) {
	for _, s := range r.buckets[r.seats[slot].bucket].shares {
		s.add(1)
	}
	r.addCopies(slot, 1)
}

func (r *ranking) addCopies(slot, by int) {
	r.seats[slot].copies += int32(by)
	r.rescore(slot)
}

// addBiases applies an allocation's history (by 1) or takes it back (by -1).
func (r *ranking) addBiases(biases map[string]int64, by int64) {
	for id, bias := range biases {
		if slot, known := r.fleet.slots[id]; known {
			r.seats[slot].bias += by * bias
			r.rescore(slot)
		}
	}
}
