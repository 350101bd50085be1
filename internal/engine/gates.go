package engine

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/drover-sched/drover/internal/dependency"
	"github.com/drover-sched/drover/internal/pqueue"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// gateIndex finds the jobs that wait for others. A dependency is marked as met in
// the commit that meets it, so that it stays met whatever becomes of the other job.
type gateIndex struct {
	watches  map[structs.JobKey]*watch           // by the job that is waited for
	watching map[structs.JobKey][]structs.JobKey // by the job that waits
	timeouts pqueue.Timers[structs.JobKey]
}

// watch judges one job once for all that wait for it.
type watch struct {
	verdicts map[structs.Milestone]dependency.Verdict
	waiters  map[structs.JobKey]bool
}

// gateFor returns the gate of a job as it is submitted, or nil if it needs none.
// Only a job that runs nothing is held back.
func (e *Engine) gateFor(job *structs.Job) *structs.Gate {
	old, current := e.state.Gate(job.Key()), e.state.Job(job.Key())
	if job.IsParent() || job.Stop || old == nil && len(job.DependsOn) == 0 && e.capOf(job) == 0 {
		return old
	}
	var gate structs.Gate
	if old != nil {
		gate = *old
	}
	starts := job != current && !slices.ContainsFunc(e.state.JobAllocations(job.Key()), func(a *structs.Allocation) bool {
		return a.Live() && a.Job.CreateIndex == job.CreateIndex && a.Job.Version >= job.StartVersion
	})
	if starts || gate.Shut {
		gate.Shut, gate.Since = true, e.now
	}
	gate.Queued = gate.Queued || starts && e.capOf(job) > 0
	return &gate
}

// latched returns a gate with the dependencies that are now met, and those that are not.
func (e *Engine) latched(job *structs.Job, gate structs.Gate) (_ structs.Gate, unmet []structs.Dependency) {
	if !gate.Shut {
		return gate, nil
	}
	for _, d := range job.DependsOn {
		switch met := (structs.Dependency{Job: d.Job, Until: d.Until}); {
		case slices.Contains(gate.Met, met):
		case !e.timedOut(gate, d) && e.verdictOn(job, d).Met:
			gate.Met = append(slices.Clip(gate.Met), met)
		default:
			unmet = append(unmet, d)
		}
	}
	gate.Shut = unmet != nil
	return gate, unmet
}

func (e *Engine) timedOut(gate structs.Gate, d structs.Dependency) bool {
	return d.Timeout > 0 && !gate.Since.Add(d.Timeout).After(e.now)
}

func targetOf(job *structs.Job, d structs.Dependency) structs.JobKey {
	return structs.JobKey{Namespace: job.Namespace, ID: d.Job}
}

func (e *Engine) verdictOn(job *structs.Job, d structs.Dependency) dependency.Verdict {
	if w := e.gates.watches[targetOf(job, d)]; w != nil {
		if verdict, known := w.verdicts[d.Until]; known {
			return verdict
		}
	}
	return dependency.Check(e.state, targetOf(job, d), d.Until)
}

// blockOn returns what keeps a job, or a proposed version of it, from starting, or nil.
func (e *Engine) blockOn(job *structs.Job) *scheduler.Block {
	if job == nil {
		return nil
	}
	gate := e.state.Gate(job.Key())
	if job != e.state.Job(job.Key()) {
		gate = e.gateFor(job)
	}
	if gate == nil {
		return nil
	}
	if _, unmet := e.latched(job, *gate); unmet != nil {
		block := &scheduler.Block{Cause: structs.WaitDependency, Why: e.whyUnmet(job, *gate, unmet)}
		if slices.ContainsFunc(unmet, func(d structs.Dependency) bool { return e.timedOut(*gate, d) }) {
			block.Cause = structs.WaitTimedOut
		}
		return block
	}
	if gate.Queued {
		return &scheduler.Block{Cause: structs.WaitConcurrency, Why: fmt.Sprintf("waits for a turn under the max_concurrent of job %q", job.Origin.ParentID)}
	}
	return nil
}

// whyUnmet names the first few, and those that have failed before the rest.
func (e *Engine) whyUnmet(job *structs.Job, gate structs.Gate, unmet []structs.Dependency) string {
	var failed, awaited []string
	for _, d := range unmet {
		switch verdict := e.verdictOn(job, d); {
		case e.timedOut(gate, d):
			failed = append(failed, fmt.Sprintf("dependency %q timed out: it was not %s within %s; run this job again to wait anew", d.Job, d.Until, d.Timeout))
		case verdict.Failed:
			failed = append(failed, fmt.Sprintf("dependency %q failed: %s", d.Job, verdict.Why))
		default:
			awaited = append(awaited, fmt.Sprintf("waits for dependency %q to be %s: %s", d.Job, d.Until, verdict.Why))
		}
	}
	return strings.Join(append(failed, awaited...)[:min(len(unmet), 3)], "; ")
}

// stepGate brings a job's gate level with its dependencies, and has its blocked evaluation say so.
func (e *Engine) stepGate(key structs.JobKey) {
	if job, gate := e.state.Job(key), e.state.Gate(key); job != nil && gate != nil && !job.Stop {
		if next, _ := e.latched(job, *gate); !reflect.DeepEqual(&next, gate) {
			e.write(nil, state.SetGate{Job: key, Gate: next})
		}
		e.broker.Wake(key)
	}
	e.indexGate(key)
	e.stepFamily(key)
}

func (e *Engine) indexGate(key structs.JobKey) {
	var targets []structs.JobKey
	var timeout time.Time
	if job, gate := e.state.Job(key), e.state.Gate(key); job != nil && gate != nil && !job.Stop {
		_, unmet := e.latched(job, *gate)
		for _, d := range unmet {
			if targets = append(targets, targetOf(job, d)); d.Timeout > 0 && !e.timedOut(*gate, d) {
				timeout = pqueue.Earliest(timeout, gate.Since.Add(d.Timeout))
			}
			e.watch(job, d)
		}
	}
	for _, target := range e.gates.watching[key] {
		if w := e.gates.watches[target]; !slices.Contains(targets, target) {
			if delete(w.waiters, key); len(w.waiters) == 0 {
				delete(e.gates.watches, target)
			}
		}
	}
	if e.gates.watching[key] = targets; targets == nil {
		delete(e.gates.watching, key)
	}
	e.gates.timeouts.SetOrRemove(key, timeout)
}

func (e *Engine) watch(job *structs.Job, d structs.Dependency) {
	verdict, w := e.verdictOn(job, d), e.gates.watches[targetOf(job, d)]
	if w == nil {
		w = &watch{map[structs.Milestone]dependency.Verdict{}, map[structs.JobKey]bool{}}
		e.gates.watches[targetOf(job, d)] = w
	}
	w.verdicts[d.Until], w.waiters[job.Key()] = verdict, true
}

// noteJob puts a job that has changed on the agenda, if anything waits on it.
func (e *Engine) noteJob(key structs.JobKey) {
	if _, member := e.families.parents[key]; member || e.gates.watches[key] != nil {
		e.agenda.jobs = append(e.agenda.jobs, key)
	}
}

// stepWatch returns the jobs that wait for one whose standing has changed, in order.
func (e *Engine) stepWatch(key structs.JobKey) []structs.JobKey {
	w := e.gates.watches[key]
	if w == nil {
		return nil
	}
	changed := false
	for until, was := range w.verdicts {
		w.verdicts[until] = dependency.Check(e.state, key, until)
		changed = changed || w.verdicts[until] != was
	}
	if !changed {
		return nil
	}
	return slices.SortedFunc(maps.Keys(w.waiters), structs.JobKey.Compare)
}

// stepGates deals with jobs that have changed, and then with gates.
func (e *Engine) stepGates(jobs, gates []structs.JobKey) {
	for _, key := range jobs {
		gates = append(gates, e.stepWatch(key)...)
		e.stepFamily(key)
	}
	for _, key := range distinct(gates) {
		e.stepGate(key)
	}
}
