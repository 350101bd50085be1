package eval_broker

import (
	"slices"
	"time"

	"github.com/drover-sched/drover/structs"
)

// Delivery is one job's ready evaluations, out with a scheduler.
type Delivery struct {
	Evals   []*structs.Evaluation // the newest pending one first
	Attempt int                   // 1 for the first delivery of this work

	// Reserves says that the job has waited long enough to have room kept for it; see [Broker.Reserve].
	Reserves bool
	// RivalShare, unless nil, is that of another namespace which waits for the same room.
	RivalShare *float64

	missed changes // since it went out, which its scheduler may not have seen
}

// Job returns the job that the evaluations are for.
func (d *Delivery) Job() structs.JobKey { return d.Evals[0].Job }

// Dequeue returns the next delivery, or nil. The scheduler must read the state
// after this call, and answer with Ack or Nack.
func (b *Broker) Dequeue() *Delivery {
	first, second := b.firstTwo()
	q := first.job
	if q == nil {
		return nil
	}
	q.woken = q.woken || first.offered
	d := &Delivery{Evals: q.work(), Attempt: q.nacks + 1, Reserves: q == b.reserver}
	if q.blocked != nil && second.job != nil && second.job.blocked != nil && second.priority == first.priority {
		d.RivalShare = &second.share
	}
	if d.Reserves {
		d.missed.changed = map[string]bool{}
	}
	q.ready, b.out[q.key] = nil, d
	b.file(q)
	return d
}

// isOut reports whether a delivery has yet to be answered. A second answer changes nothing.
func (b *Broker) isOut(d *Delivery) bool { return b.out[d.Job()] == d }

// Ack ends a delivery, once the broker has tracked what became of its
// evaluations. If the job is left with a blocked one, demand says what it waits
// for; nil means any node that opens.
func (b *Broker) Ack(d *Delivery, demand Demand) {
	if !b.isOut(d) {
		return
	}
	delete(b.out, d.Job())
	q := b.jobs[d.Job()]
	q.nacks, q.demand = 0, demand
	q.woken = q.blocked != nil && b.couldHelp(d, demand)
	if d.Reserves && q.woken || !d.Reserves && d.Evals[0].Status != structs.EvalBlocked {
		q.hopeless = false // The cluster has changed since it looked, or the job may have.
	}
	if b.file(q); q.blocked != nil {
		l := b.lineOf(q.key.Namespace)
		w := &l.waiting[l.find(q.listed, q.key)]
		w.room, w.quota = least(demand)
		w.seen = b.turn
	}
	b.elect()
}

// Nack gives a delivery back, to be tried again after a delay. At the delivery
// limit it returns false and leaves the delivery out: the caller must then fail
// its evaluations and acknowledge it.
func (b *Broker) Nack(now time.Time, d *Delivery) (willRetry bool) {
	if !b.isOut(d) {
		return true
	}
	if d.Attempt >= b.config.DeliveryLimit {
		return false
	}
	q := b.takeBack(now, d)
	q.nacks, q.backoffUntil = d.Attempt, now.Add(b.config.NackDelay<<min(d.Attempt-1, 10))
	b.file(q)
	return true
}

// Yield gives a delivery back if a job of higher priority is ready, and reports
// whether it did. A scheduler asks before it makes another plan for the same
// delivery, which would otherwise take room that was freed for that job.
func (b *Broker) Yield(now time.Time, d *Delivery) bool {
	first, _ := b.firstTwo()
	if first.job == nil || !b.isOut(d) || slices.ContainsFunc(d.Evals, func(eval *structs.Evaluation) bool { return eval.Priority >= first.priority }) {
		return false
	}
	b.GiveBack(now, d)
	return true
}

// GiveBack puts a delivery back in the queue, at no cost to it.
func (b *Broker) GiveBack(now time.Time, d *Delivery) {
	if b.isOut(d) {
		b.file(b.takeBack(now, d))
	}
}

func (b *Broker) takeBack(now time.Time, d *Delivery) *jobQueue {
	delete(b.out, d.Job())
	q := b.jobs[d.Job()]
	for _, eval := range d.Evals {
		q.track(now, eval)
	}
	q.woken = q.blocked != nil
	return q
}
