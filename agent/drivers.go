package agent

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/docker"
	"github.com/drover-sched/drover/agent/internal/process"
	"github.com/drover-sched/drover/agent/internal/runner"
	"github.com/drover-sched/drover/structs"
)

// ExecConfig tunes the exec driver. Its zero value is the defaults.
type ExecConfig struct {
	// ChrootEnv maps paths of the machine to where a task sees them, read-only.
	// Nil means the system's folders: /bin, /etc, /lib, /usr and their kin.
	ChrootEnv map[string]string
	AllowCaps []string // that a task may ask for; nil means Docker's defaults without net_raw
	// DefaultPIDMode and DefaultIPCMode are "private", which empty means too, or "host".
	DefaultPIDMode, DefaultIPCMode string
}

// DockerConfig tunes the docker or podman driver. Its zero value is the defaults.
type DockerConfig struct {
	Endpoint               string // such as unix:///var/run/docker.sock; empty means the standard socket
	TLSCert, TLSKey, TLSCA string // files, for a tcp:// endpoint

	// Either of these two lets whoever can submit a job take over the machine.
	AllowPrivileged bool
	AllowHostPaths  bool
	AllowCaps       []string // nil means Docker's defaults without net_raw; "all" allows any
	AllowRuntimes   []string // nil means runc and nvidia
	PidsLimit       int64    // the most processes in a container; 0 means any number
	SELinuxLabel    string   // "z" or "Z", to relabel what is mounted from an allocation's folder

	AuthFile    string        // in the format of Docker's config.json
	AuthHelper  string        // NAME, to ask docker-credential-NAME for what the file lacks
	PullTimeout time.Duration // unless the task has its own; 0 means 5 minutes
	KeepImages  bool          // never remove the images that the driver pulled
	ImageDelay  time.Duration // how long such an image may lie unused; 0 means 3 minutes

	InfraImage  string   // holds a group's network; empty means one that the driver makes
	ExtraLabels []string // patterns of job_name, task_name and so on, to add as labels
}

func (c *DockerConfig) on(nodeName string) docker.Config {
	return docker.Config{
		Endpoint: c.Endpoint, TLSCert: c.TLSCert, TLSKey: c.TLSKey, TLSCA: c.TLSCA,
		AllowPrivileged: c.AllowPrivileged, AllowHostPaths: c.AllowHostPaths, AllowCaps: c.AllowCaps, AllowRuntimes: c.AllowRuntimes,
		PidsLimit: c.PidsLimit, SELinuxLabel: c.SELinuxLabel, AuthFile: c.AuthFile, AuthHelper: c.AuthHelper,
		PullTimeout: c.PullTimeout, KeepImages: c.KeepImages, ImageDelay: c.ImageDelay,
		InfraImage: c.InfraImage, ExtraLabels: c.ExtraLabels, NodeName: nodeName,
	}
}

// makeDrivers also returns those that the agent must close.
func makeDrivers(cfg Config) (drivers map[string]driver.Driver, owned []io.Closer) {
	drivers = map[string]driver.Driver{process.RawExecName: process.RawExec{Enabled: cfg.EnableRawExec}}
	if cfg.Exec != nil {
		drivers[process.ExecName] = process.NewExec(process.ExecConfig(*cfg.Exec))
	}
	if cfg.Docker != nil {
		d := docker.New(cfg.Docker.on(cfg.Name))
		drivers[docker.Name], owned = d, append(owned, d)
	}
	if cfg.Podman != nil {
		d := docker.NewPodman(cfg.Podman.on(cfg.Name))
		drivers[docker.PodmanName], owned = d, append(owned, d)
	}
	maps.Copy(drivers, cfg.Drivers)
	return drivers, owned
}

// builtinDrivers only check configs, so they have nothing to close.
var builtinDrivers = sync.OnceValue(func() map[string]driver.Driver {
	drivers, _ := makeDrivers(Config{Exec: &ExecConfig{}, Docker: &DockerConfig{}, Podman: &DockerConfig{}})
	return drivers
})

// CheckTasks warns of each task that this package's agent would fail: for a
// driver that it does not have, or a faulty config, template or artifact. They are
// only warnings because other kinds of node bring drivers of their own.
func CheckTasks(job *structs.Job) []structs.Problem {
	var problems []structs.Problem
	for _, group := range job.Groups {
		if group == nil {
			continue
		}
		for _, task := range group.Tasks {
			if task == nil || task.Driver == "" {
				continue // validation refuses these
			}
			for _, problem := range runner.CheckTask(builtinDrivers(), task) {
				place := []string{fmt.Sprintf("group %q", group.Name), fmt.Sprintf("task %q", task.Name)}
				problem.Field = slices.Concat(place, problem.Field)
				problems = append(problems, problem)
			}
		}
	}
	return problems
}
