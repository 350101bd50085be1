package server_test

import (
	"bytes"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// rig is a server whose helpers fail the test on an error.
type rig struct {
	*server.Server
	t      *testing.T
	config server.Config
	closed atomic.Bool
}

func start(t *testing.T, config server.Config) *rig {
	t.Helper()
	s, err := server.New(config)
	must.NoError(t, err)
	t.Cleanup(func() { must.NoError(t, s.Close()) })
	return &rig{Server: s, t: t, config: config}
}

func (r *rig) Close() error {
	defer r.closed.Store(true)
	return r.Server.Close()
}

func (r *rig) restart() *rig {
	r.t.Helper()
	must.NoError(r.t, r.Close())
	return start(r.t, r.config)
}

func key(id string) structs.JobKey { return structs.JobKey{ID: id}.OrDefault() }

func (r *rig) accepted(receipt structs.Receipt, err error) structs.Receipt {
	r.t.Helper()
	must.NoError(r.t, err)
	return receipt
}

func (r *rig) heartbeat(id string) {
	r.t.Helper()
	_, err := r.Heartbeat(r.t.Context(), testutil.Auth(id))
	must.NoError(r.t, err)
}

func (r *rig) join(id string) {
	r.t.Helper()
	r.accepted(r.RegisterNode(r.t.Context(), testutil.Auth(id), testutil.NodeSpec()))
	r.heartbeat(id)
}

// run submits a job, and returns its evaluation once that has ended.
func (r *rig) run(job *structs.Job) *structs.Evaluation {
	r.t.Helper()
	eval, err := r.AwaitEvaluation(r.t.Context(), r.accepted(r.SubmitJob(r.t.Context(), job, structs.SubmitOptions{})).EvalID())
	must.NoError(r.t, err)
	return eval
}

func (r *rig) report(alloc *structs.Allocation, status structs.ClientStatus) {
	r.t.Helper()
	r.accepted(r.ReportAllocations(r.t.Context(), testutil.Auth(alloc.NodeID), []structs.AllocReport{{ID: alloc.ID, Status: status}}))
}

// await returns the state once a condition on a topic holds.
func (r *rig) await(topic state.Topic, holds func(*state.Snapshot) bool) *state.Snapshot {
	r.t.Helper()
	for wait := (structs.Wait{}); ; {
		s, index, err := r.Read(r.t.Context(), topic, wait)
		must.NoError(r.t, err)
		if holds(s) {
			return s
		}
		must.Greater(r.t, wait.After, index, must.Sprint("gave up waiting"))
		wait.After = index
	}
}

func (r *rig) state() *state.Snapshot {
	return r.await(state.TopicJobs(), func(*state.Snapshot) bool { return true })
}

func live(s *state.Snapshot, job string) []*structs.Allocation {
	return slices.DeleteFunc(s.JobAllocations(key(job)), func(a *structs.Allocation) bool { return !a.Live() })
}

func (r *rig) awaitLive(job string, count int) []*structs.Allocation {
	r.t.Helper()
	return live(r.await(state.TopicJob(key(job)), func(s *state.Snapshot) bool { return len(live(s, job)) == count }), job)
}

func (r *rig) saved() []byte {
	var out bytes.Buffer
	must.NoError(r.t, r.state().Save(&out))
	return out.Bytes()
}
