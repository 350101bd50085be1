package agent

import (
	"fmt"
	"slices"
	"sync"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/runner"
	"github.com/drover-sched/drover/structs"
)

// builtinDrivers are used only to check tasks' configs. They never touch the
// machine, so they need no folder and no Close.
var builtinDrivers = sync.OnceValue(func() map[string]driver.Driver {
	drivers, _ := makeDrivers(Config{Exec: &ExecConfig{}, Docker: &DockerConfig{}, Podman: &DockerConfig{}}, "")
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
