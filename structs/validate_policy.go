package structs

import "time"

const (
	minRescheduleDelay    = 5 * time.Second
	minRescheduleInterval = 15 * time.Second
)

func (c *checker) policies(kind JobType, g *Group) {
	policy(c, "reschedule", kind, !kind.PerNode(), g.Reschedule, c.reschedule)
	policy(c, "update", kind, !kind.RunsOnce(), g.Update, func(p *UpdatePolicy) { c.update(kind, p) })
	policy(c, "migrate", kind, !kind.RunsOnce() && !kind.PerNode(), g.Migrate, c.migrate)
	policy(c, "disconnect", kind, true, g.Disconnect, func(p *DisconnectPolicy) { c.disconnect(kind, p) })
	policy(c, "disruption", kind, kind != JobTypeSystem, g.Disruption, func(*DisruptionPolicy) { c.disruption(kind, g) })
	policy(c, "fallback", kind, !kind.RunsOnce(), g.Fallback, c.fallback)
	policy(c, "scaling", kind, kind != JobTypeSystem, g.Scaling, func(s *ScalingLimits) { c.scaling(g.Count, s) })
}

// policy checks an optional block that only some types of job allow.
func policy[P any](c *checker, block string, kind JobType, allowed bool, p *P, check func(*P)) {
	if p == nil {
		return
	}
	c.Enter(block)
	defer c.Leave()
	if !allowed {
		c.failf("", "a %s job cannot have this block; remove it", kind)
		return
	}
	check(p)
}

func (c *checker) reschedule(p *ReschedulePolicy) {
	if !p.Unlimited && p.Attempts <= 0 {
		return
	}
	before := c.problems.Len()
	atLeast(c, "delay", p.Delay, minRescheduleDelay)
	oneOf(c, "delay_function", p.DelayFunction, DelayConstant, DelayExponential, DelayFibonacci)
	if p.DelayFunction != DelayConstant && p.MaxDelay < p.Delay {
		c.failf("max_delay", "%v is less than the delay; use %v or more", p.MaxDelay, p.Delay)
	}
	if p.Unlimited {
		if p.Attempts > 0 {
			c.failf("attempts", "%d contradicts unlimited = true; set unlimited = false or attempts = 0", p.Attempts)
		}
		return
	}
	atLeast(c, "interval", p.Interval, minRescheduleInterval)
	if c.problems.Len() == before && !p.attemptsFit() {
		c.failf("interval", "%v is too short for %d attempts with a %s delay of %v; lengthen it, or lower attempts or delay",
			p.Interval, p.Attempts, p.DelayFunction, p.Delay)
	}
}

// attemptsFit reports whether the interval is long enough for the attempts. It
// is as lenient as Nomad is seen to be: of the delays that are still growing,
// only the last counts. Floats keep huge policies from overflowing.
func (p *ReschedulePolicy) attemptsFit() bool {
	interval, delay, ceiling := float64(p.Interval), float64(p.Delay), float64(p.MaxDelay)
	if p.DelayFunction == DelayConstant {
		return float64(p.Attempts)*delay <= interval
	}
	capped, previous := p.Attempts-1, 0.0
	for ; capped > 0; capped-- {
		next := delay + previous
		if p.DelayFunction == DelayExponential {
			next = 2 * delay
		}
		if next > ceiling {
			break
		}
		previous, delay = delay, next
	}
	if p.DelayFunction == DelayExponential {
		return delay+float64(capped)*ceiling < interval
	}
	return max(delay, float64(capped)*ceiling) <= interval
}

func (c *checker) update(kind JobType, p *UpdatePolicy) {
	atLeast(c, "max_parallel", p.MaxParallel, 0)
	if kind.PerNode() {
		c.between("canary", p.Canary, 0, 100) // a percentage of the nodes
	} else {
		c.between("canary", p.Canary, 0, maxJobCount)
	}
	atLeast(c, "min_healthy_time", p.MinHealthyTime, 0)
	atLeast(c, "stagger", p.Stagger, 0)
	oneOf(c, "health_check", p.HealthCheck, "checks", "task_states", "manual")
	if p.AutoPromote && p.Canary == 0 {
		c.failf("auto_promote", "there are no canaries to promote; set canary to 1 or more")
	}
	if p.HealthyDeadline <= p.MinHealthyTime {
		c.failf("healthy_deadline", "%v must be longer than min_healthy_time, which is %v", p.HealthyDeadline, p.MinHealthyTime)
	}
	if p.ProgressDeadline != 0 && p.ProgressDeadline <= p.HealthyDeadline {
		c.failf("progress_deadline", "%v must be 0, or longer than healthy_deadline, which is %v", p.ProgressDeadline, p.HealthyDeadline)
	}
}

func (c *checker) migrate(p *MigratePolicy) {
	atLeast(c, "max_parallel", p.MaxParallel, 0)
	atLeast(c, "min_healthy_time", p.MinHealthyTime, 0)
	oneOf(c, "health_check", p.HealthCheck, "checks", "task_states")
	if p.HealthyDeadline < p.MinHealthyTime {
		c.failf("healthy_deadline", "%v must be at least min_healthy_time, which is %v", p.HealthyDeadline, p.MinHealthyTime)
	}
}

func (c *checker) disconnect(kind JobType, p *DisconnectPolicy) {
	atLeast(c, "lost_after", p.LostAfter, 0)
	atLeast(c, "stop_on_client_after", p.StopOnClientAfter, 0)
	oneOf(c, "reconcile", p.Reconcile, KeepBestScore, KeepOriginal, KeepReplacement, KeepLongestRunning)
	switch {
	case p.StopOnClientAfter <= 0:
	case p.LostAfter > 0:
		c.failf("stop_on_client_after", "%v contradicts lost_after; keep one of them", p.StopOnClientAfter)
	case kind.PerNode():
		c.failf("stop_on_client_after", "a %s job cannot set this; remove it", kind)
	}
}

func (c *checker) scaling(count int, s *ScalingLimits) {
	atLeast(c, "min", s.Min, 0)
	switch {
	case s.Max < s.Min:
		c.failf("max", "%d is less than min; use %d or more", s.Max, s.Min)
	case count < s.Min || count > s.Max:
		c.failf("", "the group's count of %d is outside min and max; use %d to %d, or widen them", count, s.Min, s.Max)
	}
}

func (c *checker) fallback(p *FallbackPolicy) { atLeast(c, "ready_within", p.ReadyWithin, time.Second) }
