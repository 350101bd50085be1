//go:build unix

package runner

import (
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

func TestHooksRunInOrder(t *testing.T) {
	h := newHarness(t)
	r := h.start(allocOf("a", structs.JobTypeBatch,
		hooked(script("cleanup", "say cleanup"), structs.HookPoststop, false),
		hooked(script("notify", "hear main; say notify"), structs.HookPoststart, false),
		script("main", "say main; hear notify"),
		hooked(script("init", "hear go; say init"), structs.HookPrestart, false),
		hooked(daemon("proxy"), structs.HookPrestart, true),
	))
	h.hear("proxy-up")
	must.Eq(t, structs.TaskPending, latest(r).Tasks["main"].Phase)
	h.say("go")
	report := h.outcome(r, structs.ClientComplete)
	must.Eq(t, []string{"proxy-up", "go", "init", "main", "notify", "proxy-down", "cleanup"}, h.said())
	must.SliceContains(t, eventTypes(report, "proxy"), eventMainDead)
}

func TestFailedPrestartSkipsTheMainTaskButNotPoststop(t *testing.T) {
	h := newHarness(t)
	report := h.outcome(h.start(allocOf("a", structs.JobTypeService,
		hooked(script("init", "exit 1"), structs.HookPrestart, false),
		script("main", "say main"),
		hooked(script("cleanup", "say cleanup"), structs.HookPoststop, false),
	)), structs.ClientFailed)
	must.Eq(t, []string{"cleanup"}, h.said())
	must.StrContains(t, story(report), `Sibling Task Failed: Task's sibling "init" failed`)
	must.False(t, report.Tasks["main"].Failed)
}

func TestSidecarOfABatchJobMustKeepRunning(t *testing.T) {
	h := newHarness(t)
	proxy := hooked(script("proxy", "hear main-up"), structs.HookPrestart, true)
	report := h.outcome(h.start(allocOf("a", structs.JobTypeBatch, proxy, daemon("main"))), structs.ClientFailed)
	must.True(t, report.Tasks["proxy"].Failed)
	must.Eq(t, []string{"main-up", "main-down"}, h.said())
}

func TestLeaderEndsTheOthers(t *testing.T) {
	h := newHarness(t)
	leader := script("leader", "hear follower-up")
	leader.Leader = true
	report := h.outcome(h.start(allocOf("a", structs.JobTypeBatch, daemon("follower"), leader)), structs.ClientComplete)
	must.SliceContains(t, eventTypes(report, "follower"), eventLeaderDead)
}

func TestStopTakesTheLeaderFirstAndSidecarsLast(t *testing.T) {
	h := newHarness(t)
	leader := daemon("leader")
	leader.Leader = true
	r := h.start(allocOf("a", structs.JobTypeService, hooked(daemon("proxy"), structs.HookPoststart, true), daemon("main"), leader))
	h.hear("proxy-up", "main-up", "leader-up")
	r.Stop()
	h.outcome(r, structs.ClientComplete)
	must.Eq(t, []string{"leader-down", "main-down", "proxy-down"}, h.said()[3:])
}

func TestAllocationStoppedBeforeItStartsIsComplete(t *testing.T) {
	h := newHarness(t)
	alloc := allocOf("a", structs.JobTypeService, script("main", "say main"), hooked(script("cleanup", "say cleanup"), structs.HookPoststop, false))
	alloc.Desired = structs.DesiredStop
	h.outcome(h.start(alloc), structs.ClientComplete)
	must.SliceEmpty(t, h.said())
}

func TestLostAllocationIsStoppedAndNotReported(t *testing.T) {
	h := newHarness(t)
	alloc := allocOf("a", structs.JobTypeService, daemon("main"))
	r := h.start(alloc)
	h.hear("main-up")
	lost := *alloc
	lost.Client = structs.ClientLost
	r.Update(&lost)
	h.hear("main-down")
	_, wanted := r.Report()
	must.False(t, wanted)
}

func TestWorkCutShortByShutdownFailsEvenIfItExitsCleanly(t *testing.T) {
	h := newHarness(t)
	r := h.start(allocOf("a", structs.JobTypeBatch, daemon("main")))
	h.hear("main-up")
	r.Shutdown()
	report := h.outcome(r, structs.ClientFailed)
	must.StrContains(t, story(report), "Agent Shutdown: ")
	must.StrContains(t, story(report), "Terminated: Exit Code: 0\n")
}

func TestAllocationThatWasStillWaitingIsLeftForTheNextAgent(t *testing.T) {
	h := newHarness(t)
	old := h.start(allocOf("old", structs.JobTypeService, daemon("main")))
	alloc := allocOf("new", structs.JobTypeBatch, script("main", "say new"))
	r := h.start(alloc, old)
	h.awaitEvent(r, eventWaiting)
	r.Shutdown()
	<-r.Done()
	must.Eq(t, structs.ClientPending, latest(r).Status)

	h.outcome(h.start(alloc), structs.ClientComplete)
	must.SliceContains(t, h.said(), "new")
}

func TestHealthIsJudgedAgainInEachDeployment(t *testing.T) {
	h := newHarness(t)
	version := func(n uint64, deployment string, minHealthy, deadline time.Duration) *structs.Allocation {
		alloc := allocOf("a", structs.JobTypeService, daemon("main"))
		alloc.Job.Version, alloc.DeploymentID = n, deployment
		alloc.Job.Groups[0].Update = &structs.UpdatePolicy{MinHealthyTime: minHealthy, HealthyDeadline: deadline}
		return alloc
	}
	r := h.start(version(0, "first", time.Millisecond, time.Hour))
	h.until(func() bool { return latest(r).Health == structs.Healthy })

	r.Update(version(1, "", time.Hour, 2*time.Hour))
	must.Eq(t, structs.Healthy, latest(r).Health)

	r.Update(version(2, "second", time.Hour, 2*time.Hour))
	must.Eq(t, structs.HealthUnset, latest(r).Health)

	r.Update(version(3, "third", time.Hour, time.Millisecond))
	h.until(func() bool { return latest(r).Health == structs.Unhealthy })
	must.Eq(t, 3, *latest(r).JobVersion)
	must.Eq(t, structs.ClientRunning, latest(r).Status)

	overruled := version(3, "third", time.Hour, time.Millisecond)
	overruled.Health = structs.Healthy
	r.Update(overruled)
	must.Eq(t, structs.HealthUnset, latest(r).Health)
}

func TestFailedAllocationIsUnhealthyInADeploymentThatItJoinsLate(t *testing.T) {
	h := newHarness(t)
	alloc := allocOf("a", structs.JobTypeService, script("main", "exit 1"))
	r := h.start(alloc)
	h.outcome(r, structs.ClientFailed)
	joined := *alloc
	joined.DeploymentID = "d"
	r.Update(&joined)
	must.Eq(t, structs.Unhealthy, latest(r).Health)
}
