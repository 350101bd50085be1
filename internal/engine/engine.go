// Package engine is everything that a leader decides, with no clock, goroutine
// or I/O of its own: it joins the plan queue, the broker, the scheduler and the
// controllers. A driver gives it the time and the requests, runs its tasks, and
// commits its batches.
package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/eval_broker"
	"github.com/drover-sched/drover/internal/dependency"
	"github.com/drover-sched/drover/internal/drain"
	"github.com/drover-sched/drover/internal/gc"
	"github.com/drover-sched/drover/internal/heartbeat"
	"github.com/drover-sched/drover/internal/ids"
	"github.com/drover-sched/drover/internal/pqueue"
	"github.com/drover-sched/drover/plan"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Config tunes an Engine. IDs is required; any other zero field means its default.
type Config struct {
	IDs         *ids.Source
	Logger      hclog.Logger // none
	Region      string       // "global"
	JobVersions int          // kept of each job; 6
	Broker      eval_broker.Config
	Heartbeat   heartbeat.Config
	GC          structs.GCConfig
	Plugins     []scheduler.Plugin // valid
	NoLaunches  bool               // ignore the schedules of periodic jobs
}

// Engine decides writes for one term of leadership.
//
//  1. A request is checked against the queue's state, and either is refused or
//     becomes one change, together with the evaluations that it calls for.
//  2. Every change passes through write, which keeps all the indexes level
//     and lets the controllers react.
//  3. Nothing that it answers is durable until the batches up to Index have
//     committed. If one fails, the engine must be thrown away.
//
// It is not safe for concurrent use, but see [Task.Run].
type Engine struct {
	config Config
	queue  *plan.Queue
	state  *state.View
	clock  time.Time // as given, so that a monotonic reading can time heartbeats
	now    time.Time // for records

	broker     *eval_broker.Broker
	heartbeats *heartbeat.Tracker
	collector  *gc.Collector
	deadlines  pqueue.Timers[string] // by deployment
	drains     pqueue.Timers[string] // by node
	launches   pqueue.Timers[structs.JobKey]
	revisits   pqueue.Timers[structs.JobKey]
	expiries   pqueue.Timers[string] // by token
	answersDue time.Time             // when old ones are next forgotten; zero while there are none

	perNode      []structs.JobKey // the system and sysbatch jobs, in order
	movers       drain.Index
	windows      windowIndex
	reviews      reviewClock
	gates        gateIndex
	dependencies dependency.Graph
	families     familyIndex
	moves        moveIndex
	tokens       map[dispatchToken]string // the ID of the child that each started

	agenda   agenda
	reacting bool

	fleet      *scheduler.Fleet
	staleNodes map[string]struct{} // changed since the fleet was last synced
}

// New takes over from the committed state.
func New(config Config, committed *state.Snapshot, now time.Time) *Engine {
	config.Region = cmp.Or(config.Region, "global")
	config.JobVersions = cmp.Or(config.JobVersions, 6)
	if config.Logger == nil {
		config.Logger = hclog.NewNullLogger()
	}
	e := &Engine{
		config: config, queue: plan.NewQueue(committed),
		heartbeats: heartbeat.New(config.Heartbeat),
		collector:  gc.New(config.GC, now.UTC()), tokens: map[dispatchToken]string{},
		deadlines: pqueue.NewTimers(cmp.Compare[string]), drains: pqueue.NewTimers(cmp.Compare[string]),
		launches: pqueue.NewTimers(structs.JobKey.Compare), revisits: pqueue.NewTimers(structs.JobKey.Compare),
		expiries: pqueue.NewTimers(cmp.Compare[string]),
		fleet:    scheduler.NewFleet(committed, config.Plugins...), staleNodes: map[string]struct{}{},
	}
	e.windows = windowIndex{byNode: map[string][]string{}, timers: pqueue.NewTimers(cmp.Compare[string])}
	e.gates = gateIndex{map[structs.JobKey]*watch{}, map[structs.JobKey][]structs.JobKey{}, pqueue.NewTimers(structs.JobKey.Compare)}
	e.families = familyIndex{map[uint64]*family{}, map[structs.JobKey]uint64{}}
	e.moves = moveIndex{map[string]map[string]*structs.Job{}, map[structs.JobKey]int{}}
	e.state = e.queue.State()
	config.Broker.Cluster = e.state
	e.broker = eval_broker.New(config.Broker)
	e.SetTime(now)
	e.applyReserveAfter(committed.SchedulerConfig())
	e.restore(committed)
	return e
}

func (e *Engine) restore(committed *state.Snapshot) {
	for _, eval := range committed.Evaluations("", 0) {
		if eval.Open() {
			e.broker.Track(e.now, eval)
		}
	}
	for job := range committed.Jobs(structs.JobKey{}) {
		e.indexJob(job.Key())
		e.indexGate(job.Key())
		e.fileChild(job.Key())
		if d := committed.LatestDeployment(job.Key()); d.Active() {
			e.deadlines.Set(d.ID, e.now) // The first tick works out the real one.
		}
	}
	for _, alloc := range committed.Allocations("", 0) {
		e.noteRevisit(alloc)
		e.moves.count(alloc, 1)
	}
	for answer := range committed.Answers() {
		e.noteAnswer(answer.Time)
	}
	for token := range committed.Tokens("") {
		e.noteToken(token)
	}
	var alive []string
	for node := range committed.Nodes("") {
		if inTouch(node) {
			alive = append(alive, node.ID)
		}
		if node.Draining() {
			e.drains.Set(node.ID, e.now)
		}
		e.indexMovers(node)
	}
	e.restoreWindows(committed)
	e.heartbeats.Resume(e.clock, alive)
}

// SetTime gives the time of the calls that follow.
func (e *Engine) SetTime(now time.Time) { e.clock, e.now = now, now.UTC() }

// Index returns the index of the last change that was accepted.
func (e *Engine) Index() uint64 { return e.state.Index() }

// NextBatch takes the next batch to commit, or returns nil if there is none.
func (e *Engine) NextBatch() *state.Batch { return e.queue.Next() }

// Backlog returns the number of full batches that wait.
func (e *Engine) Backlog() int { return e.queue.Backlog() }

// NextTick returns when Tick next has work.
func (e *Engine) NextTick() time.Time {
	next := e.collector.NextTick()
	for _, other := range [...]time.Time{
		e.heartbeats.NextTick(), e.broker.NextTick(), e.deadlines.Next(), e.drains.Next(), e.launches.Next(), e.revisits.Next(),
		e.expiries.Next(), e.answersDue, e.windows.timers.Next(), e.reviews.restEnds, e.gates.timeouts.Next(),
	} {
		next = pqueue.Earliest(next, other)
	}
	return next
}

// Tick does all that has fallen due.
func (e *Engine) Tick() {
	for _, id := range e.heartbeats.Tick(e.clock) {
		e.markSilent(id)
	}
	e.broker.Tick(e.now)
	for id := range e.deadlines.Due(e.now) {
		e.stepDeployment(id, nil)
	}
	for id := range e.drains.Due(e.now) {
		e.stepDrain(id)
	}
	e.agenda.gates = slices.Collect(e.gates.timeouts.Due(e.now))
	e.tickWindows()
	e.reviews.tick(e.now)
	for key := range e.launches.Due(e.now) {
		e.launchDue(key)
	}
	for key := range e.revisits.Due(e.now) {
		e.revisit(key)
	}
	e.forgetTokens(slices.Collect(e.expiries.Due(e.now)))
	e.forgetAnswers()
	if !e.collector.NextTick().After(e.now) {
		e.forget(e.collector.Step(e.queue.Snapshot(), &e.dependencies, e.now))
	}
}

// write accepts one change: the commands, and the evaluations that they call for.
func (e *Engine) write(evals []structs.Evaluation, commands ...state.Command) structs.Receipt {
	var receipt structs.Receipt
	if len(evals) > 0 {
		commands = append(commands, state.PutEvals{Evals: evals})
	}
	for _, eval := range evals {
		receipt.EvalIDs = append(receipt.EvalIDs, eval.ID)
	}
	switch {
	case len(commands) == 0:
	case e.reacting:
		e.absorb(e.queue.Extend(e.now, commands...))
	default:
		e.absorb(e.queue.Add(e.now, commands...))
		e.react()
	}
	receipt.Index = e.Index()
	return receipt
}

// newEval returns a pending evaluation of a job. A priority of 0 means the job's.
func (e *Engine) newEval(job *structs.Job, trigger structs.Trigger, priority int) structs.Evaluation {
	return structs.Evaluation{
		ID: e.config.IDs.New(), Job: job.Key(), Type: job.Type, Priority: cmp.Or(priority, job.Priority),
		TriggeredBy: trigger, Status: structs.EvalPending,
	}
}

// evalsFor returns one evaluation for each of some jobs, in any version and
// with repeats, unless it has one ready that will see the change anyway.
func (e *Engine) evalsFor(jobs []*structs.Job, trigger structs.Trigger, nodeID string) (evals []structs.Evaluation) {
	seen := make(map[structs.JobKey]bool, len(jobs))
	for _, job := range jobs {
		if key := job.Key(); !seen[key] && !e.broker.HasReady(key) {
			seen[key] = true
			eval := e.newEval(cmp.Or(e.state.Job(key), job), trigger, 0)
			eval.NodeID = nodeID
			evals = append(evals, eval)
		}
	}
	return evals
}
