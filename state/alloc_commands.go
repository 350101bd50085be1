package state

import "github.com/drover-sched/drover/structs"

// ApplyPlan carries out a plan that has been verified against the state.
type ApplyPlan struct {
	Plan *structs.Plan
}

func (c ApplyPlan) apply(w *Writer) {
	job := w.Job(c.Plan.Job)
	for _, stop := range c.Plan.Stops {
		w.updateAlloc(stop.AllocID, func(a *structs.Allocation) { markStopped(a, stop.Reason) })
	}
	for _, id := range c.Plan.Updates {
		w.updateAlloc(id, func(a *structs.Allocation) { a.Job, a.EvalID = job, c.Plan.EvalID })
	}
	for i := range c.Plan.Placements {
		w.place(c.Plan, job, &c.Plan.Placements[i])
	}
}

func markStopped(alloc *structs.Allocation, reason string) {
	alloc.Desired, alloc.DesiredDescription, alloc.Wish = structs.DesiredStop, reason, structs.WishNone
	if reason == structs.StatusAllocLost {
		alloc.Client = structs.ClientLost
	}
}

func (w *Writer) place(plan *structs.Plan, job *structs.Job, p *structs.Placement) {
	if p.Previous != "" {
		w.updateAlloc(p.Previous, func(previous *structs.Allocation) {
			if previous.Next = p.ID; p.StopReason != "" {
				markStopped(previous, p.StopReason)
			}
		})
	}
	node := w.editNodeAllocs(p.NodeID)
	w.addAlloc(w.editJob(plan.Job), node, &structs.Allocation{
		ID: p.ID, Job: job, Group: p.Group, Index: p.Index, NodeID: node.id, NodeName: node.node.Name, EvalID: plan.EvalID,
		Size: p.Size, Claims: p.Claims, Score: p.Score, MayBurst: plan.MayBurst,
		Desired: structs.DesiredRun, Client: structs.ClientPending, Previous: p.Previous, Retries: p.Retries,
		CreateTime: w.time, ModifyTime: w.time, CreateIndex: w.Index(), ModifyIndex: w.Index(),
	})
	w.touchList(listAllocs)
	w.effects.Nodes = append(w.effects.Nodes, node.id)
}

// ReportAllocs stores what nodes say of their allocations.
type ReportAllocs struct {
	Reports []structs.AllocReport
}

func (c ReportAllocs) apply(w *Writer) {
	for _, report := range c.Reports {
		w.updateAlloc(report.ID, func(a *structs.Allocation) {
			a.Client, a.ClientDescription = report.Status, report.Description
			a.ReportSeq = max(a.ReportSeq, report.Seq)
			if report.Tasks != nil {
				a.Tasks = report.Tasks
			}
			if report.Health != structs.HealthUnset {
				a.Health = report.Health
			}
		})
	}
}

// WishAllocs leaves a request on allocations for their jobs' next evaluations.
type WishAllocs struct {
	IDs  []string
	Wish structs.Wish
}

func (c WishAllocs) apply(w *Writer) {
	for _, id := range c.IDs {
		w.updateAlloc(id, func(a *structs.Allocation) { a.Wish = c.Wish })
	}
}

// SetFollowup names the evaluation that will reschedule some failed allocations.
type SetFollowup struct {
	IDs    []string
	EvalID string
}

func (c SetFollowup) apply(w *Writer) {
	for _, id := range c.IDs {
		w.updateAlloc(id, func(a *structs.Allocation) { a.FollowupEvalID = c.EvalID })
	}
}
