package replica

import (
	"fmt"
	"io"
	"os"

	"github.com/drover-sched/drover/structs"
)

// Spool is a file with no name, which holds a backup while it is checked and restored.
type Spool struct {
	*os.File
	release func()
}

// NewSpool fails while the server has another.
func (r *Replica) NewSpool() (*Spool, error) {
	if !r.restoring.TryLock() {
		return nil, structs.ErrConflict.Withf("another snapshot is being restored")
	}
	file, err := os.CreateTemp(r.config.DataDir, "restore")
	if err != nil {
		r.restoring.Unlock()
		return nil, fmt.Errorf("cannot store the snapshot: %w", err)
	}
	_ = os.Remove(file.Name()) // Where an open file cannot be removed, Close does it.
	return &Spool{file, r.restoring.Unlock}, nil
}

// Close frees the file.
func (s *Spool) Close() error {
	defer s.release()
	defer os.Remove(s.Name())
	return s.File.Close()
}

// CommitFrom is Commit for an entry that it reads a part at a time. Nothing else may commit meanwhile.
func (o *Office) CommitFrom(entry io.Reader, size int64) error {
	count := int((size + maxPartBytes - 1) / maxPartBytes)
	for number := range count {
		data := make([]byte, min(maxPartBytes, size-int64(number)*maxPartBytes))
		if _, err := io.ReadFull(entry, data); err != nil {
			return err
		}
		if !o.replica.leadsIn(o.term) {
			return ErrDeposed
		}
		future := o.replica.raft.ApplyLog(newPart(number, count, data), 0)
		if err := future.Error(); err != nil {
			return o.explain(err)
		}
		if err, _ := future.Response().(error); err != nil {
			return err
		}
	}
	return nil
}
