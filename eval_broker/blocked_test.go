package eval_broker_test

import (
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/eval_broker"
	"github.com/drover-sched/drover/structs"
)

// wants is the demand for one node.
type wants struct {
	node     string
	siblings bool
}

func (w wants) CouldUse(node *structs.Node, _ structs.Usage) bool { return node.ID == w.node }
func (w wants) Least() (structs.Size, structs.Holdings)           { return structs.Size{}, structs.Holdings{} }
func (w wants) WaitsOnSiblings() bool                             { return w.siblings }

// block ends a delivery of a1, and leaves a2 blocked.
func (r *rig) block(d *eval_broker.Delivery, demand eval_broker.Demand, edits ...edit) {
	r.add("a1", status(structs.EvalComplete))
	r.add("a2", append(edits, status(structs.EvalBlocked))...)
	r.Ack(d, demand)
}

func blockedRig(t *testing.T, demand eval_broker.Demand) *rig {
	r := newRig(t)
	r.add("a1")
	r.block(r.expect("a1"), demand)
	r.expect("")
	return r
}

func opens(id string) func(*rig) {
	return func(r *rig) { r.NodeOpened(&structs.Node{ID: id, Status: structs.NodeReady}, structs.Usage{}) }
}

func vacates(id string) func(*rig) { return func(r *rig) { r.JobVacated(job(id)) } }

// Each change has the same effect whenever it comes, so none is missed.
func TestOnlyAHelpfulChangeWakes(t *testing.T) {
	for name, c := range map[string]struct {
		demand eval_broker.Demand
		change func(*rig)
		want   string
	}{
		"a node that suits":             {wants{node: "n1"}, opens("n1"), "a2"},
		"a node that does not":          {wants{node: "n1"}, opens("n2"), ""},
		"any node, with no demand":      {nil, opens("n2"), "a2"},
		"a sibling that was in its way": {wants{siblings: true}, vacates("a"), "a2"},
		"a sibling that was not":        {wants{}, vacates("a"), ""},
		"another job's allocation":      {wants{siblings: true}, vacates("b"), ""},
		"new rules":                     {wants{}, func(r *rig) { r.WakeAll() }, "a2"},
	} {
		t.Run(name+" while it sleeps", func(t *testing.T) {
			r := blockedRig(t, c.demand)
			c.change(r)
			r.expect(c.want)
		})
		t.Run(name+" before it is blocked", func(t *testing.T) {
			r := newRig(t)
			r.add("a1")
			d := r.expect("a1")
			c.change(r)
			r.block(d, c.demand)
			r.expect(c.want)
		})
		t.Run(name+" while it is tried again", func(t *testing.T) {
			r := blockedRig(t, c.demand)
			r.WakeAll()
			d := r.expect("a2")
			c.change(r)
			r.expect("")
			r.Ack(d, c.demand)
			r.expect(c.want)
		})
	}
}

func TestABlockedEvaluationOfUnknownDemandIsTriedOnce(t *testing.T) {
	r := newRig(t)
	r.add("a2", status(structs.EvalBlocked)) // as after a restart
	r.Ack(r.expect("a2"), wants{})
	r.expect("")
}

func TestAWokenEvaluationKeepsItsPlace(t *testing.T) {
	r := blockedRig(t, nil)
	r.add("b1")
	r.add("a3")
	opens("n1")(r)
	r.expect("a3 a2")
	r.expect("b1")
}

func TestABlockedEvaluationMayHaveADeadline(t *testing.T) {
	r := newRig(t)
	r.add("a1")
	r.block(r.expect("a1"), wants{}, r.delay(5*time.Second))
	r.tickAfter(5 * time.Second)
	r.expect("a2")
}

func TestANackKeepsAWakeUp(t *testing.T) {
	r := blockedRig(t, wants{node: "n1"})
	r.add("a3")
	d := r.expect("a3")
	opens("n1")(r)
	must.True(t, r.Nack(r.now, d))
	r.tickAfter(time.Second)
	r.expect("a3 a2")
}
