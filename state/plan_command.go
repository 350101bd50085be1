package state

import (
	"cmp"

	"github.com/drover-sched/drover/structs"
)

// ApplyPlan carries out a plan that has been verified against the state.
type ApplyPlan struct {
	Plan *structs.Plan // as it was accepted
}

func (c ApplyPlan) apply(w *Writer) {
	p := planWriter{Writer: w, plan: c.Plan, row: w.editJob(c.Plan.Job), job: w.Job(c.Plan.Job)}
	for _, o := range c.Plan.Overruled {
		if p.overrides == nil {
			p.overrides = map[string]structs.Override{}
		}
		p.overrides[o.AllocID] = o.By
	}
	if c.Plan.Deployment != nil {
		w.planDeployment(c.Plan.Deployment)
		p.deployment = w.Deployment(c.Plan.Deployment.ID)
	}
	for _, id := range c.Plan.Reinstated {
		p.update(id, func(a *structs.Allocation) { a.Next, a.Handover = "", structs.HandoverNone })
	}
	for _, id := range c.Plan.Unmoved {
		p.update(id, func(a *structs.Allocation) { setMove(a, "") })
	}
	for _, stop := range c.Plan.Stops {
		p.update(stop.AllocID, func(a *structs.Allocation) { p.stop(a, stop.Reason, stop.Slot) })
	}
	if c.Plan.Deployment != nil { // after the stops, so that what is leaving never seems to meet a lower target
		w.retarget(c.Plan.Deployment)
	}
	for _, id := range c.Plan.Updates {
		p.update(id, p.updateInPlace)
	}
	for i := range c.Plan.Placements {
		p.place(&c.Plan.Placements[i])
	}
}

type planWriter struct {
	*Writer
	plan       *structs.Plan
	row        *jobRow
	job        *structs.Job
	deployment *structs.Deployment
	overrides  map[string]structs.Override // by allocation
}

func (p *planWriter) update(id string, edit func(*structs.Allocation)) {
	p.updateAlloc(id, structs.EventAllocPlaced, edit)
}

func (p *planWriter) stop(alloc *structs.Allocation, reason string, slot structs.SlotFate) {
	if alloc.Desired == structs.DesiredRun {
		editNotes(alloc, func(n *structs.AllocNotes) { n.Stop = p.stopNote(alloc, reason) })
	}
	markStopped(alloc, reason, slot)
	alloc.Override = cmp.Or(p.overrides[alloc.ID], alloc.Override)
}

func markStopped(alloc *structs.Allocation, reason string, slot structs.SlotFate) {
	alloc.Desired, alloc.DesiredDescription, alloc.Slot, alloc.Wish = structs.DesiredStop, reason, slot, structs.WishNone
	if reason == structs.StatusAllocLost {
		alloc.Client, alloc.ClientDescription = structs.ClientLost, ""
	}
}

// deploymentFor returns the ID of the deployment that a group's allocations of
// the planned version join, or "".
func (p *planWriter) deploymentFor(group string) string {
	if p.deployment.Group(group) == nil {
		return ""
	}
	return p.deployment.ID
}

// updateInPlace has an allocation prove its health again, if it joins a deployment.
// One that fell back has nothing more to prove: its node still runs the earlier tasks.
func (p *planWriter) updateInPlace(a *structs.Allocation) {
	a.Job, a.EvalID, a.Canary, a.DeploymentID = p.job, p.plan.EvalID, false, p.deploymentFor(a.Group)
	if a.Notes != nil && a.Handover == structs.HandoverNone { // The move was planned for another version.
		setMove(a, "")
	}
	if a.DeploymentID != "" && !a.FellBack() {
		a.WasHealthy, a.Health = a.Serving(), structs.HealthUnset
	}
}

func (p *planWriter) place(placement *structs.Placement) {
	p.makeWay(placement)
	job, deploymentID := p.job, p.deploymentFor(placement.Group)
	if placement.VersionOf != "" {
		job, deploymentID = p.Allocation(placement.VersionOf).Job, ""
	}
	node := p.editNodeAllocs(placement.NodeID)
	alloc := &structs.Allocation{
		ID: placement.ID, Job: job, Group: placement.Group, Index: placement.Index, NodeID: node.id, NodeName: node.node.Name,
		EvalID: p.plan.EvalID, DeploymentID: deploymentID, Canary: placement.Canary,
		Size: placement.Size, Claims: placement.Claims, Fallback: placement.Fallback, Score: placement.Score, MayBurst: p.plan.MayBurst,
		Desired: structs.DesiredRun, Client: structs.ClientPending, Previous: placement.Previous, Retries: placement.Retries,
		CreateTime: p.time, ModifyTime: p.time, CreateIndex: p.Index(), ModifyIndex: p.Index(),
	}
	p.addAlloc(p.row, node, alloc)
	p.countMember(nil, alloc)
	p.touchList(listAllocs)
	p.emit(structs.EventAllocPlaced, alloc)
	p.effects.Nodes = append(p.effects.Nodes, node.id)
}

func (p *planWriter) makeWay(placement *structs.Placement) {
	if placement.Previous != "" {
		p.update(placement.Previous, func(previous *structs.Allocation) {
			if previous.Next, previous.Handover = placement.ID, placement.Handover; placement.StopReason != "" {
				p.stop(previous, placement.StopReason, structs.SlotClosed)
			}
		})
	}
	for _, id := range placement.Evicts {
		p.update(id, func(victim *structs.Allocation) {
			p.stop(victim, structs.StatusAllocPreemptedBy+placement.ID, structs.SlotVacated)
			victim.Desired = structs.DesiredEvict
		})
	}
}
