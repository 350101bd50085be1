package scheduler

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Fleet is a dense table of the nodes and what they hold, kept between
// evaluations so that none has to rebuild it. Scoring a node reads one row of
// it, and checking a constraint one bit.
//
//  1. Slots are in the order in which the nodes registered, which breaks ties.
//     No decision depends on anything else about how the table came to be.
//  2. Only Sync changes it for good. An evaluation marks its own placements
//     in it, and takes them back before it returns, even by a panic.
//
// It is not safe for concurrent use.
type Fleet struct {
	plugins []Plugin

	slots   map[string]int
	nodes   []*structs.Node // nil where one was purged
	usage   []structs.Usage
	rooms   []room
	tenures []state.Tenure

	sets     map[string]*nodeSet // by rule
	changed  []int               // slots whose nodes changed, for the sets to catch up on
	undo     []marked
	marked   bitset   // the slots in undo
	journal  []marked // every mark since the savepoint; nil without one
	rankings [keptRankings]*ranking
	surveys  map[string]survey // by surveyKey, since a node last changed
}

// room is what scoring needs of a node.
type room struct {
	free             structs.Size
	coreMHz          int
	perCPU, perMemMB int // the share of the node that one unit is, over 1<<shareBits
}

type marked struct {
	slot   int
	before structs.Usage
}

// nodeSet caches which nodes meet a rule.
type nodeSet struct {
	members bitset
	seen    int // how much of Fleet.changed it reflects
}

// maxCachedSets bounds the cache of rules, which is emptied when it is full.
const maxCachedSets = 4096

// NewFleet returns the table of a snapshot's nodes, for plug-ins that have passed [ValidatePlugins].
func NewFleet(snapshot *state.Snapshot, plugins ...Plugin) *Fleet {
	f := &Fleet{plugins: plugins, slots: map[string]int{}, sets: map[string]*nodeSet{}}
	var ids []string
	for node := range snapshot.Nodes("") {
		ids = append(ids, node.ID)
	}
	f.Sync(&snapshot.View, ids)
	return f
}

// Len returns the number of nodes.
func (f *Fleet) Len() int { return len(f.slots) }

// Sync brings the fleet up to date with a state. It must be given the ID of every node
// whose record or usage has changed since the last time; see [state.Effects].
func (f *Fleet) Sync(view *state.View, ids []string) {
	var joined []*structs.Node
	for _, id := range ids {
		node, usage, tenure := view.NodeLoad(id)
		slot, known := f.slots[id]
		if known && node != nil && node.CreateIndex == f.nodes[slot].CreateIndex {
			f.set(slot, node, usage)
			f.tenures[slot] = tenure
			continue
		}
		if known {
			delete(f.slots, id)
			f.set(slot, nil, structs.Usage{})
		}
		if node != nil {
			joined = append(joined, node)
		}
	}
	slices.SortFunc(joined, func(a, b *structs.Node) int { return cmp.Compare(a.CreateIndex, b.CreateIndex) })
	for _, node := range slices.Compact(joined) {
		f.add(view.NodeLoad(node.ID))
	}
	f.tidy()
}

func (f *Fleet) add(node *structs.Node, usage structs.Usage, tenure state.Tenure) {
	slot := len(f.nodes)
	f.slots[node.ID], f.tenures = slot, append(f.tenures, tenure)
	f.nodes, f.usage, f.rooms = append(f.nodes, nil), append(f.usage, usage), append(f.rooms, room{})
	f.set(slot, node, usage)
}

func (f *Fleet) set(slot int, node *structs.Node, usage structs.Usage) {
	if f.nodes[slot] != node {
		f.nodes[slot], f.changed = node, append(f.changed, slot)
		f.forgetRankings()
		f.surveys = nil
	}
	f.touchRankings(slot)
	if f.usage[slot] = usage; node != nil {
		f.rooms[slot] = roomOf(node, usage)
	}
}

// tidy closes the gaps that purged nodes left once they are half the table,
// and forgets the cached sets once catching up costs more than starting again.
func (f *Fleet) tidy() {
	if len(f.nodes) > 2*len(f.slots) {
		nodes, usage, tenures := f.nodes, f.usage, f.tenures
		f.nodes, f.usage, f.rooms, f.tenures = nil, nil, nil, nil
		for slot, node := range nodes {
			if node != nil {
				f.add(node, usage[slot], tenures[slot])
			}
		}
	} else if len(f.changed) <= len(f.nodes) && len(f.sets) < maxCachedSets {
		return
	}
	clear(f.sets)
	f.changed = f.changed[:0]
}

func (f *Fleet) node(id string) *structs.Node {
	if slot, known := f.slots[id]; known {
		return f.nodes[slot]
	}
	return nil
}

// mark changes a node's usage until unmark.
func (f *Fleet) mark(slot int, usage structs.Usage) {
	if f.marked.grow(len(f.nodes)); !f.marked.has(slot) {
		f.marked.set(slot, true)
		f.undo = append(f.undo, marked{slot, f.usage[slot]})
	}
	if f.journal != nil {
		f.journal = append(f.journal, marked{slot, f.usage[slot]})
	}
	f.set(slot, f.nodes[slot], usage)
}

// savepoint returns a function that undoes the marks made since. Savepoints nest.
func (f *Fleet) savepoint() (rollBack func()) {
	if f.journal == nil {
		f.journal = []marked{}
	}
	from := len(f.journal)
	return func() {
		for _, m := range slices.Backward(f.journal[from:]) {
			f.set(m.slot, f.nodes[m.slot], m.before)
		}
		f.journal = f.journal[:from]
	}
}

func (f *Fleet) unmark() {
	for _, m := range f.undo {
		f.marked.set(m.slot, false)
		f.set(m.slot, f.nodes[m.slot], m.before)
	}
	f.undo, f.journal = f.undo[:0], nil
}

// meeting returns the slots of the nodes that meet a rule. The caller must not change it.
func (f *Fleet) meeting(r rule) bitset {
	set := f.sets[r.key]
	fresh := set == nil
	if fresh {
		set = &nodeSet{seen: len(f.changed)}
	}
	set.members.grow(len(f.nodes))
	test := func(slot int) { set.members.set(slot, f.nodes[slot] != nil && r.holds(f.nodes[slot])) }
	if fresh {
		for slot := range f.nodes {
			test(slot)
		}
	}
	for _, slot := range f.changed[set.seen:] {
		test(slot)
	}
	set.seen, f.sets[r.key] = len(f.changed), set
	return set.members
}

// suiting returns the slots of the schedulable nodes that meet all the rules.
func (f *Fleet) suiting(rules []rule) bitset {
	slots := slices.Clone(f.meeting(schedulable))
	for _, r := range rules {
		f.narrow(slots, r)
	}
	return slots
}

// narrow takes the nodes that fail a rule out of a set. A rule without a key is put only to those in it.
func (f *Fleet) narrow(slots bitset, r rule) {
	if r.key != "" {
		slots.intersect(f.meeting(r))
		return
	}
	for slot := range slots.all() {
		slots.set(slot, r.holds(f.nodes[slot]))
	}
}
