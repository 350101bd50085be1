package process

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/drover-sched/drover/agent/internal/driverconfig"
	"github.com/drover-sched/drover/agent/internal/shim/jail"
	"github.com/drover-sched/drover/structs"
)

// ExecConfig is the operator's settings. It is converted from agent.ExecConfig, which documents them.
type ExecConfig struct {
	ChrootEnv                      map[string]string
	AllowCaps                      []string
	DefaultPIDMode, DefaultIPCMode string
}

const hostMode = "host"

var defaultChroot = []string{"/bin", "/etc", "/lib", "/lib32", "/lib64", "/run/resolvconf", "/sbin", "/usr"}

func (c ExecConfig) validate() error {
	_, capsErr := parseAllowedCaps(c.AllowCaps)
	faults := []error{
		about("allow_caps", capsErr),
		about("default_pid_mode", checkMode(c.DefaultPIDMode)),
		about("default_ipc_mode", checkMode(c.DefaultIPCMode)),
	}
	for _, source := range slices.Sorted(maps.Keys(c.ChrootEnv)) {
		if !path.IsAbs(source) {
			faults = append(faults, fmt.Errorf("chroot_env: %q is not an absolute path", source))
		}
	}
	return cmp.Or(faults...)
}

func about(key string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", key, err)
}

func checkMode(mode string) error {
	if mode != "" && mode != "private" && mode != hostMode {
		return errors.New(`must be "private" or "host"`)
	}
	return nil
}

// systemMounts puts each folder before those within it.
func (c ExecConfig) systemMounts() []jail.Mount {
	var mounts []jail.Mount
	for source, target := range c.ChrootEnv {
		mounts = append(mounts, jail.Mount{Source: path.Clean(source), Target: path.Join("/", target)})
	}
	if len(mounts) == 0 {
		for _, dir := range defaultChroot {
			mounts = append(mounts, jail.Mount{Source: dir, Target: dir})
		}
	}
	return outermostFirst(mounts)
}

func outermostFirst(mounts []jail.Mount) []jail.Mount {
	slices.SortStableFunc(mounts, func(a, b jail.Mount) int { return cmp.Compare(a.Target, b.Target) })
	return mounts
}

// execTask is the config of one task.
type execTask struct {
	program
	pidMode, ipcMode string
	capAdd, capDrop  []string
}

func parseExecTask(raw json.RawMessage) (execTask, []structs.Problem) {
	var c execTask
	problems := c.decode(raw,
		driverconfig.Key{Name: "pid_mode", Into: &c.pidMode, Want: "a string"},
		driverconfig.Key{Name: "ipc_mode", Into: &c.ipcMode, Want: "a string"},
		driverconfig.Key{Name: "cap_add", Into: &c.capAdd, Want: "a list of strings"},
		driverconfig.Key{Name: "cap_drop", Into: &c.capDrop, Want: "a list of strings"},
	)
	check := func(key string, valid func(string) error, values ...string) {
		for _, value := range values {
			if err := valid(value); err != nil && !strings.Contains(value, "${") {
				problems = append(problems, problem(key, err.Error()))
			}
		}
	}
	checkCap := func(name string) error {
		_, _, err := parseCaps([]string{name})
		return err
	}
	check("pid_mode", checkMode, c.pidMode)
	check("ipc_mode", checkMode, c.ipcMode)
	check("cap_add", checkCap, c.capAdd...)
	check("cap_drop", checkCap, c.capDrop...)
	return c, problems
}
