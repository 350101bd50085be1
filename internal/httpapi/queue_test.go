package httpapi_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

func (c *cluster) submit(job *structs.Job) (evalID string) {
	receipt, err := c.server.SubmitJob(c.t.Context(), job, structs.SubmitOptions{})
	must.NoError(c.t, err)
	c.await(receipt.EvalID())
	return receipt.EvalID()
}

func TestTheQueueSaysWhatEachJobWaitsFor(t *testing.T) {
	c := newCluster(t, "n1")
	c.send("GET /v1/queue", "").mustBe(t, 200, `{"Total":0,"Entries":[],`)
	c.send("PUT /v1/namespace/red", `{"QuotaLimits":{"Allocations":0}}`).mustBe(t, 200, "")
	held := c.submit(testutil.Job("app", 2, func(j *structs.Job) { j.DependsOn = []structs.Dependency{{Job: "db"}} }))
	c.submit(testutil.Job("huge", 1, testutil.Memory(1<<20)))
	c.submit(testutil.Job("capped", 3, func(j *structs.Job) { j.Namespace = "red" }))

	list := func(query string) (entries []string, next string) {
		got := c.send("GET /v1/queue?"+query, "")
		for _, e := range decoded[wire.Queue](t, got).Entries {
			entries = append(entries, fmt.Sprint(e.Position, " ", e.JobID, " x", e.Unplaced, " ", e.Cause))
		}
		return entries, got.header.Get("X-Nomad-NextToken")
	}
	const huge, capped, app = "1 huge x1 room", "2 capped x3 quota", "3 app x2 dependency"
	for query, want := range map[string][]string{
		"": {huge, app}, "namespace=red": {capped}, "namespace=*": {huge, capped, app}, "namespace=*&filter=Cause==quota": {capped},
		"namespace=*&next_token=2": {capped, app}, "namespace=*&reverse=true&next_token=2": {capped, huge}, "reverse=true": {app, huge},
	} {
		entries, _ := list(query)
		must.Eq(t, want, entries, must.Sprint(query))
	}
	entries, next := list("per_page=1")
	must.Eq(t, []string{huge}, entries)
	must.EqOp(t, "3", next)
	c.send("GET /v1/queue?next_token=x", "").mustBe(t, 400, "next_token")
	c.send("GET /v1/queue", "").mustBe(t, 200, "1 node without room: memory")

	eval := decoded[wire.Evaluation](t, c.send("GET /v1/evaluation/"+held, ""))
	must.StrContains(t, eval.FailedTGAllocs["app"].Held, `dependency "db"`)
	c.send("GET /v1/evaluation/"+eval.BlockedEval, "").mustBe(t, 200, `"Cause":"dependency"`)
}

func TestNomadsClientKeepsDroversSettings(t *testing.T) {
	c := newCluster(t, "n1")
	c.send("PUT /v1/namespace/red", `{"QuotaLimits":{"MemoryMB":4096,"Devices":0},"Weight":3}`).mustBe(t, 200, "")
	namespace := got(c.Namespaces().Info("red", nil))(t)
	namespace.Description = "edited"
	_, err := c.Namespaces().Register(namespace, nil)
	must.NoError(t, err)
	c.run(job("web", 2, func(j *structs.Job) { j.Namespace = "red" }))
	usage := decoded[wire.NamespaceUsage](t, c.send("GET /v1/namespace/red/usage", ""))
	must.Eq(t, structs.Quota{MemoryMB: new(4096), Devices: new(0)}, usage.QuotaLimits)
	must.Eq(t, []int{3, 2}, []int{usage.Weight, usage.Used.Allocations})
	c.send("PUT /v1/namespace/red", `{"QuotaLimits":{}}`).mustBe(t, 200, "")
	lifted := decoded[wire.Namespace](t, c.send("GET /v1/namespace/red", ""))
	must.Nil(t, lifted.QuotaLimits)
	must.Eq(t, new(3), lifted.Weight)

	const path = " /v1/operator/scheduler/configuration"
	c.send("GET"+path, "").mustBe(t, 200, fmt.Sprintf(`"ReserveAfter":%d`, 10*time.Minute))
	for given, want := range map[string]time.Duration{`"90s"`: 90 * time.Second, `5000000000`: 5 * time.Second, `"never"`: -1} {
		c.send("PUT"+path, `{"ReserveAfter":`+given+`}`).mustBe(t, 200, `"Updated":true`)
		got(c.Operator().SchedulerSetConfiguration(&api.SchedulerConfiguration{SchedulerAlgorithm: "spread"}, nil))(t)
		c.send("GET"+path, "").mustBe(t, 200, fmt.Sprintf(`"ReserveAfter":%d}`, want))
	}
}

func TestBadQuotasDelaysAndRebalancesAreRefused(t *testing.T) {
	c := newCluster(t, "n1")
	c.run(job("once", 1, testutil.Type(structs.JobTypeBatch)))
	const namespace, config, rebalance = "namespace/red", "operator/scheduler/configuration", "operator/rebalance"
	for _, bad := range []struct {
		path, body string
		status     int
		cause      string
	}{
		{namespace, `{"QuotaLimits":{"CPU":-1}}`, 400, "quota > cpu: -1"},
		{namespace, `{"QuotaLimits":{"Memory":1}}`, 400, `QuotaLimits has no field "Memory"`},
		{namespace, `{"QuotaLimits":{"CPU":"1"}}`, 400, "QuotaLimits.CPU: expected a number"},
		{namespace, `{"Quota":"small"}`, 400, "no named quotas"},
		{namespace, `{"Weight":0}`, 400, "Weight: 0"},
		{config, `{"ReserveAfter":"soon"}`, 400, `ReserveAfter: "soon" is neither`},
		{config, `{"ReserveAfter":"0s"}`, 400, `ReserveAfter: "0s" is neither`},
		{rebalance, `{"DryRnu":true}`, 400, `did you mean "DryRun"`},
		{rebalance, `{"Goal":"tidy"}`, 400, `Goal: "tidy"`},
		{rebalance, `{"JobID":"web"}`, 404, "not found"},
		{rebalance, `{"JobID":"once"}`, 400, "only services are moved"},
		{rebalance + "?namespace=red", `{}`, 400, "covers every namespace"},
	} {
		c.send("PUT /v1/"+bad.path, bad.body).mustBe(t, bad.status, bad.cause)
	}
	c.send("GET /v1/namespace/red/usage", "").mustBe(t, 404, "not found")
	c.send("PUT /v1/"+rebalance, "").mustBe(t, 200, `{"Goal":"rules","DryRun":false,"Moves":[]`)
}

func TestAnAllocationShowsItsPlannedMove(t *testing.T) {
	c := newCluster(t, "n1")
	c.run(job("web", 4, testutil.NoDeployments, func(j *structs.Job) { j.Spreads = []structs.Spread{{Attribute: "${node.unique.id}", Weight: 50}} }))
	c.addNode("n2")
	c.send("PUT /v1/operator/scheduler/configuration", `{"PauseEvalBroker":true}`).mustBe(t, 200, "")
	planned := decoded[wire.Rebalance](t, c.send("PUT /v1/operator/rebalance", `{"JobID":"web"}`))
	must.Len(t, 2, planned.Moves)
	c.send("GET /v1/allocation/"+planned.Moves[0].AllocID, "").mustBe(t, 200, `"MoveTo":"n2"`)
}

func TestAWriteThatOmitsASettingNeverUndoesAChangeToIt(t *testing.T) {
	c := newCluster(t)
	for path, field := range map[string]string{"/v1/namespace/red": "Weight", "/v1/operator/scheduler/configuration": "ReserveAfter"} {
		for value := 2; value < 40; value++ {
			var writes sync.WaitGroup
			setting := fmt.Sprintf("%q:%d", field, value)
			for _, body := range []string{"{}", "{" + setting + "}", "{}"} {
				writes.Go(func() { test.EqOp(t, 200, c.send("PUT "+path, body).status) })
			}
			writes.Wait()
			c.send("GET "+path, "").mustBe(t, 200, setting)
		}
	}
}
