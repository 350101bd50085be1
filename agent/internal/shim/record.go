//go:build linux || darwin

package shim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/cgroup"
	"github.com/drover-sched/drover/internal/atomicfile"
)

const (
	recordName = "shim.json"
	// recordBytes is the fixed size of the file. It is only ever overwritten in
	// place, so a disk that has filled since the start still has room for the exit.
	recordBytes = 4096
)

// record is what a shim leaves on disk. A blank file is the zero record.
type record struct {
	Version int
	Begun   bool
	Trace   trace
	Cgroup  *cgroup.Group `json:",omitempty"`
	Exit    *driver.Exit  `json:",omitempty"`
	Notes   []string      `json:",omitempty"`
}

// createRecord returns a blank record, locked.
func createRecord(dir string, durable bool) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(dir, recordName), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	err = errors.Join(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), writePadded(file, nil))
	if err == nil && durable {
		err = atomicfile.SyncDir(dir)
	}
	if err != nil {
		file.Close()
		return nil, errors.Join(err, os.Remove(file.Name()))
	}
	return file, nil
}

func writePadded(file *os.File, data []byte) error {
	padding := bytes.Repeat([]byte{' '}, max(0, recordBytes-len(data)))
	_, err := file.WriteAt(append(data, padding...), 0)
	return err
}

func (r record) save(file *os.File, durable bool) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if len(data) > recordBytes && len(r.Notes) > 0 {
		r.Notes = r.Notes[1:]
		return r.save(file, durable)
	}
	if err := writePadded(file, data); err != nil || !durable {
		return err
	}
	return file.Sync()
}

var (
	errShimLives = errors.New("the task's supervisor is running")
	errDamaged   = errors.New("the record of the task's run is damaged")
)

// finalRecord reads the record of a shim that has ended, or never began.
// Otherwise the error is errShimLives.
func finalRecord(dir string) (record, error) {
	file, err := os.Open(filepath.Join(dir, recordName))
	if errors.Is(err, fs.ErrNotExist) {
		return record{}, nil
	} else if err != nil {
		return record{}, err
	}
	defer file.Close()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return record{}, errShimLives
	} else if err != nil {
		return record{}, fmt.Errorf("locking %s: %w", file.Name(), err)
	}
	data, err := io.ReadAll(file)
	if data = bytes.Trim(data, " \x00"); err != nil || len(data) == 0 {
		return record{}, err
	}
	var r record
	if json.Unmarshal(data, &r) != nil {
		return record{}, errDamaged
	}
	return r, checkVersion(r.Version)
}

// sweep ends whatever a shim has left behind.
func (r record) sweep() error {
	var err error
	if r.Begun && r.Exit == nil {
		err = r.Trace.killAll()
	}
	if r.Cgroup != nil {
		err = errors.Join(err, r.Cgroup.Remove())
	}
	return err
}

// discard removes the files of a run that never began, or failed to.
func discard(dir string) {
	_ = os.Remove(filepath.Join(dir, socketName)) // they may not have been made
	_ = os.Remove(filepath.Join(dir, recordName))
}
