package httpapi_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

func TestDispatch(t *testing.T) {
	c := newCluster(t, "n1")
	template := job("resize", 1, testutil.Type(structs.JobTypeBatch))
	template.ParameterizedJob = &api.ParameterizedJobConfig{MetaOptional: []string{"size"}}
	must.Eq(t, "", got(c.Jobs().Register(template, nil))(t).EvalID)
	_, idle, err := c.Jobs().Summary("resize", nil)
	must.NoError(t, err)

	options := &api.DispatchOptions{JobID: "resize", Meta: map[string]string{"size": "2"}, Payload: []byte{0, 255}, IdPrefixTemplate: "cat", Priority: 70}
	once := &api.WriteOptions{IdempotencyToken: "once"}
	first := got(c.Jobs().DispatchOpts(options, once))(t)
	c.await(first.EvalID)
	repeat := got(c.Jobs().DispatchOpts(options, once))(t)
	must.Eq(t, first.DispatchedJobID, repeat.DispatchedJobID)
	must.StrHasPrefix(t, "resize/dispatch-cat-", first.DispatchedJobID)

	child := got(c.Jobs().Info(first.DispatchedJobID, nil))(t)
	must.Eq(t, *child.CreateIndex, repeat.JobCreateIndex)
	must.True(t, child.Dispatched)
	must.Eq(t, []string{"resize", "once", "2"}, []string{*child.ParentID, *child.DispatchIdempotencyToken, child.Meta["size"]})
	must.Eq(t, options.Payload, child.Payload)
	must.Eq(t, 70, *child.Priority)
	must.Eq(t, "resize", got(c.Jobs().PrefixList("resize/"))(t)[0].ParentID)
	must.Eq(t, []string{"resize"}, c.keys("/v1/jobs?filter="+url.QueryEscape(`ParentID == "" and ParameterizedJob is not nil`)))

	summary, busy, err := c.Jobs().Summary("resize", nil)
	must.NoError(t, err)
	must.Eq(t, &api.JobChildrenSummary{Running: 1}, summary.Children)
	must.Greater(t, idle.LastIndex, busy.LastIndex, must.Sprint("a child wakes a query of its parent's summary"))

	raw := decoded[api.JobDispatchResponse](t, c.send("POST /v1/job/resize/dispatch/payload", "not JSON"))
	must.Eq(t, "not JSON", string(got(c.Jobs().Info(raw.DispatchedJobID, nil))(t).Payload))
	c.send("POST /v1/job/resize/dispatch/payload", strings.Repeat("x", 16<<10+1)).mustBe(t, 400, "limit")
	must.Eq(t, "", got(c.Jobs().Deregister("resize", false, nil))(t))
}

func TestForcedLaunchAndCollection(t *testing.T) {
	c := newCluster(t)
	yearly := job("report", 0, testutil.Type(structs.JobTypeBatch))
	yearly.Periodic = &api.PeriodicConfig{Specs: []string{"@yearly"}}
	must.Eq(t, 1, got(c.Jobs().Plan(yearly, false, nil))(t).NextPeriodicLaunch.YearDay())
	got(c.Jobs().Register(yearly, nil))(t)
	c.await(got(c.Jobs().PeriodicForce("report", nil))(t))
	must.Eq(t, []string{"report"}, c.keys("/v1/jobs?filter="+url.QueryEscape("Periodic is not nil")))

	must.NoError(t, c.System().ReconcileSummaries())
	must.Eq(t, &api.JobChildrenSummary{Dead: 1}, got(c.Jobs().List(nil))(t)[0].JobSummary.Children)
	must.NoError(t, c.System().GarbageCollect())
	must.Eq(t, []string{"report"}, c.keys("/v1/jobs"))
}

func TestDrainAndCancel(t *testing.T) {
	c := newCluster(t, "n1")
	c.runStable()
	spec, meta := api.DrainSpec{Deadline: time.Hour, IgnoreSystemJobs: true}, map[string]string{"message": "new disk"}
	body := encoded(t, api.NodeUpdateDrainRequest{DrainSpec: &spec, Meta: meta})
	must.StrContains(t, decoded[struct{ Warnings string }](t, c.send("PUT /v1/node/n1/drain", body)).Warnings, "web")

	node := got(c.Nodes().Info("n1", nil))(t)
	must.Eq(t, spec, node.DrainStrategy.DrainSpec)
	must.Eq(t, time.Hour, node.DrainStrategy.ForceDeadline.Sub(node.DrainStrategy.StartedAt))
	must.Eq(t, meta, node.LastDrain.Meta)
	must.True(t, node.Drain && got(c.Nodes().List(nil))(t)[0].Drain)

	_, err := c.Nodes().UpdateDrain("n1", nil, true, nil)
	must.NoError(t, err)
	must.Nil(t, got(c.Nodes().Info("n1", nil))(t).DrainStrategy)
	listed := got(c.Nodes().List(nil))(t)[0]
	must.False(t, listed.Drain)
	must.Eq(t, api.DrainStatusCanceled, listed.LastDrain.Status)
	must.Eq(t, api.NodeSchedulingEligible, listed.SchedulingEligibility)
}

func TestPreemptionIsShown(t *testing.T) {
	c := newCluster(t, "n1")
	c.run(job("web", 1, testutil.Memory(8000)))
	victim := c.webAllocs()[0].ID
	urgent := job("guard", 1, testutil.Type(structs.JobTypeSystem), testutil.Memory(1000), func(j *structs.Job) { j.Priority = 90 })
	annotations := got(c.Jobs().Plan(urgent, false, nil))(t).Annotations
	must.Eq(t, 1, annotations.DesiredTGUpdates["app"].Preemptions)
	must.Len(t, 1, annotations.PreemptedAllocs)
	must.Eq(t, victim, annotations.PreemptedAllocs[0].ID)

	c.run(urgent)
	must.Eq(t, c.keys("/v1/job/guard/allocations")[0], got(c.Allocations().Info(victim, nil))(t).PreemptedByAllocation)
}
