package eval_broker

import "github.com/drover-sched/drover/structs"

// Demand is what a blocked evaluation waits for. The scheduler supplies it.
type Demand interface {
	// CouldUse reports whether a node could hold one of the missing allocations.
	CouldUse(node *structs.Node, used structs.Usage) bool
	// WaitsOnSiblings reports whether the end of another allocation of the job could help.
	WaitsOnSiblings() bool
}

// changes is what happened while a delivery was out.
type changes struct {
	nodes   map[string]opening
	vacated bool
	any     bool
}

type opening struct {
	node *structs.Node
	used structs.Usage
}

func (c changes) couldHelp(demand Demand) bool {
	if c.any || c.vacated && waitsOnSiblings(demand) {
		return true
	}
	for _, o := range c.nodes {
		if couldUse(demand, o) {
			return true
		}
	}
	return false
}

func couldUse(demand Demand, o opening) bool {
	if demand == nil {
		return o.node.Schedulable()
	}
	return demand.CouldUse(o.node, o.used)
}

func waitsOnSiblings(demand Demand) bool { return demand != nil && demand.WaitsOnSiblings() }

// NodeOpened wakes the blocked evaluations that could use a node, now that it
// has changed or gained room.
func (b *Broker) NodeOpened(node *structs.Node, used structs.Usage) {
	o := opening{node, used}
	for _, d := range b.out {
		if d.missed.nodes == nil {
			d.missed.nodes = map[string]opening{}
		}
		d.missed.nodes[node.ID] = o
	}
	for _, q := range b.sleeping {
		if couldUse(q.demand, o) {
			b.wake(q)
		}
	}
}

// JobVacated wakes a job's blocked evaluation, if it could be helped by one of
// the job's allocations having ceased to be live.
func (b *Broker) JobVacated(key structs.JobKey) {
	if d := b.out[key]; d != nil {
		d.missed.vacated = true
	} else if q := b.sleeping[key]; q != nil && waitsOnSiblings(q.demand) {
		b.wake(q)
	}
}

// WakeAll wakes every blocked evaluation, as when the rules of placement change.
func (b *Broker) WakeAll() {
	for _, d := range b.out {
		d.missed.any = true
	}
	for _, q := range b.sleeping {
		b.wake(q)
	}
}

func (b *Broker) wake(q *jobQueue) {
	q.woken = true
	b.file(q)
}
