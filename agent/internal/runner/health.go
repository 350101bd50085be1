package runner

import (
	"time"

	"github.com/drover-sched/drover/structs"
)

// verdict is the judging of one version of an allocation. Once given, it stands.
type verdict struct {
	health structs.Health
	since  time.Time   // when the judging began; zero until then
	timer  *time.Timer // for the next look
}

// healthPolicy says how long an allocation has to prove itself.
type healthPolicy struct {
	minHealthy, deadline time.Duration
}

// healthPolicyOf returns false for a group whose health is not the node's to judge.
func healthPolicyOf(kind structs.JobType, group *structs.Group) (healthPolicy, bool) {
	switch {
	case kind.RunsOnce():
		return healthPolicy{}, false
	case group.Update != nil:
		return healthPolicy{group.Update.MinHealthyTime, group.Update.HealthyDeadline}, group.Update.HealthCheck != "manual"
	case group.Migrate != nil:
		return healthPolicy{group.Migrate.MinHealthyTime, group.Migrate.HealthyDeadline}, true
	default:
		return healthPolicy{10 * time.Second, 5 * time.Minute}, true
	}
}

// assess gives the verdict at a moment, or else the time to look again if no
// task changes first.
func (p healthPolicy) assess(tasks []*task, since, now time.Time) (structs.Health, time.Time) {
	steady, steadySince := true, since
	for _, t := range tasks {
		switch {
		case t.state.Failed:
			return structs.Unhealthy, time.Time{}
		case t.isPoststop(), t.isOneShot() && t.state.Phase == structs.TaskDead:
		case t.state.Phase != structs.TaskRunning:
			steady = false
		case t.state.StartedAt.After(steadySince):
			steadySince = t.state.StartedAt
		}
	}
	health, due := structs.Unhealthy, since.Add(p.deadline)
	if proven := steadySince.Add(p.minHealthy); steady && !proven.After(due) {
		health, due = structs.Healthy, proven
	}
	if now.Before(due) {
		return structs.HealthUnset, due
	}
	return health, time.Time{}
}

func (r *Runner) startJudging() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.health.since = time.Now()
	r.judge()
}

// judgeAfresh follows an update in place. r.mu is held.
func (r *Runner) judgeAfresh() {
	if !r.health.since.IsZero() {
		r.health.health, r.health.since = r.alloc.Health, time.Now()
		r.judge()
	}
}

// judge gives the verdict if it is due. r.mu is held.
func (r *Runner) judge() {
	if r.health.timer != nil {
		r.health.timer.Stop()
	}
	policy, ours := r.healthPolicy()
	if !ours || r.health.since.IsZero() || r.health.health != structs.HealthUnset || r.halted.Err() != nil {
		return
	}
	var due time.Time
	if r.health.health, due = policy.assess(r.tasks, r.health.since, time.Now()); due.IsZero() {
		r.cfg.Changed(r)
		return
	}
	r.health.timer = time.AfterFunc(time.Until(due), func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.judge()
	})
}

// condemn gives the verdict on a failed allocation, unless it has one. r.mu is held.
func (r *Runner) condemn() {
	if _, ours := r.healthPolicy(); ours && r.health.health == structs.HealthUnset {
		r.health.health = structs.Unhealthy
	}
}

func (r *Runner) healthPolicy() (healthPolicy, bool) {
	return healthPolicyOf(r.alloc.Job.Type, r.alloc.Job.Group(r.alloc.Group))
}
