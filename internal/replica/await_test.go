package replica

import (
	"context"
	"errors"
	"testing"

	"github.com/hashicorp/raft"
	"github.com/shoenig/test/must"
)

type future func() error

func (f future) Error() error { return f() }

func TestAwaitGivesUpOnAnUnansweredFutureAtClose(t *testing.T) {
	r, refused := &Replica{}, errors.New("refused")
	r.open, r.stop = context.WithCancel(t.Context())
	must.ErrorIs(t, r.await(future(func() error { return refused })), refused)

	testOver := t.Context().Done()
	must.ErrorIs(t, r.await(future(func() error {
		r.stop()
		<-testOver
		return nil
	})), raft.ErrRaftShutdown)
}
