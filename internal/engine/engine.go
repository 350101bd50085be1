// Package engine is everything that a leader decides, with no clock, goroutine
// or I/O of its own: it joins the plan queue, the broker, the scheduler and the
// controllers. A driver gives it the time and the requests, runs its tasks, and
// commits its batches.
package engine

import (
	"cmp"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/eval_broker"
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
}

// Engine decides writes for one term of leadership.
//
//  1. A request is checked against the queue's state, and either is refused or
//     becomes one change, together with the evaluations that it calls for.
//  2. Every change passes through write, which keeps all the indexes level.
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
	revisits   pqueue.Timers[structs.JobKey]
	perNode    []structs.JobKey // the system and sysbatch jobs, in order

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
		broker: eval_broker.New(config.Broker), heartbeats: heartbeat.New(config.Heartbeat),
		revisits: pqueue.NewTimers(structs.JobKey.Compare),
		fleet:    scheduler.NewFleet(committed), staleNodes: map[string]struct{}{},
	}
	e.state = e.queue.State()
	e.SetTime(now)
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
		e.notePerNode(job.Key())
	}
	for _, alloc := range committed.Allocations("", 0) {
		e.noteUnaskedExit(alloc)
	}
	var alive []string
	for node := range committed.Nodes("") {
		if node.Status != structs.NodeDown {
			alive = append(alive, node.ID)
		}
	}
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

// NextTick returns when Tick next has work, or the zero time if it has none.
func (e *Engine) NextTick() time.Time {
	return pqueue.Earliest(e.heartbeats.NextTick(), pqueue.Earliest(e.broker.NextTick(), e.revisits.Next()))
}

// Tick does all that has fallen due.
func (e *Engine) Tick() {
	for _, id := range e.heartbeats.Tick(e.clock) {
		e.markDown(id)
	}
	for _, d := range e.broker.Tick(e.now) {
		e.fail(d, "it timed out")
	}
	for key, due := e.revisits.PopDue(e.now); due; key, due = e.revisits.PopDue(e.now) {
		e.revisit(key)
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
	if len(commands) > 0 {
		e.absorb(e.queue.Add(e.now, commands...))
	}
	receipt.Index = e.Index()
	return receipt
}

func (e *Engine) absorb(effects *state.Effects) {
	for _, id := range effects.Nodes {
		e.staleNodes[id] = struct{}{}
	}
	for _, eval := range effects.Evals {
		e.broker.Track(e.now, eval)
	}
	for _, id := range effects.Opened {
		if node, used := e.state.NodeUsage(id); node != nil {
			e.broker.NodeOpened(node, used)
		}
	}
	for _, key := range effects.Vacated {
		e.broker.JobVacated(key)
	}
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
