package runner

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/artifact"
	"github.com/drover-sched/drover/agent/internal/driverconfig"
	"github.com/drover-sched/drover/agent/internal/templates"
	"github.com/drover-sched/drover/structs"
)

const buildingFolders = "Building Task Directory"

// prepare checks every task before any starts, builds the folders, and reports
// whether the allocation can run.
func (r *Runner) prepare(previous []*Runner) bool {
	group := r.group()
	if r.checkTasks(); r.halted.Err() != nil {
		return false
	}
	err := r.dir.Build(group.Tasks)
	if err == nil {
		r.inherit(previous)
		err = r.writePayload(group.Tasks)
	}
	for _, t := range r.tasks {
		t.note(eventTaskSetup, buildingFolders)
		if err != nil {
			t.fail(eventSetupFailure, err.Error())
		}
	}
	return err == nil
}

func (r *Runner) checkTasks() {
	for _, t := range r.tasks {
		if problems := checkDriver(r.cfg.Drivers, t.spec()); len(problems) > 0 {
			t.fail(eventFailedValidation, joined(problems).Error())
		}
	}
}

func isSticky(group *structs.Group) bool { return group.Disk.Sticky || group.Disk.Migrate }

// inherit takes over a sticky disk, passing over predecessors that ended before
// they took it. It is ephemeral all the same, so the tasks run whether or not that works.
func (r *Runner) inherit(predecessors []*Runner) {
	group := r.group()
	if !isSticky(group) || r.Alloc().Previous == "" {
		return
	}
	message := "Starting with an empty disk, as the previous allocation's is not on this node, or is still in use"
	holder := slices.IndexFunc(predecessors, func(p *Runner) bool { return !p.Ended() || p.dir.Exists() })
	if holder >= 0 && predecessors[holder].Ended() {
		previous := predecessors[holder]
		message = "Took over the disk of the previous allocation, " + previous.dir.ID()
		if err := r.dir.Inherit(previous.dir, group.Tasks); err != nil {
			message = "Cannot take over all of the previous allocation's disk: " + err.Error()
		}
	}
	for _, t := range r.tasks {
		t.note(eventTaskSetup, message)
	}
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

func joined(problems []structs.Problem) error {
	var faults []string
	for _, problem := range problems {
		faults = append(faults, problem.String())
	}
	return errors.New(strings.Join(faults, "; "))
}

// CheckTask finds what would keep a task from starting on a node with these drivers.
func CheckTask(drivers map[string]driver.Driver, task *structs.Task) []structs.Problem {
	problems := checkDriver(drivers, task)
	for i, template := range task.Templates {
		problems = append(problems, within(fmt.Sprintf("template %d", i+1), templates.Check(template))...)
	}
	for i, asked := range task.Artifacts {
		problems = append(problems, within(fmt.Sprintf("artifact %d", i+1), artifact.Check(asked))...)
	}
	return problems
}

func checkDriver(drivers map[string]driver.Driver, task *structs.Task) []structs.Problem {
	chosen, known := drivers[task.Driver]
	if !known {
		hint := driverconfig.Hint(task.Driver, slices.Sorted(maps.Keys(drivers)))
		return within("driver", []structs.Problem{{Message: fmt.Sprintf("drover's agent has no driver %q%s", task.Driver, hint)}})
	}
	problems := within("config", chosen.Check(task.Config))
	if _, confines := chosen.(driver.Confiner); !confines && len(task.VolumeMounts) > 0 {
		problems = append(problems, structs.Problem{
			Field:   []string{"volume_mount"},
			Message: fmt.Sprintf("the driver %q has no root of its own to mount a volume in; use the volume's path on the node, or exec or docker", task.Driver),
		})
	}
	return problems
}

func within(block string, problems []structs.Problem) []structs.Problem {
	for i := range problems {
		problems[i].Field = slices.Insert(problems[i].Field, 0, block)
	}
	return problems
}
