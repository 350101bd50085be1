package state_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/ids"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// author writes commands as a leader would.
type author struct {
	*state.Writer
	random *rand.Rand
	ids    *ids.Source
	now    time.Time
}

func newAuthor(seed uint64) *author {
	return &author{state.NewWriter(state.Empty()), rand.New(rand.NewPCG(seed, 0)), ids.Seeded(seed, 1), time.Unix(1e9, 0).UTC()}
}

func (a *author) do(commands ...state.Command) {
	a.now = a.now.Add(1234567 * time.Microsecond)
	a.Apply(a.now, commands...)
}

func key(id string) structs.JobKey { return structs.JobKey{ID: id}.OrDefault() }

func putNode(id string) state.Command {
	spec := (&structs.Node{NodeSpec: testutil.NodeSpec()}).Copy().NodeSpec // As the engine does, so that it has no empty maps.
	return state.PutNode{ID: id, Spec: spec, SecretHash: state.HashSecret(testutil.Auth(id).Secret)}
}

func report(id string, status structs.ClientStatus) state.Command {
	return state.ReportAllocs{Reports: []structs.AllocReport{{ID: id, Status: status}}}
}

func putEval(id, job string, status structs.EvalStatus) state.Command {
	return state.PutEvals{Evals: []structs.Evaluation{{ID: id, Job: key(job), Status: status}}}
}

// putJob returns the next version of a job, for the next change.
func (a *author) putJob(id string, edits ...func(*structs.Job)) state.Command {
	job := testutil.Job(id, 1, edits...)
	job.CreateIndex, job.ModifyIndex = a.Index()+1, a.Index()+1
	if current := a.Job(job.Key()); current != nil {
		job.CreateIndex, job.Version = current.CreateIndex, current.Version+1
	}
	return state.PutJob{Job: job, Source: &structs.JobSource{Text: id}, Keep: 2}
}

// place starts an allocation, and returns its ID.
func (a *author) place(job, node string) string {
	id := a.ids.New()
	a.do(state.ApplyPlan{Plan: &structs.Plan{Job: key(job), Placements: []structs.Placement{{ID: id, NodeID: node, Group: "app"}}}})
	return id
}

var (
	jobIDs  = []string{"a", "ab", "b"}
	nodeIDs = []string{"n1", "n10", "n2", "n3"}
)

func pick[T any](a *author, choices ...T) T { return choices[a.random.IntN(len(choices))] }

// improvise applies some random commands, of every kind.
func (a *author) improvise(count int) {
	for range count {
		job, node := pick(a, jobIDs...), pick(a, nodeIDs...)
		switch n := a.random.IntN(10); {
		case n < 3 && a.Job(key(job)) != nil && a.Node(node) != nil:
			a.do(a.randomPlan(job, node))
		case n < 7 && len(a.JobAllocations(key(job))) > 0:
			a.do(a.randomAllocCommand(pick(a, a.JobAllocations(key(job))...)))
		case n == 7 && a.random.IntN(2) == 0:
			a.do(a.randomLifecycleCommand(job, node))
		case n == 7:
			a.do(a.randomEval(job))
		default:
			a.do(a.randomCommand(job, node))
		}
	}
}

func (a *author) randomCommand(job, node string) state.Command {
	putJob := a.putJob(job, func(j *structs.Job) {
		j.Type, j.Stop = pick(a, structs.JobTypeService, structs.JobTypeSystem), a.random.IntN(4) == 0
		j.Groups[0].Name = pick(a, "app", "db")
	})
	name := pick(a, "x", "y")
	return pick(a, putJob, putJob, putJob, putNode(node), putNode(node), putNode(node),
		state.Command(state.PurgeJob{Job: key(job)}), state.Command(state.PurgeNode{ID: node}),
		pick[state.Command](a,
			state.SetNodeState{ID: node, Status: pick(a, structs.NodeReady, structs.NodeDown), Ineligible: pick(a, true, false)},
			state.SetQueued{Job: key(job), Queued: map[string]int{"app": a.random.IntN(3), "db": 1}},
			state.PutNamespace{Namespace: &structs.Namespace{Name: name}}, state.DeleteNamespace{Name: name},
			state.PutNodePool{Pool: &structs.NodePool{Name: name, MemoryOversubscription: new(false)}}, state.DeleteNodePool{Name: name},
			putVariable(name), state.DeleteVariable{Key: variableKey(name)},
			state.SetSchedulerConfig{Config: structs.SchedulerConfig{Algorithm: structs.AlgorithmSpread}},
		))
}

func (a *author) randomLifecycleCommand(job, node string) state.Command {
	d := a.LatestDeployment(key(job))
	if d.Active() && a.random.IntN(2) == 0 {
		return pick[state.Command](a, state.PromoteDeployment{ID: d.ID, Groups: []string{"app"}},
			state.SetDeploymentStatus{ID: d.ID, Status: pick(a, structs.DeploymentPaused, structs.DeploymentSuccessful)})
	}
	forget := state.Forget{Job: key(job)}
	for _, alloc := range a.JobAllocations(key(job)) {
		if alloc.Finished() {
			forget.Allocs = append(forget.Allocs, alloc.ID)
		}
	}
	return pick[state.Command](a, forget, state.SetDrain{ID: node, Drain: structs.Drain{Status: structs.DrainActive}, Ineligible: true},
		state.SetStable{Job: key(job), Stable: true}, state.SetLaunched{Job: key(job), Time: time.Unix(1e9, 0).UTC()})
}

func (a *author) randomEval(job string) state.Command {
	if open := a.OpenEvaluations(key(job)); len(open) > 0 && a.random.IntN(4) > 0 {
		return putEval(pick(a, open...).ID, job, pick(a, structs.EvalComplete, structs.EvalCanceled, structs.EvalBlocked))
	}
	return putEval(a.ids.New(), job, pick(a, structs.EvalPending, structs.EvalBlocked, structs.EvalFailed))
}

func (a *author) randomPlan(job, node string) state.Command {
	plan := &structs.Plan{Job: key(job), EvalID: a.ids.New()}
	plan.Deployment = &structs.Deployment{
		ID: a.ids.New(), Job: key(job), Status: structs.DeploymentRunning, Groups: []structs.DeploymentGroup{{Name: "app", DesiredTotal: 2}},
	}
	if d := a.LatestDeployment(key(job)); d.Active() {
		plan.Deployment.ID = d.ID
	}
	for i := range 1 + a.random.IntN(4) {
		p := structs.Placement{
			ID: a.ids.New(), NodeID: node, Group: pick(a, "app", "db"), Index: i, Score: a.random.Float64(), Canary: i == 1,
			Size:   structs.Size{CPU: a.random.IntN(500), MemoryMB: a.random.IntN(500)},
			Claims: pick(a, nil, &structs.Claims{Ports: []structs.PortClaim{{Port: 80 + i}}, Cores: []structs.CoreClaim{{IDs: []int{i}}}}),
		}
		if allocs := a.JobAllocations(key(job)); len(allocs) > 0 && i == 0 {
			p.Previous, p.StopReason = pick(a, allocs...).ID, pick(a, "", structs.StatusAllocUpdating)
		}
		plan.Placements = append(plan.Placements, p)
	}
	return state.ApplyPlan{Plan: plan}
}

func (a *author) randomAllocCommand(alloc *structs.Allocation) state.Command {
	only, plan := []string{alloc.ID}, &structs.Plan{Job: alloc.Job.Key()}
	switch job := a.Job(plan.Job); {
	case alloc.Finished():
		return pick[state.Command](a, state.WishAllocs{IDs: only, Wish: structs.WishRetry}, state.SetFollowup{IDs: only, EvalID: "later"})
	case a.random.IntN(4) == 0:
		return pick[state.Command](a, state.SetHealth{IDs: only, Health: pick(a, structs.Healthy, structs.Unhealthy)}, state.MarkUnknown{IDs: only})
	case a.random.IntN(3) > 0:
		status := pick(a, structs.ClientRunning, structs.ClientUnknown, structs.ClientComplete, structs.ClientFailed)
		return reportServing(alloc.ID, status, a.randomEndpoints()...)
	case job != nil && job.CreateIndex == alloc.Job.CreateIndex && job != alloc.Job:
		if plan.Updates = only; a.Deployment(alloc.DeploymentID).Active() { // A member leaves only one that has ended.
			plan.Deployment = &structs.Deployment{ID: alloc.DeploymentID}
		}
	default:
		plan.Stops = []structs.Stop{{AllocID: alloc.ID, Reason: pick(a, structs.StatusAllocLost, structs.StatusAllocNotNeeded)}}
	}
	return state.ApplyPlan{Plan: plan}
}

func eachSeed(t *testing.T, test func(t *testing.T, a *author)) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, newAuthor(seed)) })
	}
}

func saved(t *testing.T, s *state.Snapshot) []byte {
	t.Helper()
	var out bytes.Buffer
	must.NoError(t, s.Save(&out))
	return out.Bytes()
}

func loaded(t *testing.T, data []byte) *state.Snapshot {
	t.Helper()
	s, err := state.Load(bytes.NewReader(data))
	must.NoError(t, err)
	return s
}

func sameBytes(t *testing.T, want, got *state.Snapshot) {
	t.Helper()
	must.True(t, bytes.Equal(saved(t, want), saved(t, got)), must.Sprintf("the states at index %d differ", want.Index()))
}
