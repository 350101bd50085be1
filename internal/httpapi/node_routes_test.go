//go:build unix

package httpapi_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/url"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/structs"
)

// newRemoteTask runs a script on a node that the API reaches only over RPC, and
// returns once the script has.
func newRemoteTask(t *testing.T, script string) (*cluster, *agent.Agent, *api.Allocation) {
	s := newServer(t)
	link := client.New(client.Config{Servers: []string{s.RPCAddr()}})
	node, err := agent.Start(agent.Config{Server: link, EnableRawExec: true, CPU: 1000, Env: []string{"PATH=/bin:/usr/bin"}})
	must.NoError(t, err)
	t.Cleanup(func() {
		must.NoError(t, node.Close())
		must.NoError(t, link.Close())
	})
	c := serve(t, s, nil)
	c.run(job("web", 1, func(j *structs.Job) {
		j.Groups[0].Tasks[0].Config = json.RawMessage(encoded(t, map[string]any{
			"command": "/bin/sh", "args": []string{"-c", script + "; echo; exec sleep 600"},
		}))
	}))
	alloc := got(c.Allocations().Info(c.webAllocs()[0].ID, nil))(t)
	for alloc.ClientStatus == "pending" {
		alloc = got(c.Allocations().Info(alloc.ID, &api.QueryOptions{WaitIndex: alloc.ModifyIndex}))(t)
	}
	logs, err := c.Raw().Response("/v1/client/fs/logs/"+alloc.ID+"?task=main&follow=true&plain=true", nil)
	must.NoError(t, err)
	defer logs.Close()
	_, err = io.ReadFull(logs, make([]byte, 1))
	must.NoError(t, err)
	return c, node, alloc
}

func TestFilesOfARemoteTask(t *testing.T) {
	c, node, alloc := newRemoteTask(t, `printf '<html>hi' >local/page; echo hush >secrets/token; ln -f secrets/token ../alloc/logs/main.stderr.0`)
	fs := func(route, query string) answer { return c.send("GET /v1/client/fs/"+route+"/"+alloc.ID+"?"+query, "") }

	page := fs("cat", "path=main/local/page")
	must.Eq(t, "<html>hi", page.body)
	must.Eq(t, "text/plain; charset=utf-8", page.header.Get("Content-Type"))
	must.Eq(t, "nosniff", page.header.Get("X-Content-Type-Options"))
	must.StrContains(t, page.header.Get("Content-Security-Policy"), "sandbox")
	must.Eq(t, "html", fs("readat", "path=main/local/page&offset=1&limit=4").body)
	must.Eq(t, "hi", fs("readat", "path=main/local/page&offset=6&limit=-1").body)
	must.Eq(t, `{"Offset":8,"Data":"aGk=","File":"main/local/page"}`, fs("stream", "path=main/local/page&offset=6&follow=false").body)
	fs("stat", "path=main/local/page").mustBe(t, 200, `"ContentType":"text/html`)
	must.Eq(t, "page", got(c.AllocFS().List(alloc, "main/local", nil))(t)[0].Name)
	must.Eq(t, "[]\n", fs("ls", "path=alloc/data").body)

	for _, route := range []string{"ls", "stat", "cat", "readat", "stream"} {
		fs(route, "path=main/secrets/token").mustBe(t, 403, "secrets")
		fs(route, "path=../../node.json").mustBe(t, 403, "escapes")
		fs(route, "path=absent").mustBe(t, 404, "no such file")
	}
	fs("logs", "task=main&type=stderr").mustBe(t, 403, "secrets")
	fs("cat", "path=main").mustBe(t, 400, "directory")
	fs("readat", "path=main/local/page&limit=x").mustBe(t, 400, "limit: ")
	serve(t, nil, node).send("GET /v1/client/fs/cat/"+alloc.ID+"?path=main/local/page", "").mustBe(t, 200, "hi")
}

func TestExecInARemoteTask(t *testing.T) {
	c, _, alloc := newRemoteTask(t, "true")
	var stdout, stderr bytes.Buffer
	input := strings.Repeat("0123456", 1<<17)
	code, err := c.Allocations().Exec(t.Context(), alloc, "main", false, []string{"sh", "-c", "cat; echo $NOMAD_TASK_NAME >&2; exit 3"},
		strings.NewReader(input), &stdout, &stderr, nil, nil)
	must.NoError(t, err)
	must.Eq(t, 3, code)
	must.True(t, input == stdout.String())
	must.Eq(t, "main\n", stderr.String())

	_, err = c.Allocations().Exec(t.Context(), alloc, "nope", false, []string{"true"}, strings.NewReader(""), &stdout, &stderr, nil, nil)
	must.ErrorContains(t, err, `"nope"`)

	route := "/v1/client/allocation/" + alloc.ID + "/exec?task=main&command="
	c.send("GET "+route+"ls", "").mustBe(t, 400, "command: ")
	route += url.QueryEscape(`["sh", "-c", "until [ \"$(stty size)\" = '30 100' ]; do sleep 0.01; done"]`)
	c.send("GET "+route, "").mustBe(t, 400, "websocket")
	for _, header := range []string{"Origin: http://elsewhere.example", "Origin: null", "Sec-Fetch-Site: same-site"} {
		c.send("GET "+route, "", "Connection: Upgrade", "Upgrade: websocket", header).mustBe(t, 403, "another origin")
	}

	socket, _, err := websocket.Dial(t.Context(), c.url+route+"&tty=true&ws_handshake=true", nil) //nolint:bodyclose // The socket owns it.
	must.NoError(t, err)
	for _, message := range []string{`{"version":1,"auth_token":""}`, `{}`, `{"tty_size":{"width":100,"height":30}}`} {
		must.NoError(t, socket.Write(t.Context(), websocket.MessageText, []byte(message)))
	}
	var output api.ExecStreamingOutput
	for !output.Exited {
		must.NoError(t, wsjson.Read(t.Context(), socket, &output))
	}
	must.Zero(t, output.Result.ExitCode)
	_, _, err = socket.Read(t.Context())
	must.Eq(t, websocket.StatusNormalClosure, websocket.CloseStatus(err))
}

func TestControlOfARemoteNode(t *testing.T) {
	c, node, alloc := newRemoteTask(t, "true")
	usage, err := c.Allocations().Stats(alloc, nil)
	must.NoError(t, err)
	must.Positive(t, usage.Tasks["main"].ResourceUsage.MemoryStats.RSS)
	must.Eq(t, usage.Tasks["main"].ResourceUsage, usage.ResourceUsage)
	host, err := c.Nodes().Stats(node.NodeID(), nil)
	must.NoError(t, err)
	must.Between(t, 1, host.Memory.Used, host.Memory.Total)
	must.Between(t, 0, host.CPUTicksConsumed, 1000.01)
	must.Positive(t, host.AllocDirStats.Size)
	must.SliceNotEmpty(t, host.CPU)

	on, id, alone := "/v1/client/allocation/"+alloc.ID, node.NodeID(), serve(t, nil, node)
	for _, want := range []struct {
		via        *cluster
		line, body string
		status     int
		text       string
	}{
		{c, "GET " + on + "/checks", "", 200, "{}"},
		{c, "GET " + on + "/stats?task=nope", "", 404, `"nope"`},
		{c, "PUT " + on + "/signal", `{}`, 400, "Signal: missing"},
		{c, "PUT " + on + "/signal", `{"Signal":"SIGCONT"}`, 200, "{}"},
		{c, "PUT " + on + "/restart", `{"TaskName":"main","AllTasks":true}`, 400, "AllTasks: "},
		{c, "PUT " + on + "/restart", "", 200, "{}"},
		{c, "GET /v1/client/stats", "", 400, "node_id: missing"},
		{c, "POST /v1/client/metadata", `{"NodeID":"` + id + `"}`, 400, "Meta: missing"},
		{c, "POST /v1/client/metadata?node_id=other", `{"NodeID":"` + id + `","Meta":{"a":"b"}}`, 400, "NodeID: "},
		{c, "POST /v1/client/metadata?node_id=" + id, `{"Meta":{"rack":"r7"}}`, 200, `"Dynamic":{"rack":"r7"}`},
		{alone, "GET /v1/client/metadata", "", 200, `"rack":"r7"`},
		{alone, "GET /v1/client/metadata?node_id=other", "", 404, "only a server can reach"},
		{c, "PUT /v1/node/" + id + "/reconcile", `{"DryRun":true,"AllocIDs":["nope"]}`, 200, `"Verdict":"unknown"`},
		{alone, "PUT /v1/node/" + id + "/reconcile", "", 200, alloc.ID},
		{c, "PUT /v1/node/other/reconcile", "", 404, "other"},
	} {
		want.via.send(want.line, want.body).mustBe(t, want.status, want.text)
	}
}
