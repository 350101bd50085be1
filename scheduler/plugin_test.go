package scheduler_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/ids"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/sim"
	"github.com/drover-sched/drover/structs"
)

type predicate func(*structs.Node) error

func (p predicate) Check(_ *structs.Job, _ *structs.Group, node *structs.Node) error { return p(node) }

type scorer func(scheduler.Candidate) int

func (s scorer) Score(on scheduler.Candidate) int { return s(on) }

type procurer func(on scheduler.Candidate, count int) ([]string, error)

func (p procurer) Procure(on scheduler.Candidate, _ *structs.Task, count int) ([]string, error) {
	return p(on, count)
}

// threeSlots has the slots s0, s1 and s2 on every node.
func threeSlots(on scheduler.Candidate, count int) ([]string, error) {
	free := slices.DeleteFunc([]string{"s0", "s1", "s2"}, func(id string) bool { return on.Used.HoldsCustom("slot", id) })
	if len(free) < count {
		return nil, errors.New("too few are free")
	}
	return free[:count], nil
}

func clusterWith(t *testing.T, plugins []scheduler.Plugin, nodes ...string) *sim.Cluster {
	c := sim.New(sim.Config{Plugins: plugins})
	for _, id := range nodes {
		must.NoError(t, c.AddNode(id, testutil.NodeSpec()))
	}
	return c
}

func asking(resource string, count int) func(*structs.Job) {
	return func(job *structs.Job) { job.Groups[0].Tasks[0].Resources.Custom = map[string]int{resource: count} }
}

func submit(t *testing.T, c *sim.Cluster, job *structs.Job) *structs.Evaluation {
	receipt, err := c.SubmitJob(job, structs.SubmitOptions{})
	must.NoError(t, err)
	return c.State().Evaluation(receipt.EvalID())
}

func liveNodes(c *sim.Cluster, id string) (nodes []string) {
	for _, alloc := range c.State().JobAllocations(structs.JobKey{ID: id}.OrDefault()) {
		if alloc.Live() {
			nodes = append(nodes, alloc.NodeID)
		}
	}
	slices.Sort(nodes)
	return nodes
}

func TestPredicateRulesNodesOutAndIsNamedInFailures(t *testing.T) {
	audited := predicate(func(node *structs.Node) error {
		if node.Meta["audited"] == "" {
			return errors.New("not audited")
		}
		return nil
	})
	c := clusterWith(t, []scheduler.Plugin{{Name: "audit", Predicate: audited}}, "a", "b")
	eval := submit(t, c, testutil.Job("web", 2))
	must.Eq(t, map[string]int{"audit: not audited": 2}, eval.Failures["app"].Filtered)
	submit(t, c, testutil.Job("logs", 1, testutil.Type(structs.JobTypeSystem)))

	must.NoError(t, c.AddNode("b", testutil.NodeSpec(func(n *structs.NodeSpec) { n.Meta["audited"] = "yes" })))
	must.Eq(t, []string{"b", "b"}, liveNodes(c, "web"))
	must.Eq(t, []string{"b"}, liveNodes(c, "logs"))
}

func TestScorerSeesWhatThePlanHasPlaced(t *testing.T) {
	twoOnCFirst := scorer(func(on scheduler.Candidate) int {
		if on.Node.ID == "c" && on.Used.Allocs < 2 {
			return 1000
		}
		return 0
	})
	c := clusterWith(t, []scheduler.Plugin{{Name: "warm", Scorer: twoOnCFirst}}, "a", "b", "c")
	submit(t, c, testutil.Job("web", 3))
	must.Eq(t, []string{"a", "c", "c"}, liveNodes(c, "web"))
}

func TestProcuredIDsAreHeldUntilTheAllocationFinishes(t *testing.T) {
	c := clusterWith(t, []scheduler.Plugin{{Name: "slot", Procurer: procurer(threeSlots)}}, "a")
	twoTasks := func(job *structs.Job) {
		second := *job.Groups[0].Tasks[0]
		second.Name = "second"
		job.Groups[0].Tasks = append(job.Groups[0].Tasks, &second)
	}
	submit(t, c, testutil.Job("first", 1, asking("slot", 1), twoTasks))
	first := c.State().NodeAllocations("a")[0]
	must.Eq(t, []structs.CustomClaim{
		{Task: "main", Resource: "slot", Count: 1, IDs: []string{"s0"}}, {Task: "second", Resource: "slot", Count: 1, IDs: []string{"s1"}},
	}, first.Claims.Custom)

	eval := submit(t, c, testutil.Job("next", 1, asking("slot", 2)))
	must.Eq(t, map[string]int{"slot: too few are free": 1}, eval.Failures["app"].Exhausted)

	c.RestoreSnapshot()
	_, err := c.StopJob(first.Job.Key(), structs.StopOptions{})
	must.NoError(t, err)
	must.SliceEmpty(t, liveNodes(c, "next"))
	c.Sync()
	must.Eq(t, []string{"a"}, liveNodes(c, "next"))
}

func TestDeclaredResourcesAreCounted(t *testing.T) {
	c := clusterWith(t, nil, "plain")
	licensed := func(count int) structs.NodeSpec {
		return testutil.NodeSpec(func(n *structs.NodeSpec) { n.Custom = map[string]int{"licenses": count} })
	}
	must.NoError(t, c.AddNode("a", licensed(5)))
	failure := submit(t, c, testutil.Job("cad", 3, asking("licenses", 2))).Failures["app"]
	must.Eq(t, map[string]int{`missing custom resource "licenses"`: 1}, failure.Filtered)
	must.Eq(t, map[string]int{"licenses": 1}, failure.Exhausted)
	must.Eq(t, []string{"a", "a"}, liveNodes(c, "cad"))

	must.NoError(t, c.AddNode("a", licensed(6)))
	must.Eq(t, []string{"a", "a", "a"}, liveNodes(c, "cad"))
}

func TestFaultyPluginIsNamedAndChangesNothing(t *testing.T) {
	secondTime := func(on scheduler.Candidate) { // so that a placement has been made already
		if on.Used.Allocs > 0 {
			panic("boom")
		}
	}
	for name, plugin := range map[string]scheduler.Plugin{
		"predicate": {Predicate: predicate(func(*structs.Node) error { panic("boom") })},
		"scorer":    {Scorer: scorer(func(on scheduler.Candidate) int { secondTime(on); return 0 })},
		"procurer":  {Procurer: procurer(func(on scheduler.Candidate, _ int) ([]string, error) { secondTime(on); return nil, nil })},
		"same ID":   {Procurer: procurer(func(scheduler.Candidate, int) ([]string, error) { return []string{"s0"}, nil })},
		"too many":  {Procurer: procurer(func(scheduler.Candidate, int) ([]string, error) { return []string{"s0", "s1"}, nil })},
	} {
		t.Run(name, func(t *testing.T) {
			plugin.Name = "slot"
			c, job := clusterWith(t, []scheduler.Plugin{plugin}, "a"), testutil.Job("web", 2)
			if plugin.Procurer != nil {
				asking("slot", 1)(job)
			}
			_, err := c.PlanJob(job, structs.SubmitOptions{})
			must.ErrorContains(t, err, `plug-in "slot"`)

			id := submit(t, c, job).ID
			c.Advance(10 * time.Second)
			eval := c.State().Evaluation(id)
			must.Eq(t, structs.EvalFailed, eval.Status)
			must.StrContains(t, eval.Description, `plug-in "slot"`)
			must.SliceEmpty(t, c.State().NodeAllocations("a"))
		})
	}
}

func TestPanicWhileWakingIsLeftToTheEvaluation(t *testing.T) {
	c := clusterWith(t, []scheduler.Plugin{{Name: "picky", Predicate: predicate(func(node *structs.Node) error {
		if node.ID == "b" {
			panic("boom")
		}
		return errors.New("no")
	})}}, "a")
	blocked := submit(t, c, testutil.Job("web", 1)).BlockedEval
	must.NoError(t, c.AddNode("b", testutil.NodeSpec()))
	c.Advance(10 * time.Second)
	must.StrContains(t, c.State().Evaluation(blocked).Description, `plug-in "picky": boom`)
}

func TestScorerSeesOnlyNodesThatMeetTheConstraints(t *testing.T) {
	seen := map[string]bool{}
	c := clusterWith(t, []scheduler.Plugin{{Name: "nosy", Scorer: scorer(func(on scheduler.Candidate) int {
		seen[on.Node.ID] = true
		return 0
	})}}, "a", "b")
	for _, id := range []string{"a", "b"} {
		clear(seen)
		submit(t, c, testutil.Job("web", 2, testutil.NoDeployments, func(job *structs.Job) {
			job.Constraints = []structs.Constraint{{Attribute: "${node.unique.id}", Operator: "=", Value: id}}
		}))
		must.Eq(t, map[string]bool{id: true}, seen)
	}
}

func TestPanicWhileVacatingLeavesTheRoomToTheNextJob(t *testing.T) {
	c := clusterWith(t, nil, "a")
	jobs := []*structs.Job{testutil.Job("bad", 2), testutil.Job("good", 2)}
	for _, job := range jobs {
		submit(t, c, job)
	}
	must.NoError(t, c.AddNode("b", testutil.NodeSpec(func(n *structs.NodeSpec) { n.MaxAllocs = 2 })))
	var inputs []scheduler.Input
	for _, job := range jobs {
		key := job.Key().OrDefault()
		in := scheduler.Gather(&c.State().View, key, c.State().Job(key))
		in.Now, in.NewID = c.Now(), ids.Seeded(1, 1).New
		inputs = append(inputs, in)
	}
	moves := scheduler.NewFleet(c.State(), scheduler.Plugin{Name: "faulty", Scorer: scorer(func(on scheduler.Candidate) int {
		if on.Job.ID == "bad" && on.Used.Allocs > 0 {
			panic("boom")
		}
		return 0
	})}).TryVacating([]string{"a"}, inputs)
	must.ErrorContains(t, moves[0].Err, "boom")
	must.NoError(t, moves[1].Err)
	must.SliceEmpty(t, moves[1].Stuck)
}

func TestValidatePlugins(t *testing.T) {
	whole := scheduler.Plugin{Name: "slot", Procurer: procurer(threeSlots)}
	must.NoError(t, scheduler.ValidatePlugins([]scheduler.Plugin{whole}))
	for cause, plugins := range map[string][]scheduler.Plugin{
		"has no name": {{Procurer: whole.Procurer}}, "two plug-ins": {whole, whole}, "has no Predicate": {{Name: "idle"}},
	} {
		must.ErrorContains(t, scheduler.ValidatePlugins(plugins), cause)
	}
}
