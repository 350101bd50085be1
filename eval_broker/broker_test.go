package eval_broker_test

import (
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/eval_broker"
	"github.com/drover-sched/drover/structs"
)

// rig is a broker with a clock. An evaluation's ID is its job's letter and a number.
type rig struct {
	*eval_broker.Broker
	t     *testing.T
	now   time.Time
	index uint64
}

func newRig(t *testing.T) *rig {
	return &rig{Broker: eval_broker.New(eval_broker.Config{}), t: t, now: time.Unix(1e9, 0)}
}

func job(id string) structs.JobKey { return structs.JobKey{ID: id[:1]} }

type edit = func(*structs.Evaluation)

func priority(p int) edit              { return func(e *structs.Evaluation) { e.Priority = p } }
func status(s structs.EvalStatus) edit { return func(e *structs.Evaluation) { e.Status = s } }

func (r *rig) delay(d time.Duration) edit {
	return func(e *structs.Evaluation) { e.WaitUntil = r.now.Add(d) }
}

func (r *rig) add(id string, edits ...edit) {
	r.index++
	eval := &structs.Evaluation{ID: id, Job: job(id), Priority: 50, Status: structs.EvalPending, CreateIndex: r.index}
	for _, edit := range edits {
		edit(eval)
	}
	r.Track(r.now, eval)
}

// expect dequeues, and checks which evaluations came: "" for no delivery.
func (r *rig) expect(want string) *eval_broker.Delivery {
	r.t.Helper()
	must.EqOp(r.t, want != "", r.Deliverable())
	d := r.Dequeue()
	var got []string
	if d != nil {
		for _, eval := range d.Evals {
			got = append(got, eval.ID)
		}
	}
	must.EqOp(r.t, want, strings.Join(got, " "))
	return d
}

func (r *rig) complete(d *eval_broker.Delivery) {
	for _, eval := range d.Evals {
		r.add(eval.ID, status(structs.EvalComplete))
	}
	r.Ack(d, nil)
}

// tickAfter checks that the next timer is due after exactly this long, and runs it.
func (r *rig) tickAfter(d time.Duration) {
	r.t.Helper()
	r.now = r.now.Add(d)
	r.Tick(r.now.Add(-1))
	r.expect("")
	must.EqOp(r.t, r.now, r.NextTick())
	r.Tick(r.now)
}

func TestOrderIsPriorityThenAge(t *testing.T) {
	r := newRig(t)
	r.add("z1")
	r.add("l1", priority(10))
	r.add("r1", priority(10))
	r.add("a1")
	r.add("h1", priority(90))
	r.add("r2", priority(70)) // A job takes its highest priority,
	r.add("z2")               // and its longest wait.
	for _, want := range []string{"h1", "r2 r1", "z2 z1", "a1", "l1", ""} {
		r.expect(want)
	}
}

func TestOneDeliveryForEachJob(t *testing.T) {
	r := newRig(t)
	r.add("a1")
	must.True(t, r.HasReady(job("a")))
	first := r.expect("a1")
	must.False(t, r.HasReady(job("a")))

	r.add("a2")
	r.add("a3", priority(100))
	r.add("b1")
	r.complete(r.expect("b1"))
	r.expect("")

	r.complete(first)
	r.complete(r.expect("a3 a2"))
	r.expect("")
	must.True(t, r.NextTick().IsZero())
}

func TestAnEndedEvaluationIsNotDelivered(t *testing.T) {
	r := newRig(t)
	r.add("a1")
	r.add("b1", r.delay(time.Hour))
	r.add("c1", status(structs.EvalBlocked))
	for _, id := range []string{"a1", "b1", "c1"} {
		r.add(id, status(structs.EvalCanceled))
	}
	r.WakeAll()
	r.expect("")
	must.True(t, r.NextTick().IsZero())
}

func TestDelays(t *testing.T) {
	r := newRig(t)
	r.add("a1", r.delay(time.Hour))
	r.add("a2", r.delay(time.Minute))
	must.False(t, r.HasReady(job("a")))

	r.add("a3", r.delay(-time.Second))
	r.complete(r.expect("a3"))
	r.tickAfter(time.Minute)
	r.complete(r.expect("a2"))
	r.tickAfter(59 * time.Minute)
	r.expect("a1")
}

func TestNacksBackOffUpToTheLimit(t *testing.T) {
	r := newRig(t)
	r.add("a1")
	must.True(t, r.Nack(r.now, r.expect("a1")))
	r.add("a2") // It waits with the first.
	r.add("b1")
	r.complete(r.expect("b1"))

	r.tickAfter(time.Second)
	must.True(t, r.Nack(r.now, r.expect("a2 a1")))
	r.tickAfter(2 * time.Second)
	last := r.expect("a2 a1")
	must.EqOp(t, 3, last.Attempt)
	must.False(t, r.Nack(r.now, last))
	must.EqOp(t, 1, r.Stats().Out)

	r.complete(last)
	r.add("a3")
	must.EqOp(t, 1, r.expect("a3").Attempt)
}

func TestASecondAnswerChangesNothing(t *testing.T) {
	r := newRig(t)
	r.add("a1")
	first := r.expect("a1")
	r.Nack(r.now, first)
	r.tickAfter(time.Second)
	r.expect("a1")

	r.Ack(first, nil)
	r.Nack(r.now, first)
	must.Eq(t, eval_broker.Stats{Out: 1}, r.Stats())
}
