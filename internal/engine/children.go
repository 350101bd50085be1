package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/periodic"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// dispatchToken identifies the dispatches that are repeats of each other.
type dispatchToken struct {
	parent uint64 // its CreateIndex
	token  string
}

func tokenOf(job *structs.Job) (dispatchToken, bool) {
	if job == nil || job.Origin == nil || job.Origin.IdempotencyToken == "" {
		return dispatchToken{}, false
	}
	return dispatchToken{job.Origin.ParentIndex, job.Origin.IdempotencyToken}, true
}

// DispatchJob starts a child of a parameterized job.
func (e *Engine) DispatchJob(req structs.DispatchRequest) (structs.Receipt, error) {
	parent, err := e.job(req.Job)
	if err != nil {
		return structs.Receipt{}, err
	}
	if parent.Parameterized == nil {
		return structs.Receipt{}, structs.ErrConflict.Withf("job %q is not parameterized, so it cannot be dispatched", parent.ID)
	}
	if id, repeat := e.tokens[dispatchToken{parent.CreateIndex, req.IdempotencyToken}]; repeat {
		return structs.Receipt{Index: e.Index(), ChildID: id}, nil
	}
	if err := cmp.Or(req.Validate(parent.Parameterized), checkNotStopped(parent), e.checkJobsAccepted()); err != nil {
		return structs.Receipt{}, err
	}
	child := e.newChild(parent, func(int) string {
		return fmt.Sprintf("dispatch-%s%d-%s", withDash(req.IDPrefix), e.now.Unix(), e.config.IDs.New()[:8])
	})
	child.Parameterized, child.Priority = nil, cmp.Or(req.Priority, parent.Priority)
	child.Origin.Dispatched, child.Origin.IdempotencyToken = true, req.IdempotencyToken
	child.Origin.Payload = append([]byte(nil), req.Payload...)
	if len(req.Meta) > 0 {
		child.Meta, child.Origin.MetaKeys = maps.Clone(req.Meta), slices.Sorted(maps.Keys(req.Meta))
		for key, value := range parent.Meta {
			if _, given := req.Meta[key]; !given {
				child.Meta[key] = value
			}
		}
	}
	return e.putChild(child, structs.TriggerJobRegister), nil
}

func withDash(prefix string) string {
	if prefix == "" {
		return ""
	}
	return prefix + "-"
}

func checkNotStopped(parent *structs.Job) error {
	if parent.Stop {
		return structs.ErrConflict.Withf("job %q is stopped: run it again first", parent.ID)
	}
	return nil
}

// newChild copies a parent under the first free ID. The child's version says
// which of its parent's it is a copy of.
func (e *Engine) newChild(parent *structs.Job, suffix func(attempt int) string) *structs.Job {
	child := e.nextVersion(nil, parent)
	for attempt := 0; e.state.Job(child.Key()) != nil; attempt++ {
		child.ID = parent.ID + "/" + suffix(attempt)
	}
	child.Name, child.Version, child.Origin = child.ID, parent.Version, &structs.Origin{ParentID: parent.ID, ParentIndex: parent.CreateIndex}
	return child
}

func (e *Engine) putChild(child *structs.Job, trigger structs.Trigger, with ...state.Command) structs.Receipt {
	receipt := e.writeJob(state.PutJob{Job: child}, e.newEval(child, trigger, 0), with)
	receipt.ChildID = child.ID
	return receipt
}

// LaunchJob starts a child of a periodic job now, whatever its schedule and its other children.
func (e *Engine) LaunchJob(key structs.JobKey) (structs.Receipt, error) {
	parent, err := e.job(key)
	switch {
	case err != nil:
	case parent.Periodic == nil || parent.Parameterized != nil:
		err = structs.ErrConflict.Withf("job %q has no schedule of its own, so it cannot be launched", parent.ID)
	case parent.Periodic.Disabled:
		err = structs.ErrConflict.Withf("job %q has its periodic block disabled", parent.ID)
	default:
		err = checkNotStopped(parent)
	}
	if err != nil {
		return structs.Receipt{}, err
	}
	return e.launch(parent, e.now), nil
}

func (e *Engine) launch(parent *structs.Job, at time.Time, with ...state.Command) structs.Receipt {
	child := e.newChild(parent, func(attempt int) string { return fmt.Sprintf("periodic-%d", at.Unix()+int64(attempt)) })
	child.Periodic = nil
	if parent.Origin != nil { // It was dispatched, and its children do the work.
		child.Origin.Payload, child.Origin.MetaKeys = parent.Origin.Payload, parent.Origin.MetaKeys
	}
	return e.putChild(child, structs.TriggerPeriodic, with...)
}

// nextLaunch returns the zero time for a job, which may be nil, that is not on a schedule.
func (e *Engine) nextLaunch(job *structs.Job) time.Time {
	if job == nil || job.Stop || job.Periodic == nil || job.Parameterized != nil || e.config.NoLaunches {
		return time.Time{}
	}
	return periodic.Next(job.Periodic, slices.MaxFunc([]time.Time{job.SubmitTime, e.state.Launched(job.Key())}, time.Time.Compare))
}

// launchDue starts one child, however many launches were missed for want of a leader.
func (e *Engine) launchDue(key structs.JobKey) {
	parent, served := e.state.Job(key), state.SetLaunched{Job: key, Time: e.now}
	if parent.Periodic.ProhibitOverlap && e.hasActiveChild(key) {
		e.config.Logger.Info("launch skipped, as an earlier one has yet to end", "job", key.ID, "namespace", key.Namespace)
		e.write(nil, served)
	} else {
		e.launch(parent, e.nextLaunch(parent), served)
	}
	e.launches.SetOrRemove(key, e.nextLaunch(parent))
}

// hasActiveChild counts one that was stopped until its allocations have exited.
func (e *Engine) hasActiveChild(key structs.JobKey) bool {
	for child := range e.queue.Snapshot().Children(key) {
		if !e.isOver(child.Key()) {
			return true
		}
	}
	return false
}
