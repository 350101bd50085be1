package eval_broker_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/eval_broker"
	"github.com/drover-sched/drover/structs"
)

// world is nodes that have only CPU, and jobs of one allocation each.
type world struct {
	nodes   map[string]*structs.Node
	used    map[string]int // by node
	held    map[string]int // by namespace
	quota   map[string]int
	waiting map[structs.JobKey]*task
	running []*task
}

type task struct {
	eval *structs.Evaluation
	cpu  int
	node string
}

func newWorld(nodes, cpu int) *world {
	w := &world{
		nodes: map[string]*structs.Node{}, used: map[string]int{}, held: map[string]int{}, quota: map[string]int{}, waiting: map[structs.JobKey]*task{},
	}
	for i := range nodes {
		node := &structs.Node{ID: fmt.Sprint("n", i), Status: structs.NodeReady}
		node.Capacity.CPU, w.nodes[node.ID] = cpu, node
	}
	return w
}

func (w *world) NodeUsage(id string) (*structs.Node, structs.Usage) {
	return w.nodes[id], structs.Usage{Size: structs.Size{CPU: w.used[id]}}
}

func (w *world) Share(namespace string) float64 { return float64(w.held[namespace]) }

func (w *world) Allowance(namespace string) structs.Holdings {
	return structs.Holdings{CPU: cmp.Or(w.quota[namespace], structs.Unlimited) - w.held[namespace]}
}

func (w *world) allows(t *task) bool { return t.cpu <= w.Allowance(t.eval.Job.Namespace).CPU }

// nodeFor returns the first that a task can have, or "".
func (w *world) nodeFor(t *task) string {
	for _, id := range slices.Sorted(maps.Keys(w.nodes)) {
		if w.allows(t) && needs(t.cpu).CouldUse(w.NodeUsage(id)) {
			return id
		}
	}
	return ""
}

func (w *world) count(t *task, by int) {
	w.used[t.node] += by * t.cpu
	w.held[t.eval.Job.Namespace] += by * t.cpu
}

// next is the broker's slow and obvious twin: the first, in order, of all the jobs that could be placed.
func (w *world) next() *task {
	able := slices.DeleteFunc(slices.Collect(maps.Values(w.waiting)), func(t *task) bool { return w.nodeFor(t) == "" })
	if len(able) == 0 {
		return nil
	}
	return slices.MinFunc(able, func(a, b *task) int {
		return cmp.Or(cmp.Compare(b.eval.Priority, a.eval.Priority),
			cmp.Compare(w.Share(a.eval.Job.Namespace), w.Share(b.eval.Job.Namespace)), cmp.Compare(a.eval.CreateIndex, b.eval.CreateIndex))
	})
}

// needs is the demand for so much CPU on any node.
type needs int

func (n needs) CouldUse(node *structs.Node, used structs.Usage) bool {
	return node.Capacity.CPU-used.CPU >= int(n)
}
func (n needs) WaitsOnSiblings() bool { return false }
func (n needs) Least() (structs.Size, structs.Holdings) {
	return structs.Size{CPU: int(n)}, structs.Holdings{CPU: structs.Unlimited}
}

// refused is the demand for so much of a quota.
type refused struct{ needs }

func (r refused) CouldUse(*structs.Node, structs.Usage) bool { return false }
func (r refused) Least() (structs.Size, structs.Holdings) {
	return structs.Size{CPU: structs.Unlimited}, structs.Holdings{CPU: int(r.needs)}
}

// queue is a broker in a world.
type queue struct {
	*rig
	*world
	deliveries int
}

func newQueue(t *testing.T, w *world) *queue {
	q := &queue{rig: newRig(t), world: w}
	q.Broker = eval_broker.New(eval_broker.Config{Cluster: w})
	return q
}

func (q *queue) submit(namespace string, priority, cpu int) *task {
	q.index++
	id := fmt.Sprint("j", q.index)
	t := &task{cpu: cpu, eval: &structs.Evaluation{
		ID: id, Job: structs.JobKey{Namespace: namespace, ID: id}, Priority: priority,
		Status: structs.EvalBlocked, Cause: structs.WaitRoom, CreateIndex: q.index, CreateTime: q.now,
	}}
	q.waiting[t.eval.Job] = t
	q.Track(q.now, t.eval)
	return t
}

func (q *queue) finish(nth int) {
	t := q.running[nth]
	q.running = slices.Delete(q.running, nth, nth+1)
	q.count(t, -1)
	q.NodeChanged(t.node)
	q.NodeOpened(q.NodeUsage(t.node))
	q.QuotaEased(t.eval.Job.Namespace)
}

// serve schedules some deliveries, and checks each placement against the twin.
func (q *queue) serve(most int) {
	for range most {
		d := q.Dequeue()
		if d == nil {
			must.Nil(q.t, q.next(), must.Sprint("a job that could be placed was left asleep"))
			return
		}
		q.deliveries++
		switch t := q.waiting[d.Job()]; {
		case !q.allows(t):
			q.Ack(d, refused{needs(t.cpu)})
		case q.nodeFor(t) == "":
			q.Ack(d, needs(t.cpu))
		default:
			must.EqOp(q.t, q.next().eval.ID, t.eval.ID)
			q.place(t)
			q.Ack(d, nil)
		}
	}
}

func (q *queue) place(t *task) {
	t.node, q.running = q.nodeFor(t), append(q.running, t)
	delete(q.waiting, t.eval.Job)
	q.count(t, 1)
	q.NodeChanged(t.node)
	q.Track(q.now, &structs.Evaluation{ID: t.eval.ID, Job: t.eval.Job, Status: structs.EvalComplete})
}

const untilIdle = 1 << 20

func TestLazyWakingPlacesAsWakingAllWould(t *testing.T) {
	for seed := range uint64(60) {
		random, q := rand.New(rand.NewPCG(seed, 0)), newQueue(t, newWorld(3, 6))
		q.quota["c"] = 5
		for range 150 {
			switch n := random.IntN(10); {
			case n < 4:
				q.submit(string(rune('a'+random.IntN(3))), 50+random.IntN(2), 1+random.IntN(6))
			case n < 7 && len(q.running) > 0:
				q.finish(random.IntN(len(q.running)))
			default:
				q.serve(1 + random.IntN(6))
			}
		}
		q.serve(untilIdle)
	}
}

func TestAFreedSlotWakesOneOfALongQueue(t *testing.T) {
	q := newQueue(t, newWorld(1, 2))
	for range 100 {
		q.submit("a", 50, 1)
	}
	q.serve(untilIdle)
	q.deliveries = 0
	q.finish(0)
	q.serve(untilIdle)
	must.Eq(t, 1, q.deliveries)
}

// reservingQueue has a node that is half full, and two jobs that have waited for all of it long enough.
func reservingQueue(t *testing.T) (q *queue, first, second *task) {
	q = newQueue(t, newWorld(1, 2))
	q.SetReserveAfter(q.now, time.Minute, true)
	q.submit("a", 50, 1)
	first, second = q.submit("a", 50, 2), q.submit("b", 50, 2)
	q.serve(untilIdle)
	q.tickAfter(time.Minute)
	return q, first, second
}

// reserve ends a task's delivery with a hold on a node, or with "" none.
func (q *queue) reserve(t *task, node string) {
	d := q.expect(t.eval.ID)
	must.True(q.t, d.Reserves)
	var wanted *structs.Reservation
	if node != "" {
		wanted = &structs.Reservation{Job: d.Job(), Priority: 50, Holds: map[string][]structs.Hold{node: {{Size: structs.Size{CPU: t.cpu}}}}}
	}
	q.Reserve(d, wanted)
	q.Ack(d, needs(t.cpu))
}

func TestTheLongestWaiterReservesAndGoesFirst(t *testing.T) {
	q, first, _ := reservingQueue(t)
	q.reserve(first, "n0")
	q.expect("")
	must.Eq(t, first.eval.Job, q.Reservation().Job)

	q.held["a"] += 10 // Its share is the greater.
	q.finish(0)
	q.expect(first.eval.ID)
	q.expect("")
}

func TestAHopelessWaiterGivesWayUntilANodeCouldHoldIt(t *testing.T) {
	q, first, second := reservingQueue(t)
	q.reserve(first, "")
	q.reserve(second, "n0")
	q.expect("")

	q.NodeReshaped(q.nodes["n0"])
	must.Nil(t, q.Reservation())
	q.reserve(first, "n0")
}

func TestRoomThatIsGivenUpIsOfferedAgain(t *testing.T) {
	q, first, _ := reservingQueue(t)
	q.reserve(first, "n0")
	small := q.submit("a", 50, 1)
	q.Ack(q.expect(small.eval.ID), needs(1))
	q.expect("")

	q.SetReserveAfter(q.now, time.Minute, false)
	must.Nil(t, q.Reservation())
	q.expect(small.eval.ID)
}
