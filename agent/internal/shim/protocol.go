//go:build linux || darwin

package shim

import (
	"fmt"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/cgroup"
	"github.com/drover-sched/drover/structs"
)

// version is that of the messages and the record. Shims outlive upgrades, so
// fields may be added, but any other change needs a new version, and an agent
// that still speaks this one.
const version = 1

// shimName is the argv[0] that makes a process a shim.
const shimName = "drover-task-shim"

// The files that a shim inherits.
const (
	parentFD   = 3 + iota // a connection to the agent that started it
	recordFD              // locked
	listenerFD            // for requests
)

// order is the one message that a shim gets from its parent. The reply says
// whether the task has started.
type order struct {
	Version   int
	Spec      Spec
	Logs      driver.Logs
	Limits    driver.Limits
	Ephemeral bool
}

type operation string

const (
	// opWatch is answered with the shim's PID and the cgroup, then with all the notes each time
	// that there are more, then with the exit.
	opWatch operation = "watch"
	// opSignal is answered once.
	opSignal operation = "signal"
	// opExec is answered with the command's files, then with its exit. Hanging up kills it.
	opExec operation = "exec"
)

// request is the one message that an agent sends on a connection.
type request struct {
	Version int
	Op      operation

	Signal int  `json:",omitempty"`
	Group  bool `json:",omitempty"` // signal the process group, not just the first process

	Args Words                `json:",omitempty"`
	TTY  bool                 `json:",omitempty"`
	Size structs.TerminalSize `json:",omitzero"`
}

type reply struct {
	Error  string        `json:",omitempty"`
	PID    int           `json:",omitempty"`
	Cgroup *cgroup.Group `json:",omitempty"`
	Notes  []string      `json:",omitempty"`
	Exit   *driver.Exit  `json:",omitempty"`
}

// refusal is an error that a shim has sent, as opposed to a failure to reach it.
type refusal string

func (r refusal) Error() string { return string(r) }

func outcome(err error) reply {
	if err != nil {
		return reply{Error: err.Error()}
	}
	return reply{}
}

func checkVersion(other int) error {
	if other != version {
		return fmt.Errorf("the agent and the task's supervisor are of releases that do not work together (protocols %d and %d)", other, version)
	}
	return nil
}
