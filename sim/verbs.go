package sim

import (
	"cmp"
	"errors"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// A verb reads its arguments, and returns what to do if they are all sound.
type verb func(p *Player, w *words) (act func() error)

var verbs = map[string]verb{
	"node": (*Player).node, "silence": (*Player).silence,
	"resume":     onNode((*Cluster).ResumeNode),
	"purge":      onNode(func(c *Cluster, id string) error { return errorOf(c.PurgeNode(id)) }),
	"eligible":   onNode(func(c *Cluster, id string) error { return errorOf(c.SetNodeEligibility(id, true)) }),
	"ineligible": onNode(func(c *Cluster, id string) error { return errorOf(c.SetNodeEligibility(id, false)) }),

	"job": (*Player).job, "plan": (*Player).plan, "stop": (*Player).stop,
	"scale": (*Player).scale, "evaluate": (*Player).evaluate,

	"report": (*Player).report, "sync": (*Player).sync, "stop-alloc": (*Player).stopAlloc,

	"config": (*Player).config, "wait": (*Player).wait, "show": (*Player).show,
	"hold": plain((*Cluster).Hold), "step": plain((*Cluster).Step), "release": plain((*Cluster).Release),
	"restart": plain((*Cluster).ChangeLeader), "restore": plain((*Cluster).RestoreSnapshot),
}

func errorOf(_ structs.Receipt, err error) error { return err }

func plain(do func(*Cluster)) verb {
	return func(p *Player, _ *words) func() error {
		return func() error { do(p.cluster); return nil }
	}
}

func onNode(do func(*Cluster, string) error) verb {
	return func(p *Player, w *words) func() error {
		id := w.next("node")
		return func() error { return do(p.cluster, id) }
	}
}

func (w *words) jobKey() structs.JobKey { return structs.JobKey{ID: w.next("job")}.OrDefault() }

func (p *Player) node(w *words) func() error {
	ids := append([]string{w.next("node")}, w.rest()...)
	options, specs := w.list, make([]structs.NodeSpec, len(ids))
	for i, id := range ids {
		w.list = slices.Clone(options)
		specs[i] = p.editNode(id, w)
	}
	return func() (err error) {
		for i, id := range ids {
			err = cmp.Or(err, p.cluster.AddNode(id, specs[i]))
		}
		return err
	}
}

func (p *Player) silence(w *words) func() error {
	nowait, ids := w.flag("nowait"), append([]string{w.next("node")}, w.rest()...)
	return func() (err error) {
		for _, id := range ids {
			err = cmp.Or(err, p.cluster.SilenceNode(id))
		}
		if !nowait {
			p.cluster.Advance(SilenceTimeout)
		}
		return err
	}
}

func (p *Player) job(w *words) func() error {
	later := w.flag("later")
	job := p.editJob(w)
	return func() (err error) {
		if !later {
			_, err = p.cluster.SubmitJob(job, structs.SubmitOptions{})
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
	options, key := structs.StopOptions{Purge: w.flag("purge")}, w.jobKey()
	return func() error { return errorOf(p.cluster.StopJob(key, options)) }
}

func (p *Player) scale(w *words) func() error {
	req := structs.ScaleRequest{Job: w.jobKey(), Group: defaultGroup, Count: w.integer(w.next("count"))}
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
	force, key := w.flag("force"), w.jobKey()
	return func() error { return errorOf(p.cluster.EvaluateJob(key, force)) }
}

func (p *Player) report(w *words) func() error {
	var report structs.AllocReport
	if w.flag("healthy") {
		report.Health = structs.Healthy
	} else if w.flag("unhealthy") {
		report.Health = structs.Unhealthy
	}
	report.Status = structs.ClientStatus(w.next("status"))
	var seq int
	w.setInt("seq", &seq)
	choose := w.selector()
	return func() error {
		var reports []structs.AllocReport
		for _, alloc := range choose(p.cluster.reachable()) {
			report.ID, report.Seq = alloc.ID, uint64(seq)
			reports = append(reports, report)
		}
		if reports == nil {
			p.print("no allocation matches")
		}
		return p.cluster.Report(reports...)
	}
}

func (p *Player) sync(w *words) func() error {
	choose := w.selector()
	return func() error { p.cluster.sync(choose(p.cluster.reachable())); return nil }
}

func (p *Player) stopAlloc(w *words) func() error {
	choose := w.selector()
	return func() (err error) {
		for _, alloc := range choose(p.cluster.reachable()) {
			err = errors.Join(err, errorOf(p.cluster.StopAllocation(alloc.ID)))
		}
		return err
	}
}

func (p *Player) config(w *words) func() error {
	config := p.cluster.State().SchedulerConfig()
	setText(w, "algorithm", &config.Algorithm)
	w.setBool("pause", &config.PauseEvals)
	w.setBool("reject_jobs", &config.RejectJobs)
	return func() error { return errorOf(p.cluster.SetSchedulerConfig(config)) }
}

func (p *Player) wait(w *words) func() error {
	d := w.duration(w.next("duration"))
	return func() error { p.cluster.Advance(d); return nil }
}
