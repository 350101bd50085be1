package structs

import (
	"encoding/json"
	"time"
)

// Task is one process or container of a group.
type Task struct {
	Name   string
	Driver string
	// Config is a JSON object that only the driver understands.
	Config      json.RawMessage
	User        string
	Env         map[string]string
	Meta        map[string]string
	Resources   Resources
	Constraints []Constraint
	Affinities  []Affinity

	Lifecycle     Lifecycle
	Leader        bool // when it ends, the group's other tasks are stopped
	Restart       *RestartPolicy
	KillSignal    string
	KillTimeout   time.Duration
	ShutdownDelay time.Duration
	Logs          Logs

	Services     []Service
	Templates    []Template
	Artifacts    []Artifact
	VolumeMounts []VolumeMount
	PayloadFile  string // where a dispatch payload is written, under local/
	Identity     Identity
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
	CPU         int // MHz; give this or Cores
	Cores       int // whole cores, for this task alone
	MemoryMB    int
	MemoryMaxMB int // a ceiling above MemoryMB that is not reserved; -1 means none
	Devices     []DeviceRequest
	Custom      map[string]int // amounts of resources that nodes declare, or that plug-ins procure
}

// DeviceRequest asks for devices of one model.
type DeviceRequest struct {
	Name        string // "type", "vendor/type" or "vendor/type/model"
	Count       int
	Constraints []Constraint
	Affinities  []Affinity
}

// Hook places a task before or after the main tasks of its group.
type Hook string

// The hooks. A task with none is a main task.
const (
	HookPrestart  Hook = "prestart"
	HookPoststart Hook = "poststart"
	HookPoststop  Hook = "poststop"
)

// Lifecycle says when a task runs. The zero value is a main task.
type Lifecycle struct {
	Hook    Hook
	Sidecar bool // keeps running as long as the main tasks do
}

// Logs bounds what is kept of a task's output.
type Logs struct {
	MaxFiles      int
	MaxFileSizeMB int
	Disabled      bool
}

// VolumeMount shows one of the group's volumes to a task.
type VolumeMount struct {
	Volume          string
	Destination     string
	ReadOnly        bool
	PropagationMode string
	SELinuxLabel    string
}

// Template is a file that the node renders for a task.
type Template struct {
	Source            string // a path in the task's folder; give this or Data
	Data              string
	Destination       string
	Perms             string // octal
	UID, GID          *int
	Env               bool // the result is read as KEY=value lines
	Once              bool
	ChangeMode        string // "restart", "signal", "script" or "noop"
	ChangeSignal      string
	ChangeScript      *ChangeScript
	Splay             time.Duration
	WaitMin, WaitMax  time.Duration
	LeftDelimiter     string
	RightDelimiter    string
	ErrorOnMissingKey bool
}

// ChangeScript is run in a task when one of its templates changes.
type ChangeScript struct {
	Command     string
	Args        []string
	Timeout     time.Duration
	FailOnError bool
}

// Artifact is a download that the node makes for a task.
type Artifact struct {
	Source      string
	Destination string
	Mode        string // "any", "file" or "dir"
	Options     map[string]string
	Headers     map[string]string
	Insecure    bool
	Chown       bool
}
