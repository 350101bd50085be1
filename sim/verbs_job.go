package sim

import "github.com/drover-sched/drover/structs"

func (p *Player) job(w *words) func() error {
	later := w.flag("later")
	job := p.editJob(w)
	return func() (err error) {
		if !later {
			err = p.warn(p.cluster.SubmitJob(job, structs.SubmitOptions{}))
		}
		if err == nil {
			p.jobs[job.ID] = job
		}
		return err
	}
}

func (p *Player) plan(w *words) func() error {
	job := p.editJob(w)
	return func() error {
		dry, err := p.cluster.PlanJob(job, structs.SubmitOptions{})
		if err == nil {
			p.showDryRun(dry)
		}
		return err
	}
}

func (p *Player) stop(w *words) func() error {
	options, key := structs.StopOptions{Purge: w.flag("purge")}, p.jobKey(w.next("job"))
	return func() error { return errorOf(p.cluster.StopJob(key, options)) }
}

func (p *Player) scale(w *words) func() error {
	req := structs.ScaleRequest{Job: p.jobKey(w.next("job")), Group: defaultGroup, Count: w.integer(w.next("count"))}
	setText(w, "group", &req.Group)
	return func() error {
		_, err := p.cluster.ScaleJob(req)
		if given := p.jobs[req.Job.ID]; err == nil && given != nil && given.Group(req.Group) != nil {
			given.Group(req.Group).Count = req.Count
		}
		return err
	}
}

func (p *Player) evaluate(w *words) func() error {
	force, key := w.flag("force"), p.jobKey(w.next("job"))
	return func() error { return errorOf(p.cluster.EvaluateJob(key, structs.EvaluateOptions{RetryFailed: force})) }
}

func (p *Player) revert(w *words) func() error {
	req := structs.RevertRequest{Job: p.jobKey(w.next("job")), Version: uint64(w.integer(w.next("version")))}
	return func() error { return errorOf(p.cluster.RevertJob(req)) }
}

func (p *Player) dispatch(w *words) func() error {
	req := structs.DispatchRequest{Job: p.jobKey(w.next("job")), Meta: map[string]string{}}
	w.prefixed("meta", req.Meta)
	setText(w, "prefix", &req.IDPrefix)
	setText(w, "token", &req.IdempotencyToken)
	if payload, found := w.option("payload"); found {
		req.Payload = []byte(payload)
	}
	return func() error { return errorOf(p.cluster.DispatchJob(req)) }
}

func (p *Player) launch(w *words) func() error {
	key := p.jobKey(w.next("job"))
	return func() error { return errorOf(p.cluster.LaunchJob(key)) }
}

func (p *Player) promote(w *words) func() error {
	key, groups := p.jobKey(w.next("job")), w.rest()
	return p.steer(key, func(c *Cluster, id string) (structs.Receipt, error) {
		return c.PromoteDeployment(id, structs.PromoteOptions{Groups: groups})
	})
}

func onDeployment(do func(*Cluster, string) (structs.Receipt, error)) verb {
	return func(p *Player, w *words) func() error { return p.steer(p.jobKey(w.next("job")), do) }
}

// steer acts on a job's latest deployment.
func (p *Player) steer(key structs.JobKey, do func(*Cluster, string) (structs.Receipt, error)) func() error {
	return func() error {
		d := p.cluster.State().LatestDeployment(key)
		if d == nil {
			return structs.ErrNotFound.Withf("job %q has no deployment", key.ID)
		}
		return errorOf(do(p.cluster, d.ID))
	}
}
