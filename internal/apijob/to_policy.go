package apijob

import (
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/structs"
)

const minRestartInterval = 5 * time.Second

func (c *converter) reschedule(in *api.ReschedulePolicy) *structs.ReschedulePolicy {
	if in == nil {
		return nil
	}
	if *in.Unlimited || *in.Attempts > 0 {
		c.Enter("reschedule")
		nonZero(c, "delay_function", *in.DelayFunction)
		c.Leave()
	}
	return &structs.ReschedulePolicy{
		Unlimited: *in.Unlimited, Attempts: *in.Attempts, Interval: *in.Interval,
		Delay: *in.Delay, DelayFunction: structs.DelayFunction(*in.DelayFunction), MaxDelay: *in.MaxDelay,
	}
}

func (c *converter) update(kind structs.JobType, in *api.UpdateStrategy) *structs.UpdatePolicy {
	switch {
	case in == nil && kind.RunsOnce():
		return nil
	case in == nil: // the job's block was all zeros, which turns rollouts off
		return &structs.UpdatePolicy{}
	}
	c.Enter("update")
	defer c.Leave()
	return &structs.UpdatePolicy{
		MaxParallel:      *in.MaxParallel,
		HealthCheck:      nonZero(c, "health_check", *in.HealthCheck),
		MinHealthyTime:   *in.MinHealthyTime,
		HealthyDeadline:  nonZero(c, "healthy_deadline", *in.HealthyDeadline),
		ProgressDeadline: *in.ProgressDeadline,
		Stagger:          nonZero(c, "stagger", *in.Stagger),
		Canary:           *in.Canary,
		AutoPromote:      *in.AutoPromote,
		AutoRevert:       *in.AutoRevert,
	}
}

func (c *converter) migrate(in *api.MigrateStrategy) *structs.MigratePolicy {
	if in == nil {
		return nil
	}
	c.Enter("migrate")
	defer c.Leave()
	if *in.MaxParallel > 0 {
		nonZero(c, "health_check", *in.HealthCheck)
	}
	if *in.MinHealthyTime > 0 {
		nonZero(c, "healthy_deadline", *in.HealthyDeadline)
	}
	return &structs.MigratePolicy{
		MaxParallel: *in.MaxParallel, HealthCheck: *in.HealthCheck,
		MinHealthyTime: *in.MinHealthyTime, HealthyDeadline: *in.HealthyDeadline,
	}
}

// disconnect reads the block, or failing that the three settings that it replaced.
//
//nolint:staticcheck // deprecated fields are read to carry them over
func (c *converter) disconnect(kind structs.JobType, g *api.TaskGroup) *structs.DisconnectPolicy {
	old := structs.DisconnectPolicy{
		LostAfter:         convert.OrZero(g.MaxClientDisconnect),
		StopOnClientAfter: convert.OrZero(g.StopAfterClientDisconnect),
		NoReplace:         convert.OrZero(g.PreventRescheduleOnLost),
	}
	c.warnIf(old.LostAfter != 0, "max_client_disconnect", "deprecated; write lost_after in a disconnect block, which takes precedence")
	c.warnIf(old.StopOnClientAfter != 0, "stop_after_client_disconnect",
		"deprecated; write stop_on_client_after in a disconnect block, which takes precedence")
	c.warnIf(old.NoReplace, "prevent_reschedule_on_lost", "deprecated; write replace = false in a disconnect block, which takes precedence")
	if in := g.Disconnect; in != nil {
		return &structs.DisconnectPolicy{
			LostAfter: convert.OrZero(in.LostAfter), StopOnClientAfter: convert.OrZero(in.StopOnClientAfter),
			NoReplace: !*in.Replace, Reconcile: structs.ReconnectChoice(*in.Reconcile),
		}
	}
	if old.LostAfter != 0 || kind.PerNode() {
		old.StopOnClientAfter = 0 // the block would not allow it
	}
	if old == (structs.DisconnectPolicy{}) {
		return nil
	}
	return new(old)
}

func toRestart(in *api.RestartPolicy) structs.RestartPolicy {
	return structs.RestartPolicy{
		Attempts: *in.Attempts, Interval: *in.Interval, Delay: *in.Delay,
		Mode: structs.RestartMode(*in.Mode), RenderTemplates: *in.RenderTemplates,
	}
}

// groupRestart checks a group's block, which the records keep only in its
// tasks. Nomad holds it to stricter rules than a task's own.
func (c *converter) groupRestart(in *api.RestartPolicy) {
	c.Enter("restart")
	defer c.Leave()
	p := toRestart(in)
	if p.Mode != structs.RestartModeFail && p.Mode != structs.RestartModeDelay {
		c.failf("mode", `%s is not one of "fail", "delay"`, fieldpath.Quote(p.Mode))
	}
	if p.Mode == structs.RestartModeDelay && p.Attempts == 0 {
		c.failf("attempts", `0 contradicts mode "delay", which restarts for ever; use 1 or more, or mode "fail"`)
	}
	if p.Interval < minRestartInterval {
		c.failf("interval", "%v is too low; use %v or more", p.Interval, minRestartInterval)
	} else if p.Attempts > 0 && p.Delay > p.Interval/time.Duration(p.Attempts) {
		c.failf("interval", "%v is too short for %d attempts with a delay of %v; lengthen it, or lower attempts or delay",
			p.Interval, p.Attempts, p.Delay)
	}
}
