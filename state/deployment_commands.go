package state

import (
	"slices"

	"github.com/drover-sched/drover/structs"
)

// SetDeploymentStatus pauses, resumes or ends a deployment. Resuming starts its
// progress deadlines afresh, and success makes its version stable.
type SetDeploymentStatus struct {
	ID      string                   // of the deployment
	Status  structs.DeploymentStatus // the new one
	Outcome string                   // why it ended, if it has
}

func (c SetDeploymentStatus) apply(w *Writer) {
	d := w.editDeployment(c.ID, structs.EventDeploymentStatus)
	if d == nil {
		return
	}
	d.Status, d.Outcome, d.CourseIndex = c.Status, c.Outcome, w.Index()
	for i := range d.Groups {
		if g := &d.Groups[i]; c.Status == structs.DeploymentRunning && !g.ProgressTime.IsZero() {
			g.ProgressTime = w.time
		}
	}
	if c.Status == structs.DeploymentSuccessful {
		SetStable{d.Job, d.JobVersion, true}.apply(w)
	}
}

// PromoteDeployment makes ordinary allocations of some groups' canaries.
type PromoteDeployment struct {
	ID     string   // of the deployment
	Groups []string // in order
}

func (c PromoteDeployment) apply(w *Writer) {
	d := w.editDeployment(c.ID, structs.EventDeploymentPromotion)
	if d == nil {
		return
	}
	d.CourseIndex = w.Index()
	for _, name := range c.Groups {
		if g := d.Group(name); g != nil {
			g.Promoted, g.ProgressTime = true, w.time
		}
	}
	for _, alloc := range w.JobAllocations(d.Job) {
		if _, chosen := slices.BinarySearch(c.Groups, alloc.Group); chosen && alloc.Canary && alloc.DeploymentID == d.ID && alloc.Live() {
			w.updateAlloc(alloc.ID, structs.EventAllocUpdated, func(a *structs.Allocation) { a.Canary = false })
		}
	}
}
