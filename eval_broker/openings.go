package eval_broker

import "github.com/drover-sched/drover/structs"

// opening is a node that has changed or gained room, as it is now.
type opening struct {
	node *structs.Node
	used structs.Usage
	kept structs.Usage // used, with what is reserved
	turn uint64
}

func (o *opening) usage(bound bool) structs.Usage {
	if bound {
		return o.kept
	}
	return o.used
}

// openings is the nodes that some waiter has yet to be offered.
type openings struct {
	list   []opening
	byNode map[string]int

	// No node has more free than these: without and with what is reserved. They may be too high while stale.
	most, mostKept structs.Size
	stale          bool
}

func (s *openings) put(o opening) {
	if i, known := s.byNode[o.node.ID]; known {
		s.list[i], s.stale = o, true
	} else {
		if s.byNode == nil {
			s.byNode = map[string]int{}
		}
		s.byNode[o.node.ID], s.list = len(s.list), append(s.list, o)
	}
	s.widen(&o)
}

func (s *openings) widen(o *opening) {
	if o.node.Schedulable() {
		all := o.node.Allocatable()
		s.most, s.mostKept = s.most.Max(all.Minus(o.used.Size)), s.mostKept.Max(all.Minus(o.kept.Size))
	}
}

func (s *openings) measure() {
	if !s.stale {
		return
	}
	s.most, s.mostKept, s.stale = structs.Size{}, structs.Size{}, false
	for i := range s.list {
		s.widen(&s.list[i])
	}
}

func (s *openings) clear() {
	if len(s.list) > 0 {
		*s = openings{}
	}
}

// nextWaiter returns the first sleeping job of a line that could use what has opened, or nil.
func (b *Broker) nextWaiter(l *line) *waiter {
	if l.cursor == len(l.waiting) {
		return nil
	}
	var left structs.Holdings
	if l.eased != 0 {
		left = b.config.Cluster.Allowance(l.namespace)
	}
	for ; l.cursor < len(l.waiting); l.cursor++ {
		w := &l.waiting[l.cursor]
		if l.eased > w.seen && left.Lacks(w.quota) == "" && w.job.asleep || b.couldUseOpening(w) {
			return w
		}
	}
	l.eased = 0
	return nil
}

func (b *Broker) couldUseOpening(w *waiter) bool {
	s := &b.openings
	if len(s.list) == 0 || s.most.Lacks(w.room) != "" || !w.job.asleep {
		return false
	}
	bound := b.reservation.Binds(w.job.key, w.job.blocked.Type, w.priority)
	if bound && s.mostKept.Lacks(w.room) != "" {
		return false
	}
	for i := range s.list {
		if o := &s.list[i]; o.turn > w.seen && couldUse(w.job.demand, o.node, o.usage(bound)) {
			return true
		}
	}
	s.measure()
	return false
}
