package plan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/plan"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

var (
	now = time.Unix(1e9, 0).UTC()
	web = structs.JobKey{ID: "web"}.OrDefault()
)

type (
	commands   = []state.Command
	placements = []structs.Placement
)

// on asks for some of a node's 8,192 MB, and for ports.
func on(node, id string, mb int, ports ...int) structs.Placement {
	p := structs.Placement{ID: id, NodeID: node, Group: "app", Size: structs.Size{MemoryMB: mb}, Claims: &structs.Claims{}}
	for _, port := range ports {
		p.Claims.Ports = append(p.Claims.Ports, structs.PortClaim{Port: port})
	}
	return p
}

func replacing(previous string, p structs.Placement) structs.Placement {
	p.Previous, p.StopReason = previous, structs.StatusAllocUpdating
	return p
}

func place(p ...structs.Placement) state.Command {
	return state.ApplyPlan{Plan: &structs.Plan{Job: web, Placements: p}}
}

func putJob(index uint64) state.Command {
	job := testutil.Job(web.ID, 1)
	job.ModifyIndex = index
	return state.PutJob{Job: job, Keep: 1}
}

func putNode(id string) state.Command { return state.PutNode{ID: id, Spec: testutil.NodeSpec()} }

func setNode(id string, status structs.NodeStatus, ineligible bool) state.Command {
	return state.SetNodeState{ID: id, Status: status, Ineligible: ineligible}
}

func report(status structs.ClientStatus) state.Command {
	return state.ReportAllocs{Reports: []structs.AllocReport{{ID: "old", Status: status}}}
}

// cluster has two nodes. On n1, the allocation "old" holds 6,000 MB and port 80.
func cluster() *plan.Queue {
	q := plan.NewQueue(state.Empty())
	q.Add(now, putJob(2), putNode("n1"), putNode("n2"), setNode("n1", structs.NodeReady, false), setNode("n2", structs.NodeReady, false))
	q.Add(now, place(on("n1", "old", 6000, 80)))
	return q
}

func describe(p *structs.Plan) string {
	var changes []string
	for _, stop := range p.Stops {
		changes = append(changes, "-"+stop.AllocID)
	}
	for _, id := range p.Updates {
		changes = append(changes, "~"+id)
	}
	for _, placement := range p.Placements {
		changes = append(changes, "+"+placement.ID)
	}
	return strings.Join(changes, " ")
}

func TestVerify(t *testing.T) {
	const (
		closed   = "a node no longer takes placements"
		full     = "a node no longer has room"
		finished = "an allocation has finished"
	)
	stopOld := []structs.Stop{{AllocID: "old", Reason: structs.StatusAllocNotNeeded}}
	three := structs.Plan{Placements: placements{on("n1", "a", 1000), on("n2", "b", 1000, 443), on("n1", "c", 1000)}}
	swap := structs.Plan{Stops: stopOld, Placements: placements{on("n1", "a", 8000, 80), on("n2", "b", 1)}}
	roll := structs.Plan{Placements: placements{on("n2", "a", 1), replacing("old", on("n1", "b", 8000, 80)), on("n2", "c", 1)}}
	move := structs.Plan{Placements: placements{replacing("old", on("n2", "a", 1)), on("n1", "b", 8000)}}
	update := structs.Plan{Updates: []string{"old"}, Placements: placements{on("n2", "a", 1)}}
	stopped := state.ApplyPlan{Plan: &structs.Plan{Job: web, Stops: stopOld}}

	for name, c := range map[string]struct {
		plan        structs.Plan
		meanwhile   commands
		want, cause string
	}{
		"nothing changed":           {three, nil, "+a +b +c", ""},
		"others took spare room":    {three, commands{place(on("n1", "x", 192))}, "+a +b +c", ""},
		"others took needed room":   {three, commands{place(on("n1", "x", 193))}, "+a +b", full},
		"others took the port":      {three, commands{place(on("n2", "x", 1, 443))}, "+a +c", full},
		"the job has a new version": {swap, commands{putJob(4)}, "", "the job has changed"},
		"the job was purged":        {swap, commands{state.PurgeJob{Job: web}}, "", "the job has changed"},
		"a node went down":          {three, commands{setNode("n1", structs.NodeDown, false)}, "+b", closed},
		"a node became ineligible":  {three, commands{setNode("n2", structs.NodeReady, true)}, "+a +c", closed},
		"a node was purged":         {three, commands{state.PurgeNode{ID: "n2"}}, "+a +c", closed},
		"a node changed its spec":   {three, commands{putNode("n2")}, "+a +c", "a node has changed"},

		"a stop gives up its room":             {swap, commands{report(structs.ClientRunning)}, "-old +a +b", ""},
		"an earlier stop still holds it":       {swap, commands{stopped}, "-old +b", full},
		"what was to stop has finished":        {swap, commands{report(structs.ClientFailed)}, "", finished},
		"a replacement has the old room":       {roll, nil, "+a +b +c", ""},
		"what was to be replaced has finished": {roll, commands{report(structs.ClientComplete)}, "+a", finished},
		"a move frees room":                    {move, nil, "+a +b", ""},
		"a rejected move frees none":           {move, commands{putNode("n2")}, "", "a node has changed"},
		"an update in place":                   {update, nil, "~old +a", ""},
		"what was to be updated has finished":  {update, commands{report(structs.ClientFailed)}, "+a", finished},
		"a plan collides with itself":          {structs.Plan{Placements: placements{on("n2", "a", 1, 22), on("n2", "b", 1, 22)}}, nil, "+a", full},
	} {
		t.Run(name, func(t *testing.T) {
			q, p := cluster(), c.plan
			p.Job, p.JobIndex, p.StateIndex = web, 2, q.State().Index()
			whole := describe(&p)
			q.Add(now, c.meanwhile...)
			check := func(want string) {
				verdict := plan.Verify(q.State(), &p)
				must.EqOp(t, want, describe(verdict.Accepted))
				must.EqOp(t, c.cause, verdict.Cause)
				must.EqOp(t, want == whole, verdict.Whole())
				must.EqOp(t, len(strings.Fields(whole))-len(strings.Fields(want)), verdict.Rejected)
				must.EqOp(t, whole, describe(&p), must.Sprint("the plan itself must not change"))
			}
			check(c.want)

			if p.AllAtOnce = true; c.cause == "" {
				check(whole)
			} else {
				check("")
			}
		})
	}
}

func TestAnAllocationKnownToHaveFailedCanBeReplaced(t *testing.T) {
	q := cluster()
	q.Add(now, report(structs.ClientFailed))
	p := &structs.Plan{Job: web, JobIndex: 2, StateIndex: q.State().Index()}
	p.Placements = placements{replacing("old", on("n1", "a", 8000)), on("n1", "b", 1000)}
	must.EqOp(t, "+a", describe(plan.Verify(q.State(), p).Accepted), must.Sprint("its room must not be freed twice"))
}
