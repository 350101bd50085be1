package server_test

import (
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func TestARolloutAndADrainGoOnAfterARestart(t *testing.T) {
	r := start(t, server.Config{DataDir: t.TempDir()})
	r.join("n1")
	eval := r.run(testutil.Job("web", 1))
	drain := r.accepted(r.DrainNode(t.Context(), "n1", structs.DrainOptions{}))
	must.SliceLen(t, 1, drain.Warnings)
	must.StrContains(t, drain.Warnings[0].Message, `job "web" has nowhere`)

	r = r.restart()
	r.join("n2")
	first := r.awaitLive("web", 1)[0]
	healthy := structs.AllocReport{ID: first.ID, Status: structs.ClientRunning, Health: structs.Healthy}
	r.accepted(r.ReportAllocations(t.Context(), testutil.Auth("n1"), []structs.AllocReport{healthy}))
	deployment, _, err := r.Deployment(t.Context(), eval.DeploymentID, structs.Wait{})
	must.NoError(t, err)
	must.Eq(t, structs.DeploymentSuccessful, deployment.Status, must.Sprint("it ends in the commit of the report"))

	r.await(state.TopicNodeAllocations("n2"), func(s *state.Snapshot) bool { return len(s.NodeAllocations("n2")) == 1 })
	r.report(first, structs.ClientComplete)
	must.Eq(t, structs.DrainComplete, r.state().Node("n1").Drain.Status)
}

func TestEventsBlockUntilOneMatches(t *testing.T) {
	r := start(t, server.Config{})
	jobs := structs.EventFilter{Topics: map[structs.EventTopic][]string{structs.TopicJob: nil}}
	events, now, err := r.Events(t.Context(), jobs, structs.Wait{})
	must.NoError(t, err)
	must.SliceEmpty(t, events)

	r.join("n1")
	events, next, err := r.Events(t.Context(), jobs, structs.Wait{After: now, Timeout: time.Millisecond})
	must.NoError(t, err)
	must.SliceEmpty(t, events)
	must.Greater(t, now, next)

	heard := make(chan []structs.Event)
	go func() {
		events, _, _ := r.Events(t.Context(), jobs, structs.Wait{After: next})
		heard <- events
	}()
	r.run(testutil.Job("web", 1))
	events = <-heard
	must.SliceLen(t, 1, events)
	must.Eq(t, structs.EventJobRegistered, events[0].Type)
}
