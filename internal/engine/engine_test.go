package engine

import (
	"slices"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/heartbeat"
	"github.com/drover-sched/drover/internal/ids"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// rig drives an engine, in which the scheduler can be made to panic for one job.
type rig struct {
	*Engine
	t      *testing.T
	broken string
	panics int
}

func newRig(t *testing.T, nodes ...string) *rig {
	config := Config{IDs: ids.Seeded(1, 1), Heartbeat: heartbeat.Config{MinTTL: time.Hour}}
	r := &rig{Engine: New(config, state.Empty(), time.Unix(1e9, 0)), t: t}
	for _, id := range nodes {
		registration, err := NewRegistration(testutil.Auth(id), testutil.NodeSpec())
		must.NoError(t, err)
		r.accepted(r.RegisterNode(registration))
		_, _, err = r.Heartbeat(testutil.Auth(id))
		must.NoError(t, err)
	}
	return r
}

func (r *rig) accepted(receipt structs.Receipt, err error) (evalID string) {
	r.t.Helper()
	must.NoError(r.t, err)
	return receipt.EvalID()
}

func (r *rig) submit(id string, count int) (evalID string) {
	s, err := NewSubmission(testutil.Job(id, count, testutil.Memory(2000)), structs.SubmitOptions{})
	must.NoError(r.t, err)
	return r.accepted(r.SubmitJob(s))
}

func inputOf(task *Task) *scheduler.Input { return &task.work.(*attempt).input }

func isReview(task *Task) bool {
	_, is := task.work.(reviewAll)
	return is
}

// sabotage makes a task panic after its first placement, which is then in the fleet.
func (r *rig) sabotage(task *Task) {
	input := inputOf(task)
	newID, made := input.NewID, 0
	input.NewID = func() string {
		if made++; made > 1 {
			r.panics++
			panic("out of IDs")
		}
		return newID()
	}
}

func (r *rig) finish(task *Task) {
	for ; task != nil; task = r.Finish(task) {
		if inputOf(task).Key.ID == r.broken {
			r.sabotage(task)
		}
		task.Run()
	}
}

func (r *rig) pass(d time.Duration) {
	r.SetTime(r.clock.Add(d))
	r.Tick()
}

func (r *rig) settleAfter(d time.Duration) {
	for r.pass(d); r.HasTask(); {
		r.finish(r.NextTask())
	}
}

func (r *rig) live(id string) []*structs.Allocation {
	return slices.DeleteFunc(r.state.JobAllocations(structs.JobKey{ID: id}.OrDefault()), func(a *structs.Allocation) bool { return !a.Live() })
}

// failThrice leaves the job "bad" with a failed evaluation, which it returns.
func (r *rig) failThrice(count int) *structs.Evaluation {
	r.broken = "bad"
	id := r.submit("bad", count)
	for _, backoff := range []time.Duration{0, time.Second, 2 * time.Second} {
		must.EqOp(r.t, structs.EvalPending, r.state.Evaluation(id).Status)
		r.settleAfter(backoff)
	}
	r.broken = ""
	return r.state.Evaluation(id)
}

func TestAPanicFailsOneEvaluationUntilItsRetry(t *testing.T) {
	r := newRig(t, "n1")
	failed := r.failThrice(2)
	must.EqOp(t, 3, r.panics)
	must.EqOp(t, structs.EvalFailed, failed.Status)
	must.EqOp(t, "evaluation reached delivery limit (3): the scheduler panicked: out of IDs", failed.Description)
	must.EqOp(t, structs.JobPending, r.state.JobStatus(failed.Job))

	r.submit("good", 2)
	r.settleAfter(time.Minute - 1)
	must.SliceLen(t, 2, r.live("good"))
	must.SliceEmpty(t, r.live("bad"))

	r.settleAfter(1)
	must.SliceLen(t, 2, r.live("bad"), must.Sprint("the node has room for four, unless a panic kept some"))
	must.EqOp(t, structs.EvalComplete, r.state.Evaluation(failed.NextEval).Status)
}

func TestOtherJobsGoOnWhileOneBacksOff(t *testing.T) {
	r := newRig(t, "n1")
	r.broken = "bad"
	r.submit("bad", 2)
	r.submit("good", 4)
	r.settleAfter(0)
	must.EqOp(t, 1, r.panics)
	must.SliceLen(t, 4, r.live("good"))
}

func TestASlowPlanIsCommitted(t *testing.T) {
	r := newRig(t, "n1")
	id := r.submit("slow", 1)
	task := r.NextTask()
	r.pass(10 * time.Minute)
	r.finish(task)
	must.SliceLen(t, 1, r.live("slow"))
	must.EqOp(t, structs.EvalComplete, r.state.Evaluation(id).Status)
	must.False(t, r.HasTask())
}

func TestAReviewThatPanicsAnswersNoOffer(t *testing.T) {
	r := newRig(t, "n1")
	r.submit("web", 1)
	r.settleAfter(0)
	healthy, err := NewReports(testutil.Auth("n1"), []structs.AllocReport{{ID: r.live("web")[0].ID, Status: structs.ClientRunning, Health: structs.Healthy}})
	must.NoError(t, err)
	r.accepted(r.ReportAllocations(healthy))
	r.settleAfter(0)
	r.accepted(r.PutWindow(structs.WindowSpec{Name: "w", Nodes: []string{"n1"}}))
	task := r.NextTask()
	for ; !isReview(task); task = r.NextTask() {
		r.finish(task)
	}
	task.fleet = nil
	task.Run()
	must.Error(t, task.Err())
	r.Finish(task)
	must.EqOp(t, structs.OfferUnknown, r.state.Window("w").Offers[0].Status, must.Sprint("the job has nowhere to go"))
}

// The round that is out cancels a delayed evaluation, even one that has since
// fallen due, so that one cannot be trusted to see a later change.
func TestALossIsNotLeftToADelayedEvaluation(t *testing.T) {
	r := newRig(t, "n1", "n2")
	r.submit("bad", 1)
	r.settleAfter(0)
	key := r.failThrice(3).Job
	r.submit("bad", 1)
	r.pass(time.Minute - time.Second)
	task := r.NextTask()

	r.pass(time.Second)
	r.accepted(r.PurgeNode("n1"))
	r.finish(task)
	r.settleAfter(0)

	must.EqOp(t, structs.ClientLost, r.state.JobAllocations(key)[0].Client)
	must.EqOp(t, "n2", r.live("bad")[0].NodeID)
}

func TestAStopAndItsWaiverOfTheDelayAreOneChange(t *testing.T) {
	for _, purge := range []bool{false, true} {
		r := newRig(t, "n1")
		r.submit("web", 1)
		r.settleAfter(0)
		receipt, err := r.StopJob(structs.JobKey{ID: "web"}, structs.StopOptions{Purge: purge, NoShutdownDelay: true})
		must.NoError(t, err)
		alloc := r.live("web")[0]
		must.True(t, alloc.Noted().NoShutdownDelay)
		must.EqOp(t, r.state.Evaluation(receipt.EvalID()).CreateIndex, alloc.ModifyIndex, must.Sprint("two changes may not commit together"))
	}
}
