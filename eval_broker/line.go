package eval_broker

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/internal/pqueue"
	"github.com/drover-sched/drover/structs"
)

// rank orders the jobs of one namespace.
type rank struct {
	priority int
	since    uint64 // 0 for the job that reserves, which goes first among its equals
}

func (r rank) compare(other rank) int {
	return cmp.Or(cmp.Compare(other.priority, r.priority), cmp.Compare(r.since, other.since))
}

// line is one namespace's jobs: those that are ready, and those that are blocked.
//
// The blocked are not all woken when room is freed. The line is walked in order
// as far as the first that could use it, and goes on from there only if some is left.
type line struct {
	namespace string
	ready     *pqueue.Queue[structs.JobKey, rank]
	waiting   []waiter // in order
	cursor    int      // no waiter before it can use anything that has opened
	eased     uint64   // the turn at which the namespace's quota last left it more
}

// waiter has what it takes to pass over most jobs without a look at their demands.
type waiter struct {
	rank
	job   *jobQueue
	seen  uint64 // the last turn that it has had the benefit of
	room  structs.Size
	quota structs.Holdings
}

func (b *Broker) lineOf(namespace string) *line {
	l := b.lines[namespace]
	if l == nil {
		if len(b.lines) >= keptLines {
			b.dropIdleLines()
		}
		l = &line{namespace: namespace, ready: pqueue.New(rank.compare, structs.JobKey.Compare)}
		b.lines[namespace] = l
	}
	return l
}

// keptLines is how many lines there may be before the idle ones are dropped.
const keptLines = 16

func (b *Broker) dropIdleLines() {
	for namespace, l := range b.lines {
		if l.ready.Len()+len(l.waiting) == 0 {
			delete(b.lines, namespace)
		}
	}
}

func (l *line) find(r rank, key structs.JobKey) int {
	i, _ := slices.BinarySearchFunc(l.waiting, r, func(w waiter, r rank) int {
		if order := w.compare(r); order != 0 {
			return order
		}
		return w.job.key.Compare(key)
	})
	return i
}

// list keeps a job among the waiting for as long as it has a blocked evaluation.
func (l *line) list(q *jobQueue) {
	var want rank
	if q.blocked != nil {
		want = rank{q.blocked.Priority, q.blocked.CreateIndex}
	}
	if want == q.listed {
		return
	}
	if q.listed != (rank{}) {
		l.remove(l.find(q.listed, q.key))
	}
	if q.listed = want; q.blocked != nil {
		i := l.find(want, q.key)
		if l.waiting = slices.Insert(l.waiting, i, waiter{rank: want, job: q}); i <= l.cursor {
			l.cursor++
		}
	}
}

// remove moves the shorter side, which is usually the front.
func (l *line) remove(i int) {
	if i < l.cursor {
		l.cursor--
	}
	if i > len(l.waiting)/2 {
		l.waiting = slices.Delete(l.waiting, i, i+1)
		return
	}
	copy(l.waiting[1:], l.waiting[:i])
	l.waiting[0], l.waiting = waiter{}, l.waiting[1:]
}

// pick is a line's first job.
type pick struct {
	rank
	job     *jobQueue
	share   float64
	offered bool // it is its turn for what has opened
}

func (p pick) compare(other pick) int {
	return cmp.Or(cmp.Compare(other.priority, p.priority), cmp.Compare(min(p.since, 1), min(other.since, 1)),
		cmp.Compare(p.share, other.share), cmp.Compare(p.since, other.since), p.job.key.Compare(other.job.key))
}

// firstTwo returns the first jobs of the two lines that go first. Either may have no job.
func (b *Broker) firstTwo() (first, second pick) {
	walked := true
	for _, l := range b.lines {
		var p pick
		if key, r, found := l.ready.Peek(); found {
			p = pick{rank: r, job: b.jobs[key]}
		}
		if w := b.nextWaiter(l); w != nil {
			if walked = false; p.job == nil || w.compare(p.rank) < 0 {
				p = pick{rank: w.rank, job: w.job}
			}
			p.offered = p.job == w.job
		}
		if p.job == nil {
			continue
		}
		if len(b.lines) > 1 {
			p.share = b.config.Cluster.Share(l.namespace)
		}
		if first.job == nil || p.compare(first) < 0 {
			first, second = p, first
		} else if second.job == nil || p.compare(second) < 0 {
			second = p
		}
	}
	if walked {
		b.openings.clear()
	}
	return first, second
}
