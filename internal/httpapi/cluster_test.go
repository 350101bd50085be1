package httpapi_test

import (
	"testing"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

func TestNamespaces(t *testing.T) {
	c := newCluster(t, "n1")
	written, err := c.Namespaces().Register(&api.Namespace{Name: "red", Description: "a team", Meta: map[string]string{"a": "b"}}, nil)
	must.NoError(t, err)
	must.Eq(t, &api.Namespace{
		Name: "red", Description: "a team", Meta: map[string]string{"a": "b"}, CreateIndex: written.LastIndex, ModifyIndex: written.LastIndex,
	}, got(c.Namespaces().Info("red", nil))(t))

	c.run(job("web", 1, func(j *structs.Job) { j.Namespace = "red" }))
	_, err = c.Namespaces().Delete("red", nil)
	mustRefuse(t, err, 409, "non-terminal")
	c.send("DELETE /v1/job/web?namespace=red&purge=true", "").mustBe(t, 200, "")
	_, err = c.Namespaces().Delete("red", nil)
	must.NoError(t, err)
	c.send("GET /v1/namespace/red", "").mustBe(t, 404, "namespace not found")
}

func TestNodePools(t *testing.T) {
	c := newCluster(t, "n1")
	config := &api.NodePoolSchedulerConfiguration{SchedulerAlgorithm: "spread", MemoryOversubscriptionEnabled: new(false)}
	_, err := c.NodePools().Register(&api.NodePool{Name: "allocations", SchedulerConfiguration: config}, nil)
	must.NoError(t, err)
	must.Eq(t, config, got(c.NodePools().Info("allocations", nil))(t).SchedulerConfiguration)
	_, err = c.NodePools().Delete("allocations", nil)
	must.NoError(t, err)
	c.send("GET /v1/node/pool/allocations", "").mustBe(t, 404, "node pool not found")

	c.addNode("n2", func(n *structs.NodeSpec) { n.Pool = "gpu" })
	c.run(job("web", 1))
	c.run(job("train", 1, func(j *structs.Job) { j.NodePool = "gpu" }))
	must.Eq(t, []string{"n2"}, c.keys("/v1/node/pool/gpu/nodes"))
	must.Eq(t, []string{"train"}, c.keys("/v1/node/pool/gpu/jobs"))
}

func TestSchedulerConfigCheckAndSet(t *testing.T) {
	c := newCluster(t)
	config := got(c.Operator().SchedulerGetConfiguration(nil))(t).SchedulerConfig
	config.SchedulerAlgorithm, config.PreemptionConfig.BatchSchedulerEnabled, config.MemoryOversubscriptionEnabled = "spread", true, true
	must.True(t, got(c.Operator().SchedulerCASConfiguration(config, nil))(t).Updated)
	must.False(t, got(c.Operator().SchedulerCASConfiguration(&api.SchedulerConfiguration{}, nil))(t).Updated)

	stored := got(c.Operator().SchedulerGetConfiguration(nil))(t).SchedulerConfig
	config.ModifyIndex = stored.ModifyIndex
	must.Eq(t, config, stored)
}

func TestAgentDescribesItself(t *testing.T) {
	c := newCluster(t)
	must.Eq(t, c.server.RPCAddr(), decoded[string](t, c.send("GET /v1/status/leader", "")))
	must.Eq(t, []string{c.server.RPCAddr()}, decoded[[]string](t, c.send("GET /v1/status/peers", "")))
	must.Eq(t, []string{"global"}, decoded[[]string](t, c.send("GET /v1/regions", "")))
	datacenter, err := c.Agent().Datacenter()
	must.NoError(t, err)
	must.Eq(t, "dc1", datacenter)
	members, err := c.Agent().Members()
	must.NoError(t, err)
	must.Eq(t, "one.global", members.Members[0].Name)
	must.Eq(t, "1.2.3", members.Members[0].Tags["build"])
	c.send("GET /v1/agent/health", "").mustBe(t, 200, `{"server":{"ok":true`)
}

func TestClosedServerIsUnavailable(t *testing.T) {
	c := newCluster(t)
	must.NoError(t, c.server.Close())
	c.send("GET /v1/agent/health", "").mustBe(t, 503, `"ok":false`)
	c.send("GET /v1/jobs", "").mustBe(t, 503, "closed")
	c.send("PUT /v1/namespace/a", "{}").mustBe(t, 503, "cannot take writes")
}
