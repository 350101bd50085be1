package replica

import (
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

// questions counts the futures that raft has yet to answer. As it shuts down, raft never
// answers for an entry that is queued or yet to be applied, and whoever waits is left for
// ever. So [Replica.Close] lets them be answered first.
type questions struct {
	mu     sync.Mutex
	closed bool
	open   sync.WaitGroup
}

// begin reports whether a question may be asked. If so, open.Done is owed.
func (q *questions) begin() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.closed {
		q.open.Add(1)
	}
	return !q.closed
}

// settle allows no more questions, and waits a while for the answers to the rest.
func (q *questions) settle(patience time.Duration) {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	settled := make(chan struct{})
	go func() {
		q.open.Wait()
		close(settled)
	}()
	select {
	case <-settled:
	case <-time.After(patience):
	}
}

// await asks something of raft, and waits for the answer, or until the replica closes.
func await[F raft.Future](r *Replica, ask func() F) (future F, _ error) {
	if !r.questions.begin() {
		return future, raft.ErrRaftShutdown
	}
	future = ask()
	answered := make(chan error, 1)
	go func() {
		defer r.questions.open.Done()
		answered <- future.Error()
	}()
	select {
	case err := <-answered:
		return future, err
	case <-r.open.Done():
		return future, raft.ErrRaftShutdown
	}
}
