package runner

import "github.com/drover-sched/drover/structs"

var descriptions = map[structs.ClientStatus]string{
	structs.ClientPending:  "No tasks are running",
	structs.ClientRunning:  "Tasks are running",
	structs.ClientComplete: "All tasks have completed",
	structs.ClientFailed:   "Failed tasks",
	structs.ClientLost:     "The node has no trace of the allocation",
}

// Report returns the allocation's present state, numbered after every earlier
// report, or false if the server already has its last word. A resumed runner
// has no number to go on from until the server has listed it.
func (r *Runner) Report() (structs.AllocReport, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seq = max(r.seq, r.alloc.ReportSeq) + 1
	status := r.status()
	return structs.AllocReport{
		ID: r.alloc.ID, Seq: r.seq,
		Status: status, Description: descriptions[status], Tasks: r.taskStates(),
		Health: r.unheardVerdict(), JobVersion: new(r.assigned().Job.Version), Endpoints: r.services.Endpoints(),
		Fallback: r.fallbackStatus(),
	}, r.confirmed.isSet() && !r.alloc.Finished() && !r.left()
}

// Status returns the status that a report would give.
func (r *Runner) Status() structs.ClientStatus {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.status()
}

// serverIsBehind reports whether the server's record lacks something that only
// another report can give it, as the last was dropped or forgotten. r.mu is held.
func (r *Runner) serverIsBehind() bool {
	return !r.alloc.Finished() &&
		(r.alloc.Client == structs.ClientUnknown || r.final != "" || r.unheardVerdict() != structs.HealthUnset || r.verdictIsUnheard())
}

// status is pending while the allocation has tasks to start and none running,
// as it has between restarts.
func (r *Runner) status() structs.ClientStatus {
	if r.final != "" {
		return r.final
	}
	if r.alloc.Finished() && r.Ended() {
		return r.alloc.Client
	}
	if r.betweenVersions() {
		return structs.ClientRunning
	}
	waiting, begun := false, false
	for _, t := range r.tasks {
		if t.state.Phase == structs.TaskRunning {
			return structs.ClientRunning
		}
		waiting = waiting || t.state.Phase == structs.TaskPending && !t.isPoststop()
		begun = begun || !t.state.StartedAt.IsZero()
	}
	if begun && !waiting {
		return structs.ClientRunning // its last task has only just ended
	}
	return structs.ClientPending
}

func (r *Runner) taskStates() map[string]structs.TaskState {
	states := make(map[string]structs.TaskState, len(r.tasks))
	for _, t := range r.tasks {
		states[t.name] = t.state.TaskState
	}
	return states
}
