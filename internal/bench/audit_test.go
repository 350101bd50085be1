package bench

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

func TestTheAuditFailsOnARealServerThatHoldsSomethingElse(t *testing.T) {
	trial := &trial{Options: tiny(t), settings: noHeartbeats}
	must.NoError(t, trial.onCluster(t.Context(), func(c *cluster) error {
		service := func(count int) []*structs.Job { return []*structs.Job{newJob(structs.JobTypeService, 0, 1, count)} }
		must.NoError(t, c.join(1, nil))
		_, err := c.schedule("placing", service(3)...)
		must.NoError(t, err)
		must.NoError(t, c.audit(service(3)))
		must.ErrorContains(t, c.audit(service(4)), "has 3 allocations, not 4")
		must.ErrorContains(t, c.audit(service(3), healthyAt(0)), "not running and healthy")
		_, err = c.schedule("placing", service(65)...)
		must.ErrorIs(t, err, errAudit)
		return nil
	}))
}

func TestTheTallyFindsEachFault(t *testing.T) {
	const fullNode = 64
	nodes := []node{{auth: structs.NodeAuth{ID: "full"}}, {auth: structs.NodeAuth{ID: "spare"}}}
	job := newJob(structs.JobTypeService, 0, 1, fullNode+1)
	auditWith := func(spoil func(*structs.Allocation)) error {
		var allocs []*structs.Allocation
		for i := range fullNode + 1 {
			allocs = append(allocs, &structs.Allocation{
				ID: fmt.Sprint(i), Job: job, Group: "group-0", Index: i, NodeID: "full", Desired: structs.DesiredRun,
			})
		}
		allocs[fullNode].NodeID = "spare"
		spoil(allocs[fullNode])
		return newTally(nodes).addJob(job, allocs)
	}
	must.NoError(t, auditWith(func(*structs.Allocation) {}))
	for fault, spoil := range map[string]func(*structs.Allocation){
		"too little cpu":   func(a *structs.Allocation) { a.NodeID = "full" },
		"unknown node":     func(a *structs.Allocation) { a.NodeID = "other" },
		"placed twice":     func(a *structs.Allocation) { a.Index = 0 },
		"not asked for":    func(a *structs.Allocation) { a.Group = "other" },
		"have the ID 0":    func(a *structs.Allocation) { a.ID = "0" },
		"[64] is not live": func(a *structs.Allocation) { a.Client = structs.ClientLost },
	} {
		must.ErrorContains(t, auditWith(spoil), fault)
	}
}

func TestEachShortJobMustRunOnce(t *testing.T) {
	runs := make([]atomic.Int32, 1)
	must.ErrorContains(t, auditRuns(runs), "ran 0 times")
	runs[0].Add(1)
	must.NoError(t, auditRuns(runs))
	runs[0].Add(1)
	must.ErrorContains(t, auditRuns(runs), "ran 2 times")
}

func TestOnlyTheSilentNodeMayChange(t *testing.T) {
	nodes := []*structs.Node{
		{ID: "silent", Status: structs.NodeDown, ModifyIndex: 9},
		{ID: "beating", Status: structs.NodeReady, ModifyIndex: 5},
	}
	must.NoError(t, auditNodes(nodes, 2, "silent", 5))
	must.ErrorContains(t, auditNodes(nodes, 2, "silent", 4), "beating did not stay ready")
	must.ErrorContains(t, auditNodes(nodes, 3, "silent", 5), "2 nodes, not 3")
}
