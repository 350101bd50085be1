package engine

import (
	"maps"
	"slices"

	"github.com/drover-sched/drover/eval_broker"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/structs"
)

// syncedFleet returns the engine's one fleet, brought up to date. Whatever was last given it must have run.
func (e *Engine) syncedFleet() *scheduler.Fleet {
	if len(e.staleNodes) > 0 {
		e.fleet.Sync(e.state, slices.Collect(maps.Keys(e.staleNodes)))
		e.staleNodes = make(map[string]struct{}, len(e.staleNodes)) // A cleared one would stay as slow as it was at its largest.
	}
	return e.fleet
}

// inputFor returns all of a job's input but NewID.
func (e *Engine) inputFor(key structs.JobKey, job *structs.Job) scheduler.Input {
	in := scheduler.Gather(e.state, key, job)
	in.Now, in.Offers = e.now, e.offersTo(key)
	if in.NeedsOthers() { // A snapshot flushes the head state, which most evaluations can be spared.
		in.Others = &e.queue.Snapshot().View
	}
	e.admission(&in)
	return in
}

// plannableInput is inputFor with its own source of IDs, which can be used outside the engine's lock.
func (e *Engine) plannableInput(key structs.JobKey, job *structs.Job) scheduler.Input {
	in := e.inputFor(key, job)
	in.NewID = e.config.IDs.Fork().New
	return in
}

// admission tells a job's scheduler what may keep it from room that there is.
func (e *Engine) admission(in *scheduler.Input) {
	job := in.Job
	if job == nil {
		return
	}
	in.Block = e.blockOn(job)
	if e.hasQuota(job.Namespace) {
		in.Allowance = new(e.state.Allowance(job.Namespace))
	}
	if reservation := e.broker.Reservation(); reservation.Binds(in.Key, job.Type, job.Priority) {
		in.Reservation = reservation
	}
}

// takeTurn tells it what its place in the queue entitles it to.
func (e *Engine) takeTurn(in *scheduler.Input, d *eval_broker.Delivery) {
	in.Reserves = d.Reserves
	if d.RivalShare != nil && in.Job != nil && !in.Job.Gang && !in.Job.Type.PerNode() && !d.Reserves {
		in.Turn = new(e.state.Headroom(in.Key.Namespace, *d.RivalShare))
	}
}
