package scheduler_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/ids"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/plan"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// world is a small, crowded cluster that changes at random, with one fleet for its whole life.
type world struct {
	*state.Writer
	t      *testing.T
	random *rand.Rand
	ids    *ids.Source
	fleet  *scheduler.Fleet
	now    time.Time

	observe func(*state.Effects) // is shown each change, if set
}

const worldNodes = 12

func eachWorld(t *testing.T, seeds uint64, test func(*world)) {
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := &world{
				Writer: state.NewWriter(state.Empty()), t: t, random: rand.New(rand.NewPCG(seed, 0)), ids: ids.Seeded(seed, 1),
				fleet: scheduler.NewFleet(state.Empty()), now: time.Unix(1e9, 0),
			}
			for range worldNodes {
				w.putNode(w.nodeID())
			}
			test(w)
		})
	}
}

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

// rarely returns one of the choices a third of the time, and otherwise none.
func rarely[T any](w *world, choices ...T) []T {
	if w.random.IntN(3) > 0 {
		return nil
	}
	return []T{pick(w, choices...)}
}

func (w *world) nodeID() string { return fmt.Sprint("n", w.random.IntN(worldNodes)) }

func (w *world) do(commands ...state.Command) {
	effects := w.Apply(w.now, commands...)
	w.fleet.Sync(&w.View, effects.Nodes)
	if w.observe != nil {
		w.observe(effects)
	}
}

func (w *world) putNode(id string) {
	spec := testutil.NodeSpec(func(n *structs.NodeSpec) {
		n.Datacenter, n.MaxAllocs = pick(w, "dc1", "dc1", "dc2", "dc3"), pick(w, 0, 0, 0, 3)
		n.Capacity.CPU, n.Capacity.MemoryMB, n.Reserved.MemoryMB = pick(w, 2000, 4000), pick(w, 2048, 4096), pick(w, 0, 256)
		n.DynamicPorts = structs.PortRange{Min: 20000, Max: 20003}
		n.Meta["disk"], n.Meta["rack"] = pick(w, "ssd", "hdd"), pick(w, "r1", "r2", "r3", "r4")
		if w.random.IntN(8) == 0 {
			delete(n.Meta, "rack")
		}
		n.HostVolumes = map[string]structs.HostVolume{}
		for range 12 {
			n.HostVolumes[fmt.Sprintf("data[%d]", w.random.IntN(8))] = structs.HostVolume{}
		}
	})
	w.do(state.PutNode{ID: id, Spec: spec}, state.SetNodeState{ID: id, Status: structs.NodeReady})
}

// disturb makes one change to the nodes, the allocations or the algorithm.
func (w *world) disturb() {
	switch n, id := w.random.IntN(20), w.nodeID(); {
	case n < 7:
		w.putNode(id)
	case n < 9:
		w.do(state.SetNodeState{ID: id, Status: pick(w, structs.NodeReady, structs.NodeDown), Ineligible: pick(w, true, false)})
	case n < 11:
		w.do(state.PurgeNode{ID: id})
	case n < 12:
		w.do(state.SetSchedulerConfig{Config: structs.SchedulerConfig{Algorithm: pick(w, structs.AlgorithmBinpack, structs.AlgorithmSpread)}})
	default:
		var reports []structs.AllocReport
		for _, alloc := range w.NodeAllocations(id) {
			if !alloc.Finished() && (!alloc.Live() || w.random.IntN(3) == 0) {
				reports = append(reports, structs.AllocReport{ID: alloc.ID, Status: pick(w, structs.ClientComplete, structs.ClientFailed)})
			}
		}
		w.do(state.ReportAllocs{Reports: reports})
	}
}

// changeJob creates, rewrites, scales or purges a job.
func (w *world) changeJob(key structs.JobKey) {
	current, job := w.Job(key), w.randomJob(key.ID)
	job.CreateIndex = w.Index() + 1
	if current != nil {
		switch w.random.IntN(6) {
		case 0:
			w.do(state.PurgeJob{Job: key})
			return
		case 1, 2:
			job = current.Copy()
			job.Groups[0].Count, job.Groups[0].Constraints = 1+w.random.IntN(10), w.randomConstraints()
		}
		job.Type, job.CreateIndex, job.Version = current.Type, current.CreateIndex, current.Version+1
	}
	job.ModifyIndex = w.Index() + 1
	w.do(state.PutJob{Job: job, Keep: 1})
}

func (w *world) randomJob(id string) *structs.Job {
	return testutil.Job(id, 0, func(j *structs.Job) {
		j.Type = pick(w, structs.JobTypeService, structs.JobTypeService, structs.JobTypeBatch, structs.JobTypeSystem)
		j.Datacenters = pick(w, nil, nil, []string{"dc1", "dc2"})
		j.Constraints, j.Affinities, j.Spreads = w.randomConstraints(), w.randomAffinities(), w.randomSpreads()
		j.Groups = []*structs.Group{w.randomGroup("app"), w.randomGroup("db")}[:1+w.random.IntN(2)]
		testutil.NoDeployments(j)
	})
}

func (w *world) randomGroup(name string) *structs.Group {
	g := testutil.Group(name, 1+w.random.IntN(8))
	g.Constraints, g.Affinities, g.Spreads = w.randomConstraints(), w.randomAffinities(), w.randomSpreads()
	g.Network.Ports = slices.Concat(rarely(w, structs.Port{Static: 80}, structs.Port{}), rarely(w, structs.Port{}))
	g.Disk.Sticky, g.Reschedule = w.random.IntN(4) == 0, &structs.ReschedulePolicy{Unlimited: true}
	task := g.Tasks[0]
	task.Affinities, task.Resources = w.randomAffinities(), structs.Resources{CPU: pick(w, 100, 700), MemoryMB: pick(w, 100, 500, 1500)}
	switch w.random.IntN(8) {
	case 0:
		task.Resources.CPU, task.Resources.Cores = 0, 1
	case 1:
		g.Volumes = []structs.Volume{{Name: "data", Source: "data", PerAlloc: true}}
	}
	return g
}

var (
	onSSD      = structs.Constraint{Attribute: "${meta.disk}", Operator: "=", Value: "ssd"}
	offRackOne = structs.Constraint{Attribute: "${meta.rack}", Operator: "!=", Value: "r1"}
)

func (w *world) randomConstraints() []structs.Constraint {
	return rarely(w, onSSD, offRackOne, structs.Constraint{Operator: structs.OpDistinctHosts},
		structs.Constraint{Attribute: "${meta.rack}", Operator: structs.OpDistinctProperty, Value: pick(w, "1", "2")})
}

func (w *world) randomAffinities() []structs.Affinity {
	return rarely(w, structs.Affinity{Constraint: pick(w, onSSD, offRackOne), Weight: pick(w, -100, -20, 30, 50)})
}

func (w *world) randomSpreads() []structs.Spread {
	type targets = []structs.SpreadTarget
	weight := pick(w, 10, 50, 100)
	return rarely(w,
		structs.Spread{Attribute: pick(w, "${meta.rack}", "${node.datacenter}", "${node.unique.id}"), Weight: weight},
		structs.Spread{Attribute: "${meta.rack}", Weight: weight, Targets: pick(w,
			targets{{Value: "r1", Percent: 50}},
			targets{{Value: "r1", Percent: 70}, {Value: "r2", Percent: 30}},
			targets{{Value: "r2", Percent: 0}, {Value: "*", Percent: 60}},
		)})
}

// churn changes the cluster and perhaps a job, and returns that job's key.
func (w *world) churn() structs.JobKey {
	for range w.random.IntN(4) {
		w.disturb()
	}
	key := structs.JobKey{ID: pick(w, "a", "b", "c")}.OrDefault()
	if w.Job(key) == nil || w.random.IntN(2) == 0 {
		w.changeJob(key)
	}
	return key
}

func (w *world) schedule(key structs.JobKey) *scheduler.Result {
	in := scheduler.Gather(&w.View, key, w.Job(key))
	in.Now, in.NewID = w.now, w.ids.New
	return w.fleet.Schedule(in)
}

func (w *world) commit(result *scheduler.Result) {
	must.EqOp(w.t, "", plan.Verify(&w.View, result.Plan).Cause, must.Sprint("a plan made from the current state must stand"))
	w.do(state.ApplyPlan{Plan: result.Plan})
}
