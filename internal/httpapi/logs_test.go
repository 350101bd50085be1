//go:build unix

package httpapi_test

import (
	"encoding/json"
	"io"
	"testing"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/structs"
)

func TestLogsOfARealTask(t *testing.T) {
	s := newServer(t)
	node, err := agent.Start(agent.Config{Server: s, EnableRawExec: true, CPU: 1000})
	must.NoError(t, err)
	t.Cleanup(func() { must.NoError(t, node.Close()) })
	c := serve(t, s, node)
	c.send("GET /v1/agent/self", "").mustBe(t, 200, `"node_id":"`+node.NodeID())

	c.run(job("web", 1, func(j *structs.Job) {
		j.Groups[0].Tasks[0].Config = json.RawMessage(`{"command":"/bin/sh","args":["-c","echo oops >&2; echo hello; exec /bin/sleep 600"]}`)
	}))
	alloc := got(c.Allocations().Info(c.webAllocs()[0].ID, nil))(t)
	for alloc.ClientStatus == "pending" {
		alloc = got(c.Allocations().Info(alloc.ID, &api.QueryOptions{WaitIndex: alloc.ModifyIndex}))(t)
	}
	follow := func(stream string) io.Reader {
		cancel := make(chan struct{})
		frames, errs := c.AllocFS().Logs(alloc, true, "main", stream, api.OriginStart, 0, cancel, (&api.QueryOptions{}).WithContext(t.Context()))
		return api.NewFrameReader(frames, errs, cancel)
	}
	stdout, first := follow("stdout"), make([]byte, len("hello\n"))
	_, err = io.ReadFull(stdout, first)
	must.NoError(t, err)
	must.Eq(t, "hello\n", string(first))

	path := "GET /v1/client/fs/logs/" + alloc.ID + "?task=main"
	must.Eq(t, "lo\n", c.send(path+"&plain=true&origin=end&offset=3", "").body)
	must.Eq(t, `{"Offset":6,"Data":"ZWxsbwo=","File":"alloc/logs/main.stdout"}`, c.send(path+"&offset=1", "").body)
	c.send(path+"&type=stdin", "").mustBe(t, 400, "log type")
	c.send(path+"x", "").mustBe(t, 404, `no task "mainx"`)

	alone := serve(t, nil, node)
	must.Eq(t, "hello\n", alone.send(path+"&plain=true&region=west", "").body)
	alone.send("GET /v1/client/fs/logs/nope?task=main", "").mustBe(t, 404, "nope")
	must.Eq(t, `{"client":{"ok":true,"message":"ok"}}`+"\n", alone.send("GET /v1/agent/health", "").body)
	alone.send("GET /v1/jobs", "").mustBe(t, 501, "only a client")

	stderr := follow("stderr")
	got(c.Jobs().Deregister("web", false, nil))(t)
	rest, err := io.ReadAll(stderr)
	must.NoError(t, err)
	must.Eq(t, "oops\n", string(rest))
}
