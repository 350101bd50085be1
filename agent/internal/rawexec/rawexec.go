// Package rawexec runs a task as a plain process, with no isolation.
package rawexec

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/drover-sched/drover/agent/internal/driver"
	"github.com/drover-sched/drover/structs"
)

// Name is what a task calls this driver.
const Name = "raw_exec"

// Driver is the raw_exec driver. Its zero value runs nothing.
type Driver struct {
	Enabled bool
}

type config struct {
	command driver.Text
	args    []driver.Text
	workDir driver.Text
}

func parseConfig(raw json.RawMessage) (config, []structs.Problem) {
	var c config
	problems := driver.Decode(raw,
		driver.Key{Name: "command", Into: &c.command, Want: "a string", Required: true},
		driver.Key{Name: "args", Into: &c.args, Want: "a list of strings"},
		driver.Key{Name: "work_dir", Into: &c.workDir, Want: "a string"},
	)
	return c, problems
}

// Status implements [driver.Driver].
func (d Driver) Status() structs.DriverStatus {
	if !d.Enabled {
		return structs.DriverStatus{Description: "disabled"}
	}
	return structs.DriverStatus{Detected: true, Healthy: true, Description: "Healthy"}
}

// Check implements [driver.Driver].
func (Driver) Check(config json.RawMessage) []structs.Problem {
	_, problems := parseConfig(config)
	return problems
}

// Start implements [driver.Driver].
func (d Driver) Start(_ context.Context, task driver.Task) (driver.Handle, error) {
	if !d.Enabled {
		return nil, errors.New("raw_exec is disabled on this node")
	}
	interrupt, err := parseSignal(task.KillSignal)
	if err != nil {
		return nil, err
	}
	cmd, err := command(task)
	if err != nil {
		return nil, err
	}
	return startProcess(cmd, interrupt, task.Stdout, task.Stderr)
}

func command(task driver.Task) (*exec.Cmd, error) {
	c, problems := parseConfig(task.Config)
	if len(problems) > 0 {
		return nil, errors.New(problems[0].String())
	}
	cmd := &exec.Cmd{Args: []string{string(c.command)}, Env: environ(task.Env)}
	for _, arg := range c.args {
		cmd.Args = append(cmd.Args, string(arg))
	}
	var err error
	if cmd.Path, err = findBinary(string(c.command), task); err != nil {
		return nil, err
	}
	if cmd.Dir, err = findWorkDir(string(c.workDir), task.Dir); err != nil {
		return nil, err
	}
	cmd.SysProcAttr, err = processAttributes(task)
	return cmd, err
}

// environ never returns nil, which would give the task the agent's environment.
func environ(env map[string]string) []string {
	list := make([]string, 0, len(env))
	for name, value := range env {
		list = append(list, name+"="+value)
	}
	slices.Sort(list)
	return list
}

func findWorkDir(dir, taskDir string) (string, error) {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(taskDir, dir)
	}
	// Starting the process would blame a missing folder on the binary.
	info, err := os.Stat(dir)
	if err != nil {
		return "", fmt.Errorf("work_dir: %w", err)
	}
	if !info.IsDir() {
		return "", fmt.Errorf("work_dir: %s is not a folder", dir)
	}
	return dir, nil
}
