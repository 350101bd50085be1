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
	NackDelay     time.Duration // before the second delivery, and doubled for each after; 1 second
	DeliveryLimit int           // 3

	// Cluster is needed once there are several namespaces, or any call but Track, Dequeue, Ack, Nack and NodeOpened is made.
	Cluster Cluster
}

// Cluster is what the broker reads of the state, which [state.View] has.
type Cluster interface {
	// NodeUsage returns a node, and what its allocations hold.
	NodeUsage(id string) (*structs.Node, structs.Usage)
	// Share ranks a namespace in the fair queue: the least goes first.
	Share(namespace string) float64
	// Allowance is what a namespace's quota still leaves it.
	Allowance(namespace string) structs.Holdings
}

// Broker hands out evaluations one job at a time: highest priority first, then the
// one that reserves, then the namespace with the least share, then longest waiting.
//
//  1. A job has at most one delivery out, and it takes all the job's ready
//     evaluations, since one look at the job answers them all.
//  2. A change that could help a blocked evaluation wakes it in its turn, unless
//     those before it have used the change up. It does so even if it came while
//     the delivery that blocked it was out.
//  3. A delivery stays out until it is answered. Schedulers run in the broker's
//     own process, so taking one back could only waste a slow plan.
//
// It is not safe for concurrent use.
type Broker struct {
	config Config
	jobs   map[structs.JobKey]*jobQueue
	lines  map[string]*line // by namespace
	timers pqueue.Timers[structs.JobKey]
	out    map[structs.JobKey]*Delivery
	queued tally // the sum of the jobs'

	openings openings
	turn     uint64 // counts the changes that could help a blocked evaluation

	reserveAfter time.Duration                       // 0 means never
	overdue      *pqueue.Queue[structs.JobKey, rank] // the jobs that may reserve
	hopeless     map[structs.JobKey]*jobQueue
	reserver     *jobQueue
	reservation  *structs.Reservation
}

// New returns an empty broker.
func New(config Config) *Broker {
	config.NackDelay = cmp.Or(config.NackDelay, time.Second)
	config.DeliveryLimit = cmp.Or(config.DeliveryLimit, 3)
	return &Broker{
		config:   config,
		jobs:     map[structs.JobKey]*jobQueue{},
		lines:    map[string]*line{},
		overdue:  pqueue.New(rank.compare, structs.JobKey.Compare),
		timers:   pqueue.NewTimers(structs.JobKey.Compare),
		hopeless: map[structs.JobKey]*jobQueue{},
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
	q.age(now, b.reserveAfter)
	b.file(q)
	b.elect()
}

// HasReady reports whether a job has a pending evaluation that is due and not
// yet delivered. That one will see every change made so far. One that was
// delayed does not count, since a delivery that is out may cancel it.
func (b *Broker) HasReady(key structs.JobKey) bool {
	q := b.jobs[key]
	return q != nil && slices.ContainsFunc(q.ready, func(eval *structs.Evaluation) bool { return eval.WaitUntil.IsZero() })
}

// Deliverable reports whether Dequeue would return a delivery.
func (b *Broker) Deliverable() bool {
	for _, l := range b.lines {
		if l.ready.Len() > 0 {
			return true
		}
	}
	first, _ := b.firstTwo()
	return first.job != nil
}

// NextTick returns when Tick next has work, or the zero time if it has none.
func (b *Broker) NextTick() time.Time { return b.timers.Next() }

// Tick releases the evaluations whose delays have passed.
func (b *Broker) Tick(now time.Time) {
	for key := range b.timers.Due(now) {
		q := b.jobs[key]
		q.release(now)
		q.age(now, b.reserveAfter)
		b.file(q)
	}
	b.elect()
}

// file puts a job in just those of the broker's lists where it now belongs.
func (b *Broker) file(q *jobQueue) {
	b.recount(q)
	d, l := b.out[q.key], b.lineOf(q.key.Namespace)
	if d == nil && q.backoffUntil.IsZero() && q.hasWork() {
		l.ready.Set(q.key, b.rankOf(q))
	} else {
		l.ready.Remove(q.key)
	}
	q.asleep = d == nil && q.blocked != nil && !q.woken
	l.list(q)
	if q.overdue && !q.hopeless {
		b.overdue.Set(q.key, q.listed)
	} else {
		b.overdue.Remove(q.key)
	}
	if !q.hopeless {
		delete(b.hopeless, q.key)
	}
	next := q.nextRelease()
	b.timers.SetOrRemove(q.key, next)

	if d == nil && next.IsZero() && q.blocked == nil && len(q.ready) == 0 {
		delete(b.jobs, q.key)
	}
}

func (b *Broker) rankOf(q *jobQueue) rank {
	r := q.rank()
	if q == b.reserver {
		r = rank{priority: max(r.priority, q.listed.priority)}
	}
	return r
}
