package structs

import (
	"encoding/json"
	"time"
)

// Task is one process or container of a group.
type Task struct {
	Name   string // unique in its group, and also its folder's
	Driver string // such as "docker", "exec" or "raw_exec"
	// Config is a JSON object that only the driver understands.
	Config      json.RawMessage
	User        string            // to run as; empty leaves it to the driver
	Env         map[string]string // besides the variables that the node sets
	Meta        map[string]string // overrides the group's and the job's, key by key
	Resources   Resources         // the default is 100 MHz and 300 MB
	Constraints []Constraint      // apply to its whole group
	Affinities  []Affinity        // likewise

	Lifecycle     Lifecycle      // when it runs
	Leader        bool           // when it ends, the group's other tasks are stopped
	Restart       *RestartPolicy // nil means the default for the job's type
	KillSignal    string         // that asks it to stop; empty leaves it to the driver
	KillTimeout   time.Duration  // between that signal and being killed; 0 means 5 seconds
	ShutdownDelay time.Duration  // between leaving the catalog and that signal
	Logs          Logs           // how much output is kept

	Services     []Service     // that it advertises
	Templates    []Template    // rendered before it starts
	Artifacts    []Artifact    // downloaded before it starts
	VolumeMounts []VolumeMount // of its group's volumes
	PayloadFile  string        // where a dispatch payload is written, under local/
	Identity     Identity      // how it gets its workload token
}

// Identity says where a task finds its workload token. With the zero value it has none.
type Identity struct {
	Env  bool   // in NOMAD_TOKEN
	File string // a path in its folder
}

// DefaultTokenFile is the usual [Identity.File].
const DefaultTokenFile = "secrets/nomad_token"

// Resources is what a task asks of its node.
type Resources struct {
	CPU         int             // MHz; give this or Cores
	Cores       int             // whole cores, for this task alone
	MemoryMB    int             // in MiB
	MemoryMaxMB int             // a ceiling above MemoryMB that is not reserved; -1 means none
	Devices     []DeviceRequest // such as GPUs
	Custom      map[string]int  // amounts of resources that nodes declare, or that plug-ins procure
}

// DeviceRequest asks for devices of one model.
type DeviceRequest struct {
	Name        string       // "type", "vendor/type" or "vendor/type/model"
	Count       int          // 0 means 1
	Constraints []Constraint // on the devices, such as "${device.attr.memory}"
	Affinities  []Affinity   // likewise
}

// Hook places a task before or after the main tasks of its group.
type Hook string

// The hooks. A task with none is a main task.
const (
	HookPrestart  Hook = "prestart"  // before the main tasks start
	HookPoststart Hook = "poststart" // once they have
	HookPoststop  Hook = "poststop"  // once they have ended
)

// Lifecycle says when a task runs. The zero value is a main task.
type Lifecycle struct {
	Hook    Hook // empty for a main task
	Sidecar bool // keeps running as long as the main tasks do
}

// Logs bounds what is kept of a task's output.
type Logs struct {
	MaxFiles      int  // for each stream; 0 means 10
	MaxFileSizeMB int  // 0 means 10
	Disabled      bool // keep none
}

// VolumeMount shows one of the group's volumes to a task.
type VolumeMount struct {
	Volume          string // the Name of one of the group's volumes
	Destination     string // where the task sees it
	ReadOnly        bool   // even if the group may write to it
	PropagationMode string // "private", "host-to-task" or "bidirectional"
	SELinuxLabel    string // "z" or "Z" to relabel it
}

// Template is a file that the node renders for a task.
type Template struct {
	Source            string        // a path in the task's folder; give this or Data
	Data              string        // the template's text
	Destination       string        // a path in the task's folder
	Perms             string        // octal
	UID, GID          *int          // of the file; nil keeps the default
	Env               bool          // the result is read as KEY=value lines
	Once              bool          // never render it again
	ChangeMode        string        // "restart", "signal", "script" or "noop"
	ChangeSignal      string        // for ChangeMode "signal"
	ChangeScript      *ChangeScript // for ChangeMode "script"
	Splay             time.Duration // the longest random delay before acting on a change
	WaitMin, WaitMax  time.Duration // how long changes must pause before it is rendered, and the most that it waits
	LeftDelimiter     string        // the default is "{{"
	RightDelimiter    string        // the default is "}}"
	ErrorOnMissingKey bool          // fail if it reads a key that a map lacks
}

// ChangeScript is run in a task when one of its templates changes.
type ChangeScript struct {
	Command     string        // the program
	Args        []string      // its arguments
	Timeout     time.Duration // after which it has failed
	FailOnError bool          // fail the task if it does
}

// Artifact is a download that the node makes for a task.
type Artifact struct {
	Source      string            // a URL
	Destination string            // a path in the task's folder; the default is under local/
	Mode        string            // "any", "file" or "dir"
	Options     map[string]string // such as "checksum"
	Headers     map[string]string // of an HTTP request
	Insecure    bool              // accept any certificate
	Chown       bool              // give the files to the task's user
}
