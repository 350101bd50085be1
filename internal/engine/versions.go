package engine

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/internal/deploy"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// nextVersion returns a job as it would be stored by the next change.
func (e *Engine) nextVersion(current, job *structs.Job) *structs.Job {
	next, index := *job, e.Index()+1
	next.JobRevision = structs.JobRevision{CreateIndex: index}
	if current != nil {
		next.JobRevision = current.JobRevision
		if next.Version++; current.Stop {
			next.StartVersion = next.Version
		}
	}
	next.SubmitTime, next.ModifyIndex, next.Rollback = e.now, index, false
	return &next
}

// adjusted returns the next version of a job for a stop or a scale to edit.
// Those leave its tasks, and so its source and its stability, as they are.
func (e *Engine) adjusted(job *structs.Job) state.PutJob {
	return state.PutJob{Job: e.nextVersion(job, job), Source: e.state.JobSource(job.Key(), job.Version), Stable: e.state.JobStable(job.Key())}
}

// restored returns an earlier version of a job as its next.
func (e *Engine) restored(current *structs.Job, earlier structs.JobVersion) state.PutJob {
	put := state.PutJob{Job: e.nextVersion(current, earlier.Job), Source: e.state.JobSource(current.Key(), earlier.Job.Version)}
	put.Job.Rollback = earlier.Stable
	return put
}

// putJob writes an evaluation, with the job if that is a new version, which
// cancels the deployment of the last.
func (e *Engine) putJob(put state.PutJob, eval structs.Evaluation, with ...state.Command) structs.Receipt {
	if key := put.Job.Key(); put.Job != e.state.Job(key) {
		with = append(with, e.cancelDeployment(key, put.Job.Stop)...)
	}
	return e.writeJob(put, eval, with)
}

// writeJob is putJob for a job whose deployment, if it has an active one, the commands end.
func (e *Engine) writeJob(put state.PutJob, eval structs.Evaluation, commands []state.Command) structs.Receipt {
	job := put.Job
	if job != e.state.Job(job.Key()) {
		put.Keep = e.config.JobVersions
		commands = append(commands, put)
	}
	if gate := e.gateFor(job); gate != nil {
		commands, e.agenda.gates = append(commands, state.SetGate{Job: job.Key(), Gate: *gate}), append(e.agenda.gates, job.Key())
	}
	e.noteCap(e.state.Job(job.Key()), job)
	e.noteJob(job.Key())
	receipt := e.write(unlessParent(job, eval), commands...)
	e.react() // in case there was nothing to write
	receipt.JobModifyIndex = job.ModifyIndex
	e.indexJob(job.Key())
	return receipt
}

// unlessParent drops the evaluation of a job that runs nothing itself.
func unlessParent(job *structs.Job, eval structs.Evaluation) []structs.Evaluation {
	if job.IsParent() {
		return nil
	}
	return []structs.Evaluation{eval}
}

func (e *Engine) purgeJob(job *structs.Job, evals []structs.Evaluation, with ...state.Command) structs.Receipt {
	if e.state.Gate(job.Key()) != nil {
		e.agenda.gates = append(e.agenda.gates, job.Key())
	}
	e.noteCap(job, nil)
	e.noteJob(job.Key())
	with = append(with, e.cancelDeployment(job.Key(), true)...)
	receipt := e.write(evals, append(with, state.PurgeJob{Job: job.Key()})...)
	if token, has := tokenOf(job); has {
		delete(e.tokens, token)
	}
	e.indexJob(job.Key())
	return receipt
}

func (e *Engine) cancelDeployment(key structs.JobKey, stopped bool) []state.Command {
	d := e.state.LatestDeployment(key)
	if !d.Active() {
		return nil
	}
	outcome := deploy.Superseded
	if stopped {
		outcome = deploy.JobStopped
	}
	return []state.Command{state.SetDeploymentStatus{ID: d.ID, Status: structs.DeploymentCancelled, Outcome: outcome}}
}

// indexJob files a job as it now is in the engine's own lists.
func (e *Engine) indexJob(key structs.JobKey) {
	job := e.state.Job(key)
	e.launches.SetOrRemove(key, e.nextLaunch(job))
	e.dependencies.Set(key, job)
	if token, has := tokenOf(job); has {
		e.tokens[token] = job.ID
	}
	wanted := job != nil && job.Type.PerNode() && !job.Stop && !job.IsParent()
	switch i, listed := slices.BinarySearchFunc(e.perNode, key, structs.JobKey.Compare); {
	case wanted && !listed:
		e.perNode = slices.Insert(e.perNode, i, key)
	case listed && !wanted:
		e.perNode = slices.Delete(e.perNode, i, i+1)
	}
}

func (e *Engine) version(key structs.JobKey, number uint64) (current *structs.Job, version structs.JobVersion, err error) {
	if current, err = e.job(key); err != nil {
		return nil, version, err
	}
	var kept []uint64
	for _, version := range e.state.JobHistory(current.Key()) {
		if kept = append(kept, version.Job.Version); version.Job.Version == number {
			return current, version, nil
		}
	}
	return nil, version, structs.ErrNotFound.Withf("job %q has no version %d; those kept are %v", current.ID, number, kept)
}

// RevertJob makes an earlier version of a job its next.
func (e *Engine) RevertJob(req structs.RevertRequest) (structs.Receipt, error) {
	current, earlier, err := e.version(req.Job, req.Version)
	switch {
	case err != nil:
	case earlier.Job == current:
		err = structs.ErrConflict.Withf("job %q is already at version %d", current.ID, req.Version)
	case req.IfVersion != nil && *req.IfVersion != current.Version:
		err = structs.ErrConflict.Withf("job %q is at version %d, not %d", current.ID, current.Version, *req.IfVersion)
	default:
		err = cmp.Or(e.checkJobsAccepted(), e.checkNeeds(earlier.Job))
	}
	if err != nil {
		return structs.Receipt{}, err
	}
	put := e.restored(current, earlier)
	return e.putJob(put, e.newEval(put.Job, structs.TriggerJobRegister, 0)), nil
}

// SetJobStability says whether a version of a job is stable.
func (e *Engine) SetJobStability(req structs.StabilityRequest) (structs.Receipt, error) {
	job, _, err := e.version(req.Job, req.Version)
	if err != nil {
		return structs.Receipt{}, err
	}
	return e.write(nil, state.SetStable{Job: job.Key(), Version: req.Version, Stable: req.Stable}), nil
}
