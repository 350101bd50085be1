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

// serve says whether the group's services are wanted. If not, no task's are.
func (r *Runner) serve(wanted bool) {
	r.mu.Lock()
	r.serving = wanted
	r.mu.Unlock()
	r.advertise()
}

func (t *task) serve(wanted bool) {
	t.r.mu.Lock()
	t.serving = wanted
	t.r.mu.Unlock()
	t.r.advertise()
}

// advertise brings the services into line with the job and with what is running.
func (r *Runner) advertise() {
	if !hasServices(r.group()) && !r.advertised.Load() {
		return
	}
	r.advertising.Lock()
	defer r.advertising.Unlock()
	r.advertised.Store(true)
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
	if serving && (network != nil || !hasOwnNetwork(group)) {
		spec := shared
		spec.Services, spec.Expand = group.Services, r.cfg.Host().ForGroup(alloc).Expand
		r.tasks[0].noteServiceFault("", r.services.Put("", spec))
	} else {
		r.services.Remove("")
	}
	for _, t := range r.tasks {
		t.advertise(shared, serving)
	}
}

func hasServices(group *structs.Group) bool {
	return len(group.Services) > 0 || slices.ContainsFunc(group.Tasks, func(t *structs.Task) bool { return len(t.Services) > 0 })
}

func (t *task) advertise(spec services.Spec, groupServes bool) {
	t.r.mu.Lock()
	run, wanted := t.run, t.serving && groupServes
	t.r.mu.Unlock()
	if !wanted || run == nil || isClosed(run.Done()) {
		t.r.services.Remove(t.name)
		return
	}
	if own, has := run.(driver.Addresser); has {
		spec.DriverIP, spec.DriverPorts = own.Address()
	}
	spec.Services, spec.Expand = t.spec().Services, t.env(nil).Expand
	t.noteServiceFault(t.name, t.r.services.Put(t.name, spec))
}

// noteServiceFault tells of a fault in the services of a task or of the group,
// unless it was the last to be told. r.advertising is held.
func (t *task) noteServiceFault(owner string, err error) {
	if err != nil && t.r.serviceFaults[owner] != err.Error() {
		t.r.serviceFaults[owner] = err.Error()
		t.note(eventService, err.Error())
	}
}

// checksPassing is a [checkRecord]. A running task whose services are yet to be
// registered has checks that have not passed. r.mu is held.
func (r *Runner) checksPassing() (time.Time, bool) {
	since, passing := r.services.Passing()
	return since, passing && len(r.services.Endpoints()) >= r.servicesDue()
}

// servicesDue counts the services that the running tasks should have. r.mu is held.
func (r *Runner) servicesDue() int {
	group := r.alloc.Job.Group(r.alloc.Group)
	due := len(group.Services)
	for _, t := range r.tasks {
		if t.state.Phase == structs.TaskRunning {
			due += len(group.Task(t.name).Services)
		}
	}
	return due
}

// endpoints returns what the allocation serves. After a restart of the agent it
// repeats what the server has until every check has run again, so that nobody's
// traffic or templates are disturbed. r.mu is held.
func (r *Runner) endpoints() []structs.Endpoint {
	now := r.services.Endpoints()
	pending := func(e structs.Endpoint) bool { return e.Status() == structs.CheckPending }
	unsure := len(now) < r.servicesDue() || slices.ContainsFunc(now, pending)
	if r.settling = r.settling && unsure && r.halted.Err() == nil; r.settling {
		return r.alloc.Endpoints
	}
	return now
}
