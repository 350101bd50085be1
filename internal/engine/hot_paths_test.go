package engine_test

import (
	"bytes"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/eval_broker"
	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/ids"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/plan"
	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

const jobSize = 500

// stage is a job of 500 on 5,000 nodes, before and after it is placed.
type stage struct {
	before, after *state.Snapshot
	fleet         *scheduler.Fleet
	input         scheduler.Input
	plan          *structs.Plan
	saved         bytes.Buffer
}

func newStage(t testing.TB) *stage {
	now, source, w := time.Unix(1e9, 0).UTC(), ids.Seeded(1, 2), state.NewWriter(state.Empty())
	for i := range 5000 {
		id, spec := source.New(), testutil.NodeSpec(func(n *structs.NodeSpec) { n.Meta["rack"] = fmt.Sprint(i % 50) })
		w.Apply(now, state.PutNode{ID: id, Spec: spec}, state.SetNodeState{ID: id, Status: structs.NodeReady})
	}
	job := testutil.Job("web", jobSize)
	job.CreateIndex, job.ModifyIndex = w.Index()+1, w.Index()+1
	w.Apply(now, state.PutJob{Job: job})

	s := &stage{before: w.Snapshot(), input: scheduler.Gather(&w.View, job.Key(), job)}
	s.fleet, s.input.Now, s.input.NewID = scheduler.NewFleet(s.before), now, source.New
	s.plan = s.fleet.Schedule(s.input).Plan
	must.SliceLen(t, jobSize, s.plan.Placements)
	w.Apply(now, state.ApplyPlan{Plan: s.plan})
	s.after = w.Snapshot()
	must.NoError(t, s.after.Save(&s.saved))
	return s
}

// settledNodes answers a reconciler that has no cause to ask about constraints.
type settledNodes struct {
	reconcile.Nodes
	nodes map[string]*structs.Node
}

func (n settledNodes) Node(id string) *structs.Node { return n.nodes[id] }

// hotPath is one operation, and the most memory allocations that it may make.
type hotPath struct {
	name  string
	limit float64
	run   func()
}

func (s *stage) hotPaths(t testing.TB) []hotPath {
	nodes := settledNodes{nodes: map[string]*structs.Node{}}
	for node := range s.after.Nodes("") {
		nodes.nodes[node.ID] = node
	}
	settled := reconcile.Input{Job: s.input.Job, Allocs: s.after.JobAllocations(s.input.Key), Nodes: nodes}
	spread := s.input
	spread.Job = s.input.Job.Copy()
	spread.Job.Spreads = []structs.Spread{{Attribute: "${meta.rack}", Weight: 50}}
	head := state.NewWriter(s.before)

	return []hotPath{
		{"reconcile", 40, func() { reconcile.Reconcile(settled) }},
		{"place", 600, func() { s.fleet.Schedule(s.input) }},
		{"place_spread", 750, func() { s.fleet.Schedule(spread) }},
		{"verify", 12, func() { plan.Verify(&head.View, s.plan) }},
		{"apply", 6_700, func() {
			w := state.NewWriter(s.before)
			w.Apply(s.input.Now, state.ApplyPlan{Plan: s.plan})
			w.Seal()
		}},
		{"snapshot_save", 17_000, func() { must.NoError(t, s.after.Save(io.Discard)) }},
		{"snapshot_load", 200_000, func() {
			_, err := state.Load(bytes.NewReader(s.saved.Bytes()))
			must.NoError(t, err)
		}},
	}
}

func BenchmarkHotPaths(b *testing.B) {
	for _, path := range newStage(b).hotPaths(b) {
		b.Run(path.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				path.run()
			}
		})
	}
}

func TestHotPathsStayLean(t *testing.T) {
	for _, path := range newStage(t).hotPaths(t) {
		must.LessEq(t, path.limit, testing.AllocsPerRun(2, path.run), must.Sprint(path.name))
	}
}

// BenchmarkSystemJobs takes ten system jobs through the whole engine, onto 5,000 nodes.
func BenchmarkSystemJobs(b *testing.B) {
	s := newStage(b)
	b.ReportAllocs()
	for b.Loop() {
		e := engine.New(engine.Config{IDs: ids.Seeded(3, 4)}, s.before, s.input.Now)
		for i := range 10 {
			job := &structs.Job{ID: fmt.Sprint("agent-", i), Type: structs.JobTypeSystem}
			job.Groups = []*structs.Group{{Name: "app", Count: 1, Tasks: s.input.Job.Groups[0].Tasks}}
			submission, err := engine.NewSubmission(job, structs.SubmitOptions{})
			must.NoError(b, err)
			_, err = e.SubmitJob(submission)
			must.NoError(b, err)
			task := e.NextTask()
			task.Run()
			must.Nil(b, e.Finish(task))
			must.NotNil(b, e.NextBatch())
		}
		must.Eq(b, eval_broker.Stats{}, e.Evaluations())
	}
}
