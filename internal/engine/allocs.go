package engine

import (
	"time"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Reports is a node's reports, valid in themselves. Making it needs no engine.
type Reports struct {
	auth    structs.NodeAuth
	reports []structs.AllocReport
}

// NewReports copies and validates reports.
func NewReports(auth structs.NodeAuth, reports []structs.AllocReport) (*Reports, error) {
	r := &Reports{auth, make([]structs.AllocReport, len(reports))}
	for i := range reports {
		if err := reports[i].Validate(); err != nil {
			return nil, err
		}
		r.reports[i] = *reports[i].Copy()
	}
	return r, nil
}

// ReportAllocations stores what a node says of its own allocations.
func (e *Engine) ReportAllocations(r *Reports) (structs.Receipt, error) {
	if _, err := e.state.Authenticate(r.auth); err != nil {
		return structs.Receipt{}, err
	}
	fresh, failed, err := e.sift(r)
	if err != nil || fresh == nil {
		return e.write(nil), err
	}
	receipt := e.write(e.evalsFor(failed, structs.TriggerAllocFailure, r.auth.ID), state.ReportAllocs{Reports: fresh})
	for _, report := range fresh {
		if report.Status.Finished() {
			e.noteUnaskedExit(e.state.Allocation(report.ID))
		}
	}
	return receipt, nil
}

// sift drops the reports that come too late, and finds the jobs that may owe a reschedule.
func (e *Engine) sift(r *Reports) (fresh []structs.AllocReport, failed []*structs.Job, err error) {
	type progress struct {
		finished bool
		seq      uint64
	}
	soFar := make(map[string]progress, len(r.reports)) // A request may speak of one allocation twice.
	for _, report := range r.reports {
		alloc := e.state.Allocation(report.ID)
		if alloc == nil {
			continue // It was forgotten, which the node will see from its list.
		}
		if alloc.NodeID != r.auth.ID {
			return nil, nil, structs.ErrDenied.Withf("allocation %s is not on node %q", alloc.ID, r.auth.ID)
		}
		p := soFar[alloc.ID]
		if alloc.Finished() || p.finished || report.Seq != 0 && report.Seq <= max(alloc.ReportSeq, p.seq) {
			continue
		}
		soFar[alloc.ID] = progress{report.Status.Finished(), max(p.seq, report.Seq)}
		if report.JobVersion != nil && *report.JobVersion != alloc.Job.Version {
			report.Health = structs.HealthUnset
		}
		fresh = append(fresh, report)
		if report.Status == structs.ClientFailed && alloc.Live() && !alloc.Job.Type.PerNode() {
			failed = append(failed, alloc.Job)
		}
	}
	return fresh, failed, nil
}

// StopAllocation stops an allocation, and has it replaced.
func (e *Engine) StopAllocation(id string) (structs.Receipt, error) {
	alloc := e.state.Allocation(id)
	if alloc == nil {
		return structs.Receipt{}, structs.ErrNotFound.Withf("allocation %q not found", id)
	}
	var commands []state.Command
	if alloc.Live() {
		commands = append(commands, state.WishAllocs{IDs: []string{id}, Wish: structs.WishMigrate})
	}
	return e.write([]structs.Evaluation{e.newEval(alloc.Job, structs.TriggerAllocStop, 0)}, commands...), nil
}

// revisitDelay keeps work that exits at once from being replaced in a tight loop.
const revisitDelay = 30 * time.Second

// exitedUnasked reports whether an allocation that should keep running has
// ended in a way that no reschedule policy covers, and is yet to be replaced.
func (e *Engine) exitedUnasked(alloc *structs.Allocation) bool {
	if alloc == nil || !alloc.Finished() || alloc.Desired != structs.DesiredRun || alloc.Next != "" {
		return false
	}
	job := e.state.Job(alloc.Job.Key())
	return job != nil && !job.Stop &&
		(job.Type == structs.JobTypeSystem || job.Type == structs.JobTypeService && alloc.Client == structs.ClientComplete)
}

// noteUnaskedExit makes sure that the job is evaluated within revisitDelay.
func (e *Engine) noteUnaskedExit(alloc *structs.Allocation) {
	if e.exitedUnasked(alloc) && !e.revisits.Has(alloc.Job.Key()) {
		e.revisits.Set(alloc.Job.Key(), alloc.FinishTime.Add(revisitDelay))
	}
}

func (e *Engine) revisit(key structs.JobKey) {
	for _, alloc := range e.state.JobAllocations(key) {
		if e.exitedUnasked(alloc) {
			e.write(e.evalsFor([]*structs.Job{alloc.Job}, structs.TriggerAllocFailure, alloc.NodeID))
			return
		}
	}
}
