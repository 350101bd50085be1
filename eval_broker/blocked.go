package eval_broker

import "github.com/drover-sched/drover/structs"

// Demand is what a blocked evaluation waits for. The scheduler supplies it.
type Demand interface {
	// CouldUse reports whether a node could hold one of the missing allocations.
	CouldUse(node *structs.Node, used structs.Usage) bool
	// WaitsOnSiblings reports whether the end of another allocation of the job could help.
	WaitsOnSiblings() bool
	// Least returns no more than a node must have free to be of use, and than the
	// namespace's quota must leave to be of use. Either is beyond any real amount if it cannot help.
	Least() (room structs.Size, quota structs.Holdings)
}

// changes is what happened while a delivery was out.
type changes struct {
	nodes   map[string]opening
	changed map[string]bool // the nodes, if the delivery Reserves
	vacated bool
	eased   bool
	any     bool
}

func (b *Broker) couldHelp(d *Delivery, demand Demand) bool {
	c := d.missed
	if c.any || c.vacated && (d.Reserves || waitsOnSiblings(demand)) {
		return true
	}
	if _, quota := least(demand); c.eased && b.config.Cluster.Allowance(d.Job().Namespace).Lacks(quota) == "" {
		return true
	}
	for _, o := range c.nodes {
		if couldUse(demand, o.node, o.used) || d.Reserves && couldUse(demand, o.node, structs.Usage{}) {
			return true
		}
	}
	return false
}

func couldUse(demand Demand, node *structs.Node, used structs.Usage) bool {
	if demand == nil {
		return node.Schedulable()
	}
	return demand.CouldUse(node, used)
}

func least(demand Demand) (structs.Size, structs.Holdings) {
	if demand == nil {
		return structs.Size{}, structs.Holdings{}
	}
	return demand.Least()
}

func waitsOnSiblings(demand Demand) bool { return demand != nil && demand.WaitsOnSiblings() }

// NodeOpened offers a node to the blocked evaluations in turn, now that it has changed or gained room.
func (b *Broker) NodeOpened(node *structs.Node, used structs.Usage) {
	b.turn++
	o := opening{node, used, b.reservation.On(node, used), b.turn}
	for _, d := range b.out {
		if d.missed.nodes == nil {
			d.missed.nodes = map[string]opening{}
		}
		d.missed.nodes[node.ID] = o
	}
	if b.queued.blocked == 0 {
		return
	}
	b.openings.put(o)
	for _, l := range b.lines {
		l.cursor = 0
	}
	if q := b.reserver; q != nil && q.asleep && couldUse(q.demand, node, structs.Usage{}) { // It may be the nearest now.
		b.wake(q)
	}
}

// NodeChanged takes note of any change to a node or its usage, which must be told before it is opened.
func (b *Broker) NodeChanged(id string) {
	if b.reservation != nil && b.reservation.Holds[id] != nil {
		b.Wake(b.reservation.Job)
	}
	if q := b.reserver; q != nil && b.out[q.key] != nil && b.out[q.key].Reserves {
		b.out[q.key].missed.changed[id] = true
	}
	if i, open := b.openings.byNode[id]; open {
		o := b.openings.list[i]
		if node, used := b.config.Cluster.NodeUsage(id); node != nil {
			o.node, o.used, o.kept = node, used, b.reservation.On(node, used)
		} else {
			o.node = new(*o.node)
			o.node.Status = structs.NodeDown // It was purged.
		}
		b.openings.put(o)
	}
}

// QuotaEased is NodeOpened for a namespace whose quota leaves it more than before.
func (b *Broker) QuotaEased(namespace string) {
	b.turn++
	for key, d := range b.out {
		d.missed.eased = d.missed.eased || key.Namespace == namespace
	}
	if l := b.lines[namespace]; l != nil {
		l.cursor, l.eased = 0, b.turn
	}
}

// JobVacated wakes a job's blocked evaluation, if it could be helped by one of
// the job's allocations having ceased to be live.
func (b *Broker) JobVacated(key structs.JobKey) {
	if d := b.out[key]; d != nil {
		d.missed.vacated = true
	} else if q := b.jobs[key]; q != nil && q.asleep && waitsOnSiblings(q.demand) {
		b.wake(q)
	}
	if q := b.hopeless[key]; q != nil { // It may have been in its own way.
		q.hopeless = false
		b.file(q)
		b.elect()
	}
}

// Wake wakes a job's blocked evaluation, if it has one or is about to.
func (b *Broker) Wake(key structs.JobKey) {
	if d := b.out[key]; d != nil {
		d.missed.any = true
	} else if q := b.jobs[key]; q != nil && q.asleep {
		b.wake(q)
	}
}

// WakeAll wakes every blocked evaluation, as when the rules of placement change.
func (b *Broker) WakeAll() {
	for key := range b.jobs {
		b.Wake(key)
	}
}

// WakeNamespace is WakeAll for one namespace, as when its quota changes.
func (b *Broker) WakeNamespace(namespace string) {
	for key := range b.jobs {
		if key.Namespace == namespace {
			b.Wake(key)
		}
	}
	b.renewHope(func(q *jobQueue) bool { return q.key.Namespace == namespace })
}

func (b *Broker) wake(q *jobQueue) {
	q.woken = true
	b.file(q)
}
