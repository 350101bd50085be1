package engine

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// SubmitJob stores a job, unless it is unchanged, and evaluates it.
func (e *Engine) SubmitJob(s *Submission) (structs.Receipt, error) {
	job, warnings, err := e.admit(s)
	if err = cmp.Or(err, e.checkJobsAccepted()); err != nil {
		return structs.Receipt{}, err
	}
	receipt := e.putJob(state.PutJob{Job: job, Source: s.options.Source}, e.newEval(job, structs.TriggerJobRegister, s.options.EvalPriority))
	receipt.Warnings = warnings
	return receipt, nil
}

func (e *Engine) checkJobsAccepted() error {
	if e.state.SchedulerConfig().RejectJobs {
		return structs.ErrConflict.Withf("job registration and scaling are switched off in the scheduler configuration")
	}
	return nil
}

func (e *Engine) job(key structs.JobKey) (*structs.Job, error) {
	key = key.OrDefault()
	if job := e.state.Job(key); job != nil {
		return job, nil
	}
	return nil, key.NotFound()
}

// StopJob stops a job's allocations, and keeps or purges its record.
func (e *Engine) StopJob(key structs.JobKey, options structs.StopOptions) (structs.Receipt, error) {
	job, err := e.job(key)
	if err = cmp.Or(checkEvalPriority(options.EvalPriority), err); err != nil {
		return structs.Receipt{}, err
	}
	var waiver []state.Command
	if options.NoShutdownDelay {
		waiver = waiveShutdownDelay(e.state.JobAllocations(job.Key())...)
	}
	eval := e.newEval(job, structs.TriggerJobDeregister, options.EvalPriority)
	if options.Purge {
		return e.purgeJob(job, unlessParent(job, eval), waiver...), nil
	}
	put := state.PutJob{Job: job}
	if !job.Stop {
		put = e.adjusted(job)
		put.Job.Stop = true
	}
	return e.putJob(put, eval, waiver...), nil
}

// ScaleJob makes a version of a job with one count changed.
func (e *Engine) ScaleJob(req structs.ScaleRequest) (structs.Receipt, error) {
	job, err := e.job(req.Job)
	if err != nil {
		return structs.Receipt{}, err
	}
	i := slices.IndexFunc(job.Groups, func(g *structs.Group) bool { return g.Name == req.Group })
	if i < 0 {
		return structs.Receipt{}, structs.ErrInvalid.Withf("Group: job %q has no group %q", job.ID, req.Group)
	}
	if err := cmp.Or(e.checkJobsAccepted(), e.checkPlace(job), checkModifyIndex(job, req.IfModifyIndex)); err != nil {
		return structs.Receipt{}, err
	}
	put := state.PutJob{Job: job}
	if group := *job.Groups[i]; group.Count != req.Count {
		put = e.adjusted(job)
		put.Job.Groups = slices.Clone(job.Groups)
		group.Count, put.Job.Groups[i] = req.Count, &group
		if err := cmp.Or(put.Job.Validate(), e.checkNoDeployment(job)); err != nil {
			return structs.Receipt{}, err
		}
	}
	return e.putJob(put, e.newEval(job, structs.TriggerJobScaling, 0)), nil
}

// checkNoDeployment keeps an autoscaler from cancelling a rollout.
func (e *Engine) checkNoDeployment(job *structs.Job) error {
	if d := e.state.LatestDeployment(job.Key()); d.Active() {
		return structs.ErrConflict.Withf(
			"job scaling blocked due to active deployment %s: wait for it to end, or run the job with the new count", d.ID)
	}
	return nil
}

// EvaluateJob evaluates a job as it is. With retryFailed, its failed
// allocations are rescheduled at once, whatever their delays and attempts.
func (e *Engine) EvaluateJob(key structs.JobKey, retryFailed bool) (structs.Receipt, error) {
	job, err := e.job(key)
	if err != nil {
		return structs.Receipt{}, err
	}
	if job.IsParent() {
		return structs.Receipt{}, structs.ErrConflict.Withf("job %q runs nothing itself: evaluate one of its children", job.ID)
	}
	var commands []state.Command
	if retryFailed {
		commands = append(commands, state.WishAllocs{IDs: e.retryable(job), Wish: structs.WishRetry})
	}
	receipt := e.write([]structs.Evaluation{e.newEval(job, structs.TriggerJobRegister, 0)}, commands...)
	receipt.JobModifyIndex = job.ModifyIndex
	return receipt, nil
}

func (e *Engine) retryable(job *structs.Job) (ids []string) {
	for _, alloc := range e.state.JobAllocations(job.Key()) {
		if alloc.Client != structs.ClientFailed || alloc.Desired != structs.DesiredRun {
			continue
		}
		if group := job.Group(alloc.Group); group != nil && group.Reschedule.Enabled() {
			ids = append(ids, alloc.ID)
		}
	}
	return ids
}
