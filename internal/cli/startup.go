package cli

import (
	"fmt"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/words"
)

// startup judges how far a job has come since an evaluation.
type startup struct {
	job   *api.Job
	since uint64 // the index at which the evaluation was created
}

// progress sorts the allocations that matter to a startup.
type progress struct {
	waiting, running, complete, failed []*api.AllocationListStub
	failedBefore                       []*api.AllocationListStub // of this version, and not replaced
	fresh                              bool                      // some that run are new
	ranBefore                          bool                      // some had completed already
}

func (st startup) assess(allocs []*api.AllocationListStub) (p progress) {
	for _, alloc := range allocs {
		isNew, wanted := alloc.CreateIndex >= st.since, alloc.DesiredStatus == api.AllocDesiredStatusRun
		switch {
		case !isNew && (!wanted || hasEnded(alloc) || alloc.ClientStatus == api.AllocClientStatusUnknown && alloc.NextAllocation != ""):
			p.ranBefore = p.ranBefore || wanted && alloc.ClientStatus == api.AllocClientStatusComplete
			if wanted && alloc.ClientStatus == api.AllocClientStatusFailed && alloc.NextAllocation == "" && alloc.JobVersion == valueOf(st.job.Version) {
				p.failedBefore = append(p.failedBefore, alloc)
			}
		case alloc.ClientStatus == api.AllocClientStatusComplete && wanted:
			p.complete = append(p.complete, alloc)
		case alloc.ClientStatus == api.AllocClientStatusFailed || failingTask(alloc) != "":
			p.failed = append(p.failed, alloc)
		case !wanted && alloc.NextAllocation != "": // its replacement is followed instead
		case !wanted || hasEnded(alloc) || alloc.ClientStatus == api.AllocClientStatusUnknown:
			p.failed = append(p.failed, alloc)
		case st.hasStarted(alloc):
			p.running, p.fresh = append(p.running, alloc), p.fresh || isNew
		default:
			p.waiting = append(p.waiting, alloc)
		}
	}
	return p
}

// hasStarted looks at the tasks, as an allocation is running from its first prestart task on.
func (st startup) hasStarted(alloc *api.AllocationListStub) bool {
	for _, task := range valueOf(st.job.LookupTaskGroup(alloc.TaskGroup)).Tasks {
		runsLast := valueOf(task.Lifecycle).Hook == api.TaskLifecycleHookPoststop
		if valueOf(alloc.TaskStates[task.Name]).State == taskPending && !runsLast {
			return false
		}
	}
	return alloc.ClientStatus == api.AllocClientStatusRunning
}

const taskPending = "pending"

func hasEnded(alloc *api.AllocationListStub) bool {
	return slices.Contains([]string{api.AllocClientStatusComplete, api.AllocClientStatusFailed, api.AllocClientStatusLost}, alloc.ClientStatus)
}

// failingTask names a task that has failed or is waiting to be restarted, if there is one.
func failingTask(alloc *api.AllocationListStub) string {
	for _, name := range sortedKeys(alloc.TaskStates) {
		if task := valueOf(alloc.TaskStates[name]); task.Failed || task.Restarts > 0 && task.State == taskPending {
			return name
		}
	}
	return ""
}

// idle reports whether the evaluation started nothing, and nothing runs from before it.
func (p progress) idle() bool {
	return len(p.waiting)+len(p.running)+len(p.complete)+len(p.failed) == 0
}

func (p progress) outcome() string {
	switch running, complete := len(p.running), len(p.complete); {
	case running == 0 && complete == 0 && p.ranBefore:
		return "has already completed; to run it again, change it or stop it first"
	case running == 0 && complete == 0:
		return "has nothing to run"
	case running == 0:
		return "is complete: " + words.Count(complete, "allocation")
	case complete == 0:
		return "is running: " + words.Count(running, "allocation")
	default:
		return fmt.Sprintf("is running: %s, and %d complete", words.Count(running, "allocation"), complete)
	}
}
