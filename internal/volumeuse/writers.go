package volumeuse

import (
	"fmt"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// Writer is an allocation, placed or only planned, as its volumes see it.
type Writer struct {
	ID    string
	Job   *structs.Job
	Group *structs.Group
	Index int

	// These are for a placement: the allocation that it follows, and whether that runs on beside it.
	Previous string
	Handover structs.Handover
}

// outlasts reports whether a rival will have exited before the writer starts. A node sees
// to that for the allocation that it follows, unless that goes on writing during a surge.
func (w Writer) outlasts(rival Writer) bool {
	return rival.ID == w.Previous && w.Handover == structs.HandoverNone
}

func (w Writer) name() string { return fmt.Sprintf("%s.%s[%d]", w.Job.ID, w.Group.Name, w.Index) }

// volumeKey has no namespace for a static volume, which all namespaces share.
type volumeKey struct{ nodeID, namespace, name string }

// write is one allocation's hold on one volume.
type write struct {
	Writer
	key  volumeKey
	sole bool
}

func (w Writer) writesOn(node *structs.Node) (writes []write) {
	for _, request := range w.Group.Volumes {
		if volume, found := node.Volume(w.Job.Namespace, Source(request, w.Index)); found && !request.ReadOnly {
			writes = append(writes, write{w, volumeKey{node.ID, volume.Namespace, volume.Name}, Mode(request, volume) == structs.AccessSingleWriter})
		}
	}
	return writes
}

// Writers enforces single-node-single-writer during one plan. An allocation
// holds its volumes until it has finished, even if it was told to stop.
type Writers struct {
	tenants   func(nodeID string) []*structs.Allocation
	surveyed  map[string]bool // by node
	all, sole map[volumeKey][]Writer
}

// NewWriters takes the way to list a node's allocations, which it asks once for each node that matters.
func NewWriters(tenants func(nodeID string) []*structs.Allocation) *Writers {
	return &Writers{tenants, map[string]bool{}, map[volumeKey][]Writer{}, map[volumeKey][]Writer{}}
}

// Conflict says why an allocation cannot write to its volumes on a node, or is empty if it can.
func (ws *Writers) Conflict(node *structs.Node, w Writer) string {
	for _, wanted := range w.writesOn(node) {
		ws.survey(node)
		rivals := ws.sole[wanted.key]
		if wanted.sole {
			rivals = ws.all[wanted.key]
		}
		if i := slices.IndexFunc(rivals, func(rival Writer) bool { return !w.outlasts(rival) }); i >= 0 {
			return fmt.Sprintf("volume %q takes a single writer, and %s has it", wanted.key.name, rivals[i].name())
		}
	}
	return ""
}

// Add counts a placement.
func (ws *Writers) Add(node *structs.Node, w Writer) {
	for _, held := range w.writesOn(node) {
		if ws.all[held.key] = append(ws.all[held.key], w); held.sole {
			ws.sole[held.key] = append(ws.sole[held.key], w)
		}
	}
}

func (ws *Writers) survey(node *structs.Node) {
	if ws.surveyed[node.ID] {
		return
	}
	ws.surveyed[node.ID] = true
	for _, alloc := range ws.tenants(node.ID) {
		if !alloc.Finished() {
			ws.Add(node, Writer{ID: alloc.ID, Job: alloc.Job, Group: alloc.Job.Group(alloc.Group), Index: alloc.Index})
		}
	}
}
