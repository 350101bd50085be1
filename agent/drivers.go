package agent

import (
	"fmt"
	"slices"

	"github.com/drover-sched/drover/agent/internal/driver"
	"github.com/drover-sched/drover/agent/internal/rawexec"
	"github.com/drover-sched/drover/agent/internal/runner"
	"github.com/drover-sched/drover/structs"
)

func builtinDrivers(cfg Config) map[string]driver.Driver {
	return map[string]driver.Driver{rawexec.Name: rawexec.Driver{Enabled: cfg.EnableRawExec}}
}

// CheckDrivers warns of each task whose driver this package does not have, or
// whose config its driver would refuse. They are only warnings because other
// kinds of node bring drivers of their own.
func CheckDrivers(job *structs.Job) []structs.Problem {
	drivers := builtinDrivers(Config{})
	var problems []structs.Problem
	for _, group := range job.Groups {
		if group == nil {
			continue
		}
		for _, task := range group.Tasks {
			if task == nil || task.Driver == "" {
				continue // validation refuses these
			}
			place := []string{fmt.Sprintf("group %q", group.Name), fmt.Sprintf("task %q", task.Name)}
			for _, problem := range runner.CheckTask(drivers, task) {
				problem.Field = slices.Concat(place, problem.Field)
				problems = append(problems, problem)
			}
		}
	}
	return problems
}
