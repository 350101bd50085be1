package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover-sched/drover/structs"
)

const defaultGroup = "app"

// editJob returns the job that a script names, as it last gave it, with the
// changes that the words make.
func (p *Player) editJob(w *words) *structs.Job {
	job := &structs.Job{ID: w.next("job")}
	if known := p.jobs[job.ID]; known != nil {
		job = known.Copy()
	}
	setText(w, "type", &job.Type)
	setText(w, "pool", &job.NodePool)
	w.setInt("priority", &job.Priority)
	w.setBool("all_at_once", &job.AllAtOnce)
	setList(w, "dc", &job.Datacenters, func(parts []string) string { return parts[0] })
	setList(w, "job_constraint", &job.Constraints, parseConstraint)
	editParent(w, job)
	editQueueing(w, job)
	if name, found := w.option("remove"); found {
		job.Groups = slices.DeleteFunc(job.Groups, func(g *structs.Group) bool { return g.Name == name })
		return job
	}
	name := defaultGroup
	setText(w, "group", &name)
	if job.Group(name) == nil {
		job.Groups = append(job.Groups, newGroup(name, job.Type))
	}
	job.SetDefaults()
	editGroup(w, job.Group(name))
	return job
}

// editParent reads cron lines with _ for each space.
func editParent(w *words, job *structs.Job) {
	var crons []string
	if setList(w, "cron", &crons, func(parts []string) string { return strings.ReplaceAll(parts[0], "_", " ") }); crons != nil {
		job.Periodic = &structs.Periodic{Crons: crons}
	}
	if job.Periodic != nil {
		setText(w, "time_zone", &job.Periodic.TimeZone)
		w.setBool("prohibit_overlap", &job.Periodic.ProhibitOverlap)
	}
	if w.flag("parameterized") {
		job.Parameterized = &structs.Parameterized{}
	}
	if job.Parameterized != nil {
		setText(w, "payload", &job.Parameterized.Payload)
		setList(w, "meta_required", &job.Parameterized.MetaRequired, func(parts []string) string { return parts[0] })
		setList(w, "meta_optional", &job.Parameterized.MetaOptional, func(parts []string) string { return parts[0] })
	}
}

// editQueueing reads each dependency as job:until:timeout.
func editQueueing(w *words, job *structs.Job) {
	setText(w, "namespace", &job.Namespace)
	w.setBool("gang", &job.Gang)
	w.setInt("max_concurrent", &job.MaxConcurrent)
	setList(w, "depends_on", &job.DependsOn, func(parts []string) structs.Dependency {
		return structs.Dependency{Job: parts[0], Until: structs.Milestone(part(parts, 1, "")), Timeout: w.duration(part(parts, 2, "0s"))}
	})
}

// newGroup leaves deployments off, so that a script has to ask for them.
func newGroup(name string, kind structs.JobType) *structs.Group {
	group := &structs.Group{Name: name, Count: 1, Tasks: []*structs.Task{{Name: "main", Driver: "raw_exec"}}}
	if !kind.RunsOnce() {
		group.Update = &structs.UpdatePolicy{ProgressDeadline: 10 * time.Minute}
	}
	return group
}

func editGroup(w *words, g *structs.Group) {
	w.setInt("count", &g.Count)
	w.setInt("disk", &g.Disk.SizeMB)
	w.setBool("sticky", &g.Disk.Sticky)
	setList(w, "constraint", &g.Constraints, parseConstraint)
	setList(w, "affinity", &g.Affinities, w.parseAffinity)
	setList(w, "spread", &g.Spreads, w.parseSpread)
	setList(w, "port", &g.Network.Ports, func(parts []string) structs.Port {
		return structs.Port{Label: parts[0], Static: w.integer(part(parts, 1, "0")), HostNetwork: part(parts, 2, "")}
	})
	setList(w, "volume", &g.Volumes, parseVolumeRequest)
	editPolicies(w, g)
	editTask(w, g.Tasks[0])
}

func editPolicies(w *words, g *structs.Group) {
	if r := g.Reschedule; r != nil {
		w.setBool("unlimited", &r.Unlimited)
		w.setInt("attempts", &r.Attempts)
		w.setDuration("interval", &r.Interval)
		w.setDuration("delay", &r.Delay)
		w.setDuration("max_delay", &r.MaxDelay)
		setText(w, "delay_function", &r.DelayFunction)
	}
	if u := g.Update; u != nil {
		w.setInt("max_parallel", &u.MaxParallel)
		w.setInt("canary", &u.Canary)
		w.setBool("auto_promote", &u.AutoPromote)
		w.setBool("auto_revert", &u.AutoRevert)
		w.setDuration("progress_deadline", &u.ProgressDeadline)
	}
	if g.Migrate != nil {
		w.setInt("migrate", &g.Migrate.MaxParallel)
	}
	w.setDuration("max_run_duration", &g.MaxRunDuration)
	editDisconnect(w, g)
	editDisruption(w, g)
	if within, found := w.option("fallback"); within != "" {
		g.Fallback = &structs.FallbackPolicy{ReadyWithin: w.duration(within)}
	} else if found {
		g.Fallback = nil
	}
}

func editDisruption(w *words, g *structs.Group) {
	none := structs.DisruptionPolicy{Consent: structs.ConsentAuto}
	d := *cmp.Or(g.Disruption, &none)
	w.setAmount("min_available", &d.MinAvailable)
	w.setAmount("max_unavailable", &d.MaxUnavailable)
	w.setBool("surge", &d.Surge)
	setText(w, "consent", &d.Consent)
	if g.Disruption = &d; d == none {
		g.Disruption = nil
	}
}

// setAmount reads N or N%, or nothing for none.
func (w *words) setAmount(key string, field **structs.Amount) {
	if value, found := w.option(key); value != "" {
		number, percent := strings.CutSuffix(value, "%")
		*field = &structs.Amount{Value: w.integer(number), Percent: percent}
	} else if found {
		*field = nil
	}
}

// setCustom reads each custom=name:count.
func (w *words) setCustom(field *map[string]int) {
	value, found := w.option("custom")
	if found {
		*field = nil
	}
	for ; value != ""; value, _ = w.option("custom") {
		parts := strings.Split(value, ":")
		*field = orEmpty(*field)
		(*field)[parts[0]] = w.integer(part(parts, 1, "1"))
	}
}

func editDisconnect(w *words, g *structs.Group) {
	var d structs.DisconnectPolicy
	if g.Disconnect != nil {
		d = *g.Disconnect
	}
	w.setDuration("lost_after", &d.LostAfter)
	w.setDuration("stop_on_client_after", &d.StopOnClientAfter)
	w.setBool("no_replace", &d.NoReplace)
	if setText(w, "reconcile", &d.Reconcile); d != (structs.DisconnectPolicy{}) {
		g.Disconnect = &d
	}
}

func editTask(w *words, t *structs.Task) {
	setText(w, "driver", &t.Driver)
	w.setDuration("kill_timeout", &t.KillTimeout)
	if build, found := w.option("build"); found {
		t.Config = fmt.Appendf(nil, `{"command": %q}`, "build-"+build)
	}
	r := &t.Resources
	w.setInt("cpu", &r.CPU)
	w.setInt("memory", &r.MemoryMB)
	w.setCustom(&r.Custom)
	if w.setInt("cores", &r.Cores); r.Cores > 0 {
		r.CPU = 0
	}
	setList(w, "device", &r.Devices, func(parts []string) structs.DeviceRequest {
		return structs.DeviceRequest{Name: parts[0], Count: w.integer(part(parts, 1, "1"))}
	})
	if len(r.Devices) > 0 {
		setList(w, "device_constraint", &r.Devices[0].Constraints, parseConstraint)
		setList(w, "device_affinity", &r.Devices[0].Affinities, w.parseAffinity)
	}
}

// parseConstraint reads attribute:operator:value, or just distinct_hosts.
func parseConstraint(parts []string) structs.Constraint {
	if len(parts) == 1 {
		return structs.Constraint{Operator: parts[0]}
	}
	return structs.Constraint{Attribute: "${" + parts[0] + "}", Operator: parts[1], Value: part(parts, 2, "")}
}

// parseAffinity reads attribute:operator:value:weight.
func (w *words) parseAffinity(parts []string) structs.Affinity {
	return structs.Affinity{Constraint: parseConstraint(parts), Weight: w.integer(part(parts, 3, "50"))}
}

// parseSpread reads attribute:weight:value=percent:value=percent.
func (w *words) parseSpread(parts []string) structs.Spread {
	spread := structs.Spread{Attribute: "${" + parts[0] + "}", Weight: w.integer(part(parts, 1, "50"))}
	for _, target := range parts[min(2, len(parts)):] {
		value, percent, _ := strings.Cut(target, "=")
		spread.Targets = append(spread.Targets, structs.SpreadTarget{Value: value, Percent: w.integer(percent)})
	}
	return spread
}
