//go:build unix

package httpapi_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"testing"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/internal/acl/acltest"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

func TestAnEventStreamEndsWhenItsTokenIsRevoked(t *testing.T) {
	t.Parallel()
	w := acltest.New(t)
	events, err := serve(t, w.Server, nil).Raw().Response("/v1/event/stream?namespace=*", &api.QueryOptions{AuthToken: w.Secrets[reader]})
	must.NoError(t, err)
	defer events.Close()
	_, err = w.DeleteToken(t.Context(), w.Accessor)
	must.NoError(t, err)
	_, err = w.StopJob(t.Context(), w.Job.Key(), structs.StopOptions{})
	must.NoError(t, err)
	rest, err := io.ReadAll(events)
	must.NoError(t, err)
	must.StrContains(t, string(rest), "ACL token not found")
	must.StrNotContains(t, string(rest), acltest.Name)
}

func TestAnswersHoldNothingThatTheirCallerMayNotRead(t *testing.T) {
	t.Parallel()
	w := acltest.New(t)
	c := serve(t, w.Server, nil)
	token := w.Grant("narrow", `node { policy = "read" } namespace "default" { variables { path "*" { capabilities = ["write"] } } }`)
	bearer := "Authorization: Bearer " + token.Secret
	c.send("GET /v1/node/n1/allocations", "", bearer).mustBe(t, 200, "[]")
	c.send("PUT /v1/var/"+acltest.Name+"?cas=1", `{"Items":{"a":"b"}}`, bearer).mustBe(t, 409, `"Items":null`)
	c.send("GET /v1/acl/token/"+token.AccessorID, "", bearer).mustBe(t, 200, `"SecretID":""`)

	c.send("GET /v1/agent/self", "").mustBe(t, 403, "has no token, and needs agent:read")
	w.Grant(structs.AnonymousPolicy, `agent { policy = "read" }`)
	c.send("GET /v1/agent/self", "").mustBe(t, 200, `"ACL":{"Enabled":true}`)
	c.send("GET /v1/agent/self", "", "X-Nomad-Token: wrong").mustBe(t, 403, "ACL token not found")
	newClusterWithoutACL(t).send("GET /v1/acl/token/self", "").mustBe(t, 400, "ACL support disabled")
}

func newClusterWithoutACL(t *testing.T) *cluster {
	s, err := server.New(server.Config{})
	must.NoError(t, err)
	t.Cleanup(func() { must.NoError(t, s.Close()) })
	return serve(t, s, nil)
}

func TestAClientOnlyAgentHasItsServerJudge(t *testing.T) {
	t.Parallel()
	w, ctx := acltest.New(t), t.Context()
	link := client.New(client.Config{Servers: []string{w.RPCAddr()}, Token: w.Grant("join", `node { policy = "write" }`).Secret})
	node, err := agent.Start(agent.Config{Server: link, Datacenter: "far", EnableRawExec: true, CPU: 1000, Env: []string{"PATH=/bin:/usr/bin"}})
	must.NoError(t, err)
	t.Cleanup(func() { must.NoError(t, errors.Join(node.Close(), link.Close())) })
	job := testutil.Job("teller", 1, func(job *structs.Job) {
		task := job.Groups[0].Tasks[0]
		job.Datacenters, task.Identity = []string{"far"}, structs.Identity{Env: true, File: structs.DefaultTokenFile}
		task.Config = json.RawMessage(`{"command":"/bin/sh","args":["-c","grep -Fx $NOMAD_TOKEN secrets/nomad_token; exec sleep 600"]}`)
	})
	_, err = w.SubmitJob(ctx, job, structs.SubmitOptions{})
	must.NoError(t, err)
	var allocs []*structs.Allocation
	for wait := (structs.Wait{}); len(allocs) == 0 || allocs[0].Client == structs.ClientPending; {
		allocs, wait.After, err = w.JobAllocations(ctx, job.Key(), wait)
		must.NoError(t, err)
	}

	c, path := serve(t, nil, node), "/v1/client/fs/logs/"+allocs[0].ID+"?task=main&plain=true"
	for _, who := range acltest.Callers {
		got := c.send("GET "+path, "", "X-Nomad-Token: "+w.Secrets[who])
		w.Judge(path, who, owner, got.status == 403, got.body)
	}
	logs, err := c.Raw().Response(path+"&follow=true", &api.QueryOptions{AuthToken: w.Secrets[owner]})
	must.NoError(t, err)
	defer logs.Close()
	token, _, err := bufio.NewReader(logs).ReadLine()
	must.NoError(t, err)
	bearer, err := w.WhoIs(ctx, string(token))
	must.NoError(t, err)
	must.Eq(t, &structs.TaskRef{AllocID: allocs[0].ID, Task: "main"}, bearer.Task)

	_, err = w.DeletePolicy(ctx, "owner")
	must.NoError(t, err)
	_, err = io.ReadAll(logs)
	must.ErrorIs(t, err, io.ErrUnexpectedEOF)

	c.send("GET /v1/client/stats", "", "X-Nomad-Token: "+w.Secrets[reader]).mustBe(t, 200, "Memory")
	must.NoError(t, w.Close())
	c.send("GET /v1/client/stats", "", "X-Nomad-Token: "+w.Secrets[reader]).mustBe(t, 503, "needs a server to judge")
}

func TestAFilterSeesNoMoreOfAJobThanItsCallerMay(t *testing.T) {
	t.Parallel()
	w := acltest.New(t)
	c := serve(t, w.Server, nil)
	list := func(capabilities, filter string) []*api.JobListStub {
		token := w.Grant("lister", `namespace "*" { capabilities = [`+capabilities+`] }`)
		jobs, _, err := c.Jobs().List(&api.QueryOptions{AuthToken: token.Secret, Filter: filter})
		must.NoError(t, err)
		return jobs
	}
	const inside = `any TaskGroups as g { any g.Tasks as task { task.Name == "main" } }`
	must.SliceNotEmpty(t, list(`"list-jobs", "read-job"`, inside))
	must.SliceEmpty(t, list(`"list-jobs"`, inside))
	must.SliceNotEmpty(t, list(`"list-jobs"`, `ParentID == "" and Periodic is nil`))
}
