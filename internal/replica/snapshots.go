package replica

import (
	"cmp"
)

// By default the log may grow to about the size of the state. A snapshot any
// sooner would cost more to write than it saved a restart.
const (
	leastSnapshotBytes = 64 << 20
	bytesPerRecord     = 400
)

func (r *Replica) snapshotThreshold() int64 {
	return cmp.Or(int64(r.config.SnapshotBytes), max(leastSnapshotBytes, bytesPerRecord*int64(r.store.Current().Records())))
}

func (r *Replica) noteGrowth(bytes int) {
	if r.unsaved.Add(int64(bytes)) >= r.snapshotThreshold() {
		select {
		case r.grown <- struct{}{}:
		default:
		}
	}
}

// replaceSnapshot takes a new one, since the state in memory is as good as ever.
func (r *Replica) replaceSnapshot(cause error) {
	r.logger.Error("a snapshot cannot be read; taking another", "cause", cause)
	r.noteGrowth(int(r.snapshotThreshold()))
}

// snapshotAsItGrows lets raft drop the log, each time there is enough of it.
func (r *Replica) snapshotAsItGrows() {
	for {
		select {
		case <-r.grown:
		case <-r.open.Done():
			return
		}
		if r.unsaved.Load() < r.snapshotThreshold() {
			continue
		}
		unsaved := r.unsaved.Swap(0)
		switch _, err := await(r, r.raft.Snapshot); {
		case err == nil || r.open.Err() != nil:
		case r.fsm.postponed.Swap(false):
			r.unsaved.Add(unsaved) // The next entry asks again.
		default:
			r.logger.Error("cannot take a snapshot; the log keeps growing", "error", err)
		}
	}
}
