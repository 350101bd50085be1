package runner

import (
	"slices"
	"time"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/services"
	"github.com/drover-sched/drover/structs"
)

func (r *Runner) newServices() *services.Set {
	return services.New(services.Config{
		AllocID: r.alloc.ID, NodeIP: r.cfg.Host().IP(), Exec: r.Exec, Restart: r.restartSick,
		Changed: func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.judge()
			r.cfg.Changed(r)
		},
	})
}

// restartSick restarts a task, or all of them, as a check keeps failing.
func (r *Runner) restartSick(name, reason string) {
	for _, t := range r.tasks {
		if (name == t.name || name == "" && !t.isOneShot()) && t.current() != nil {
			offer(t.interrupts, &stopReason{eventRestartSignaled, reason, stopSick})
		}
	}
}

// setServing says whether the group's services are wanted. If not, no task's are.
func (r *Runner) setServing(wanted bool) {
	r.mu.Lock()
	r.serving = wanted
	r.mu.Unlock()
	r.advertise()
}

// setServing says whether the task's services are wanted. Those of a run that an
// earlier agent began to end are not.
func (t *task) setServing(wanted bool) {
	t.r.mu.Lock()
	t.serving, t.sought = wanted && t.state.Ending == nil, false
	t.r.mu.Unlock()
	t.r.advertise()
}

// advertise brings the services into line with the job and with what is running.
func (r *Runner) advertise() {
	r.advertising.Lock()
	defer r.advertising.Unlock()
	r.mu.Lock()
	alloc, network, serving := r.alloc, r.network, r.serving
	r.mu.Unlock()
	shared := services.Spec{Canary: alloc.Canary}
	if alloc.Claims != nil {
		shared.Ports = alloc.Claims.Ports
	}
	if network != nil {
		shared.NetworkIP = network.IP
	}
	group := alloc.Job.Group(alloc.Group)
	if serving && len(group.Services) > 0 && (network != nil || !hasOwnNetwork(group)) {
		spec := shared
		spec.Services, spec.Expand = group.Services, r.cfg.Host().ForGroup(alloc).Expand
		r.tasks[0].noteServiceFault("", r.list("", spec, alloc.Job))
	} else {
		r.unlist("")
	}
	for _, t := range r.tasks {
		shared.Services = group.Task(t.name).Services
		t.advertise(shared, alloc.Job, serving)
	}
}

func (t *task) advertise(spec services.Spec, job *structs.Job, groupServes bool) {
	t.r.mu.Lock()
	run, wanted, sought := t.run, t.serving, t.sought
	t.r.mu.Unlock()
	switch {
	case sought && groupServes: // What was last reported stands meanwhile.
	case !groupServes || !wanted || len(spec.Services) == 0 || run == nil || isClosed(run.Done()):
		t.r.unlist(t.name)
	default:
		if own, has := run.(driver.Addresser); has {
			spec.DriverIP, spec.DriverPorts = own.Address()
		}
		spec.Expand = t.runEnv().Expand
		t.noteServiceFault(t.name, t.r.list(t.name, spec, job))
	}
}

// list registers the services that a version of the job gives a task, or with "" the group.
func (r *Runner) list(owner string, spec services.Spec, job *structs.Job) error {
	err := r.services.Put(owner, spec)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.listed[owner] = job
	r.judge()
	return err
}

func (r *Runner) unlist(owner string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.listed, owner)
	r.services.Remove(owner)
}

// noteServiceFault tells of a fault in the services of a task or of the group,
// unless it was the last to be told. r.advertising is held.
func (t *task) noteServiceFault(owner string, err error) {
	if err != nil && t.r.serviceFaults[owner] != err.Error() {
		t.r.serviceFaults[owner] = err.Error()
		t.note(eventService, err.Error())
	}
}

// checksPassing is a [checkRecord]. Services that are yet to be registered, as
// the job has them now, have checks that have not passed. r.mu is held.
func (r *Runner) checksPassing() (time.Time, bool) {
	group := r.alloc.Job.Group(r.alloc.Group)
	lags := func(owner string, declared []structs.Service) bool {
		return len(declared) > 0 && (r.listed[owner] == nil || r.listed[owner].Version != r.alloc.Job.Version)
	}
	if lags("", group.Services) || slices.ContainsFunc(r.tasks, func(t *task) bool {
		return t.state.Phase == structs.TaskRunning && lags(t.name, group.Task(t.name).Services)
	}) {
		return time.Time{}, false
	}
	return r.services.Passing()
}
