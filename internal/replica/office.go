package replica

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/hashicorp/raft"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Office is this server's time as leader, from when its store has every committed entry.
type Office struct {
	*Leadership
	replica       *Replica
	confirmations *Rounds[rpc.None]
}

// ErrDeposed ends an [Office].
var ErrDeposed = errors.New("this server no longer leads")

// errNotLeading says so to a caller.
var errNotLeading = rpc.Elsewhere(structs.ErrUnavailable.Withf("%v", ErrDeposed))

// AwaitOffice returns once this server leads.
func (r *Replica) AwaitOffice(ctx context.Context) (*Office, error) {
	l := r.Leadership()
	for ; l.ID != r.id || l.Context.Err() != nil; l = r.Leadership() {
		select {
		case <-l.Context.Done():
		case <-ctx.Done():
		}
		if err := errors.Join(ctx.Err(), r.open.Err()); err != nil {
			return nil, err
		}
	}
	o := &Office{Leadership: l, replica: r}
	o.confirmations = NewRounds(o.confirm)
	if _, err := await(r, func() raft.Future { return r.raft.Barrier(0) }); err != nil {
		return nil, o.explain(err)
	}
	return o, r.Err()
}

// Commit makes a batch durable on a majority of the servers, and then visible here.
func (o *Office) Commit(batch *state.Batch) error {
	o.replica.store.Expect(batch)
	entry := bytes.NewBuffer(batch.Entry)
	return o.commitParts(int64(entry.Len()), func(size int) ([]byte, error) { return entry.Next(size), nil })
}

// CommitFrom is Commit for an entry that it reads a part at a time. Nothing else may commit meanwhile.
func (o *Office) CommitFrom(entry io.Reader, entryBytes int64) error {
	return o.commitParts(entryBytes, func(size int) ([]byte, error) {
		data := make([]byte, size)
		_, err := io.ReadFull(entry, data)
		return data, err
	})
}

// commitParts asks for each part of an entry once the one before it has committed.
func (o *Office) commitParts(entryBytes int64, next func(size int) ([]byte, error)) error {
	count := int((entryBytes + maxPartBytes - 1) / maxPartBytes)
	for number := range count {
		data, err := next(int(min(maxPartBytes, entryBytes-int64(number)*maxPartBytes)))
		if err != nil {
			return err
		}
		if !o.replica.leadsIn(o.term) {
			return ErrDeposed
		}
		future, err := await(o.replica, func() raft.ApplyFuture { return o.replica.raft.ApplyLog(newPart(number, count, data), 0) })
		if err != nil {
			return o.explain(err)
		}
		if err, _ := future.Response().(error); err != nil {
			return err
		}
	}
	return nil
}

// WhyEnded prefers a fault of the disk, at which raft steps down before the commit that met it has returned.
func (o *Office) WhyEnded() error { return cmp.Or(o.replica.Fault(), ErrDeposed) }

func (o *Office) explain(failure error) error {
	for _, routine := range []error{raft.ErrNotLeader, raft.ErrLeadershipLost, raft.ErrLeadershipTransferInProgress} {
		if errors.Is(failure, routine) {
			return ErrDeposed
		}
	}
	return fmt.Errorf("cannot write to the log: %w", failure)
}

// Confirm returns nil only if no later leader had been elected when it was called.
//
// Raft's own VerifyLeader would not do: it counts answers to heartbeats that were
// sent before it was called, which after a pause may be long before.
func (o *Office) Confirm(ctx context.Context) error {
	if o.replica.Lone() {
		return nil
	}
	_, err := o.confirmations.Join(ctx)
	return err
}

func (o *Office) confirm() (rpc.None, error) {
	if !o.replica.leadsIn(o.term) {
		return rpc.None{}, errNotLeading
	}
	return rpc.None{}, o.replica.withQuorum(o.Context, func(ctx context.Context, peer *rpc.Conn) error {
		term, err := askTerm.Call(ctx, peer, rpc.None{})
		if err == nil && term > o.term {
			err = ErrDeposed
		}
		return err
	})
}
