package plan

import (
	"time"

	"github.com/drover-sched/drover/state"
)

// batchBytes closes a batch. One change is never split, so may exceed it.
const batchBytes = 1 << 20

// Queue is the writes that a leader has accepted and not yet proposed. While
// one batch is being made durable the next gathers, so that many writes share
// one fsync and none waits for company.
//
// Each batch builds on the one before. If one fails to commit, the queue and
// all that was decided from its state must be thrown away.
//
// It is not safe for concurrent use.
type Queue struct {
	head   *state.Writer
	sealed []*state.Batch
}

// NewQueue returns an empty queue behind the committed state.
func NewQueue(committed *state.Snapshot) *Queue { return &Queue{head: state.NewWriter(committed)} }

// State returns the committed state with every accepted write applied. It is
// for deciding further writes: readers must not be shown it.
func (q *Queue) State() *state.View { return &q.head.View }

// Snapshot is like State, and can list records.
func (q *Queue) Snapshot() *state.Snapshot { return q.head.Snapshot() }

// Add accepts commands that will commit together.
func (q *Queue) Add(now time.Time, commands ...state.Command) *state.Effects {
	if q.head.BatchBytes() >= batchBytes {
		q.sealed = append(q.sealed, q.head.Seal())
	}
	return q.Extend(now, commands...)
}

// Extend is like Add, and they also commit together with the last that were accepted.
func (q *Queue) Extend(now time.Time, commands ...state.Command) *state.Effects {
	return q.head.Apply(now, commands...)
}

// Backlog returns the number of full batches that wait.
func (q *Queue) Backlog() int { return len(q.sealed) }

// Next takes the next batch to commit, or returns nil if there is none.
func (q *Queue) Next() *state.Batch {
	if len(q.sealed) > 0 {
		batch := q.sealed[0]
		q.sealed[0], q.sealed = nil, q.sealed[1:]
		return batch
	}
	if q.head.BatchBytes() > 0 {
		return q.head.Seal()
	}
	return nil
}
