package httpapi_test

import (
	"testing"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

type topics = map[api.Topic][]string

// subscribe returns a function that waits for a stream's next line.
func (c *cluster) subscribe(wanted topics, index uint64, namespace string) func() *api.Events {
	lines, err := c.EventStream().Stream(c.t.Context(), wanted, index, &api.QueryOptions{Namespace: namespace})
	must.NoError(c.t, err)
	return func() *api.Events {
		c.t.Helper()
		line := <-lines
		must.NoError(c.t, line.Err)
		return line
	}
}

func TestEventsAreChosenByTopicKeyAndNamespace(t *testing.T) {
	c := newCluster(t)
	c.send("PUT /v1/namespace/red", "{}").mustBe(t, 200, "")
	c.run(job("earlier", 0))
	jobs := topics{api.TopicJob: nil}
	inDefault, everywhere := c.subscribe(jobs, 0, ""), c.subscribe(jobs, 0, "*")
	byKey := c.subscribe(topics{api.TopicAll: {"a:b", "n1"}}, 0, "")

	c.run(job("web", 0, func(j *structs.Job) { j.Namespace = "red" }))
	c.run(job("db", 0))
	c.run(job("a:b", 0))
	must.Eq(t, "web", everywhere().Events[0].Key)
	must.Eq(t, "db", inDefault().Events[0].Key)
	registered := byKey().Events
	must.Eq(t, []api.Topic{api.TopicJob, api.TopicEvaluation}, []api.Topic{registered[0].Topic, registered[1].Topic})
	must.Eq(t, []string{"a:b"}, registered[1].FilterKeys)
}

func TestEventsResumeAtAnIndex(t *testing.T) {
	c := newCluster(t)
	first, second := c.run(job("a", 0)).JobModifyIndex, c.run(job("b", 0)).JobModifyIndex
	for index, want := range map[uint64]uint64{1: first, first: first, first + 1: second, second: second} {
		must.Eq(t, want, c.subscribe(topics{api.TopicJob: nil}, index, "")().Index)
	}
}

func TestNomadsClientDecodesEveryPayload(t *testing.T) {
	c := newCluster(t, "n1")
	c.send("PUT /v1/node/pool/gpu", "{}").mustBe(t, 200, "")
	c.run(job("web", 2))
	first := func(topic api.Topic, keys ...string) []api.Event {
		return c.subscribe(topics{topic: keys}, 1, "")().Events
	}

	placed := first(api.TopicAllocation, c.webDeployment().ID)
	must.Len(t, 2, placed)
	alloc, err := placed[1].Allocation()
	must.NoError(t, err)
	must.Eq(t, "web.app[1]", alloc.Name)
	deployment, err := first(api.TopicDeployment)[0].Deployment()
	must.NoError(t, err)
	must.Eq(t, 2, deployment.TaskGroups["app"].DesiredTotal)
	eval, err := first(api.TopicEvaluation)[0].Evaluation()
	must.NoError(t, err)
	must.Eq(t, "pending", eval.Status)
	pool, err := first(api.TopicNodePool, "gpu")[0].NodePool()
	must.NoError(t, err)
	must.Eq(t, "gpu", pool.Name)
	joined := first(api.TopicNode)[0]
	node, err := joined.Node()
	must.NoError(t, err)
	must.Eq(t, 8192, node.NodeResources.Memory.MemoryMB)
	must.StrNotContains(t, encoded(t, joined), "ecret")

	next := c.subscribe(topics{api.TopicJob: nil}, 0, "")
	for _, purge := range []bool{false, true} {
		got(c.Jobs().Deregister("web", purge, nil))(t)
		stopped, deleted, err := next().Events[0].DeregisteredJob()
		must.NoError(t, err)
		must.True(t, *stopped.Stop)
		must.Eq(t, purge, deleted)
	}
}
