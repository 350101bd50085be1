package client_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

var (
	web    = structs.JobKey{ID: "web"}
	node   = testutil.Auth("n1")
	atOnce = structs.Wait{}
)

func serve(t *testing.T, config server.Config) *server.Server {
	s, err := server.New(config)
	must.NoError(t, err)
	t.Cleanup(func() { must.NoError(t, s.Close()) })
	return s
}

// rig is a client of a server that runs two allocations of "web" on its one node.
type rig struct {
	*client.Client
	t      *testing.T
	server *server.Server
}

func newRig(t *testing.T, dataDir string) *rig {
	r := &rig{t: t, server: serve(t, server.Config{RPCAddr: "127.0.0.1:0", DataDir: dataDir, MinHeartbeatTTL: time.Hour})}
	r.Client = client.New(client.Config{Servers: []string{r.server.RPCAddr()}})
	t.Cleanup(func() { must.NoError(t, r.Close()) })
	r.settle(r.RegisterNode(t.Context(), node, testutil.NodeSpec()))
	ttl, err := r.Heartbeat(t.Context(), node)
	must.NoError(t, err)
	must.EqOp(t, time.Hour, ttl)
	withPort := func(j *structs.Job) { j.Groups[0].Network.Ports = []structs.Port{{Label: "http"}} }
	r.settle(r.SubmitJob(t.Context(), testutil.Job("web", 2, withPort), structs.SubmitOptions{}))
	return r
}

// settle checks that a write was accepted, and waits for its evaluations.
func (r *rig) settle(receipt structs.Receipt, err error) {
	r.t.Helper()
	must.NoError(r.t, err)
	must.Positive(r.t, receipt.Index)
	for _, id := range receipt.EvalIDs {
		eval, err := r.AwaitEvaluation(r.t.Context(), id)
		must.NoError(r.t, err)
		must.EqOp(r.t, structs.EvalComplete, eval.Status)
	}
}

// read asks a query both over the network and in process, and returns their common answer.
func read[K, T any](t *testing.T, key K, remote, local func(context.Context, K, structs.Wait) (T, uint64, error)) T {
	t.Helper()
	return readAll(t,
		func(ctx context.Context, w structs.Wait) (T, uint64, error) { return remote(ctx, key, w) },
		func(ctx context.Context, w structs.Wait) (T, uint64, error) { return local(ctx, key, w) })
}

func readAll[T any](t *testing.T, remote, local func(context.Context, structs.Wait) (T, uint64, error)) T {
	t.Helper()
	got, index, err := remote(t.Context(), atOnce)
	want, wantIndex, wantErr := local(t.Context(), atOnce)
	must.NoError(t, errors.Join(err, wantErr))
	must.EqOp(t, wantIndex, index)
	must.Eq(t, want, got)
	return got
}

func (r *rig) allocs() []*structs.Allocation {
	return read(r.t, web, r.JobAllocations, r.server.JobAllocations)
}

func TestTheClientHasTheServersCalls(t *testing.T) {
	local := []string{
		"AwaitLeader", "EventFloor", "Health", "ID", "LastContact", "Leader", "Leads", "Leave", "Metrics", "RPCAddr", "Read", "Region",
		"VerifyWorkloadToken",
	}
	for method := range reflect.TypeFor[*server.Server]().Methods() {
		if !slices.Contains(local, method.Name) {
			remote := reflect.ValueOf(&client.Client{}).MethodByName(method.Name)
			must.True(t, remote.IsValid(), must.Sprint("the client lacks ", method.Name))
			must.EqOp(t, reflect.ValueOf(&server.Server{}).Method(method.Index).Type(), remote.Type())
		}
	}
}

func TestQueries(t *testing.T) {
	r := newRig(t, "")
	s, allocs := r.server, r.allocs()
	must.SliceLen(t, 2, allocs)
	must.Eq(t, allocs[0].Job, read(t, web, r.Job, s.Job))
	must.Eq(t, allocs, read(t, node, r.AssignedAllocations, s.AssignedAllocations))
	must.Eq(t, allocs[1], read(t, allocs[1].ID, r.Allocation, s.Allocation))
	must.Eq(t, read(t, web, r.JobEvaluations, s.JobEvaluations)[0], read(t, allocs[0].EvalID, r.Evaluation, s.Evaluation))
	must.Eq(t, readAll(t, r.Jobs, s.Jobs)[0], read(t, web, r.JobSummary, s.JobSummary))
	must.Eq(t, readAll(t, r.Nodes, s.Nodes)[0], read(t, node.ID, r.Node, s.Node))
	must.Eq(t, structs.DefaultSchedulerConfig(), readAll(t, r.SchedulerConfig, s.SchedulerConfig))
}

func TestJobWrites(t *testing.T) {
	r, ctx := newRig(t, ""), t.Context()
	bursting := testutil.Job("db", 1, func(j *structs.Job) { j.Groups[0].Tasks[0].Resources.MemoryMaxMB = 200 })
	warnings, err := r.ValidateJob(ctx, bursting)
	must.NoError(t, err)
	must.SliceLen(t, 1, warnings)
	dryRun, err := r.PlanJob(ctx, bursting, structs.SubmitOptions{})
	must.NoError(t, err)
	must.Eq(t, []structs.Step{{Action: structs.ActionPlace, Job: bursting.Key(), Group: "app", NodeName: "n1"}}, dryRun.Steps)

	r.turnHealthy()
	r.settle(r.ScaleJob(ctx, structs.ScaleRequest{Job: web, Group: "app", Count: 3}))
	r.settle(r.StopAllocation(ctx, r.allocs()[0].ID, structs.StopAllocationOptions{}))
	r.settle(r.ReportAllocations(ctx, node, []structs.AllocReport{{ID: r.allocs()[1].ID, Status: structs.ClientFailed}}))
	r.settle(r.EvaluateJob(ctx, web, structs.EvaluateOptions{RetryFailed: true}))
	r.settle(r.StopJob(ctx, web, structs.StopOptions{}))
	allocs := r.allocs()
	must.SliceLen(t, 5, allocs)
	for i, reason := range []string{structs.StatusAllocMigrating, structs.StatusAllocRescheduled, structs.StatusAllocNotNeeded} {
		must.EqOp(t, reason, allocs[i].DesiredDescription)
	}
}

func TestClusterWrites(t *testing.T) {
	r, ctx := newRig(t, ""), t.Context()
	r.settle(r.PutNamespace(ctx, structs.Namespace{Name: "team"}))
	must.EqOp(t, "team", readAll(t, r.Namespaces, r.server.Namespaces)[1].Name)
	r.settle(r.DeleteNamespace(ctx, "team"))
	r.settle(r.PutNodePool(ctx, structs.NodePool{Name: "gpu"}))
	must.EqOp(t, "gpu", readAll(t, r.NodePools, r.server.NodePools)[2].Name)
	r.settle(r.DeleteNodePool(ctx, "gpu"))
	r.settle(r.SetSchedulerConfig(ctx, structs.SchedulerConfig{RejectJobs: true}, structs.WriteOptions{IfModifyIndex: new(uint64(0))}))
	must.True(t, readAll(t, r.SchedulerConfig, r.server.SchedulerConfig).RejectJobs)
	r.settle(r.SetNodeEligibility(ctx, node.ID, structs.NodeIneligible))
	must.True(t, read(t, node.ID, r.Node, r.server.Node).Ineligible)
	r.settle(r.PurgeNode(ctx, node.ID))
	must.EqOp(t, structs.ClientLost, r.allocs()[0].Client)
}

func TestErrorsKeepTheirTypes(t *testing.T) {
	r, ctx := newRig(t, ""), t.Context()
	_, remote := r.SubmitJob(ctx, testutil.Job("bad", -1), structs.SubmitOptions{})
	_, local := r.server.SubmitJob(ctx, testutil.Job("bad", -1), structs.SubmitOptions{})
	must.ErrorIs(t, remote, structs.ErrInvalid)
	must.Eq(t, local, remote)

	for _, job := range []*structs.Job{nil, {ID: "a", Groups: []*structs.Group{nil, {Tasks: []*structs.Task{nil}}}}} {
		_, err := r.PlanJob(ctx, job, structs.SubmitOptions{})
		must.ErrorIs(t, err, structs.ErrInvalid)
	}
	_, err := r.SubmitJob(ctx, testutil.Job("web", 1), structs.SubmitOptions{IfModifyIndex: new(uint64(0))})
	must.ErrorIs(t, err, structs.ErrConflict)
	_, _, err = r.AssignedAllocations(ctx, structs.NodeAuth{ID: node.ID, Secret: "wrong"}, atOnce)
	must.ErrorIs(t, err, structs.ErrDenied)
	_, index, err := r.Allocation(ctx, "missing", atOnce)
	must.ErrorIs(t, err, structs.ErrNotFound)
	must.Positive(t, index, must.Sprint("one can wait for a record to appear"))
}

func TestAQueryWaitsOverTheNetwork(t *testing.T) {
	r, ctx := newRig(t, ""), t.Context()
	_, before, err := r.Node(ctx, node.ID, atOnce)
	must.NoError(t, err)
	short, cancel := context.WithTimeout(ctx, 10*time.Millisecond)
	defer cancel()
	_, _, err = r.Node(short, node.ID, structs.Wait{After: before})
	must.ErrorIs(t, err, context.DeadlineExceeded)

	changed := make(chan *structs.Node)
	go func() {
		n, _, _ := r.Node(ctx, node.ID, structs.Wait{After: before})
		changed <- n
	}()
	r.settle(r.SetNodeEligibility(ctx, node.ID, structs.NodeIneligible))
	must.True(t, (<-changed).Ineligible)
}

func TestReconnectingAfterARestart(t *testing.T) {
	dir := t.TempDir()
	r := newRig(t, dir)
	before := r.allocs()
	must.NoError(t, r.server.Close())
	for range 2 { // The first call may find the old connection, and the second cannot make a new one.
		_, err := r.Heartbeat(t.Context(), node)
		must.ErrorIs(t, err, structs.ErrUnavailable)
	}
	r.server = serve(t, server.Config{RPCAddr: r.server.RPCAddr(), DataDir: dir})
	must.Eq(t, before, r.allocs())
}
