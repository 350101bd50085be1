package state

import (
	"iter"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// nodeTable holds node rows in pages, in the order in which they came. The
// scheduler fills neighbours together, so a plan rewrites a few pages where it
// would otherwise rewrite a row for each placement. A test checks it against a map.
type nodeTable struct {
	pages table[uint64, nodePage]
	ids   table[string, Position]
	next  Position
}

const nodesPerPage = 8

// nodePage has a row with no ID where one was deleted.
type nodePage [nodesPerPage]nodeRow

func newNodeTable() (t nodeTable) {
	t.ids.tableSpec = &tableSpec[string, Position]{name: "node_ids", encode: encodeName}
	t.pages.tableSpec = &tableSpec[uint64, nodePage]{name: "nodes", encode: encodeUint64, clip: func(p *nodePage) {
		for i := range p {
			p[i].allocs.clip()
		}
	}}
	return t
}

func (t *nodeTable) at(at Position) *nodeRow {
	return &t.pages.get(uint64(at / nodesPerPage))[at%nodesPerPage]
}

// get returns a row for reading, or nil.
func (t *nodeTable) get(id string) *nodeRow {
	if at := t.ids.get(id); at != nil {
		return t.at(*at)
	}
	return nil
}

// edit returns a row for writing until the next flush, creating it if need be.
func (t *nodeTable) edit(id string) *nodeRow {
	at := t.ids.get(id)
	if at == nil {
		at = t.ids.edit(id)
		*at, t.next = t.next, t.next+1
	}
	r := &t.pages.edit(uint64(*at / nodesPerPage))[*at%nodesPerPage]
	if r.id == "" {
		r.id = id
	}
	return r
}

func (t *nodeTable) delete(id string) {
	at := *t.ids.get(id)
	t.ids.delete(id)
	p := t.pages.edit(uint64(at / nodesPerPage))
	if p[at%nodesPerPage] = (nodeRow{}); !slices.ContainsFunc(p[:], func(r nodeRow) bool { return r.id != "" }) {
		t.pages.delete(uint64(at / nodesPerPage))
	}
}

// nodes yields the nodes at some positions, but for those that were purged.
func (t *nodeTable) nodes(positions iter.Seq[*Position]) iter.Seq[*structs.Node] {
	return present(positions, func(at *Position) *structs.Node { return t.at(*at).node })
}

// all yields a snapshot's rows, oldest first.
func (t *nodeTable) all() iter.Seq[*nodeRow] {
	return func(yield func(*nodeRow) bool) {
		for p := range t.pages.all() {
			for i := range p {
				if p[i].id != "" && !yield(&p[i]) {
					return
				}
			}
		}
	}
}
