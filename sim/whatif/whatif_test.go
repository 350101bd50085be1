package whatif_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/backup/contents"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/sim"
	"github.com/drover-sched/drover/sim/whatif"
	"github.com/drover-sched/drover/structs"
)

// origin is a cluster to take snapshots of. Node n1 is in rack r1, and so on.
type origin struct {
	*sim.Cluster
	t testing.TB
}

func newOrigin(t testing.TB, nodes int, jobs ...*structs.Job) origin {
	o := origin{sim.New(sim.Config{}), t}
	for i := 1; i <= nodes; i++ {
		must.NoError(t, o.AddNode(fmt.Sprint("n", i), testutil.NodeSpec(func(n *structs.NodeSpec) { n.Meta["rack"] = fmt.Sprint("r", i) })))
	}
	for _, job := range jobs {
		o.did(o.SubmitJob(job, structs.SubmitOptions{}))
		must.NoError(t, o.SyncAll(t.Context()))
	}
	return o
}

func (o origin) did(_ structs.Receipt, err error) {
	o.t.Helper()
	must.NoError(o.t, err)
}

// snapshot has nodes whose secrets the simulator does not know.
func (o origin) snapshot() []byte {
	file, err := contents.Pack(o.State().WithNodeSecret("unknown"), o.Now())
	must.NoError(o.t, err)
	var saved bytes.Buffer
	must.NoError(o.t, file.Save(&saved))
	return saved.Bytes()
}

func (o origin) try(options whatif.Options, changes ...whatif.Change) (*whatif.Report, error) {
	start, err := whatif.ReadSnapshot(bytes.NewReader(o.snapshot()))
	must.NoError(o.t, err)
	return whatif.Run(o.t.Context(), start, changes, options)
}

func (o origin) whatIf(changes ...whatif.Change) *whatif.Report {
	o.t.Helper()
	report, err := o.try(whatif.Options{}, changes...)
	must.NoError(o.t, err)
	return report
}

// expect compares all of a report but its utilisation.
func expect(t *testing.T, r *whatif.Report, want ...string) {
	t.Helper()
	var got []string
	for _, f := range r.Allocations {
		got = append(got, fmt.Sprintf("%s[%d] %s %s>%s: %s", f.Job.ID, f.Index, f.Outcome, f.From, f.To, f.Reason))
	}
	for _, s := range r.Unplaced {
		got = append(got, fmt.Sprintf("%s lacks %d>%d: %s", s.Job.ID, s.Before, s.After, strings.Join(s.Reasons, "; ")))
	}
	if got = append(append(got, r.Stalled...), r.Notes...); r.Elapsed > 0 {
		got = append(got, fmt.Sprint("after ", r.Elapsed))
	}
	must.Eq(t, strings.Join(want, "\n"), strings.Join(got, "\n"))
}

// large is a job of which a node holds one allocation.
func large(id string, count int, edits ...func(*structs.Job)) *structs.Job {
	return testutil.Job(id, count, append(edits, testutil.Memory(5000))...)
}

func key(id string) structs.JobKey { return structs.JobKey{ID: id} }

const lost = structs.StatusAllocLost

func TestLoseSeesTheWholeChange(t *testing.T) {
	r := newOrigin(t, 3, large("web", 2)).whatIf(whatif.Lose{Nodes: "n1,n2"})
	expect(t, r, "web[1] stopped n2>: "+lost, "web[0] moved n1>n3: "+lost, "web lacks 0>1: 1 node without room: memory")
	must.False(t, r.Fits())
	must.Eq(t, whatif.Totals{Stopped: 1, Moved: 1, UnplacedAfter: 1, NewlyUnplaced: 1}, r.Totals)
	must.Eq(t, whatif.Amount{Used: 10_000, Total: 3 * 8192}, r.Cluster.Before.MemoryMB)
	must.Eq(t, whatif.Amount{Used: 5000, Total: 8192}, r.Cluster.After.MemoryMB)
	must.Eq(t, whatif.Amount{Used: 2, Total: 3}, r.Cluster.Before.Nodes)
}

func TestWhatWasUnplacedIsToldApart(t *testing.T) {
	o := newOrigin(t, 1, testutil.Job("logs", 1, testutil.Type(structs.JobTypeSystem)), large("web", 3))
	r := o.whatIf(whatif.Add{Count: 1, Like: "n1", Datacenter: "west"})
	expect(t, r, "logs[0] started >new-1: its node is new", "web[1] started >new-1: it was waiting", "web lacks 2>1: 2 nodes without room: memory")
	must.True(t, r.Fits())
	must.Eq(t, "west", r.Datacenters[1].Name)
	must.Eq(t, whatif.Amount{Used: 1, Total: 1}, r.Datacenters[1].After.Nodes)
	expect(t, o.whatIf(whatif.Scale{Job: key("web"), Count: 2}), "web lacks 2>1: 1 node without room: memory")
}

func TestEviction(t *testing.T) {
	o := newOrigin(t, 1, large("low", 1))
	o.did(o.SetSchedulerConfig(structs.SchedulerConfig{Preemption: structs.Preemption{Service: true}, PauseEvals: true, RejectJobs: true}, structs.WriteOptions{}))
	expect(t, o.whatIf(whatif.Submit{Job: large("high", 1, func(j *structs.Job) { j.Priority, j.Region = 90, "eu" })}),
		"low[0] evicted n1>: evicted for high.app[0], of priority 90", "high[0] started >n1: its job is new",
		"low lacks 0>1: 1 node without room: memory",
		"The cluster's scheduler is paused or rejects jobs. This is what it would do otherwise.")
}

func TestChangesAreMadeInOrder(t *testing.T) {
	o := newOrigin(t, 1, large("a", 1))
	stop, b, c := whatif.Stop{Job: key("a")}, whatif.Submit{Job: large("b", 1)}, whatif.Submit{Job: large("c", 1)}
	must.Eq(t, "c", o.whatIf(stop, b, c).Unplaced[0].Job.ID)
	must.Eq(t, "b", o.whatIf(stop, c, b).Unplaced[0].Job.ID)
}

func TestScaleListsOnlyWhatItAdds(t *testing.T) {
	o := newOrigin(t, 2, large("web", 1))
	expect(t, o.whatIf(whatif.Scale{Job: key("web"), Count: 5}, whatif.Scale{Job: key("web"), Count: 2}), "web[1] started >n2: its job has changed")
}

func TestRollouts(t *testing.T) {
	o := newOrigin(t, 1, testutil.Job("web", 1))
	canary := func(memory int) whatif.Change {
		job := testutil.Job("web", 1, testutil.Memory(memory))
		job.Groups[0].Update.Canary = 1
		return whatif.Submit{Job: job}
	}
	r := o.whatIf(canary(200))
	must.Eq(t, whatif.Totals{Replaced: 1}, r.Totals)
	must.Eq(t, []string{`The canaries of job "web" are taken to be promoted.`}, r.Notes)
	expect(t, o.whatIf(canary(9000)), "web lacks 0>1: 1 node without room: memory", `version 1 of job "web" is not rolled out: it stops at 0 of 1`)
	inPlace := testutil.Job("web", 1, func(j *structs.Job) { j.Priority = 60 })
	expect(t, o.whatIf(whatif.Submit{Job: inPlace}), "web[0] updated n1>n1: "+structs.StatusAllocInPlace)
}

func TestTimePassesUpToTheHorizon(t *testing.T) {
	o := newOrigin(t, 2, large("db", 1, func(j *structs.Job) {
		j.Groups[0].Disconnect = &structs.DisconnectPolicy{LostAfter: 12 * time.Hour}
	}), testutil.Job("cron", 1, testutil.Type(structs.JobTypeBatch), func(j *structs.Job) {
		j.Periodic = &structs.Periodic{Crons: []string{"* * * * *"}}
	}))
	expect(t, o.whatIf(whatif.Lose{Nodes: "n1"}), "db[0] moved n1>n2: "+lost, "after 12h0m0s")
	r, err := o.try(whatif.Options{Horizon: time.Hour}, whatif.Lose{Nodes: "n1"})
	must.NoError(t, err)
	expect(t, r, "db[0] moved n1>n2: "+structs.StatusAllocUnknown,
		`Beyond the horizon, job "db" is evaluated (created for delayed disconnect timeout) in another 11h59m30s.`,
		"after 30s") // its reschedule delay
}

func TestADisconnectedNodeStaysSo(t *testing.T) {
	o := newOrigin(t, 2, large("db", 1, func(j *structs.Job) {
		j.Groups[0].Disconnect = &structs.DisconnectPolicy{LostAfter: 100 * time.Hour, NoReplace: true}
	}))
	must.NoError(t, o.SilenceNode("n1"))
	o.Advance(time.Minute)
	r := o.whatIf(whatif.Lose{Nodes: "n1"})
	must.True(t, r.Fits())
	must.Eq(t, []whatif.Shortfall{{
		Job: key("db").OrDefault(), Group: "app", Before: 1, After: 1, Reasons: []string{"it waits for the disconnected node n1"},
	}}, r.Unplaced)

	must.NoError(t, o.ResumeNode("n1")) // It has yet to account for its allocation.
	expect(t, o.whatIf(whatif.Stop{Job: key("db")}), "db[0] stopped n1>: "+structs.StatusAllocNotNeeded,
		"Work that was under way is finished before the changes, and is not listed: 1 allocation.")
}

func TestBatchWorkHoldsADrainUntilItsDeadline(t *testing.T) {
	o := newOrigin(t, 2, large("sum", 1, testutil.Type(structs.JobTypeBatch)))
	expect(t, o.whatIf(whatif.Drain{Nodes: "n1"}), "sum[0] stopped n1>: alloc is being migrated by a drain",
		"sum lacks 0>1: its work on n1 is cut short, and is not run again", "after 1h0m0s")
	r := o.whatIf(whatif.Drain{Nodes: "n1", Deadline: 48 * time.Hour})
	expect(t, r, "the drain of n1 has not ended: it holds 1 allocation", "Beyond the horizon, the drain of n1 reaches its deadline in another 48h0m0s.")
	must.False(t, r.Fits())
}

func TestWhatIsUnderWayIsNotBlamedOnTheChanges(t *testing.T) {
	o := newOrigin(t, 4, large("web", 1), large("db", 1))
	must.NoError(t, o.SilenceNode("n4"))
	o.Advance(time.Minute)
	o.did(o.PutWindow(structs.WindowSpec{Name: "later", Nodes: []string{"n1"}, Start: o.Now().Add(time.Hour)}))
	o.did(o.SubmitJob(testutil.Job("db", 1, testutil.Memory(6000)), structs.SubmitOptions{}))
	o.Hold()
	o.did(o.SubmitJob(testutil.Job("late", 2), structs.SubmitOptions{}))
	underWay := "Work that was under way is finished before the changes, and is not listed: 2 allocations."

	r := o.whatIf()
	expect(t, r, underWay)
	must.Eq(t, 3, r.Cluster.After.Nodes.Total) // n4 stays down
	r = o.whatIf(whatif.Wait{For: 48 * time.Hour})
	expect(t, r, underWay, "What would happen in that time without the changes is not listed: 1 allocation.", "after 48h0m0s")
	must.Eq(t, r.Cluster.Before, r.Cluster.After)
}

func TestARescheduleThatWasDueIsNotBlamedOnTheChanges(t *testing.T) {
	o := newOrigin(t, 2, large("web", 1))
	failed := o.State().NodeAllocations("n1")[0]
	must.NoError(t, o.Report(structs.AllocReport{ID: failed.ID, Status: structs.ClientFailed}))
	expect(t, o.whatIf(), "What would happen in that time without the changes is not listed: 1 allocation.", "after 30s")
	must.Eq(t, whatif.Totals{UnplacedAfter: 1, NewlyUnplaced: 1}, o.whatIf(whatif.Lose{Nodes: "*"}).Totals)
}

func TestQueueCausesAreNamed(t *testing.T) {
	o := newOrigin(t, 2)
	o.did(o.PutNamespace(structs.Namespace{Name: "team", Quota: structs.Quota{Allocations: new(1)}}))
	for cause, job := range map[structs.WaitCause]*structs.Job{
		structs.WaitGang:       large("j", 3, func(j *structs.Job) { j.Gang = true }),
		structs.WaitQuota:      testutil.Job("j", 2, func(j *structs.Job) { j.Namespace = "team" }),
		structs.WaitDependency: testutil.Job("j", 1, func(j *structs.Job) { j.DependsOn = []structs.Dependency{{Job: "absent"}} }),
	} {
		short := o.whatIf(whatif.Submit{Job: job}).Unplaced[0]
		must.Eq(t, cause, short.Cause)
		must.StrContains(t, short.Reasons[0], map[structs.WaitCause]string{"gang": "gang", "quota": "quota", "dependency": "absent"}[cause])
	}
}

func TestPluginsAreMissedOnlyWhereTheyMatter(t *testing.T) {
	job := testutil.Job("cad", 1, func(j *structs.Job) { j.Groups[0].Tasks[0].Resources.Custom = map[string]int{"seats": 1} })
	o := newOrigin(t, 1)
	must.StrContains(t, o.whatIf(whatif.Submit{Job: job}).Notes[0], "only a plug-in could hand out (seats)")
	must.NoError(t, o.AddNode("n2", testutil.NodeSpec(func(n *structs.NodeSpec) { n.Custom = map[string]int{"seats": 2} })))
	r := o.whatIf(whatif.Submit{Job: job})
	expect(t, r, "cad[0] started >n2: its job is new")
	must.Eq(t, whatif.Amount{Used: 1, Total: 2}, r.Cluster.After.Custom["seats"])
}

func TestSelectors(t *testing.T) {
	o := newOrigin(t, 3)
	must.NoError(t, o.AddNode("0a1b2c3d-0000-0000-0000-000000000000", testutil.NodeSpec(func(n *structs.NodeSpec) { n.Name, n.Class = "big/one", "big" })))
	for selector, want := range map[whatif.Selector]string{
		"n1, n3": "2 nodes: n1, n3", "n[12]": "2 nodes: n1, n2", "*one": "1 node: big/one", "0a1b2c3d": "1 node: big/one", "class=big": "1 node: big/one",
		"meta.rack=r1,meta.rack=r2,n2,n3": "1 node: n2", "attr.kernel.name=linux,meta.rack=*": "3 nodes: n1, n2, n3",
	} {
		must.Eq(t, "lose "+want, o.whatIf(whatif.Lose{Nodes: selector}).Changes[0])
	}
}

func TestRefusals(t *testing.T) {
	o := newOrigin(t, 2, testutil.Job("web", 1))
	for want, change := range map[string]whatif.Change{
		`no node is named "m1" (did you mean "n1"?)`:  whatif.Lose{Nodes: "n2,m1"},
		`no node has meta.rack=r7; there are r1, r2`:  whatif.Drain{Nodes: "meta.rack=r7"},
		`no node has any meta.row`:                    whatif.Lose{Nodes: "meta.row=1"},
		`no node matches all of "n1,meta.rack=r2"`:    whatif.Lose{Nodes: "n1,meta.rack=r2"},
		`nodes cannot be selected by "rack"`:          whatif.Lose{Nodes: "rack=r1"},
		`"n[" is not a name or a pattern`:             whatif.Lose{Nodes: "n["},
		`"" is not a name or a pattern`:               whatif.Lose{},
		`cannot add 50001 nodes`:                      whatif.Add{Count: 50_001, Like: "n1"},
		`there is no job "wbe"`:                       whatif.Stop{Job: key("wbe")},
		`job "web" has no group "ap" (did you mean "`: whatif.Scale{Job: key("web"), Group: "ap"},
		`Job: missing`:                                whatif.Submit{},
		`the wait is -1s`:                             whatif.Wait{For: -time.Second},
	} {
		_, err := o.try(whatif.Options{}, whatif.At("here", change))
		must.ErrorContains(t, err, "here: "+want)
	}
}

func TestTheSameInputGivesTheSameReportAndIsLeftAlone(t *testing.T) {
	o := newOrigin(t, 9, testutil.Job("a", 40), testutil.Job("b", 40), large("c", 6), testutil.Job("d", 1, testutil.Type(structs.JobTypeSystem)))
	saved, start := o.snapshot(), whatif.Start{State: o.State(), Time: o.Now()}
	changes := []whatif.Change{whatif.Lose{Nodes: "n1,n4"}, whatif.Add{Count: 2, Like: "n1"}, whatif.Drain{Nodes: "n2"}, whatif.Rebalance{Goal: structs.GoalPack}}
	first := o.whatIf(changes...)
	must.Positive(t, first.Totals.Moved)
	for range 3 {
		again, err := whatif.Run(t.Context(), start, changes, whatif.Options{})
		must.NoError(t, err)
		must.Eq(t, first, again)
	}
	must.Eq(t, saved, o.snapshot())

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := whatif.Run(ended, start, changes, whatif.Options{})
	must.ErrorIs(t, err, context.Canceled)
}

// BenchmarkSnapshot reads a snapshot of 5,000 nodes in 50 racks and 100,000 allocations, and makes one change.
func BenchmarkSnapshot(b *testing.B) {
	o := origin{sim.Load(sim.Config{}, newOrigin(b, 0).State()), b}
	for i := range 5000 {
		must.NoError(b, o.AddNode(fmt.Sprint("n", i), testutil.NodeSpec(func(n *structs.NodeSpec) { n.Meta["rack"] = fmt.Sprint("r", i%50) })))
	}
	for i := range 200 {
		o.did(o.SubmitJob(testutil.Job(fmt.Sprint("job", i), 500, testutil.Memory(340)), structs.SubmitOptions{}))
	}
	must.NoError(b, o.SyncAll(b.Context()))
	saved := o.snapshot()
	for _, c := range []struct {
		name   string
		change whatif.Change
	}{
		{"lose", whatif.Lose{Nodes: "meta.rack=r7"}}, {"drain", whatif.Drain{Nodes: "meta.rack=r7"}}, {"add", whatif.Add{Count: 1000, Like: "n1"}},
		{"update", whatif.Submit{Job: testutil.Job("job1", 500, testutil.Memory(300))}}, {"wait", whatif.Wait{For: 24 * time.Hour}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				start, err := whatif.ReadSnapshot(bytes.NewReader(saved))
				must.NoError(b, err)
				r, err := whatif.Run(b.Context(), start, []whatif.Change{c.change}, whatif.Options{})
				must.NoError(b, err)
				must.Eq(b, 100_000, r.Cluster.After.Allocations)
				b.ReportMetric(float64(len(r.Allocations)), "affected")
			}
		})
	}
}
