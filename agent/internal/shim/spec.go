// Package shim keeps a task running, and its output and exit safe, while agents
// come and go. Each run has a shim: the agent's own binary, started again under a
// name that this package's init recognises. [Start] and [Attach] are the agent's side.
//
// Invariants:
//  1. The run's record is locked from before the shim is forked until it has died.
//     Whoever gets the lock knows that nothing more will happen.
//  2. The record says durably that the run has begun before any of it does.
//  3. The socket listens from before the shim is forked, so a shim that lives can be
//     reached. It answers only once the task has started.
//  4. The exit is recorded and told only when the task's processes have ended and
//     their output is written.
//  5. No signal is sent to an ID that may have passed to another process.
//
// Every package that is initialised before this one costs each task time and
// memory, and every import delays it. GODEBUG=inittrace=1 shows the order.
package shim

import (
	"encoding/json"

	"github.com/drover-sched/drover/agent/internal/cgroup"
	"github.com/drover-sched/drover/agent/internal/shim/jail"
)

// DefaultPath is searched for the commands of a task that has no PATH.
const DefaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Spec says what to run, and how. It may hold secrets, and is never written to disk.
type Spec struct {
	Args, Env Words
	// The folders are as the task sees them. WorkDir may be relative to TaskDir.
	TaskDir, LocalDir, WorkDir string
	User                       *User // nil means the agent's

	// The rest need Linux.
	OOMScoreAdj int
	Network     string // the path of a network namespace to join
	Jail        *jail.Spec
	Cgroup      *cgroup.Group // to be created, and removed
	// Rehearsal goes through all of the steps up to running a program, and exits with 0.
	Rehearsal bool
}

// User is whom a task runs as.
type User struct {
	UID, GID uint32
	Groups   []uint32
}

// Words are strings that pass through JSON unchanged even if they are not UTF-8.
type Words []string

// MarshalJSON implements [json.Marshaler].
func (w Words) MarshalJSON() ([]byte, error) {
	raw := make([][]byte, len(w))
	for i, word := range w {
		raw[i] = []byte(word)
	}
	return json.Marshal(raw)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (w *Words) UnmarshalJSON(data []byte) error {
	var raw [][]byte
	err := json.Unmarshal(data, &raw)
	*w = make(Words, len(raw))
	for i, word := range raw {
		(*w)[i] = string(word)
	}
	return err
}
