package httpapi_test

import (
	"io"
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func (c *cluster) index() uint64 {
	snapshot, _, err := c.server.Read(c.t.Context(), state.TopicCluster(), structs.Wait{})
	must.NoError(c.t, err)
	return snapshot.Index()
}

func TestBadRequestsNameTheCauseAndChangeNothing(t *testing.T) {
	c := newCluster(t, "n1")
	c.run(job("web", 1))
	logs := "GET /v1/client/fs/logs/" + c.webAllocs()[0].ID
	deployment := c.webDeployment().ID
	before := c.index()
	for _, test := range []struct {
		line, body string
		status     int
		text       string
	}{
		{"GET /v1/plugins", "", 404, `no route "/v1/plugins"`},
		{"PUT /v1/job/web/versions/old/tag", "{}", 404, "no tags on job versions"},
		{"GET /v1/node/n1/", "", 404, "no route"},
		{"DELETE /v1/job/web/summary", "", 405, "takes GET"},
		{"GET /v1/jobs?index=-1", "", 400, `index: "-1"`},
		{"GET /v1/jobs?wait=5", "", 400, `wait: "5"`},
		{"GET /v1/jobs?wait=-5s", "", 400, `wait: "-5s"`},
		{"GET /v1/jobs?per_page=x", "", 400, "per_page: "},
		{"GET /v1/jobs?next_token=x", "", 400, "next_token: "},
		{"GET /v1/jobs?region=mars", "", 400, "region: "},
		{"GET /v1/jobs?prefix=%zz", "", 400, "query string: "},
		{"GET /v1/allocations?next_token=x", "", 400, "next_token: "},
		{"GET /v1/job/%1B[2J", "", 404, `job not found: "\x1b[2J"`},
		{"GET /v1/job/web/versions?diff_version=7", "", 404, "no version 7"},
		{"DELETE /v1/job/web?purge=yes", "", 400, `purge: "yes"`},
		{"DELETE /v1/job/web?namespace=*", "", 400, "namespace: "},
		{"DELETE /v1/job/web?eval_priority=101", "", 400, "EvalPriority: "},
		{"PUT /v1/jobs", "", 400, "body: missing"},
		{"PUT /v1/jobs", `job "web" {}`, 400, "not JSON at byte 1"},
		{"PUT /v1/jobs", `[]`, 400, "body: expected an object"},
		{"PUT /v1/jobs", `{"ID":"web"}`, 400, "Job: missing"},
		{"PUT /v1/jobs", `{"Job":{}} {}`, 400, "not JSON"},
		{"PUT /v1/jobs", `{"Job":{"TaskGroups":[{"Count":"3"}]}}`, 400, "Job.TaskGroups.Count: expected a number"},
		{"PUT /v1/jobs", `{"Job":{"ID":"a","TaskGroups":[null]}}`, 400, "null"},
		{"PUT /v1/jobs", strings.Repeat("[", 20_000), 400, "max depth"},
		{"PUT /v1/job/web", `{"Job":{"ID":"api"}}`, 400, "Job.ID: "},
		{"PUT /v1/jobs/parse", `{}`, 400, "JobHCL: missing"},
		{"PUT /v1/job/web/scale", `{"Count":2}`, 400, "Target.Group: "},
		{"PUT /v1/job/web/scale", `{"Target":{"Group":"app"}}`, 400, "Count: "},
		{"PUT /v1/job/web/scale", `{"Target":{"Group":"app"},"Count":-1}`, 400, "count"},
		{"PUT /v1/job/web/scale", `{"Target":{"Group":"app"},"Count":2,"JobModifyIndex":999}`, 409, "modify index"},
		{"PUT /v1/job/nope/evaluate", "", 404, "not found"},
		{"PUT /v1/job/web/revert", `{}`, 400, "JobVersion: missing"},
		{"PUT /v1/job/web/revert", `{"JobVersion":7}`, 404, "version 7"},
		{"PUT /v1/job/web/revert", `{"JobVersion":0}`, 409, "already at version 0"},
		{"PUT /v1/job/web/stable", `{"JobID":"api","JobVersion":0}`, 400, "JobID: "},
		{"PUT /v1/job/web/stable", `{"JobVersion":7,"Stable":true}`, 404, "version 7"},
		{"PUT /v1/job/web/dispatch", "", 409, "not parameterized"},
		{"PUT /v1/job/web/dispatch", `{"Payload":"not base64"}`, 400, "base64"},
		{"PUT /v1/job/web/periodic/force", "", 409, "no schedule"},
		{"GET /v1/deployment/nope", "", 404, "deployment not found"},
		{"PUT /v1/deployment/fail/nope", "", 404, "not found"},
		{"PUT /v1/deployment/fail/" + deployment, `{"DeploymentID":"other"}`, 400, "DeploymentID: "},
		{"PUT /v1/deployment/pause/" + deployment, "", 400, "body: missing"},
		{"PUT /v1/deployment/promote/" + deployment, `{}`, 400, "Groups: missing"},
		{"PUT /v1/deployment/promote/" + deployment, `{"All":true}`, 409, "canaries"},
		{"PUT /v1/deployment/allocation-health/" + deployment, `{"HealthyAllocationIDs":["a"]}`, 400, "not in deployment"},
		{"PUT /v1/node/nope/drain", `{"DrainSpec":{}}`, 404, "not found"},
		{"PUT /v1/node/n1/drain", `{"DrainSpec":{"Deadline":"1h"}}`, 400, "DrainSpec.Deadline: expected a number"},
		{"GET /v1/event/stream?topic=Jobs", "", 400, `topic: "Jobs"`},
		{"GET /v1/event/stream?topic=Job:", "", 400, "no key"},
		{"GET /v1/event/stream?index=last", "", 400, "index: "},
		{"PUT /v1/allocation/nope/stop", "", 404, "not found"},
		{"PUT /v1/allocation/nope/stop?no_shutdown_delay=soon", "", 400, "no_shutdown_delay: "},
		{"GET /v1/evaluation/nope", "", 404, "not found"},
		{"PUT /v1/node/n1/eligibility", `{"Eligibility":"maybe"}`, 400, "Eligibility: "},
		{"PUT /v1/node/n1/register", `{}`, 400, "Node: missing"},
		{"PUT /v1/node/n1/register", `{"Node":{"ID":"n2"}}`, 400, "Node.ID: "},
		{"PUT /v1/node/n1/register", `{"Node":{"Drivers":{"a":null},"NodeResources":{"Devices":[null],"Networks":[null]}}}`, 400, "device"},
		{"PUT /v1/node/n1/register", `{"Node":{"ReservedResources":{"Networks":{"ReservedHostPorts":"ssh"}}}}`, 400, "ReservedHostPorts: "},
		{"PUT /v1/node/n1/allocations", `{}`, 400, "Allocs: missing"},
		{"PUT /v1/node/n1/allocations", `{"Allocs":[null]}`, 400, "ID"},
		{"PUT /v1/node/n1/allocations", `{"Allocs":[{"ID":"a","ClientStatus":"unknown"}]}`, 400, "ClientStatus"},
		{"PUT /v1/namespace", `{"Name":"a","Capabilities":{"DisabledTaskDrivers":["raw_exec"]}}`, 400, "Capabilities: "},
		{"PUT /v1/node/pool/a", `{"Name":"b"}`, 400, "Name: "},
		{"PUT /v1/node/pools", `{"Name":"a","NodeIdentityTTL":"soon"}`, 400, "soon"},
		{"PUT /v1/operator/scheduler/configuration", `null`, 400, "body: missing"},
		{"PUT /v1/operator/scheduler/configuration", `{"SchedulerAlgorithm":"best"}`, 400, "scheduler_algorithm"},
		{"PUT /v1/search", `{"Context":"plugins"}`, 400, "Context: "},
		{logs + "?task=main&origin=middle", "", 400, "origin: "},
		{logs + "?task=main", "", 503, `"n1"`},
	} {
		a := c.send(test.line, test.body, secretOf("n1"))
		must.Eq(t, test.status, a.status, must.Sprint(test.line, ": ", a.body))
		must.StrContains(t, a.body, test.text)
		must.StrHasPrefix(t, "text/plain", a.header.Get("Content-Type"))
	}
	must.Eq(t, before, c.index())
}

func TestBodiesAreBounded(t *testing.T) {
	c := newCluster(t)
	large := `{"Name":"a"}` + strings.Repeat(" ", 1<<20)
	c.send("PUT /v1/namespace", large).mustBe(t, 413, "1 MiB")
	c.sendFrom("PUT /v1/namespace", io.MultiReader(strings.NewReader(large))).mustBe(t, 413, "1 MiB") // of no stated length

	objects := strings.Repeat("{},", 500_000)
	c.send("PUT /v1/jobs", `{"Job":{"TaskGroups":[`+objects+`{}]}}`).mustBe(t, 413, "JSON objects")
	c.send("PUT /v1/jobs", `{"Text":"\"`+objects+`"}`).mustBe(t, 400, "Job: missing")
}

func TestWebPagesAreKeptOut(t *testing.T) {
	c := newCluster(t)
	c.send("POST /v1/namespace/a", "{}", "Sec-Fetch-Site: cross-site").mustBe(t, 403, "Origin: ")
	c.send("POST /v1/namespace/a", "{}", "Origin: http://pages.example").mustBe(t, 403, "Origin: ")
	c.send("GET /v1/namespace/a", "").mustBe(t, 404, "")
	c.send("POST /v1/namespace/a", "{}", "Origin: "+c.url).mustBe(t, 200, "")

	for host, status := range map[string]int{
		"pages.example": 403, "localhost.pages.example:4646": 403, "127.0.0.1.pages.example": 403,
		"localhost:4646": 200, "LOCALHOST.": 200, "[::1]:4646": 200, "drover.localhost": 200, "one:4646": 200,
	} {
		must.Eq(t, status, c.send("GET /v1/jobs", "", "Host: "+host).status, must.Sprint(host))
	}
}
