package engine

import (
	"github.com/drover-sched/drover/internal/gc"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// CollectGarbage forgets all that has ended and is no longer needed, however recent.
func (e *Engine) CollectGarbage() structs.Receipt {
	e.forget(gc.All(e.queue.Snapshot(), &e.dependencies, e.now))
	return e.forgetTokens(e.expiredTokens())
}

func (e *Engine) forget(garbage gc.Garbage) {
	for _, records := range garbage.Records {
		e.write(nil, records)
	}
	for _, key := range garbage.Jobs {
		e.purgeJob(e.state.Job(key), nil)
	}
	for _, id := range garbage.Nodes {
		e.write(nil, state.PurgeNode{ID: id})
	}
}
