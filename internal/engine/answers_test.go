package engine

import (
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/ids"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func TestAnAnswerIsKeptForAnHourAcrossLeaders(t *testing.T) {
	now := time.Unix(1e9, 0)
	e := New(Config{IDs: ids.Seeded(1, 2)}, state.Empty(), now)
	indexAfter := func(wait time.Duration) uint64 {
		now = now.Add(wait)
		e = New(e.config, e.queue.Snapshot(), now)
		e.Tick()
		receipt, err := Once(e, "slot", 1, false, func(e *Engine) (structs.Receipt, error) { return e.PutNamespace(structs.Namespace{Name: "a"}) })
		must.NoError(t, err)
		return receipt.Index
	}
	first := indexAfter(0)
	must.EqOp(t, first, indexAfter(answerLife))
	must.Greater(t, first, indexAfter(answerLife/4))
}
