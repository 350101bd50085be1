package process

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/driverconfig"
	"github.com/drover-sched/drover/agent/internal/shim"
	"github.com/drover-sched/drover/structs"
)

// RawExec is the raw_exec driver. Its zero value starts nothing.
type RawExec struct {
	Enabled bool
}

type rawConfig struct {
	program
	oomScoreAdj int
	deniedEnv   []string
}

func parseRawConfig(raw json.RawMessage) (rawConfig, []structs.Problem) {
	var c rawConfig
	var score json.Number // which may be written as a string
	problems := c.decode(raw,
		driverconfig.Key{Name: "oom_score_adj", Into: &score, Want: "a number"},
		driverconfig.Key{Name: "denied_envvars", Into: &c.deniedEnv, Want: "a list of strings"},
	)
	if score != "" {
		n, err := score.Int64()
		if c.oomScoreAdj = int(n); err != nil || n < 0 || n > 1000 {
			problems = append(problems, problem("oom_score_adj", "must be a whole number from 0 to 1000"))
		}
	}
	for _, pattern := range c.deniedEnv {
		if _, err := path.Match(pattern, ""); err != nil {
			problems = append(problems, problem("denied_envvars", fmt.Sprintf("%q is not a name, or a pattern such as AWS_*", pattern)))
		}
	}
	return c, problems
}

func (c rawConfig) denies(variable, _ string) bool {
	return slices.ContainsFunc(c.deniedEnv, func(pattern string) bool {
		matches, _ := path.Match(pattern, variable)
		return matches
	})
}

// Status implements [driver.Driver].
func (d RawExec) Status(context.Context) structs.DriverStatus {
	if !d.Enabled {
		return structs.DriverStatus{Description: "disabled"}
	}
	return statusOf(checkSystem())
}

func statusOf(obstacle error) structs.DriverStatus {
	if obstacle != nil {
		return structs.DriverStatus{Description: obstacle.Error()}
	}
	return structs.DriverStatus{Detected: true, Healthy: true, Description: "Healthy"}
}

// Check implements [driver.Driver].
func (RawExec) Check(config json.RawMessage) []structs.Problem {
	_, problems := parseRawConfig(config)
	return problems
}

// Start implements [driver.Driver].
func (d RawExec) Start(ctx context.Context, task driver.Task) (driver.Handle, error) {
	if !d.Enabled {
		return nil, errors.New("raw_exec is disabled on this node")
	}
	c, problems := parseRawConfig(task.Config)
	if err := errors.Join(checkSystem(), firstProblem(problems)); err != nil {
		return nil, err
	}
	env := maps.Clone(task.Env)
	maps.DeleteFunc(env, c.denies)
	spec := shim.Spec{
		Args: c.argv(), Env: environ(env), OOMScoreAdj: c.oomScoreAdj,
		TaskDir: task.Dirs.Task, LocalDir: task.Dirs.Local, WorkDir: string(c.workDir),
	}
	var err error
	if spec.Network, err = networkOf(task); err != nil {
		return nil, err
	}
	if task.User != "" {
		if spec.User, err = prepareUser(task.User, task.Dirs); err != nil {
			return nil, err
		}
	}
	return start(ctx, task, spec)
}

// Attach implements [driver.Driver]. It works even if the driver has been disabled since.
func (RawExec) Attach(ctx context.Context, task driver.Task) (driver.Handle, error) {
	return attach(ctx, task)
}

func networkOf(task driver.Task) (string, error) {
	switch {
	case task.Network == nil:
		return "", nil
	case task.Network.Namespace == "":
		return "", fmt.Errorf("the allocation's network, made by %s, cannot be joined by tasks of other drivers", task.Network.Driver)
	case os.Geteuid() != 0:
		return "", errors.New("joining the allocation's network needs an agent that runs as root")
	}
	return task.Network.Namespace, nil
}
