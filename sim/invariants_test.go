package sim

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/deploy"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

type placement = structs.Placement

const (
	updating   = structs.StatusAllocUpdating
	notNeeded  = structs.StatusAllocNotNeeded
	retried    = structs.StatusAllocRescheduled
	rolling    = "node a b; job j count=2 max_parallel=1; sync; job j build=2"
	canary     = "node a b; job j count=2 max_parallel=1 canary=1; sync; job j build=2"
	standIn    = "node a b; job j lost_after=10m delay=5s; sync; silence a; wait 5s"
	migrating  = structs.StatusAllocMigrating
	budgeted   = "node a; job j count=2 migrate=2 min_available=1; sync; drain a"
	surging    = "node a; job j surge=true; sync; job j build=2"
	reserving  = "node a; job j cpu=900 fallback=1m; sync; job j cpu=100"
	unanswered = "node a; job j consent=manual; sync; window w a"
	accepted   = "node a b; job j; sync; window w a start=1m duration=1h"
	starved    = "node a; job small type=batch cpu=1000; job large cpu=4000; wait 10m"
	capped     = "node a; job j type=batch cron=0_0_1_6_* max_concurrent=1; launch j; launch j; launch j"
	lopsided   = "node a; job j count=2 spread=node.datacenter; sync; node b dc=dc2"
)

var forgeries = []struct {
	invariant int
	says      string
	scene     string
	forge     func(forger)
}{
	{1, "is live beside", "node a; job j", func(f forger) { f.place(placement{}) }},
	{2, "a count of 1", "node a; job j", func(f forger) { f.place(placement{Index: 1}) }},
	{2, "has 2 canaries", canary, func(f forger) { f.place(placement{Index: 1, Canary: true}) }},
	{3, "a lack of room", "node a; job j cpu=5000", func(f forger) { f.place(placement{}) }},
	{3, "a lack of room", "node a; job k cpu=3000; stop k; job j cpu=3000", func(f forger) { f.place(placement{}) }},
	{3, "the constraint", "node a; job j constraint=meta.rack:=:r1", func(f forger) { f.place(placement{}) }},
	{3, "distinct_hosts", "node a; job j count=2 constraint=distinct_hosts", func(f forger) { f.place(placement{Index: 1}) }},
	{3, "a port", "node a; job j count=2 port=http:80", func(f forger) { f.place(placement{Index: 1}) }},
	{3, "takes no work", "node a; ineligible a; job j", func(f forger) { f.place(placement{}) }},
	{4, "max_parallel is 1", rolling, func(f forger) { f.place(placement{Index: 1, Previous: f.alloc(1), StopReason: updating}) }},
	{4, "leaves 2 unavailable", "node a; job j count=2; sync; drain a", func(f forger) { f.stop(1, structs.StatusAllocMigrating, structs.SlotVacated) }},
	{5, "updated in place", canary, func(f forger) { f.plan(structs.Plan{Updates: []string{f.alloc(1)}}) }},
	{5, "no canary", canary + "; report failed index=1", func(f forger) { f.place(placement{Index: 1, Previous: f.alloc(1), StopReason: retried}) }},
	{5, "before promotion", canary, func(f forger) { f.stop(1, notNeeded, structs.SlotClosed) }},
	{5, "held back", rolling + "; fail j", func(f forger) { f.stop(1, updating, structs.SlotClosed) }},
	{6, "30s too soon", "node a; job j; report failed", func(f forger) { f.place(placement{Previous: f.alloc(0), StopReason: retried}) }},
	{6, "30s too soon", "node a; job j; report failed; wait 30s; report failed; gc; wait 30s", func(f forger) {
		f.place(placement{Previous: f.alloc(0), StopReason: retried})
	}},
	{6, "does not allow", "node a; job j type=batch; report failed; wait 5s; report failed; wait 5s", func(f forger) {
		f.place(placement{Previous: f.alloc(1), StopReason: retried})
	}},
	{6, "not as a retry", "node a; job j; report failed", func(f forger) {
		f.commit(state.Forget{Job: jobKey, Allocs: []string{f.alloc(0)}}, state.SetQueued{Job: jobKey})
		f.place(placement{})
	}},
	{7, "succeeded", "node a; job j type=batch; report complete", func(f forger) { f.place(placement{}) }},
	{7, "was evicted", "node a; config preempt_service=true; job j type=batch cpu=3000; job vip priority=90 cpu=3000", func(f forger) {
		f.commit(state.SetQueued{Job: jobKey})
	}},
	{8, "is owed a retry", "node a; job j", func(f forger) { f.report(0, structs.ClientFailed, structs.HealthUnset) }},
	{8, "a recount", "node a; job j", func(f forger) {
		f.cluster.State().JobAllocations(jobKey)[0].Client = structs.ClientRunning
		f.commit(state.SetQueued{Job: jobKey})
	}},
	{9, "the failed", "node a; job j count=2; sync; report failed index=0", func(f forger) { f.stop(1, notNeeded, structs.SlotClosed) }},
	{9, "of higher priority", "job vip priority=90 cpu=3000; job j cpu=3000; hold; node a", func(f forger) { f.place(placement{}) }},
	{10, "no stated cause", "node a; job j", func(f forger) { f.stop(0, structs.StatusAllocLost, structs.SlotVacated) }},
	{10, "no stated cause", "node a; job j type=system; hold; node b", func(forger) {}},
	{10, "no stated cause", "node a; job j; report failed", func(f forger) { f.sleep(time.Minute) }},
	{10, "has room for it", "job j; hold; node a", func(forger) {}},
	{11, "one more evaluation would update", "node a; job j", func(f forger) { f.edit(func(job *structs.Job) { job.Priority++ }) }},
	{12, "succeeded with 0 of 2", rolling, func(f forger) { f.end(structs.DeploymentSuccessful, deploy.Succeeded) }},
	{12, "had not passed", canary + "; sync; wait 1h", func(f forger) { f.end(structs.DeploymentFailed, deploy.FailedInTime) }},
	{12, "had not passed", rolling + "; pause j; wait 1h; unpause j", func(f forger) { f.end(structs.DeploymentFailed, deploy.FailedInTime) }},
	{12, "no unhealthy member", rolling, func(f forger) { f.end(structs.DeploymentFailed, deploy.FailedHealth) }},
	{12, "outlived its progress deadline", rolling, func(f forger) { f.sleep(time.Hour) }},
	{12, "has not ended", "node a; job j max_parallel=1", func(f forger) { f.report(0, structs.ClientRunning, structs.Healthy) }},
	{13, "still live beside", standIn + "; resume a quiet", func(f forger) { f.report(0, structs.ClientRunning, structs.Healthy) }},
	{13, "does not work", standIn, func(f forger) { f.stop(1, structs.StatusAllocReconnected, structs.SlotClosed) }},
	{13, "after its disconnect window", standIn, func(f forger) { f.sleep(time.Hour) }},
	{14, "no place for it", "node a; job j", func(f forger) { f.edit(func(job *structs.Job) { job.Stop = true }) }},
	{14, "before j.app[0] v0 on a had exited", "node a; job j type=batch; drain a", func(f forger) {
		f.commit(state.SetDrain{ID: "a", Drain: structs.Drain{Status: structs.DrainComplete}})
	}},
	{14, "takes after a job", "node a; job j; stop j purge; hold; job j", func(f forger) { f.place(placement{Previous: f.alloc(0)}) }},
	{15, "has 4 on dc1", "node a; node b dc=dc2; hold; job j count=4 spread=node.datacenter", func(f forger) {
		for i := range 4 {
			f.place(placement{Index: i})
		}
	}},
	{3, "takes no work", "node a; window w a; job j", func(f forger) { f.place(placement{}) }},
	{3, "a lack of room", "node a custom=seats:1; job j count=2 custom=seats:1", func(f forger) { f.place(placement{Index: 1}) }},
	{3, "more than its node has left", "node a; hold; job j", func(f forger) { f.place(placement{Size: structs.Size{CPU: 5000}}) }},
	{4, "max_parallel is 1", "node a; job j count=2 max_parallel=1 surge=true; sync; job j build=2", func(f forger) {
		f.place(placement{Index: 1, Previous: f.alloc(1), Handover: structs.HandoverUpdating})
	}},
	{17, "leaves 0 served", "node a; job j count=2 min_available=1; sync; job j build=2", func(f forger) { f.stop(1, updating, structs.SlotVacated) }},
	{17, "is not recorded", budgeted + "; hold; stop-alloc index=1", func(f forger) { f.stop(1, migrating, structs.SlotVacated) }},
	{17, "no need or no cause", budgeted, func(f forger) {
		f.plan(structs.Plan{
			Stops: []structs.Stop{{AllocID: f.alloc(1), Reason: migrating}}, Overruled: []structs.Overruling{{AllocID: f.alloc(1), By: structs.OverrideDeadline}},
		})
	}},
	{18, "before a replacement served", surging, func(f forger) { f.stop(0, updating, structs.SlotClosed) }},
	{18, "owed no surge", "node a; job j; sync", func(f forger) { f.place(placement{Previous: f.alloc(0), Handover: structs.HandoverUpdating}) }},
	{18, "second outgoing", surging, func(f forger) { f.place(placement{Previous: f.alloc(1), Handover: structs.HandoverUpdating}) }},
	{18, "nothing to wait for", surging, func(f forger) { f.report(1, structs.ClientRunning, structs.Healthy) }},
	{19, "without consent", unanswered, func(f forger) { f.stop(0, migrating, structs.SlotVacated) }},
	{19, "without its owner's", unanswered, func(f forger) {
		f.answer(structs.OfferAccept, "")
		f.stop(0, migrating, structs.SlotVacated)
	}},
	{19, "with no replacement", accepted + "; hold; wait 1m", func(f forger) { f.stop(0, migrating, structs.SlotVacated) }},
	{19, "too soon", unanswered + " force_after=1h", func(f forger) { f.commit(state.WishAllocs{IDs: []string{f.alloc(0)}, Wish: structs.WishDrain}) }},
	{19, "lets work run", unanswered + " force_after=1m", func(f forger) { f.sleep(time.Minute) }},
	{19, "is marked", accepted, func(f forger) { f.commit(state.DeleteWindow{Name: "w"}) }},
	{19, "outlived its end", "node a; window w a duration=1m", func(f forger) { f.sleep(time.Minute) }},
	{19, "by its records draining", unanswered, func(f forger) {
		f.commit(state.SetMachines{Window: "w", Machines: []structs.Machine{{NodeID: "a", Mode: structs.MachineDown}}})
	}},
	{19, "has no offer", "node a; window w a start=1m; job j", func(f forger) {
		f.commit(state.DeleteWindow{Name: "w"})
		f.commit(state.PutWindow{Window: &structs.Window{
			WindowSpec: structs.WindowSpec{Name: "w", Nodes: []string{"a"}, Start: f.cluster.now.Add(time.Minute)},
			Machines:   []structs.Machine{{NodeID: "a", Mode: structs.MachineScheduled}},
		}})
	}},
	{19, "lost the answer", unanswered + "; answer w j decline", func(f forger) { f.answer(structs.OfferAccept, "") }},
	{19, "untrue: no room", accepted, func(f forger) { f.answer(structs.OfferDecline, "no room") }},
	{19, "untrue: the budget", accepted, func(f forger) { f.answer(structs.OfferDecline, "the budget") }},
	{19, "untrue: migrate", accepted, func(f forger) { f.answer(structs.OfferDecline, "migrate.max_parallel") }},
	{19, "ACCEPT for j", "node a; job j type=batch; window w a start=1m", func(f forger) { f.answer(structs.OfferAccept, "") }},
	{20, "has left b", "node b; job j fallback=1m; sync; node a; hold; job j build=2", func(f forger) {
		f.place(placement{Previous: f.alloc(0), StopReason: updating})
	}},
	{20, "does not reserve", "node a; job j cpu=900 fallback=1m; sync; hold; job j cpu=100", func(f forger) {
		f.place(placement{Previous: f.alloc(0), StopReason: updating})
	}},
	{20, "was undone", reserving + "; verdict restored version=1", func(f forger) { f.stop(1, updating, structs.SlotVacated) }},
	{20, "is not unhealthy", reserving + "; verdict restored version=1", func(f forger) { f.report(1, structs.ClientRunning, structs.Healthy) }},
	{20, "its deployment goes on", reserving + " max_parallel=1", func(f forger) {
		f.commit(state.ReportAllocs{Reports: []structs.AllocReport{f.cluster.judge(f.cluster.State().Allocation(f.alloc(1)), structs.FallbackRestored)}})
	}},
	{20, "a recount", "node a; job j", func(f forger) { f.cluster.State().JobAllocations(jobKey)[0].Size.DiskMB++ }},
	{9, "which has waited longer", "job k cpu=3000; job j cpu=3000; hold; node a", func(f forger) { f.place(placement{}) }},
	{9, "with a lesser share", "namespace team; node b cpu=100; job k; job j cpu=3000; job t namespace=team cpu=3000; hold; node a", func(f forger) {
		f.place(placement{})
	}},
	{9, "which reserves", starved + "; job j cpu=3500; hold; report complete", func(f forger) { f.place(placement{}) }},
	{9, "is reserved for large", starved + "; job j", func(f forger) { f.place(placement{}) }},
	{9, "has not waited long enough", starved, func(f forger) { f.sleep(-time.Second) }},
	{9, "reserves nothing", "node a; job k; job j cpu=4000", func(f forger) { f.sleep(time.Hour) }},
	{9, "reserves room for 2", starved, func(f forger) {
		holds := f.cluster.engine.Reservation().Holds
		holds["a"] = append(holds["a"], holds["a"]...)
	}},
	{9, "could not use", starved, func(f forger) { f.cluster.engine.Reservation().Holds["a"][0].Size.CPU++ }},
	{9, "more than its quota", starved, func(f forger) { f.limit(1) }},
	{10, `"quota", which is untrue`, "job j", func(f forger) { f.blockFor(structs.WaitQuota) }},
	{10, `"gang", which is untrue`, "job j", func(f forger) { f.blockFor(structs.WaitGang) }},
	{10, `"room", which is untrue`, "node a; namespace default cpu=0; job j", func(f forger) { f.blockFor(structs.WaitRoom) }},
	{10, `"dependency", which is untrue`, "node a; job k; job j depends_on=k", func(f forger) {
		f.commit(state.ReportAllocs{Reports: behave(f.cluster.reachable())})
	}},
	{10, `"concurrency", which is untrue`, capped, func(f forger) { f.edit(func(job *structs.Job) { job.MaxConcurrent++ }) }},
	{10, "has room for it", "node a; namespace default cpu=0; job j", func(f forger) { f.limit(9) }},
	{10, "has room for it", "job j gang=true count=2 cpu=3000; hold; node a b", func(forger) {}},
	{21, "beyond its quota", "node a; namespace default allocations=1; job j count=2", func(f forger) { f.place(placement{Index: 1}) }},
	{21, "by a recount", "node a; job j", func(f forger) {
		f.cluster.State().JobAllocations(jobKey)[0].Size.CPU++
		f.limit(9)
	}},
	{22, "before its dependency k", "node a; job k; report running; job j depends_on=k", func(f forger) { f.place(placement{}) }},
	{22, "before its dependency k", "node a; job j depends_on=k:started:1m; wait 1m; job k; sync", func(f forger) { f.place(placement{}) }},
	{22, "out of turn", capped, func(f forger) { f.start(launched(1)) }},
	{22, "was given turn 2", capped, func(f forger) { f.commit(state.SetGate{Job: launched(1)}) }},
	{22, "a turn before", capped, func(f forger) {
		f.edit(func(job *structs.Job) { job.MaxConcurrent++ })
		f.commit(state.SetGate{Job: launched(2)})
	}},
	{23, "of its gang's app were not", "node a; hold; job j gang=true count=2", func(f forger) { f.place(placement{}) }},
	{23, "runs on while its gang waits", "node a; job j gang=true count=2 cpu=2000; scale j 3; ineligible a", func(f forger) {
		f.stop(0, structs.StatusAllocLost, structs.SlotVacated)
		f.commit(state.SetQueued{Job: jobKey, Queued: map[string]int{defaultGroup: 2}})
	}},
	{24, "and not to b", lopsided + "; hold; rebalance", func(f forger) { f.place(placement{Index: 1, Previous: f.alloc(1), StopReason: migrating}) }},
	{24, "take its unevenness", lopsided, func(f forger) { f.rebalance(structs.Rebalance{Goal: structs.GoalRules}, 0, 1) }},
	{24, "in spite of its datacenters", lopsided + "; job j dc=dc1", func(f forger) { f.rebalance(structs.Rebalance{}, 0) }},
	{24, "said to be emptied", lopsided, func(f forger) { f.rebalance(structs.Rebalance{Emptied: []string{"a"}}, 0) }},
	{25, "is not explained", "job j", func(f forger) { f.explain() }},
	{25, `"quota", which is untrue`, "job j", func(f forger) { f.explain(structs.CauseQuota) }},
	{25, `"no-node", which is untrue`, "node a; job k; job j cpu=4000", func(f forger) { f.explain(structs.CauseNoNode) }},
}

func TestEachCheckerCanFail(t *testing.T) {
	for _, c := range forgeries {
		t.Run(c.says, func(t *testing.T) {
			f := newForger(t, c.scene)
			c.forge(f)
			f.checker.Rest(f.cluster.State(), f.cluster.now, f.cluster.engine.Reservation())
			found := f.checker.Violation
			must.NotNil(t, found)
			must.StrContains(t, found.Detail, c.says)
			must.Eq(t, c.invariant, found.Invariant)
		})
	}
}

func wantViolation(t *testing.T, err error, invariant int, says string) {
	t.Helper()
	found, broken := errors.AsType[*Violation](err)
	must.True(t, broken, must.Sprint(err))
	must.StrContains(t, found.Error(), says)
	must.Eq(t, invariant, found.Invariant)
}

func TestConvergenceCanFail(t *testing.T) {
	f := newForger(t, rolling)
	f.checker.Converged(f.cluster.State(), f.cluster.now)
	wantViolation(t, f.verdict(), 12, "never ends")

	f = newForger(t, "node a; job j; sync; window w a")
	f.answer(structs.OfferAccept, "")
	f.checker.Converged(f.cluster.State(), f.cluster.now)
	wantViolation(t, f.verdict(), 19, "never moved")

	f = newForger(t, lopsided)
	f.commit(state.SetMoves{AllocIDs: []string{f.alloc(1)}, NodeIDs: []string{"b"}})
	f.checker.Converged(f.cluster.State(), f.cluster.now)
	wantViolation(t, f.verdict(), 24, "never moved")
}

func TestASuggestionCanFail(t *testing.T) {
	f := newForger(t, "node a; job j cpu=5000")
	lower := func(cpu int) structs.Suggestion {
		return structs.Suggestion{Changes: []structs.Change{{Kind: structs.ChangeCPU, Group: defaultGroup, Task: "main", Value: cpu}}}
	}
	must.Eq(t, "", f.heed(jobKey, lower(4000)))
	must.StrContains(t, f.heed(jobKey, lower(4001)), "still has queued")
}

func TestASecondRebalanceCanFail(t *testing.T) {
	f := newForger(t, lopsided)
	before := f.cluster.State()
	must.StrContains(t, secondRun(f.cluster, before, &structs.Rebalance{Goal: structs.GoalRules}), "would move j.app[1]")
}

func TestRepeatCanFail(t *testing.T) {
	f := newForger(t, "node a; job j")
	must.NoError(t, f.repeat())
	f.config.Seed++
	wantViolation(t, f.repeat(), 16, "another snapshot")
}

func TestTwinCanFail(t *testing.T) {
	f := newForger(t, "node a b; twin restore; job j")
	must.NoError(t, f.compareTwin())
	f.played[0] = "node b a"
	wantViolation(t, f.compareTwin(), 16, "on a}, and in the twin {v0 running, app[0] v0 run/pending on b}")
}

func TestPanicIsAViolation(t *testing.T) {
	f := newForger(t, "node a")
	f.commit(state.SetQueued{Job: jobKey}) // The engine's next entry no longer follows the log.
	wantViolation(t, f.run(slices.Values(script("job j"))), 0, state.ErrOutOfOrder.Error())
}

func TestShrinkKeepsOnlyWhatMatters(t *testing.T) {
	replay := func(lines []string, _ Config) error {
		text := strings.Join(lines, "; ")
		switch {
		case !strings.Contains(text, "canary=1"):
			return &Violation{Invariant: 1, Script: lines}
		case strings.Contains(text, "drain"):
			return &Violation{Invariant: 5, Script: lines}
		}
		return nil
	}
	long := &Violation{Invariant: 5, Script: script(canary + "; drain a force; sync; wait 1m")}
	must.Eq(t, script("job canary=1; drain"), shrink(t.Context(), long, replay).Script)
}
