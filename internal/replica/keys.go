package replica

import (
	"context"
	"errors"

	"github.com/drover-sched/drover/internal/rpc"
)

// The keys to the variables stay out of the log, so servers hand them to each other.

func (r *Replica) exportKeys() []byte {
	if r.Keys().Empty() {
		return nil
	}
	return r.Keys().Export()
}

func (r *Replica) importKeys(exported []byte) error {
	if len(exported) == 0 {
		return nil
	}
	return r.Keys().Import(exported)
}

func (r *Replica) answerKeys(_ context.Context, theirs []byte) ([]byte, error) {
	if err := r.importKeys(theirs); err != nil {
		return nil, err
	}
	return r.exportKeys(), nil
}

// swapKeys leaves both servers with all the keys of either, on disk.
func (r *Replica) swapKeys(ctx context.Context, with *rpc.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	theirs, err := swapKeys.Call(ctx, with, r.exportKeys())
	return errors.Join(err, r.importKeys(theirs))
}

// levelKeys swaps keys with each member whose own differ.
func (r *Replica) levelKeys(others map[string]status) {
	for id, other := range others {
		if s, isMember := r.server(id); isMember && other.Keys != r.Keys().Digest() {
			if err := r.swapKeys(r.open, r.connTo(r.targetOf(s))); err != nil {
				r.logger.Debug("cannot swap keys with a server", "name", other.Name, "error", err) // The next round tries again.
			}
		}
	}
}

// SwapKeys returns once a majority of the servers have all of this one's keys, and
// it has theirs. So it finds any key that an earlier call has shared.
func (r *Replica) SwapKeys(ctx context.Context) error {
	digest := r.Keys().Digest()
	err := r.withQuorum(ctx, r.swapKeys)
	if err == nil {
		r.sharedKeys.Store(&digest)
	}
	return err
}

// ShareKeys is SwapKeys, unless a majority are known to have them. Call it before
// committing what a key has sealed, which would otherwise be lost with this server.
func (r *Replica) ShareKeys(ctx context.Context) error {
	if shared := r.sharedKeys.Load(); shared != nil && *shared == r.Keys().Digest() {
		return nil
	}
	return r.SwapKeys(ctx)
}
