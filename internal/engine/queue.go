package engine

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/eval_broker"
	"github.com/drover-sched/drover/internal/order"
	"github.com/drover-sched/drover/structs"
)

// noteSpending has the job that reserves look again, if another's plan may leave it less of their quota.
func (e *Engine) noteSpending(key structs.JobKey) {
	if r := e.broker.Reservation(); r != nil && r.Job != key && r.Job.Namespace == key.Namespace && e.hasQuota(key.Namespace) {
		e.broker.Wake(r.Job)
	}
}

func (e *Engine) hasQuota(name string) bool {
	namespace := e.state.Namespace(name)
	return namespace != nil && namespace.Quota != structs.Quota{}
}

func (e *Engine) applyReserveAfter(config structs.SchedulerConfig) {
	after, enabled := config.ReserveDelay()
	e.broker.SetReserveAfter(e.now, after, enabled)
}

// Reservation returns the room that is kept for the longest waiter, or nil.
func (e *Engine) Reservation() *structs.Reservation { return e.broker.Reservation() }

// Queue reads the queue, and returns a function that puts it in order without touching the engine.
func (e *Engine) Queue() func() *structs.Queue {
	snapshot, blocked, reservation := e.queue.Snapshot(), e.broker.Blocked(), e.broker.Reservation()
	return func() *structs.Queue {
		queue, shares := &structs.Queue{Entries: make([]structs.QueueEntry, len(blocked))}, map[string]float64{}
		for namespace := range snapshot.Namespaces("") {
			usage := snapshot.NamespaceUsage(namespace)
			queue.Namespaces, shares[namespace.Name] = append(queue.Namespaces, usage), usage.Share
		}
		reserves := func(eval *structs.Evaluation) bool { return reservation != nil && eval.Job == reservation.Job }
		slices.SortFunc(blocked, func(a, b *structs.Evaluation) int {
			return cmp.Or(order.FalseFirst(a.Cause.Gated(), b.Cause.Gated()), cmp.Compare(b.Priority, a.Priority),
				order.FalseFirst(reserves(b), reserves(a)), cmp.Compare(shares[a.Job.Namespace], shares[b.Job.Namespace]),
				cmp.Compare(a.CreateIndex, b.CreateIndex), a.Job.Compare(b.Job))
		})
		for i, eval := range blocked {
			if queue.Entries[i] = (structs.QueueEntry{Position: i + 1, Evaluation: eval}); reserves(eval) {
				queue.Entries[i].Reserved = reservedNames(reservation, snapshot.Node)
			}
		}
		return queue
	}
}

func reservedNames(reservation *structs.Reservation, nodeOf func(id string) *structs.Node) (names []string) {
	for id := range reservation.Holds {
		if node := nodeOf(id); node != nil {
			names = append(names, node.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Evaluations counts the evaluations that are open.
func (e *Engine) Evaluations() eval_broker.Stats { return e.broker.Stats() }
