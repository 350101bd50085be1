package state

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// Every change to a deployment passes through this file, which keeps its counts
// level with its members.

// editDeployment returns a deployment, or nil, for writing during this change.
func (w *Writer) editDeployment(id string, event structs.EventType) *structs.Deployment {
	d, at := w.findDeployment(id)
	if d == nil || d.ModifyIndex == w.Index() {
		return d
	}
	own := *d
	own.Groups = slices.Clone(d.Groups)
	w.deployments.set(at, &own)
	w.touchDeployment(&own)
	w.noteDeployment(&own, event)
	return &own
}

// findDeployment is quick for the one that this change edited last, as most do
// again and again. It gives no position for that one.
func (w *Writer) findDeployment(id string) (*structs.Deployment, Position) {
	if edited := w.effects.Deployments; len(edited) > 0 && edited[len(edited)-1].ID == id {
		return edited[len(edited)-1], 0
	}
	return w.deployments.find(id)
}

func (w *Writer) noteDeployment(d *structs.Deployment, event structs.EventType) {
	d.ModifyTime, d.ModifyIndex = w.time, w.Index()
	w.effects.Deployments = append(w.effects.Deployments, d)
	w.emit(event, d)
}

func (w *Writer) touchDeployment(d *structs.Deployment) *jobRow {
	w.topics = append(w.topics, TopicDeployment(d.ID))
	w.touchList(listDeployments)
	return w.editJob(d.Job)
}

// planDeployment creates a plan's deployment if need be, and adds the groups that are new to it.
func (w *Writer) planDeployment(planned *structs.Deployment) {
	if len(planned.Groups) == 0 {
		return
	}
	d := w.editDeployment(planned.ID, structs.EventDeploymentStatus)
	if d == nil {
		d = new(*planned)
		d.Groups, d.CreateTime, d.CreateIndex, d.CourseIndex = nil, w.time, w.Index(), w.Index()
		w.touchDeployment(d).deployments.add(w.deployments.add(d))
		w.noteDeployment(d, structs.EventDeploymentStatus)
	}
	var added []structs.DeploymentGroup
	for _, target := range planned.Groups {
		if d.Group(target.Name) == nil {
			if w.jobs.get(d.Job).live > 0 { // An update that finds no room must not wait for ever.
				target.ProgressTime = w.time
			}
			added = append(added, target)
		}
	}
	d.Groups = append(d.Groups, added...)
	slices.SortFunc(d.Groups, func(a, b structs.DeploymentGroup) int { return cmp.Compare(a.Name, b.Name) })
}

// retarget sets the targets of a plan's deployment.
func (w *Writer) retarget(planned *structs.Deployment) {
	for _, target := range planned.Groups {
		g := w.editDeployment(planned.ID, structs.EventDeploymentStatus).Group(target.Name)
		w.editGroup(g, func() { g.DesiredTotal, g.DesiredCanaries = target.DesiredTotal, target.DesiredCanaries })
	}
}

// editGroup gives a group that ceases to be satisfied a whole progress deadline,
// however long it had been waiting for others.
func (w *Writer) editGroup(g *structs.DeploymentGroup, edit func()) {
	was := g.Satisfied()
	if edit(); was && !g.Satisfied() {
		g.ProgressTime = w.time
	}
}

// standing is what one member adds to its group's counts.
type standing struct{ placed, healthy, unhealthy, live, available int }

func standingOf(alloc *structs.Allocation, d *structs.Deployment) standing {
	if alloc == nil || alloc.DeploymentID != d.ID {
		return standing{}
	}
	counted := d.Active() && alloc.Next == ""                      // Otherwise a stand-in fills its slot.
	if d.Type.PerNode() && alloc.Client == structs.ClientUnknown { // Its node is not among those wanted.
		counted = false
	}
	return standing{
		1, oneIf(alloc.Health == structs.Healthy), oneIf(alloc.Health == structs.Unhealthy),
		oneIf(counted && alloc.Live()), oneIf(counted && alloc.Available()),
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// countMember follows a new or changed allocation in its deployment's counts.
// One that it has left for a newer deployment keeps them as they were.
func (w *Writer) countMember(old, alloc *structs.Allocation) {
	if alloc.DeploymentID == "" {
		return
	}
	d, _ := w.findDeployment(alloc.DeploymentID)
	if d == nil {
		return
	}
	was, is := standingOf(old, d), standingOf(alloc, d)
	if was == is {
		return
	}
	g := w.editDeployment(d.ID, structs.EventDeploymentProgress).Group(alloc.Group)
	if g.Placed == 0 || is.healthy > was.healthy {
		g.ProgressTime = w.time
	}
	w.editGroup(g, func() {
		g.Placed += is.placed - was.placed
		g.Healthy += is.healthy - was.healthy
		g.Unhealthy += is.unhealthy - was.unhealthy
		g.Live += is.live - was.live
		g.Available += is.available - was.available
	})
}

func (w *Writer) removeDeployment(at Position, d *structs.Deployment) {
	w.deployments.remove(at)
	w.deployments.noteRemoval(&w.touchDeployment(d).deployments)
}
