package process

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"sync"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/cgroup"
	"github.com/drover-sched/drover/agent/internal/shim"
	"github.com/drover-sched/drover/agent/internal/shim/jail"
	"github.com/drover-sched/drover/structs"
)

const defaultUser = "nobody"

// probeCPU gives the probe the weight of any other process. With less, a busy machine
// starves it until it times out.
const probeCPU = 1024

// Exec is the exec driver.
type Exec struct {
	config   ExecConfig
	probeDir string

	mu   sync.Mutex
	host *cgroup.Host // nil until a probe has succeeded
}

var _ driver.Confiner = (*Exec)(nil)

// NewExec returns the driver without looking at the machine; if the config has a
// fault, Status says so. The driver makes probeDir while it tries out the machine,
// and then removes it with all that it holds.
func NewExec(config ExecConfig, probeDir string) *Exec {
	return &Exec{config: config, probeDir: probeDir}
}

// Confines implements [driver.Confiner].
func (*Exec) Confines() {}

// DefaultUser implements [driver.UserChooser].
func (*Exec) DefaultUser() string { return defaultUser }

// Status implements [driver.Driver].
func (d *Exec) Status(ctx context.Context) structs.DriverStatus {
	host, err := d.detect(ctx)
	status := statusOf(err)
	if err == nil {
		status.Attributes = map[string]string{"cgroups": host.Version()}
	}
	return status
}

// Check implements [driver.Driver].
func (*Exec) Check(config json.RawMessage) []structs.Problem {
	_, problems := parseExecTask(config)
	return problems
}

// Attach implements [driver.Driver].
func (*Exec) Attach(ctx context.Context, task driver.Task) (driver.Handle, error) {
	return attach(ctx, task)
}

// Start implements [driver.Driver].
func (d *Exec) Start(ctx context.Context, task driver.Task) (driver.Handle, error) {
	host, err := d.detect(ctx)
	if err != nil {
		return nil, err
	}
	c, problems := parseExecTask(task.Config)
	if err := firstProblem(problems); err != nil {
		return nil, err
	}
	userName := cmp.Or(task.User, defaultUser)
	env := map[string]string{"PATH": shim.DefaultPath, "HOME": "/", "USER": userName}
	maps.Copy(env, task.Env)
	spec := shim.Spec{Args: c.argv(), Env: environ(env), TaskDir: "/", LocalDir: driver.LocalPath, WorkDir: string(c.workDir)}
	if spec.Network, err = networkOf(task); err != nil {
		return nil, err
	}
	if spec.Jail, err = d.jailFor(c, task.Dirs.Task); err != nil {
		return nil, err
	}
	if spec.Jail.Mounts, err = mountsOf(task, spec.Jail.System); err != nil {
		return nil, err
	}
	if spec.User, err = prepareConfinedUser(userName, task.Dirs); err != nil {
		return nil, err
	}
	return startConfined(ctx, host, task, spec)
}

func (d *Exec) jailFor(c execTask, root string) (*jail.Spec, error) {
	allowed, _ := parseAllowedCaps(d.config.AllowCaps) // detect has checked
	rootCaps, userCaps, err := chooseCaps(allowed, c.capAdd, c.capDrop)
	return &jail.Spec{
		Root: root, System: d.config.systemMounts(),
		HostPID: cmp.Or(c.pidMode, d.config.DefaultPIDMode) == hostMode,
		HostIPC: cmp.Or(c.ipcMode, d.config.DefaultIPCMode) == hostMode,
		Allowed: rootCaps.numbers(), Held: userCaps.numbers(),
	}, cmp.Or(err, about("pid_mode", checkMode(c.pidMode)), about("ipc_mode", checkMode(c.ipcMode)))
}

func startConfined(ctx context.Context, host cgroup.Host, task driver.Task, spec shim.Spec) (driver.Handle, error) {
	group, err := host.Place("drover-"+task.AllocID+"-"+rand.Text()[:8], len(task.Limits.Cores) > 0)
	if err != nil {
		return nil, err
	}
	spec.Cgroup = &group
	return start(ctx, task, spec)
}

// detect probes the machine until it has once succeeded.
func (d *Exec) detect(ctx context.Context) (cgroup.Host, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch err := d.config.validate(); {
	case d.host != nil:
		return *d.host, nil
	case err != nil:
		return cgroup.Host{}, fmt.Errorf("exec is misconfigured: %w", err)
	case runtime.GOOS != "linux":
		return cgroup.Host{}, errors.New("exec needs Linux")
	case os.Geteuid() != 0:
		return cgroup.Host{}, errors.New("exec needs an agent that runs as root")
	}
	host, err := cgroup.FindHost()
	if err == nil {
		err = d.probe(ctx, host)
	}
	if err != nil {
		return cgroup.Host{}, fmt.Errorf("exec cannot isolate tasks here: %w", err)
	}
	d.host = &host
	return host, nil
}

// probe rehearses a task. Nothing less tells what a container or a security
// module will refuse.
func (d *Exec) probe(ctx context.Context, host cgroup.Host) error {
	if err := os.MkdirAll(d.probeDir, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(d.probeDir) // with whatever an agent that was killed in its probe has left
	dir, err := os.MkdirTemp(d.probeDir, "run")
	if err != nil {
		return err
	}
	root, err := os.MkdirTemp(dir, "root")
	if err == nil {
		err = os.Chmod(root, 0o755)
	}
	if err != nil {
		return err
	}
	const nobody = 65534
	spec := shim.Spec{Rehearsal: true, TaskDir: "/", User: &shim.User{UID: nobody, GID: nobody}}
	if spec.Jail, err = d.jailFor(execTask{}, root); err != nil {
		return err
	}
	task := driver.Task{
		Run: driver.Run{AllocID: "probe"}, StateDir: dir, Ephemeral: true, Note: func(string) {},
		Limits: driver.Limits{CPU: probeCPU, TotalCPU: probeCPU, MemoryMB: 64, MemoryMaxMB: 64},
	}
	run, err := startConfined(ctx, host, task, spec)
	if err != nil {
		return err
	}
	<-run.Done()
	return run.Remove(ctx)
}
