package whatif

import (
	"cmp"
	"context"

	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/sim"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// ReadCluster builds the cluster that a file describes, and runs its jobs there in the order
// given; docs/what-if.md describes the file. Errors about its content name the file and line.
func ReadCluster(ctx context.Context, path string, plugins ...scheduler.Plugin) (_ Start, err error) {
	defer survive(&err)
	blocks, err := readBlocks(path, []string{"nodes", "namespace", "scheduler", "job"})
	if err = cmp.Or(err, scheduler.ValidatePlugins(plugins)); err != nil {
		return Start{}, err
	}
	jobs, err := readJobs(blocks)
	if err != nil {
		return Start{}, err
	}
	w, err := open(ctx, sim.Config{Plugins: plugins, Region: regionOf(state.Empty(), jobs)}, state.Empty())
	if err = cmp.Or(err, w.build(blocks)); err != nil {
		return Start{}, err
	}
	if w.added == 0 {
		return Start{}, structs.ErrInvalid.Withf(`%s:1: the file has no nodes; add a block such as: nodes "web" { ... }`, path)
	}
	for _, job := range jobs {
		if _, err := w.make(job); err != nil {
			return Start{}, err
		}
	}
	return Start{w.State(), w.Now()}, nil
}

func readJobs(blocks []block) (jobs []Change, _ error) {
	places := map[structs.JobKey]string{}
	for _, b := range blocks {
		if b.Type != "job" {
			continue
		}
		job, err := b.job()
		if err != nil {
			return nil, err
		}
		if first, repeated := places[job.Key()]; repeated {
			return nil, b.faultf("", "%s is already given at %s", jobName(job.Key()), first)
		}
		places[job.Key()], jobs = b.place(), append(jobs, At(b.place(), Submit{job}))
	}
	return jobs, nil
}

// build makes all but the jobs.
func (w *world) build(blocks []block) error {
	builders := map[string]func(block) error{"nodes": w.addNodes, "namespace": w.addNamespace, "scheduler": w.setScheduler}
	places := map[[2]string]string{}
	for _, b := range blocks {
		if b.Type == "job" {
			continue
		}
		name := [2]string{b.Type}
		copy(name[1:], b.Labels)
		if first, repeated := places[name]; repeated {
			return b.faultf("", "this %s block repeats the one at %s", b.Type, first)
		}
		if err := builders[b.Type](b); err != nil {
			return err
		}
		places[name] = b.place()
	}
	return nil
}

func (w *world) addNamespace(b block) error {
	var body struct {
		Weight int `hcl:"weight,optional"`
		Quota  *struct {
			CPU         *int `hcl:"cpu"`
			MemoryMB    *int `hcl:"memory"`
			Allocations *int `hcl:"allocations"`
			Devices     *int `hcl:"devices"`
		} `hcl:"quota,block"`
	}
	name, err := b.decode("NAME", &body)
	if err != nil {
		return err
	}
	namespace := structs.Namespace{Name: name, Weight: body.Weight}
	if body.Quota != nil {
		namespace.Quota = structs.Quota(*body.Quota)
	}
	_, err = w.PutNamespace(namespace)
	return b.locate(err)
}

func (w *world) setScheduler(b block) error {
	var body struct {
		Algorithm              string    `hcl:"algorithm,optional"`
		MemoryOversubscription bool      `hcl:"memory_oversubscription,optional"`
		ReserveAfter           string    `hcl:"reserve_after,optional"`
		Preemption             *[]string `hcl:"preemption"`
	}
	_, err := b.decode("", &body)
	reserveAfter, badDelay := b.duration("reserve_after", body.ReserveAfter)
	if err = cmp.Or(err, badDelay); err != nil {
		return err
	}
	config := structs.DefaultSchedulerConfig()
	config.Algorithm, config.MemoryOversubscription, config.ReserveAfter = structs.Algorithm(body.Algorithm), body.MemoryOversubscription, reserveAfter
	if body.Preemption != nil {
		p := &config.Preemption
		*p = structs.Preemption{}
		switches := map[string]*bool{"system": &p.System, "sysbatch": &p.Sysbatch, "service": &p.Service, "batch": &p.Batch}
		for _, kind := range *body.Preemption {
			if switches[kind] == nil {
				return b.faultf("preemption", "%q is not a type of job; use service, batch, system or sysbatch", kind)
			}
			*switches[kind] = true
		}
	}
	_, err = w.SetSchedulerConfig(config, structs.WriteOptions{})
	return b.locate(err)
}
