package replica

import (
	"fmt"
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
