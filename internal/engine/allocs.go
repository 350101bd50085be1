package engine

import (
	"slices"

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
	node, err := e.state.Authenticate(r.auth)
	if err != nil {
		return structs.Receipt{}, err
	}
	fresh, failed, err := e.sift(r)
	if err != nil || fresh == nil {
		return e.write(nil), err
	}
	commands := []state.Command{state.ReportAllocs{Reports: fresh}}
	if node.Status == structs.NodeDisconnected { // A report is as good as a heartbeat.
		e.heartbeats.Heard(e.clock, node.ID)
		commands = append(commands, state.SetNodeState{ID: node.ID, Status: structs.NodeInitializing, Ineligible: node.Ineligible})
	}
	return e.write(e.evalsFor(failed, structs.TriggerAllocFailure, node.ID), commands...), nil
}

// sift drops the reports that come too late, and finds the jobs that may owe a replacement.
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
		if report.JobVersion != nil && *report.JobVersion != alloc.Job.Version && report.Status != structs.ClientFailed {
			report.Health = structs.HealthUnset
		}
		fresh = append(fresh, heedFallback(alloc, report))
		if alloc.Live() && (report.Status == structs.ClientLost || report.Status == structs.ClientFailed && !alloc.Job.Type.PerNode()) {
			failed = append(failed, alloc.Job)
		}
	}
	return fresh, failed, nil
}

// heedFallback keeps a verdict final, and an allocation that fell back unhealthy whatever it runs now.
func heedFallback(alloc *structs.Allocation, report structs.AllocReport) structs.AllocReport {
	if known := alloc.Fallback; known != nil && report.Fallback != nil && known.Verdict != report.Fallback.Verdict &&
		(known.Verdict == structs.FallbackReady || known.Verdict == structs.FallbackRestored) {
		report.Fallback = nil
	}
	if alloc.FellBack() || report.Fallback != nil && report.Fallback.Verdict == structs.FallbackRestored {
		report.Health = structs.Unhealthy
	}
	return report
}

// StopAllocation stops an allocation, and has it replaced.
func (e *Engine) StopAllocation(id string, options structs.StopAllocationOptions) (structs.Receipt, error) {
	alloc := e.state.Allocation(id)
	if alloc == nil {
		return structs.Receipt{}, structs.ErrNotFound.Withf("allocation %q not found", id)
	}
	var commands []state.Command
	if options.NoShutdownDelay {
		commands = waiveShutdownDelay(alloc)
	}
	if alloc.Live() {
		commands = append(commands, state.WishAllocs{IDs: []string{id}, Wish: structs.WishMigrate})
	}
	return e.write([]structs.Evaluation{e.newEval(alloc.Job, structs.TriggerAllocStop, 0)}, commands...), nil
}

// waiveShutdownDelay includes the allocations that are stopping already, as they may be in their delay.
func waiveShutdownDelay(allocs ...*structs.Allocation) []state.Command {
	unfinished := slices.DeleteFunc(slices.Clone(allocs), (*structs.Allocation).Finished)
	if len(unfinished) == 0 {
		return nil
	}
	return []state.Command{state.WaiveShutdownDelay{IDs: idsOf(unfinished)}}
}

func idsOf(allocs []*structs.Allocation) (ids []string) {
	for _, alloc := range allocs {
		ids = append(ids, alloc.ID)
	}
	return ids
}

func jobsOf(allocs []*structs.Allocation) (jobs []*structs.Job) {
	for _, alloc := range allocs {
		jobs = append(jobs, alloc.Job)
	}
	return jobs
}
