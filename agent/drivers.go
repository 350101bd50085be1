package agent

import (
	"io"
	"maps"
	"path/filepath"
	"time"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/docker"
	"github.com/drover-sched/drover/agent/internal/process"
)

// ExecConfig tunes the exec driver. Its zero value is the defaults.
type ExecConfig struct {
	// ChrootEnv maps paths of the machine to where a task sees them, read-only.
	// Empty means the system's folders: /bin, /etc, /lib, /usr and their kin.
	ChrootEnv map[string]string
	AllowCaps []string // that a task may ask for; nil means Docker's defaults without net_raw
	// DefaultPIDMode and DefaultIPCMode are "private", which empty means too, or "host".
	DefaultPIDMode, DefaultIPCMode string
}

// DockerConfig tunes the docker or podman driver. Its zero value is the defaults.
type DockerConfig struct {
	Endpoint               string // such as unix:///var/run/docker.sock; empty means the standard socket
	TLSCert, TLSKey, TLSCA string // files, for a tcp:// endpoint

	// AllowPrivileged lets tasks run privileged containers, and AllowHostPaths lets
	// them mount any path. With either, whoever can submit a job can take over the machine.
	AllowPrivileged, AllowHostPaths bool

	AllowCaps     []string // nil means Docker's defaults without net_raw; "all" allows any
	AllowRuntimes []string // nil means runc and nvidia
	PidsLimit     int64    // the most processes in a container; 0 means any number
	SELinuxLabel  string   // "z" or "Z", to relabel what is mounted from an allocation's folder

	AuthFile    string        // in the format of Docker's config.json
	AuthHelper  string        // NAME, to ask docker-credential-NAME for what the file lacks
	PullTimeout time.Duration // unless the task has its own; 0 means 5 minutes
	KeepImages  bool          // never remove the images that the driver pulled
	ImageDelay  time.Duration // how long such an image may lie unused; 0 means 3 minutes

	InfraImage  string   // holds a group's network; empty means one that the driver makes
	ExtraLabels []string // patterns of job_name, task_name and so on, to add as labels
}

// makeDrivers returns the node's drivers by name, and those of them that the agent
// must close. The built-in drivers' configs are conversions of this package's, so
// the compiler keeps each pair alike.
func makeDrivers(cfg Config, dataDir string) (drivers map[string]driver.Driver, owned []io.Closer) {
	drivers = map[string]driver.Driver{process.RawExecName: process.RawExec{Enabled: cfg.EnableRawExec}}
	if cfg.Exec != nil {
		drivers[process.ExecName] = process.NewExec(process.ExecConfig(*cfg.Exec), filepath.Join(dataDir, "probe"))
	}
	if cfg.Docker != nil {
		d := docker.New(docker.Config(*cfg.Docker), cfg.Name)
		drivers[docker.Name], owned = d, append(owned, d)
	}
	if cfg.Podman != nil {
		d := docker.NewPodman(docker.Config(*cfg.Podman), cfg.Name)
		drivers[docker.PodmanName], owned = d, append(owned, d)
	}
	maps.Copy(drivers, cfg.Drivers)
	return drivers, owned
}
