package runner

import (
	"fmt"
	"slices"
	"time"

	"github.com/drover-sched/drover/structs"
)

// defaultMinHealthy is for a group whose policies give no min_healthy_time.
const defaultMinHealthy = 10 * time.Second

// verdict is the judging of an allocation. Once given, it stands until the
// allocation joins another deployment.
type verdict struct {
	health structs.Health
	since  time.Time   // when the judging began; zero until then
	timer  *time.Timer // for the next look
}

// healthPolicy says how long an allocation has to prove itself.
type healthPolicy struct {
	minHealthy, deadline time.Duration
	checks               bool // its services' checks must pass too
}

// healthPolicyOf returns false for an allocation whose health is not the node's
// to judge. Outside a deployment it is drains that wait on the verdict, and no
// operator can give one.
func healthPolicyOf(alloc *structs.Allocation) (healthPolicy, bool) {
	group, deploying := alloc.Job.Group(alloc.Group), alloc.DeploymentID != ""
	switch {
	case alloc.Job.Type.RunsOnce():
		return healthPolicy{}, false
	case !deploying && group.Migrate != nil:
		return healthPolicy{group.Migrate.MinHealthyTime, group.Migrate.HealthyDeadline, group.Migrate.HealthCheck == "checks"}, true
	case group.Update != nil:
		manual := deploying && group.Update.HealthCheck == "manual"
		return healthPolicy{group.Update.MinHealthyTime, group.Update.HealthyDeadline, group.Update.HealthCheck == "checks"}, !manual
	default:
		return healthPolicy{defaultMinHealthy, 5 * time.Minute, true}, true
	}
}

// checkRecord says whether an allocation's checks pass, and since when.
type checkRecord func() (since time.Time, passing bool)

// assess gives the verdict at a moment, or else the time to look again if no
// task or check changes first.
func (p healthPolicy) assess(tasks []*task, checks checkRecord, since, now time.Time) (structs.Health, time.Time) {
	steady, steadySince := true, since
	if p.checks {
		var passingSince time.Time
		if passingSince, steady = checks(); passingSince.After(since) {
			steadySince = passingSince
		}
	}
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

// judgeUpdated follows an update in place. Joining a deployment voids the
// verdict; leaving one changes the policy for a verdict yet to come. r.mu is held.
func (r *Runner) judgeUpdated(previous *structs.Allocation) {
	moved := r.alloc.DeploymentID != previous.DeploymentID
	if moved && r.alloc.DeploymentID != "" {
		r.health.health = structs.HealthUnset
	}
	if moved && !r.health.since.IsZero() {
		r.health.since = time.Now()
	}
	r.condemnIfFailed()
	r.judge()
}

// unheardVerdict withholds the verdict from a server that has one, which may be
// an operator's. r.mu is held.
func (r *Runner) unheardVerdict() structs.Health {
	if r.alloc.Health != structs.HealthUnset {
		return structs.HealthUnset
	}
	if r.failedItsTrial() {
		return structs.Unhealthy
	}
	return r.health.health
}

// judge gives the verdict if it is due. r.mu is held.
func (r *Runner) judge() {
	if r.health.timer != nil {
		r.health.timer.Stop()
	}
	policy, ours := healthPolicyOf(r.alloc)
	if !ours || r.health.since.IsZero() || r.health.health != structs.HealthUnset || r.halted.Err() != nil || r.failedItsTrial() {
		return
	}
	checks := r.checksPassing
	if r.awaitsReadiness() {
		policy.checks, checks = true, func() (time.Time, bool) { return time.Time{}, false }
	}
	var due time.Time
	if r.health.health, due = policy.assess(r.tasks, checks, r.health.since, time.Now()); due.IsZero() {
		if r.unheardVerdict() == structs.Unhealthy {
			r.explainUnhealthy(policy)
		}
		r.cfg.Changed(r)
		return
	}
	r.health.timer = time.AfterFunc(time.Until(due), func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.judge()
	})
}

// explainUnhealthy tells the living tasks what kept the allocation from its
// deadline. One that has failed has said why already. r.mu is held.
func (r *Runner) explainUnhealthy(policy healthPolicy) {
	if slices.ContainsFunc(r.tasks, func(t *task) bool { return t.state.Failed }) {
		return
	}
	message := fmt.Sprintf("Not healthy for min_healthy_time of %s by healthy_deadline of %s", policy.minHealthy, policy.deadline)
	if failing := r.services.Failing(); policy.checks && failing != "" {
		message += ": " + failing
	}
	for _, t := range r.tasks {
		if t.state.Phase != structs.TaskDead && !t.isPoststop() {
			t.addEvent(structs.TaskEvent{Type: eventUnhealthy, Message: message})
		}
	}
}

// condemnIfFailed gives the verdict on a failed allocation, unless it has one. r.mu is held.
func (r *Runner) condemnIfFailed() {
	if _, ours := healthPolicyOf(r.alloc); ours && r.final == structs.ClientFailed && r.health.health == structs.HealthUnset {
		r.health.health = structs.Unhealthy
	}
}
