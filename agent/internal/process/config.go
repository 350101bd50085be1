// Package process has the two drivers that run a program of the machine: raw_exec,
// which does not isolate it, and exec, which does. Both leave it to a shim.
package process

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/drover-sched/drover/agent/internal/driverconfig"
	"github.com/drover-sched/drover/structs"
)

// What tasks call the drivers.
const (
	RawExecName = "raw_exec"
	ExecName    = "exec"
)

// program is the part of a task's config that the drivers share.
type program struct {
	command driverconfig.Text
	args    []driverconfig.Text
	workDir driverconfig.Text
}

func (p *program) decode(config json.RawMessage, more ...driverconfig.Key) []structs.Problem {
	return driverconfig.Decode(config, append([]driverconfig.Key{
		{Name: "command", Into: &p.command, Want: "a string", Required: true},
		{Name: "args", Into: &p.args, Want: "a list of strings"},
		{Name: "work_dir", Into: &p.workDir, Want: "a string"},
	}, more...)...)
}

func (p *program) argv() []string {
	argv := []string{string(p.command)}
	for _, arg := range p.args {
		argv = append(argv, string(arg))
	}
	return argv
}

func problem(key, message string) structs.Problem {
	return structs.Problem{Field: []string{key}, Message: message}
}

func firstProblem(problems []structs.Problem) error {
	if len(problems) == 0 {
		return nil
	}
	return errors.New(problems[0].String())
}

func environ(env map[string]string) []string {
	var list []string
	for name, value := range env {
		list = append(list, name+"="+value)
	}
	slices.Sort(list)
	return list
}
