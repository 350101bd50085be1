package eval_broker

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/pqueue"
	"github.com/drover-sched/drover/structs"
)

// jobQueue is one job's open evaluations, but for the pending ones that are out.
type jobQueue struct {
	key     structs.JobKey
	ready   []*structs.Evaluation
	delayed []*structs.Evaluation

	blocked *structs.Evaluation
	demand  Demand // nil means that any change may help
	woken   bool
	asleep  bool // blocked, not woken and not out
	listed  rank // under which it is among its line's waiting; zero if it is not

	reserveAt time.Time // when it will have waited long enough to reserve; zero once it has, or if it never may
	overdue   bool
	hopeless  bool

	nacks        int // in a row
	backoffUntil time.Time

	counted tally // when it was last filed
}

func (q *jobQueue) track(now time.Time, eval *structs.Evaluation) {
	same := func(other *structs.Evaluation) bool { return other != nil && other.ID == eval.ID }
	q.ready, q.delayed = slices.DeleteFunc(q.ready, same), slices.DeleteFunc(q.delayed, same)
	if same(q.blocked) {
		q.blocked, q.demand, q.woken = nil, nil, false
	}
	switch {
	case eval.Status == structs.EvalBlocked:
		// What it waits for is unknown until a delivery is acknowledged with its demand.
		q.blocked, q.demand, q.woken = eval, nil, true
	case eval.Status != structs.EvalPending:
	case eval.WaitUntil.After(now):
		q.delayed = append(q.delayed, eval)
	default:
		q.ready = append(q.ready, eval)
	}
}

// age works out whether the job has waited for room long enough to reserve it.
func (q *jobQueue) age(now time.Time, after time.Duration) {
	q.reserveAt, q.overdue = time.Time{}, false
	if q.blocked == nil || !q.blocked.Cause.ForRoom() || q.blocked.Type.PerNode() || after == 0 {
		q.hopeless = false
	} else if due := q.blocked.CreateTime.Add(after); due.After(now) {
		q.reserveAt = due
	} else {
		q.overdue = true
	}
}

func (q *jobQueue) hasWork() bool { return len(q.ready) > 0 || q.woken }

// work returns what a delivery would take: the newest ready evaluation first,
// and a blocked one last.
func (q *jobQueue) work() []*structs.Evaluation {
	evals := slices.Clone(q.ready)
	slices.SortStableFunc(evals, func(a, b *structs.Evaluation) int { return cmp.Compare(b.CreateIndex, a.CreateIndex) })
	if q.woken {
		evals = append(evals, q.blocked)
	}
	return evals
}

func (q *jobQueue) rank() rank {
	r := rank{since: math.MaxUint64}
	add := func(eval *structs.Evaluation) {
		r = rank{max(r.priority, eval.Priority), min(r.since, eval.CreateIndex)}
	}
	for _, eval := range q.ready {
		add(eval)
	}
	if q.woken {
		add(q.blocked)
	} else if q.blocked != nil { // It keeps its place, whatever it is evaluated for.
		r.since = min(r.since, q.blocked.CreateIndex)
	}
	return r
}

// nextRelease returns when release next has work, or the zero time.
func (q *jobQueue) nextRelease() time.Time {
	next := pqueue.Earliest(q.backoffUntil, q.reserveAt)
	for _, eval := range q.delayed {
		next = pqueue.Earliest(next, eval.WaitUntil)
	}
	if q.blocked != nil && !q.woken {
		next = pqueue.Earliest(next, q.blocked.WaitUntil)
	}
	return next
}

// release ends each wait whose time has come.
func (q *jobQueue) release(now time.Time) {
	if !q.backoffUntil.After(now) {
		q.backoffUntil = time.Time{}
	}
	for _, eval := range slices.Clone(q.delayed) {
		q.track(now, eval)
	}
	if q.blocked != nil && !q.blocked.WaitUntil.IsZero() && !q.blocked.WaitUntil.After(now) {
		q.woken = true
	}
}
