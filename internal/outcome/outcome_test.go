package outcome_test

import (
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/outcome"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/sim"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func TestOfTellsHowWorkEnded(t *testing.T) {
	const complete, failed = structs.ClientComplete, structs.ClientFailed
	for name, c := range map[string]struct {
		kind structs.JobType
		ends []structs.ClientStatus
		want outcome.Outcome
	}{
		"all succeed":        {"batch", []structs.ClientStatus{complete, complete}, outcome.Complete},
		"all fail":           {"batch", []structs.ClientStatus{failed, failed}, outcome.Failed},
		"one fails":          {"batch", []structs.ClientStatus{complete, failed}, outcome.Failed},
		"one still runs":     {"batch", []structs.ClientStatus{complete, structs.ClientRunning}, outcome.Running},
		"per node":           {"sysbatch", []structs.ClientStatus{complete}, outcome.Complete},
		"per node, fails":    {"sysbatch", []structs.ClientStatus{failed}, outcome.Failed},
		"a system job runs":  {"system", []structs.ClientStatus{structs.ClientRunning}, outcome.Running},
		"a system job fails": {"system", []structs.ClientStatus{failed}, outcome.Failed},
		"a service fails":    {"service", []structs.ClientStatus{failed}, outcome.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := testutil.Job("work", len(c.ends), testutil.Type(c.kind), testutil.NoDeployments)
			if !c.kind.PerNode() {
				job.Groups[0].Reschedule = &structs.ReschedulePolicy{}
			}
			st := runToEnd(t, job, c.ends)
			must.Eq(t, c.want, outcome.Of(&st.View, st.Job(job.Key())))
		})
	}
}

func TestPerNodeWorkThatNoNodeSuitedHasFailed(t *testing.T) {
	c, job := sim.New(sim.Config{}), testutil.Job("work", 1, testutil.Type("sysbatch"))
	_, err := c.SubmitJob(job, structs.SubmitOptions{})
	must.NoError(t, err)
	must.NoError(t, c.AddNode("n1", testutil.NodeSpec()))
	must.Eq(t, outcome.Failed, outcome.Of(&c.State().View, c.State().Job(job.Key())))
}

// runToEnd has a node report a status for each of a job's allocations, and returns the state once the scheduler has seen them.
func runToEnd(t *testing.T, job *structs.Job, ends []structs.ClientStatus) *state.Snapshot {
	s, err := server.New(server.Config{})
	must.NoError(t, err)
	t.Cleanup(func() { must.NoError(t, s.Close()) })
	ctx, node := t.Context(), testutil.Auth("n1")
	_, err = s.RegisterNode(ctx, node, testutil.NodeSpec())
	must.NoError(t, err)
	_, err = s.Heartbeat(ctx, node)
	must.NoError(t, err)
	receipt, err := s.SubmitJob(ctx, job, structs.SubmitOptions{})
	must.NoError(t, err)
	allocs, _, err := s.AssignedAllocations(ctx, node, structs.Wait{After: receipt.Index})
	must.NoError(t, err)
	for i, status := range ends {
		_, err = s.ReportAllocations(ctx, node, []structs.AllocReport{{ID: allocs[i].ID, Status: status}})
		must.NoError(t, err)
	}
	for wait := (structs.Wait{}); ; {
		st, index, err := s.Read(ctx, state.TopicJob(job.Key()), wait)
		must.NoError(t, err)
		if wait.After = index; st.JobStatus(job.Key()) != structs.JobPending {
			return st
		}
	}
}
