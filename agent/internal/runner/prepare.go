package runner

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover-sched/drover/agent/internal/driver"
	"github.com/drover-sched/drover/structs"
)

// prepare checks every task before any starts, builds the folders, and reports
// whether the allocation can run.
func (r *Runner) prepare() bool {
	group := r.group()
	for _, t := range r.tasks {
		if lacking := unsupported(group, t.spec()); len(lacking) > 0 {
			t.fail(eventSetupFailure, "This node's agent does not support "+strings.Join(lacking, ", "))
		} else if err := r.checkConfig(t.spec()); err != nil {
			t.fail(eventFailedValidation, err.Error())
		}
	}
	if r.halted.Err() != nil {
		return false
	}
	err := r.dir.Build(group.Tasks)
	if err == nil {
		err = r.writePayload(group.Tasks)
	}
	if err == nil {
		err = r.recordStart()
	}
	for _, t := range r.tasks {
		t.note(eventTaskSetup, "Building Task Directory")
		if err != nil {
			t.fail(eventSetupFailure, err.Error())
		}
	}
	return err == nil
}

// writePayload gives a dispatch's payload, if it has one, to the tasks that ask for it.
func (r *Runner) writePayload(tasks []*structs.Task) error {
	origin := r.Alloc().Job.Origin
	if origin == nil || len(origin.Payload) == 0 {
		return nil
	}
	for _, task := range tasks {
		if task.PayloadFile == "" {
			continue
		}
		if err := r.dir.WriteLocal(task.Name, task.PayloadFile, origin.Payload); err != nil {
			return fmt.Errorf("writing the dispatch payload of task %q: %w", task.Name, err)
		}
	}
	return nil
}

// unsupported names what a task needs and would otherwise run without.
func unsupported(group *structs.Group, task *structs.Task) []string {
	var lacking []string
	if mode := group.Network.Mode; mode != "" && mode != "host" {
		lacking = append(lacking, fmt.Sprintf("network mode %q", mode))
	}
	if len(task.Templates) > 0 {
		lacking = append(lacking, "template blocks")
	}
	if len(task.Artifacts) > 0 {
		lacking = append(lacking, "artifact blocks")
	}
	if len(task.VolumeMounts) > 0 {
		lacking = append(lacking, "volume_mount blocks")
	}
	return lacking
}

func (r *Runner) checkConfig(task *structs.Task) error {
	var faults []string
	for _, problem := range CheckTask(r.cfg.Drivers, task) {
		faults = append(faults, problem.String())
	}
	if len(faults) == 0 {
		return nil
	}
	return errors.New(strings.Join(faults, "; "))
}

// CheckTask finds the faults in a task's choice of driver and in its config.
func CheckTask(drivers map[string]driver.Driver, task *structs.Task) []structs.Problem {
	chosen, known := drivers[task.Driver]
	if !known {
		hint := driver.Hint(task.Driver, slices.Sorted(maps.Keys(drivers)))
		return []structs.Problem{{
			Field:   []string{"driver"},
			Message: fmt.Sprintf("drover's agent has no driver %q%s", task.Driver, hint),
		}}
	}
	problems := chosen.Check(task.Config)
	for i := range problems {
		problems[i].Field = slices.Insert(problems[i].Field, 0, "config")
	}
	return problems
}
