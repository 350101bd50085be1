package structs

import (
	"math"
	"testing"
	"time"

	"github.com/shoenig/test/must"
)

func TestValidatePolicies(t *testing.T) {
	refusesEach(t, map[string]edit{
		`reschedule: a system job cannot`: func(j *Job, g *Group, _ *Task) {
			j.Type, g.Reschedule = JobTypeSystem, &ReschedulePolicy{}
		},
		`update: a batch job cannot`: func(j *Job, g *Group, _ *Task) { j.Type, g.Update = JobTypeBatch, &UpdatePolicy{} },
		`migrate: a system job cannot`: func(j *Job, g *Group, _ *Task) {
			j.Type, g.Migrate = JobTypeSystem, &MigratePolicy{}
		},
		`scaling: a system job cannot`: func(j *Job, g *Group, _ *Task) {
			j.Type, g.Scaling = JobTypeSystem, &ScalingLimits{Max: 1}
		},
		`delay: 1s is too low; use 5s or more`: func(_ *Job, g *Group, _ *Task) {
			g.Reschedule = &ReschedulePolicy{Unlimited: true, Delay: time.Second}
		},
		`attempts: 3 contradicts unlimited`: func(_ *Job, g *Group, _ *Task) {
			g.Reschedule = &ReschedulePolicy{Unlimited: true, Attempts: 3, Delay: time.Minute}
		},
		`max_delay: 0s is less than the delay`: func(_ *Job, g *Group, _ *Task) {
			g.Reschedule = &ReschedulePolicy{Unlimited: true, Delay: time.Minute, DelayFunction: DelayFibonacci}
		},
		`interval: 10s is too low`: func(_ *Job, g *Group, _ *Task) {
			g.Reschedule = &ReschedulePolicy{Attempts: 1, Interval: 10 * time.Second, Delay: 5 * time.Second}
		},
		`interval: 1m0s is too short for 2 attempts`: func(_ *Job, g *Group, _ *Task) {
			g.Reschedule = &ReschedulePolicy{Attempts: 2, Interval: time.Minute, Delay: time.Minute}
		},
		`update > max_parallel: -1`: func(_ *Job, g *Group, _ *Task) { g.Update = &UpdatePolicy{MaxParallel: -1} },
		`auto_promote: there are no canaries`: func(_ *Job, g *Group, _ *Task) {
			g.Update = &UpdatePolicy{AutoPromote: true}
		},
		`update > healthy_deadline: 5m0s must be longer`: func(_ *Job, g *Group, _ *Task) {
			g.Update = &UpdatePolicy{MinHealthyTime: 5 * time.Minute}
		},
		`progress_deadline: 5m0s must be 0, or longer`: func(_ *Job, g *Group, _ *Task) {
			g.Update = &UpdatePolicy{ProgressDeadline: 5 * time.Minute}
		},
		`migrate > health_check: "manual"`: func(_ *Job, g *Group, _ *Task) {
			g.Migrate = &MigratePolicy{HealthCheck: "manual"}
		},
		`migrate > healthy_deadline: 5m0s`: func(_ *Job, g *Group, _ *Task) {
			g.Migrate = &MigratePolicy{MinHealthyTime: time.Hour}
		},
		`contradicts lost_after`: func(_ *Job, g *Group, _ *Task) {
			g.Disconnect = &DisconnectPolicy{LostAfter: 1, StopOnClientAfter: 1}
		},
		`stop_on_client_after: a system job`: func(j *Job, g *Group, _ *Task) {
			j.Type, g.Disconnect = JobTypeSystem, &DisconnectPolicy{StopOnClientAfter: 1}
		},
		`reconcile: "newest"`:     func(_ *Job, g *Group, _ *Task) { g.Disconnect = &DisconnectPolicy{Reconcile: "newest"} },
		`max: 1 is less than min`: func(_ *Job, g *Group, _ *Task) { g.Scaling = &ScalingLimits{Min: 2, Max: 1} },
		`count of 1 is outside min and max`: func(_ *Job, g *Group, _ *Task) {
			g.Scaling = &ScalingLimits{Min: 2, Max: 3}
		},
	})
}

// The shortest intervals, in seconds, that Nomad 1.11.3 accepts for 4 to 8
// attempts with a delay of 10s.
func TestShortestRescheduleInterval(t *testing.T) {
	for _, c := range []struct {
		function DelayFunction
		ceiling  time.Duration
		shortest []time.Duration
	}{
		{DelayExponential, 25, []time.Duration{71, 96, 121, 146, 171}},
		{DelayExponential, 40, []time.Duration{81, 121, 161, 201, 241}},
		{DelayExponential, 3600, []time.Duration{81, 161, 321, 641, 1281}},
		{DelayFibonacci, 10, []time.Duration{20, 30, 40, 50, 60}},
		{DelayFibonacci, 65, []time.Duration{30, 50, 65, 130, 195}},
		{DelayFibonacci, 3600, []time.Duration{30, 50, 80, 130, 210}},
	} {
		for i, seconds := range c.shortest {
			p := ReschedulePolicy{
				Attempts: 4 + i, Interval: seconds * time.Second,
				Delay: 10 * time.Second, DelayFunction: c.function, MaxDelay: c.ceiling * time.Second,
			}
			must.True(t, p.attemptsFit(), must.Sprint(p))
			p.Interval -= time.Second
			must.False(t, p.attemptsFit(), must.Sprint(p))
		}
	}
}

func TestHugeReschedulePoliciesDoNotOverflow(t *testing.T) {
	for _, function := range []DelayFunction{DelayConstant, DelayExponential, DelayFibonacci} {
		p := ReschedulePolicy{Attempts: math.MaxInt, Interval: math.MaxInt64, Delay: time.Minute, DelayFunction: function, MaxDelay: math.MaxInt64}
		must.False(t, p.attemptsFit())
	}
}
