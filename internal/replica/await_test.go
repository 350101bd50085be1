package replica

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	"github.com/shoenig/test"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/state"
)

type future func() error

func (f future) Error() error { return f() }

func (f future) asked() future { return f }

func TestAwaitGivesUpOnAnUnansweredFutureAtClose(t *testing.T) {
	r, refused := &Replica{}, errors.New("refused")
	r.open, r.stop = context.WithCancel(t.Context())
	_, err := await(r, future(func() error { return refused }).asked)
	must.ErrorIs(t, err, refused)

	testOver := t.Context().Done()
	_, err = await(r, future(func() error {
		r.stop()
		<-testOver
		return nil
	}).asked)
	must.ErrorIs(t, err, raft.ErrRaftShutdown)
}

// A bubble fails if a goroutine is left in it. Raft tosses a coin between applying an entry and stopping.
func TestCloseBeforeAnEntryIsAppliedLeavesNoGoroutine(t *testing.T) {
	for range 20 {
		synctest.Test(t, func(t *testing.T) {
			r, err := Open(Config{Logger: hclog.NewNullLogger(), Expect: 1}, state.NewStore())
			must.NoError(t, err)
			office, err := r.AwaitOffice(t.Context())
			must.NoError(t, err)
			goOn := make(chan struct{})
			r.fsm.applied = func(int) { <-goOn }
			writer := state.NewWriter(state.Empty())
			for range 2 { // The second waits behind the first.
				writer.Apply(time.Now(), state.DeleteNamespace{Name: "none"})
				batch := writer.Seal()
				go func() { test.ErrorIs(t, office.Commit(batch), raft.ErrRaftShutdown) }()
				synctest.Wait()
			}
			go func() {
				synctest.Wait() // until Close can get no further
				close(goOn)
			}()
			must.NoError(t, r.Close())
		})
	}
}
