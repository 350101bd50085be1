package httpapi_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

const ownJobHCL = `job "web" {
  disruption { max_unavailable = "50%" }
  group "app" {
    fallback {}
    task "main" {
      driver = "raw_exec"
      config { command = "work" }
      resources { custom = { licenses = 2 } }
    }
  }
}`

// runOwnJob parses and registers a job with drover's own blocks.
func (c *cluster) runOwnJob(canonicalize bool) {
	parsed := c.send("PUT /v1/jobs/parse", encoded(c.t, api.JobsParseRequest{JobHCL: ownJobHCL, Canonicalize: canonicalize}))
	reply := decoded[api.JobRegisterResponse](c.t, c.send("PUT /v1/jobs", `{"Job":`+parsed.body+`}`))
	must.Eq(c.t, "", reply.Warnings)
	c.await(reply.EvalID)
}

func TestOwnFieldsSurviveEveryRouteOfAJob(t *testing.T) {
	const (
		blocks = `"Disruption":{"MaxUnavailable":"50%","Surge":false,"Consent":"auto"},"Fallback":{"ReadyWithin":120000000000}`
		custom = `"Custom":{"licenses":2}`
	)
	c := newCluster(t)
	c.runOwnJob(false)
	c.runOwnJob(true)
	read := c.send("GET /v1/job/web", "")
	for _, a := range []answer{read, c.send("GET /v1/job/web/versions", "")} {
		a.mustBe(t, 200, blocks)
		a.mustBe(t, 200, custom)
	}
	c.send("PUT /v1/job/web", `{"Job":`+read.body+`}`).mustBe(t, 200, "")
	must.Eq(t, 0, *got(c.Jobs().Info("web", nil))(t).Version)
	must.Len(t, 1, got(c.Jobs().List(&api.QueryOptions{Filter: `TaskGroups.0.Tasks.0.Resources.MemoryMB == 300`}))(t))

	edited := func(from, to string) string {
		return `{"Diff":true,"Job":` + strings.Replace(read.body, from, to, 1) + `}`
	}
	c.send("PUT /v1/job/web/plan", edited(`"50%"`, `3`)).mustBe(t, 200, `"Name":"MaxUnavailable","Old":"50%","New":"3"`)
	c.send("PUT /v1/validate/job", edited(`"50%"`, `"half"`)).mustBe(t, 200, `disruption > max_unavailable: \"half\" is not an amount`)
	c.send("PUT /v1/validate/job", edited(`"Surge":false`, `"Surje":true`)).mustBe(t, 200, `(did you mean \"Surge\"?)`)
	refused := c.send("PUT /v1/jobs", edited(`"Surge":false`, `"Surge":1`))
	must.Eq(t, "Job.TaskGroups.Disruption.Surge: expected true or false, not a JSON number", refused.body)
}

func TestRecordsWithoutOwnFieldsAreWrittenAsNomadWritesThem(t *testing.T) {
	c := newCluster(t, "n1")
	c.run(job("web", 1))
	// Nomad's structs keep no field of drover's, and have their own order.
	mustBeAs[api.Job](t, c.send("GET /v1/job/web", ""))
	mustBeAs[api.JobVersionsResponse](t, c.send("GET /v1/job/web/versions", ""))
	mustBeAs[[]api.AllocationListStub](t, c.send("GET /v1/allocations?resources=true", ""))
	mustBeAs[[]api.Allocation](t, c.send("GET /v1/node/n1/allocations", ""))
}

func mustBeAs[Nomads any](t *testing.T, a answer) {
	t.Helper()
	must.Eq(t, encoded(t, decoded[Nomads](t, a))+"\n", a.body)
}

func TestANodeIsGivenOwnFieldsAndReportsItsFallback(t *testing.T) {
	c := newCluster(t)
	c.addNode("n1", func(n *structs.NodeSpec) { n.Custom = map[string]int{"licenses": 4} })
	c.runOwnJob(false)
	assigned := decoded[[]struct {
		wire.Allocation
		Job apijob.Job
	}](t, c.send("GET /v1/node/n1/allocations", "", secretOf("n1")))[0]
	must.NotNil(t, assigned.Job.TaskGroups[0].Fallback)
	must.Eq(t, []structs.CustomClaim{{Task: "main", Resource: "licenses", Count: 2}}, assigned.CustomResources)
	must.Eq(t, &structs.FallbackStatus{Verdict: structs.FallbackProbing}, assigned.Fallback)

	report := func(fallback string) answer {
		return c.send("PUT /v1/node/n1/allocations", `{"Allocs":[{"ID":"`+assigned.ID+`","ClientStatus":"running",`+fallback+`}]}`, secretOf("n1"))
	}
	report(`"Fallback":{"Verdict":"fine"}`).mustBe(t, 400, `Verdict: "fine" is not one of`)
	const stranded = `"Fallback":{"Verdict":"stranded","RunningVersion":0,"FailedVersion":0,"Reason":"ChecksFailing","Message":"503"}`
	report(stranded).mustBe(t, 200, "")
	for _, path := range []string{"/v1/allocation/" + assigned.ID, "/v1/allocations?filter=ClientStatus==running", "/v1/job/web/allocations"} {
		c.send("GET "+path, "").mustBe(t, 200, stranded)
	}
}

func TestAHandoverShowsOnlyWhileItIsUnderWay(t *testing.T) {
	alloc := &structs.Allocation{Job: &structs.Job{}, Desired: structs.DesiredRun, Client: structs.ClientRunning, Handover: structs.HandoverMigrating}
	must.Eq(t, wire.OwnAllocation{Handover: "migrating"}, wire.AllocStubs{}.FromAllocation(state.NewStore().Current(), alloc).OwnAllocation)
	alloc.Desired, alloc.Override = structs.DesiredStop, structs.OverrideDeadline
	must.Eq(t, wire.OwnAllocation{Override: "deadline"}, wire.AllocStubs{}.FromAllocation(state.NewStore().Current(), alloc).OwnAllocation)
}

func TestAnAllocationThatFellBackMayHoldCoresForATaskThatItsJobLacks(t *testing.T) {
	web := testutil.Job("web", 1)
	alloc := &structs.Allocation{Job: web, Group: web.Groups[0].Name, Claims: &structs.Claims{Cores: []structs.CoreClaim{{Task: "old", IDs: []int{1}}}}}
	held := wire.AllocStubs{Resources: true}.FromAllocation(state.NewStore().Current(), alloc).AllocatedResources
	must.Eq(t, []uint16{1}, held.Tasks["old"].Cpu.ReservedCores)
}

func TestACoreIsWorthTheSameWhileAnotherVersionIsHeldOrRuns(t *testing.T) {
	st, _, err := newCluster(t, "n1").server.Read(t.Context(), state.TopicNodes(), structs.Wait{})
	must.NoError(t, err)
	web, coreMHz := testutil.Job("web", 1), st.Node("n1").CoreMHz()
	must.Positive(t, coreMHz)
	group := web.Groups[0]
	group.Tasks[0].Resources.CPU, group.Tasks[0].Resources.Cores = 0, 1
	own, older := group.Size(coreMHz), structs.Size{CPU: 3 * coreMHz}
	for name, fallback := range map[string]*structs.Fallback{
		"reserved": {Reserved: true, Own: own, Spare: older},
		"restored": {FallbackStatus: structs.FallbackStatus{Verdict: structs.FallbackRestored}},
	} {
		alloc := &structs.Allocation{Job: web, Group: group.Name, NodeID: "n1", Size: older, Fallback: fallback}
		shown := wire.AllocStubs{Resources: true}.FromAllocation(st, alloc).AllocatedResources
		must.EqOp(t, int64(coreMHz), shown.Tasks[group.Tasks[0].Name].Cpu.CpuShares, must.Sprint(name))
	}
}
