package state

import "github.com/drover-sched/drover/structs"

// PutNode registers a node. A new one is initializing; a known one takes the
// spec, and keeps the rest.
type PutNode struct {
	ID         string           // of the node
	Spec       structs.NodeSpec // valid, and with its defaults
	SecretHash []byte           // from [HashSecret]; kept only for a new node
}

func (c PutNode) apply(w *Writer) {
	node := structs.Node{ID: c.ID, Status: structs.NodeInitializing, StatusTime: w.time, CreateIndex: w.Index()}
	if known := w.Node(c.ID); known != nil {
		node = *known
	} else {
		w.editNodeAllocs(c.ID).secretHash = c.SecretHash
		node.Volumes = w.offeredOn(c.ID) // It may be back from a purge.
	}
	node.NodeSpec = c.Spec
	w.setNode(c.ID, &node)
	w.emit(structs.EventNodeRegistered, &node)
}

// SetNodeState changes what the server and its operators say of a node.
type SetNodeState struct {
	ID         string             // of the node
	Status     structs.NodeStatus // the new one, or the same
	Ineligible bool               // likewise
}

func (c SetNodeState) apply(w *Writer) {
	known := w.Node(c.ID)
	if known == nil {
		return
	}
	node, event := *known, structs.EventNodeEligibility
	if node.Status != c.Status {
		node.Status, node.StatusTime, event = c.Status, w.time, structs.EventNodeRegistered
	}
	node.Ineligible = c.Ineligible
	w.setNode(c.ID, &node)
	w.emit(event, &node)
}

// SetDrain starts, changes or ends a node's drain.
type SetDrain struct {
	ID         string        // of the node
	Drain      structs.Drain // replaces its last
	Ineligible bool          // as the node is to be
}

func (c SetDrain) apply(w *Writer) {
	known := w.Node(c.ID)
	if known == nil {
		return
	}
	node := *known
	c.Drain.ModifyTime = w.time
	node.Drain, node.Ineligible = &c.Drain, c.Ineligible
	w.setNode(c.ID, &node)
	w.emit(structs.EventNodeDrain, &node)
}

// PurgeNode forgets a node. Its allocations are left for their jobs' evaluations.
type PurgeNode struct {
	ID string // of the node
}

func (c PurgeNode) apply(w *Writer) {
	if node := w.Node(c.ID); node != nil {
		w.emit(structs.EventNodeDeregistered, node)
	}
	w.setNode(c.ID, nil)
	r := w.editNodeAllocs(c.ID)
	r.secretHash = nil
	w.dropNodeIfUnused(r)
}

func (w *Writer) setNode(id string, node *structs.Node) {
	r := w.nodes.edit(id)
	old := r.node
	w.countNode(old, -1)
	w.countNode(node, 1)
	if r.node = node; old == nil || node == nil || old.Datacenter != node.Datacenter {
		for _, alloc := range w.allocs.each(r.allocs.positions) {
			w.relist(alloc, alloc)
		}
	}
	w.topics = append(w.topics, TopicNode(id))
	w.touchList(listNodes)
	w.effects.Nodes = append(w.effects.Nodes, id)
	if node != nil {
		node.ModifyIndex = w.Index()
		w.effects.Opened = append(w.effects.Opened, id)
	}
}

func (w *Writer) dropNodeIfUnused(r *nodeRow) {
	if r.node == nil && r.allocs.len() == 0 {
		w.nodes.delete(r.id)
		w.touchList(listNodes)
	}
}
