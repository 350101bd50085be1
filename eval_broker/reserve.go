package eval_broker

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/drover-sched/drover/structs"
)

// One job at a time reserves room: of those that have waited long enough, the
// first by priority and then by age. Only its scheduler can tell whether it would
// ever fit, so one that finds nothing to reserve is hopeless, and gives way to the next.

// SetReserveAfter says how long a job waits before it may reserve, and whether any does.
func (b *Broker) SetReserveAfter(now time.Time, after time.Duration, enabled bool) {
	if !enabled {
		after = 0
	}
	if after == b.reserveAfter {
		return
	}
	b.reserveAfter = after
	for _, q := range b.jobs {
		q.age(now, after)
		b.file(q)
	}
	b.elect()
}

// Reservation returns the room that is kept now, or nil.
func (b *Broker) Reservation() *structs.Reservation { return b.reservation }

// Reserve takes what a delivery that [Delivery.Reserves] wants kept, which is nil
// if no freed room could do. Call it before Ack.
func (b *Broker) Reserve(d *Delivery, wanted *structs.Reservation) {
	if q := b.reserver; b.isOut(d) && d.Reserves && q != nil && q.key == d.Job() {
		if q.hopeless = wanted == nil; q.hopeless {
			b.hopeless[q.key] = q
		}
		for id := range d.missed.changed {
			d.missed.any = d.missed.any || wanted != nil && wanted.Holds[id] != nil
		}
		b.setReservation(wanted)
	}
}

// NodeReshaped gives the hopeless another chance, if a node that has changed in itself, or has lost a system job, could help.
func (b *Broker) NodeReshaped(node *structs.Node) {
	b.renewHope(func(q *jobQueue) bool { return couldUse(q.demand, node, structs.Usage{}) })
}

// renewHope has some of the hopeless try to reserve again.
func (b *Broker) renewHope(helped func(*jobQueue) bool) {
	for _, q := range b.hopeless {
		if helped(q) {
			q.hopeless = false
			b.file(q)
		}
	}
	b.elect()
}

// elect has the right job reserve. Every call that files a job ends here.
func (b *Broker) elect() {
	var first *jobQueue
	if key, _, found := b.overdue.Peek(); found {
		first = b.jobs[key]
	}
	old := b.reserver
	if first == old {
		return
	}
	b.reserver = first
	b.setReservation(nil)
	if old != nil && b.jobs[old.key] == old {
		b.file(old)
	}
	if first != nil {
		b.Wake(first.key)
		b.file(first)
	}
}

// setReservation opens the nodes on which something else is kept than before.
func (b *Broker) setReservation(next *structs.Reservation) {
	old, reserver := b.reservation, b.reserver
	b.reservation, b.reserver = next, nil // It needs no waking by its own change.
	defer func() { b.reserver = reserver }()
	for id := range b.openings.byNode {
		if o := &b.openings.list[b.openings.byNode[id]]; next != nil && next.Holds[id] != nil {
			o.kept, b.openings.stale = next.On(o.node, o.used), true
		}
	}
	if old == nil {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(old.Holds)) {
		kept := next != nil && next.Priority == old.Priority && reflect.DeepEqual(next.Holds[id], old.Holds[id])
		if node, used := b.config.Cluster.NodeUsage(id); node != nil && !kept {
			b.reopen(node, used, old.Job)
		}
	}
}

// reopen is NodeOpened for all but the job that gave the room up.
func (b *Broker) reopen(node *structs.Node, used structs.Usage, by structs.JobKey) {
	d := b.out[by]
	delete(b.out, by)
	b.NodeOpened(node, used)
	if d != nil {
		b.out[by] = d
	}
}

// Blocked returns the blocked evaluations, in no order.
func (b *Broker) Blocked() []*structs.Evaluation {
	evals := make([]*structs.Evaluation, 0, b.queued.blocked)
	for _, l := range b.lines {
		for i := range l.waiting {
			evals = append(evals, l.waiting[i].job.blocked)
		}
	}
	return evals
}
