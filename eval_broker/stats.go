package eval_broker

// Stats is the depths of a broker's queues.
type Stats struct {
	Ready   int // pending evaluations that are due, and not yet delivered
	Delayed int // pending evaluations that are not yet due
	Blocked int // evaluations that wait for the cluster to change, or have just been woken
	Out     int // deliveries
}

// Stats takes constant time.
func (b *Broker) Stats() Stats {
	return Stats{Ready: b.queued.ready, Delayed: b.queued.delayed, Blocked: b.queued.blocked, Out: len(b.out)}
}

type tally struct{ ready, delayed, blocked int }

// recount brings the broker's tally level with one job's queue.
func (b *Broker) recount(q *jobQueue) {
	now := tally{ready: len(q.ready), delayed: len(q.delayed)}
	if q.blocked != nil {
		now.blocked = 1
	}
	b.queued.ready += now.ready - q.counted.ready
	b.queued.delayed += now.delayed - q.counted.delayed
	b.queued.blocked += now.blocked - q.counted.blocked
	q.counted = now
}
