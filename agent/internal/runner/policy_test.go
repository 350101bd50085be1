package runner

import (
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

func second(n int) time.Time { return time.Unix(int64(n), 0) }

func TestRestartBudget(t *testing.T) {
	const refused = 0
	type exit struct{ at, delay int }
	for mode, exits := range map[structs.RestartMode][]exit{
		structs.RestartModeFail:  {{1, 5}, {10, 5}, {60, 5}, {70, 5}, {119, refused}},
		structs.RestartModeDelay: {{1, 5}, {10, 5}, {20, 40}, {61, 5}, {70, 5}, {120, 5}},
	} {
		policy := structs.RestartPolicy{Attempts: 2, Interval: time.Minute, Delay: 5 * time.Second, Mode: mode}
		budget := restartBudget{WindowStart: second(0)}
		for _, e := range exits {
			delay, allowed := budget.spend(policy, second(e.at))
			must.Eq(t, e.delay != refused, allowed, must.Sprint(mode, e))
			must.Eq(t, time.Duration(e.delay)*time.Second, delay, must.Sprint(mode, e))
		}
	}
}

func TestHealthAssessment(t *testing.T) {
	running := func(since int) *task {
		return &task{state: progress{TaskState: structs.TaskState{Phase: structs.TaskRunning, StartedAt: second(since)}}}
	}
	hook := func(hook structs.Hook, phase structs.TaskPhase) *task {
		return &task{lifecycle: structs.Lifecycle{Hook: hook}, state: progress{TaskState: structs.TaskState{Phase: phase}}}
	}
	failed := &task{state: progress{TaskState: structs.TaskState{Phase: structs.TaskDead, Failed: true}}}
	policy := healthPolicy{minHealthy: 10 * time.Second, deadline: time.Minute}
	for name, c := range map[string]struct {
		tasks     []*task
		now, next int
		want      structs.Health
	}{
		"counts from the latest start":    {tasks: []*task{running(101), running(105)}, now: 114, next: 115},
		"is healthy then":                 {tasks: []*task{running(101), running(105)}, now: 115, want: structs.Healthy},
		"counts afresh after an update":   {tasks: []*task{running(5)}, now: 101, next: 110},
		"waits for a pending task":        {tasks: []*task{running(101), hook("", structs.TaskPending)}, now: 159, next: 160},
		"gives up at the deadline":        {tasks: []*task{hook("", structs.TaskPending)}, now: 160, want: structs.Unhealthy},
		"is not saved by a late start":    {tasks: []*task{running(155)}, now: 170, want: structs.Unhealthy},
		"is not condemned by a late look": {tasks: []*task{running(101)}, now: 170, want: structs.Healthy},
		"condemns a failure at once":      {tasks: []*task{running(101), failed}, now: 102, want: structs.Unhealthy},
		"needs no finished or later hook": {
			tasks: []*task{hook(structs.HookPrestart, structs.TaskDead), running(101), hook(structs.HookPoststop, structs.TaskPending)},
			now:   111, want: structs.Healthy,
		},
	} {
		health, next := policy.assess(c.tasks, nil, second(100), second(c.now))
		must.Eq(t, c.want, health, must.Sprint(name))
		if c.want == structs.HealthUnset {
			must.Eq(t, second(c.next), next, must.Sprint(name))
		}
	}
}

func TestWhichBlockJudgesHealth(t *testing.T) {
	const byNone, byUpdate, byMigrate = 0, time.Second, time.Minute
	for _, c := range []struct {
		kind              structs.JobType
		deployment, check string
		want              time.Duration
	}{
		{structs.JobTypeBatch, "", "checks", byNone},
		{structs.JobTypeService, "d", "checks", byUpdate},
		{structs.JobTypeService, "d", "manual", byNone},
		{structs.JobTypeService, "", "checks", byMigrate},
		{structs.JobTypeService, "", "manual", byMigrate},
		{structs.JobTypeSystem, "d", "manual", byNone},
		{structs.JobTypeSystem, "", "manual", byUpdate},
	} {
		group := &structs.Group{Update: &structs.UpdatePolicy{HealthCheck: c.check, MinHealthyTime: byUpdate}}
		if c.kind == structs.JobTypeService {
			group.Migrate = &structs.MigratePolicy{MinHealthyTime: byMigrate}
		}
		job := &structs.Job{Type: c.kind, Groups: []*structs.Group{group}}
		policy, judged := healthPolicyOf(&structs.Allocation{Job: job, DeploymentID: c.deployment})
		must.Eq(t, c.want != byNone, judged, must.Sprint(c))
		if judged {
			must.Eq(t, c.want, policy.minHealthy, must.Sprint(c))
		}
	}
}
