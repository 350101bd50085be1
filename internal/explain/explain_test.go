package explain_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/explain"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/sim"
	"github.com/drover-sched/drover/structs"
)

func play(t testing.TB, config sim.Config, script string) *sim.Cluster {
	t.Helper()
	player := sim.NewPlayer(config)
	for line := range strings.Lines(script) {
		printed, err := player.Do(line)
		must.NoError(t, err, must.Sprint(line))
		must.StrNotContains(t, printed, "refused:")
	}
	return player.Cluster()
}

func explained(t testing.TB, c *sim.Cluster, req structs.ExplainRequest) *structs.Explanation {
	t.Helper()
	e, err := c.ExplainJob(req)
	must.NoError(t, err)
	return e
}

var web = structs.JobKey{Namespace: "team", ID: "web"}

// crowdedCluster returns a script that ends with the job web, which may or may not fit.
func crowdedCluster(seed uint64) string {
	r := rand.New(rand.NewPCG(seed, 0))
	some := func(options ...string) string {
		return strings.Join(slices.DeleteFunc(options, func(string) bool { return r.IntN(4) > 0 }), " ")
	}
	size := func(least, spread int) string {
		return fmt.Sprintf("cpu=%d memory=%d", least+r.IntN(spread), least+r.IntN(spread))
	}
	lines := []string{"namespace team " + some("memory=1500", "cpu=1200", "allocations=2"), "config " + some("preempt_service=true")}
	for n := range 1 + r.IntN(4) {
		lines = append(lines, fmt.Sprintf("node n%d %s meta.rack=r%d %s", n, size(800, 2000), r.IntN(3),
			some("dc=far", "gpu=a100:1:40", "custom=seat:3", "volume=data", "max_allocs=2")))
		lines = append(lines, fmt.Sprintf("job filler%d %s priority=%d %s", n, size(100, 600), 20+40*r.IntN(2), some("port=http:80", "type=system")))
	}
	wants := func() string {
		return fmt.Sprintf("%s %s", size(100, 1200), some("port=http:80", "constraint=meta.rack:=:r1", "constraint=distinct_hosts",
			"constraint=meta.rack:distinct_property:1", "custom=seat:2", "disk=200000")) + " " + some(some("device=gpu:1", "volume=data"))
	}
	kind := []string{"gang=true", "type=batch", "max_parallel=1", "max_parallel=1 canary=1", "surge=true", ""}[r.IntN(6)]
	lines = append(lines, "sync", some("ineligible n0"), fmt.Sprintf("job web namespace=team dc=dc1 count=%d %s %s", 1+r.IntN(4), kind, wants()), "sync")
	return strings.Join(append(lines, some("job web group=side "+wants()), some("job web build=2 "+size(100, 1500)), "sync"), "\n")
}

func unplaced(c *sim.Cluster, key structs.JobKey) (n int) {
	for _, queued := range c.State().Queued(key) {
		n += queued
	}
	return n
}

func TestEverySuggestionPlacesTheJob(t *testing.T) {
	t.Parallel()
	applied := map[structs.ChangeKind]int{}
	for seed := range uint64(150) {
		script := crowdedCluster(seed)
		c := play(t, sim.Config{}, script)
		e := explained(t, c, structs.ExplainRequest{Key: web})
		must.False(t, unplaced(c, web) > 0 && e.Shortfalls == nil, must.Sprint(script))
		for _, s := range e.Suggestions {
			if s.Rivals > 0 {
				continue
			}
			c := play(t, sim.Config{}, script)
			must.NoError(t, c.ApplySuggestion(web, s), must.Sprint(script, "\n", s.Text))
			must.Zero(t, unplaced(c, web), must.Sprint(script, "\n", s.Text))
			for _, change := range s.Changes {
				applied[change.Kind]++
			}
		}
	}
	for _, kind := range []structs.ChangeKind{
		structs.ChangeCPU, structs.ChangeMemory, structs.ChangeDisk, structs.ChangeCustom, structs.ChangeCount, structs.ChangeDropConstraint,
		structs.ChangeDynamicPort, structs.ChangeAddDatacenter, structs.ChangeAddNodes, structs.ChangeEligible, structs.ChangeQuota,
	} {
		must.Positive(t, applied[kind], must.Sprint(kind))
	}
}

// The checks of an explanation are written apart from those of a placement, and must not drift from them.
func TestANodeHasAnObstacleJustWhenTheSchedulerRefusesIt(t *testing.T) {
	t.Parallel()
	verdicts := map[bool]int{}
	for seed := range uint64(100) {
		script := crowdedCluster(seed)
		c := play(t, sim.Config{}, script+"\nconfig preempt_service=false\nstop web\nsync")
		job := c.State().Job(web).Only("app").Copy()
		job.ID, job.Namespace, job.Stop, job.Groups[0].Count, job.Groups[0].Update = "probe", "", false, 1, nil
		for node := range c.State().Nodes("") {
			job.Constraints = []structs.Constraint{{Attribute: "${node.unique.id}", Value: node.ID}}
			plan, err := c.PlanJob(job, structs.SubmitOptions{})
			must.NoError(t, err)
			verdict := explained(t, c, structs.ExplainRequest{Job: job, Node: node.ID}).Node[0]
			must.EqOp(t, plan.Failures == nil, verdict.Obstacles == nil, must.Sprint(script, "\n", verdict.Text))
			verdicts[plan.Failures == nil]++
		}
	}
	must.Greater(t, 20, min(verdicts[true], verdicts[false]))
}

func TestAskingChangesNothing(t *testing.T) {
	t.Parallel()
	const script = "node n1 memory=1000\nnamespace team\njob web namespace=team count=3 memory=600"
	asked, unasked := play(t, sim.Config{}, script), play(t, sim.Config{}, script)
	must.SliceNotEmpty(t, explained(t, asked, structs.ExplainRequest{Key: web}).Suggestions)
	must.NoError(t, errors.Join(asked.AddNode("n2", testutil.NodeSpec()), unasked.AddNode("n2", testutil.NodeSpec())))
	must.Eq(t, unasked.State().JobAllocations(web), asked.State().JobAllocations(web))
}

func TestAChildWaitsForItsTurn(t *testing.T) {
	t.Parallel()
	c := play(t, sim.Config{}, "node n1\njob task type=batch parameterized max_concurrent=1\ndispatch task\ndispatch task\ndispatch task")
	last := c.Queue().Entries[1].Evaluation.Job
	e := explained(t, c, structs.ExplainRequest{Key: last})
	must.EqOp(t, structs.CauseConcurrency, e.Shortfalls[0].Cause)
	must.StrContains(t, e.Shortfalls[0].Text, "1 running and 1 more ahead")
	must.Eq(t, []structs.Change{{Kind: structs.ChangeMaxConcurrent, Name: "task", Value: 3}}, e.Suggestions[0].Changes)
	must.NoError(t, c.ApplySuggestion(last, e.Suggestions[0]))
	must.Len(t, 1, c.State().JobAllocations(last))
}

func TestAVeilHidesNodesAndOtherNamespaces(t *testing.T) {
	t.Parallel()
	c := play(t, sim.Config{}, `node hidden1 memory=1000 meta.rack=r1
		node hidden2 memory=100 meta.rack=hidden dc=hidden
		namespace team
		job old memory=600
		job hidden-waiter memory=900
		wait 11m
		job web namespace=team memory=300 dc=dc1 constraint=meta.rack:=:r1`)
	asJSON := func(v any) string {
		text, err := json.Marshal(v)
		must.NoError(t, err)
		return string(text)
	}
	open := explained(t, c, structs.ExplainRequest{Key: web})
	must.EqOp(t, "hidden-waiter", open.Shortfalls[0].Other.ID)
	veil := structs.Veil{Nodes: true, Namespaces: []string{structs.DefaultNamespace}}
	veiled := explained(t, c, structs.ExplainRequest{Key: web, Veil: veil})
	must.EqOp(t, structs.CauseReserved, veiled.Shortfalls[0].Cause)
	must.StrNotContains(t, asJSON(veiled), "hidden")
	_, err := c.ExplainJob(structs.ExplainRequest{Key: web, Veil: veil, Node: "hidden1"})
	must.ErrorIs(t, err, structs.ErrDenied)

	c = play(t, sim.Config{}, "node n1 memory=1000\nnamespace team\nconfig preempt_service=true\njob web namespace=team memory=900\njob hidden memory=900 priority=90")
	victim := c.State().JobAllocations(web)[0]
	must.StrContains(t, asJSON(explain.Allocation(&c.State().View, victim, structs.Veil{})), "hidden")
	history := asJSON(explain.Allocation(&c.State().View, victim, veil))
	must.StrNotContains(t, history, "hidden")
	must.StrNotContains(t, history, victim.PreemptedBy()[:8])
}

type predicate func(*structs.Node) error

func (p predicate) Check(_ *structs.Job, _ *structs.Group, node *structs.Node) error { return p(node) }

func TestAPluginIsQuotedAndItsPanicSurvived(t *testing.T) {
	t.Parallel()
	broken := false
	c := play(t, sim.Config{Plugins: []scheduler.Plugin{{Name: "audit", Predicate: predicate(func(*structs.Node) error {
		if broken {
			panic("oops")
		}
		return errors.New("not certified")
	})}}}, "node n1\nnamespace team\njob web namespace=team")
	must.EqOp(t, "n1 is refused by a plug-in (audit: not certified).", explained(t, c, structs.ExplainRequest{Key: web}).Shortfalls[0].Nearest[0].Text)
	broken = true
	_, err := c.ExplainJob(structs.ExplainRequest{Key: web})
	must.ErrorContains(t, err, `plug-in "audit": oops`)
}

func TestATasksExitIsTraced(t *testing.T) {
	t.Parallel()
	c := play(t, sim.Config{}, "node n1\nnamespace team\njob web namespace=team")
	id := c.State().JobAllocations(web)[0].ID
	must.NoError(t, c.Report(structs.AllocReport{ID: id, Status: structs.ClientFailed, Tasks: map[string]structs.TaskState{"main": {
		Phase: structs.TaskDead, Failed: true, Restarts: 2, Events: []structs.TaskEvent{{Type: "Terminated", ExitCode: 3}, {Type: "Not Restarting"}},
	}}}))
	e, err := c.ExplainAllocation(id)
	must.NoError(t, err)
	must.EqOp(t, `n1 reported it failed: task "main" exited with code 3, after 2 restarts.`, e.Stopped[0].Text)
}

func TestASuggestionIsRefusedByAJobThatLacksWhatItNames(t *testing.T) {
	t.Parallel()
	_, err := structs.Suggestion{Changes: []structs.Change{{Kind: structs.ChangeCount, Group: "gone"}}}.Apply(testutil.Job("web", 1))
	must.ErrorIs(t, err, structs.ErrInvalid)
}

// BenchmarkExplain has 10,000 nearly full nodes, and a job with 16 constraints that each rule some of them out.
func BenchmarkExplain(b *testing.B) {
	const nodes, constraints = 10_000, 16
	r, c := rand.New(rand.NewPCG(1, 0)), sim.New(sim.Config{})
	job := testutil.Job("web", 20, testutil.Memory(2048))
	job.Groups[0].Network.Ports = []structs.Port{{Label: "http", Static: 80}, {Label: "admin"}}
	job.Groups[0].Constraints = []structs.Constraint{{Operator: structs.OpDistinctHosts}}
	for i := range constraints {
		job.Constraints = append(job.Constraints, structs.Constraint{Attribute: fmt.Sprintf("${meta.k%d}", i), Operator: "regexp", Value: "^[1-9]"})
	}
	for n := range nodes {
		must.NoError(b, c.AddNode(fmt.Sprint("n", n), testutil.NodeSpec(func(spec *structs.NodeSpec) {
			spec.Capacity.MemoryMB, spec.Meta = 7000+r.IntN(1000), map[string]string{}
			for i := range constraints {
				spec.Meta[fmt.Sprint("k", i)] = fmt.Sprint(r.IntN(20))
			}
		})))
	}
	for _, job := range []*structs.Job{testutil.Job("filler", nodes, testutil.Memory(6500), testutil.NoDeployments), job} {
		_, err := c.SubmitJob(job, structs.SubmitOptions{})
		must.NoError(b, err)
	}
	for _, preempts := range []bool{false, true} {
		_, err := c.SetSchedulerConfig(structs.SchedulerConfig{Preemption: structs.Preemption{Service: preempts}, ReserveAfter: -1}, structs.WriteOptions{})
		must.NoError(b, err)
		b.Run(fmt.Sprint("preemption=", preempts), func(b *testing.B) {
			var e *structs.Explanation
			for b.Loop() {
				e = explained(b, c, structs.ExplainRequest{Key: job.Key()})
			}
			must.SliceNotEmpty(b, e.Suggestions)
			b.ReportMetric(float64(len(e.Suggestions)), "suggestions")
		})
	}
}
