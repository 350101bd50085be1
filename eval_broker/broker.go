// Package eval_broker queues the evaluations that are open: ready to run,
// delayed until a time, or blocked until the cluster changes.
//
// It is an index of the state, and holds nothing that a new broker cannot
// recover by being shown each open evaluation. It has no clock and no
// goroutine: callers pass the time, and call Tick when NextTick says.
package eval_broker

import (
	"cmp"
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/pqueue"
	"github.com/drover-sched/drover/structs"
)

// Config tunes delivery. A zero field means its default.
type Config struct {
	AckTimeout    time.Duration // before a delivery is taken back; 1 minute
	NackDelay     time.Duration // before the second delivery, and doubled for each after; 1 second
	DeliveryLimit int           // 3
}

// Broker hands out evaluations one job at a time: highest priority first, then
// longest waiting.
//
//  1. A job has at most one delivery out, and it takes all the job's ready
//     evaluations, since one look at the job answers them all.
//  2. A change that could help a blocked evaluation wakes it, even if it came
//     while the delivery that blocked it was out.
//
// It is not safe for concurrent use.
type Broker struct {
	config   Config
	jobs     map[structs.JobKey]*jobQueue
	ready    *pqueue.Queue[structs.JobKey, rank]
	timers   pqueue.Timers[structs.JobKey]
	sleeping map[structs.JobKey]*jobQueue // blocked, not woken and not out
	out      map[structs.JobKey]*Delivery
	queued   tally // the sum of the jobs'
}

type rank struct {
	priority int
	since    uint64
}

func (r rank) compare(other rank) int {
	return cmp.Or(cmp.Compare(other.priority, r.priority), cmp.Compare(r.since, other.since))
}

// New returns an empty broker.
func New(config Config) *Broker {
	config.AckTimeout = cmp.Or(config.AckTimeout, time.Minute)
	config.NackDelay = cmp.Or(config.NackDelay, time.Second)
	config.DeliveryLimit = cmp.Or(config.DeliveryLimit, 3)
	return &Broker{
		config:   config,
		jobs:     map[structs.JobKey]*jobQueue{},
		ready:    pqueue.New(rank.compare, structs.JobKey.Compare),
		timers:   pqueue.NewTimers(structs.JobKey.Compare),
		sleeping: map[structs.JobKey]*jobQueue{},
		out:      map[structs.JobKey]*Delivery{},
	}
}

// Track takes note of an evaluation as the state now has it: new, changed or ended.
func (b *Broker) Track(now time.Time, eval *structs.Evaluation) {
	q := b.jobs[eval.Job]
	if q == nil {
		q = &jobQueue{key: eval.Job}
		b.jobs[eval.Job] = q
	}
	q.track(now, eval)
	b.file(q)
}

// HasReady reports whether a job has a pending evaluation that is due and not
// yet delivered. That one will see every change made so far. One that was
// delayed does not count, since a delivery that is out may cancel it.
func (b *Broker) HasReady(key structs.JobKey) bool {
	q := b.jobs[key]
	return q != nil && slices.ContainsFunc(q.ready, func(eval *structs.Evaluation) bool { return eval.WaitUntil.IsZero() })
}

// Deliverable reports whether Dequeue would return a delivery.
func (b *Broker) Deliverable() bool { return b.ready.Len() > 0 }

// NextTick returns when Tick next has work, or the zero time if it has none.
func (b *Broker) NextTick() time.Time { return b.timers.Next() }

// Tick releases the evaluations whose delays have passed, and takes back the
// deliveries that have timed out. It returns those that did so for the last
// time: as after [Broker.Nack], the caller must fail and acknowledge them.
func (b *Broker) Tick(now time.Time) (exhausted []*Delivery) {
	for key := range b.timers.Due(now) {
		q := b.jobs[key]
		q.release(now)
		if d := b.out[key]; d != nil && !d.deadline.After(now) && !b.Nack(now, d) {
			d.deadline = now.Add(b.config.AckTimeout)
			exhausted = append(exhausted, d)
		}
		b.file(q)
	}
	return exhausted
}

// file puts a job in just those of the broker's lists where it now belongs.
func (b *Broker) file(q *jobQueue) {
	b.recount(q)
	d := b.out[q.key]
	if d == nil && q.backoffUntil.IsZero() && q.hasWork() {
		b.ready.Set(q.key, q.rank())
	} else {
		b.ready.Remove(q.key)
	}

	if d == nil && q.blocked != nil && !q.woken {
		b.sleeping[q.key] = q
	} else {
		delete(b.sleeping, q.key)
	}

	next := q.nextRelease()
	if d != nil {
		next = pqueue.Earliest(next, d.deadline)
	}
	b.timers.SetOrRemove(q.key, next)

	if d == nil && next.IsZero() && q.blocked == nil && len(q.ready) == 0 {
		delete(b.jobs, q.key)
	}
}
