package state

import (
	"strings"

	"github.com/drover-sched/drover/structs"
)

// stopCauses is for the reasons that have only one.
var stopCauses = map[string]structs.LinkKind{
	structs.StatusAllocNotNeeded:   structs.LinkJobVersion,
	structs.StatusAllocUpdating:    structs.LinkJobVersion,
	structs.StatusAllocLost:        structs.LinkNodeLost,
	structs.StatusAllocReconnected: structs.LinkReconnect,
	structs.StatusAllocRescheduled: structs.LinkTaskExit,
	structs.StatusAllocGangBroken:  structs.LinkGang,
	structs.StatusAllocOverran:     structs.LinkOverran,
}

// stopNote reads the cause from the state, since the evaluation's trigger may be that of another change.
func (p *planWriter) stopNote(alloc *structs.Allocation, reason string) structs.StopNote {
	n := structs.StopNote{EvalID: p.plan.EvalID, Index: p.Index(), Time: p.time, Cause: stopCauses[reason]}
	if p.job != nil && p.job.CreateIndex == alloc.Job.CreateIndex {
		n.JobVersion = new(p.job.Version)
	}
	if strings.HasPrefix(reason, structs.StatusAllocPreemptedBy) {
		n.Cause = structs.LinkPreempted
	}
	if n.Cause != "" && n.Cause != structs.LinkNodeLost {
		return n
	}
	switch node := orZero(p.Node(alloc.NodeID)); {
	case n.Cause == structs.LinkNodeLost:
		n.Since = node.StatusTime
	case alloc.Wish == structs.WishMigrate:
		n.Cause = structs.LinkRequest
	case node.Draining() || alloc.Wish == structs.WishDrain && !node.Maintenance.Open && node.Drain != nil:
		n.Cause, n.Since = structs.LinkDrain, node.Drain.StartTime
	case alloc.Noted().MoveTo != "":
		n.Cause = structs.LinkRebalance
	case node.Maintenance.Open || alloc.Wish == structs.WishDrain:
		n.Cause, n.Window = structs.LinkWindow, node.Maintenance.Window
	}
	return n
}
