//go:build unix

package agent_test

import (
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/client/remote"
	"github.com/drover-sched/drover/structs"
)

func TestAppliedMetaReachesJobsAndOutlastsTheAgent(t *testing.T) {
	c := newCluster(t)
	c.config.Meta = map[string]string{"row": "2", "zone": "a"}
	a := c.startAgent()
	job := shellJob(structs.JobTypeBatch, "echo ${meta.rack}")
	job.Constraints = []structs.Constraint{{Attribute: "${meta.rack}", Operator: "=", Value: "r7"}}
	c.submit(job)

	_, err := remote.New(a).SetMeta(t.Context(), a.NodeID(), map[string]*string{"rack": new("r7"), "row": nil, "absent": nil})
	must.NoError(t, err)
	c.expectEnd(c.follow(a, c.allocIs(structs.ClientComplete)), "r7\n")
	_, err = remote.New(a).SetMeta(t.Context(), a.NodeID(), map[string]*string{"": new("x"), "rack": nil})
	must.ErrorIs(t, err, structs.ErrInvalid)

	must.NoError(t, a.Close())
	a = c.startAgent()
	meta, err := remote.New(a).Meta(t.Context(), a.NodeID())
	must.NoError(t, err)
	must.Eq(t, structs.NodeMeta{
		Effective: map[string]string{"rack": "r7", "zone": "a"},
		Static:    c.config.Meta,
		Dynamic:   map[string]*string{"rack": new("r7"), "row": nil},
	}, meta)
	must.Eq(t, meta.Effective, c.link.registered.Meta)
}

func TestMetaAppliedInAnOutageReachesTheServerAfterIt(t *testing.T) {
	c := newCluster(t)
	a := c.startAgent()
	c.link.connect(nil)
	_, err := remote.New(a).SetMeta(t.Context(), a.NodeID(), map[string]*string{"rack": new("r7")})
	must.NoError(t, err)
	c.link.connect(c.server)
	c.until(func() bool {
		node, _, err := c.server.Node(t.Context(), a.NodeID(), structs.Wait{})
		return err == nil && node.Meta["rack"] == "r7"
	})
}
