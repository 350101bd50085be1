package httpapi_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/internal/httpapi"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// cluster is a real server behind the API, and Nomad's client of it.
type cluster struct {
	*api.Client
	t      *testing.T
	server *server.Server
	url    string
}

func newServer(t *testing.T) *server.Server {
	t.Parallel()
	s, err := server.New(server.Config{RPCAddr: "127.0.0.1:0", Cluster: server.ClusterConfig{Name: "one", Datacenter: "dc1", Version: "1.2.3"}})
	must.NoError(t, err)
	t.Cleanup(func() { must.NoError(t, s.Close()) })
	return s
}

// newCluster starts a cluster whose nodes are ready, and run nothing.
func newCluster(t *testing.T, nodeIDs ...string) *cluster {
	c := serve(t, newServer(t), nil)
	for _, id := range nodeIDs {
		c.addNode(id)
	}
	return c
}

func serve(t *testing.T, s *server.Server, a *agent.Agent) *cluster {
	listener := httptest.NewServer(httpapi.New(httpapi.Config{Server: s, Agent: a, Name: "one", Datacenter: "dc1", Version: "1.2.3"}))
	t.Cleanup(listener.Close)
	client, err := api.NewClient(&api.Config{Address: listener.URL})
	must.NoError(t, err)
	return &cluster{client, t, s, listener.URL}
}

func (c *cluster) addNode(id string, edits ...func(*structs.NodeSpec)) {
	_, err := c.server.RegisterNode(c.t.Context(), testutil.Auth(id), testutil.NodeSpec(edits...))
	must.NoError(c.t, err)
	_, err = c.server.Heartbeat(c.t.Context(), testutil.Auth(id))
	must.NoError(c.t, err)
}

func job(id string, count int, edits ...func(*structs.Job)) *api.Job {
	return apijob.FromJob(testutil.Job(id, count, edits...)).Nomad()
}

// run registers a job, and waits for its evaluation.
func (c *cluster) run(job *api.Job) *api.JobRegisterResponse {
	c.t.Helper()
	reply, _, err := c.Jobs().Register(job, nil)
	must.NoError(c.t, err)
	c.await(reply.EvalID)
	return reply
}

func (c *cluster) await(evalID string) {
	c.t.Helper()
	_, err := c.server.AwaitEvaluation(c.t.Context(), evalID)
	must.NoError(c.t, err)
}

// webAllocs lists the allocations of the job "web".
func (c *cluster) webAllocs() []*api.AllocationListStub {
	c.t.Helper()
	return got(c.Jobs().Allocations("web", false, nil))(c.t)
}

// got returns the value of a client's call, which must have succeeded.
func got[T, Meta any](value T, _ Meta, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		must.NoError(t, err)
		return value
	}
}

func mustRefuse(t *testing.T, err error, status int, text string) {
	t.Helper()
	refusal, ok := errors.AsType[api.UnexpectedResponseError](err)
	must.True(t, ok, must.Sprint(err))
	must.Eq(t, status, refusal.StatusCode())
	must.StrContains(t, refusal.Body(), text)
}

type answer struct {
	status int
	header http.Header
	body   string
}

// send makes a request such as "GET /v1/jobs", with headers such as "Host: here".
func (c *cluster) send(line, body string, headers ...string) answer {
	c.t.Helper()
	return c.sendFrom(line, strings.NewReader(body), headers...)
}

func (c *cluster) sendFrom(line string, body io.Reader, headers ...string) answer {
	c.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, body)
	must.NoError(c.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	response, err := http.DefaultClient.Do(request)
	must.NoError(c.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must.NoError(c.t, err)
	return answer{response.StatusCode, response.Header, string(text)}
}

func (a answer) mustBe(t *testing.T, status int, text string) {
	t.Helper()
	must.Eq(t, status, a.status, must.Sprint(a.body))
	must.StrContains(t, a.body, text)
}

func decoded[T any](t *testing.T, a answer) (value T) {
	t.Helper()
	must.Eq(t, http.StatusOK, a.status, must.Sprint(a.body))
	must.NoError(t, json.Unmarshal([]byte(a.body), &value))
	return value
}

func encoded(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	must.NoError(t, err)
	return string(text)
}

func secretOf(nodeID string) string { return "X-Drover-Node-Secret: " + testutil.Auth(nodeID).Secret }
