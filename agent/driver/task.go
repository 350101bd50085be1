package driver

import (
	"encoding/json"
	"io"

	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/agent/internal/tasklog"
	"github.com/drover-sched/drover/structs"
)

// Run names one run of a task. No two runs have the same.
type Run struct {
	NodeID  string // tells apart the runs of nodes that share a machine
	AllocID string // the allocation that the task belongs to
	Task    string // the task's name in its group
	Number  int    // counts the task's runs, from 1
}

// Task is what a driver needs for one run. All of its text is interpolated.
type Task struct {
	Run
	Job   structs.JobKey // the job that the task belongs to
	Group string         // the name of its group

	Config json.RawMessage   // the task's config block, as a JSON object
	Env    map[string]string // its environment, with the NOMAD_ variables
	User   string            // empty means the driver's default

	Dirs Dirs // they exist before the run starts
	// StateDir is an empty folder for the driver's notes on this run. No task
	// can reach it, and it lasts until [Handle.Remove] has returned.
	StateDir string
	Logs     Logs    // where to write the run's output
	Limits   Limits  // for the driver to enforce, as far as it can
	Mounts   []Mount // only a [Confiner] is given any

	Ports   []structs.PortClaim // all of the allocation's
	DNS     *structs.DNS        // the group's, if it has any
	Network *Network            // to be joined; nil means that the group has none of its own

	// Source, unless empty, is what the task ran from before: see [Keeper]. If the
	// machine still has that, the run starts from it and nothing is fetched.
	Source string
	// Ephemeral asks that the run end with the agent's process, if the driver
	// can arrange it, as no later agent will look for it.
	Ephemeral bool
	// Note adds an event to the task, such as the progress of a download. It is
	// never nil, and may be called at any time before the run is done or detached.
	// After [Driver.Attach] a driver may repeat the run's last eight notes, in case the last agent missed one.
	Note func(message string) `json:"-"`
}

// Dirs is a task's folders on the machine.
type Dirs struct {
	Alloc   string // holds all of those below, and the folders of the other tasks
	Shared  string // shared by the allocation's tasks
	Task    string // the task's own, which holds the three below
	Local   string // NOMAD_TASK_DIR, where artifacts and templates usually go
	Secrets string // NOMAD_SECRETS_DIR, which operators cannot read through the API
	Tmp     string // for temporary files
}

// Where the task of a [Confiner] sees its folders.
const (
	SharedPath  = "/alloc"
	LocalPath   = "/local"
	SecretsPath = "/secrets"
)

// Limits is what a run may use.
type Limits struct {
	CPU      int   // MHz; its share when the machine is busy
	TotalCPU int   // MHz of the whole machine
	Cores    []int // if any, it may run only on these
	MemoryMB int   // what is reserved for it
	// MemoryMaxMB is where it is killed: MemoryMB unless it may burst. 0 means nowhere.
	MemoryMaxMB int
}

// Mount shows a host volume to a task.
type Mount struct {
	Source      string // a folder or file of the machine
	Target      string // as the job gives it: absolute, or relative to the task's root
	ReadOnly    bool   // the task may not write to it
	Propagation string // "private", "host-to-task" or "bidirectional"; empty means private
	SELinux     string // "z", "Z" or empty
}

// Logs says where a task's output is kept. It is plain data, so that it can be
// handed to another process.
type Logs struct {
	AllocDir  string // as in [Dirs.Alloc]
	Task      string // the task's name
	Files     int    // how many each stream keeps; 0 means that output is thrown away
	FileBytes int64  // the size at which the next file is begun
}

// Open returns a writer that appends to [structs.Stdout] or [structs.Stderr], and
// rotates its files. A write never fails: what cannot be written is dropped, and
// onError is called once for each spell of failures.
func (l Logs) Open(stream structs.LogStream, onError func(error)) (io.WriteCloser, error) {
	if l.Files == 0 {
		return discard{io.Discard}, nil
	}
	log := tasklog.Log{Dir: allocdir.Dir{Path: l.AllocDir}, Task: l.Task, Stream: stream}
	writer, err := log.NewWriter(tasklog.Limits{Files: l.Files, FileBytes: l.FileBytes}, onError)
	if err != nil {
		return nil, err
	}
	return writer, nil
}

type discard struct{ io.Writer }

func (discard) Close() error { return nil }
