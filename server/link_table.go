package server

import (
	"context"
	"net"
	"sync"

	"github.com/drover-sched/drover/structs"
)

// link is one attachment of a node.
type link struct {
	auth  structs.NodeAuth
	calls chan linkCall
	end   context.CancelCauseFunc
}

type linkCall struct {
	header structs.NodeCall
	conn   net.Conn
}

// linkTable holds the nodes that are attached to a server. Its zero value is empty.
type linkTable struct {
	mu      sync.Mutex
	byNode  map[string]*link
	changed chan struct{} // nil while nobody waits
}

// attach makes a link its node's only one.
func (t *linkTable) attach(l *link) (detach func()) {
	id := l.auth.ID
	t.change(func() {
		if older := t.byNode[id]; older != nil {
			older.end(structs.ErrConflict.Withf("node %s has attached again, over another connection", id))
		}
		t.byNode[id] = l
	})
	return func() {
		t.change(func() {
			if t.byNode[id] == l {
				delete(t.byNode, id)
			}
		})
	}
}

func (t *linkTable) change(edit func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byNode == nil {
		t.byNode = map[string]*link{}
	}
	edit()
	if t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
}

// find returns a node's link or nil, and a channel that the table's next change closes.
func (t *linkTable) find(nodeID string) (*link, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.changed == nil {
		t.changed = make(chan struct{})
	}
	return t.byNode[nodeID], t.changed
}
