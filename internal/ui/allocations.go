package ui

import (
	"iter"
	"slices"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/structs"
)

var allocationStatuses = []structs.ClientStatus{
	structs.ClientRunning, structs.ClientPending, structs.ClientUnknown, structs.ClientFailed, structs.ClientLost, structs.ClientComplete,
}

// allocationList is a page of allocations, and the links that narrow it to one status.
type allocationList struct {
	Filter filter
	Status structs.ClientStatus
	Chips  []chip
	Page   page[allocationRow]
}

type allocationRow struct {
	*structs.Allocation
	Status string
	Marks  []string
}

func (v *visit) allocationList(allocs []*structs.Allocation) allocationList {
	list := allocationList{Filter: v.filter(), Status: choice(v, "status", allocationStatuses)}
	allocs = slices.DeleteFunc(allocs, func(a *structs.Allocation) bool { return !list.Filter.finds(a.ID, a.Job.ID, a.Group, a.NodeName) })
	counts := map[structs.ClientStatus]int{}
	for _, alloc := range allocs {
		counts[alloc.Client]++
	}
	wanted := func(a *structs.Allocation) bool { return list.Status == "" || a.Client == list.Status }
	list.Chips = chipsOf(v, "status", allocationStatuses, counts)
	list.Page = mapRows(paginate(v, "page", where(liveFirst(allocs), wanted)), allocationRowOf)
	return list
}

// liveFirst yields those that have not finished and then the others, each newest first, without a sort.
func liveFirst(oldestFirst []*structs.Allocation) iter.Seq[*structs.Allocation] {
	return func(yield func(*structs.Allocation) bool) {
		for _, finished := range []bool{false, true} {
			for _, alloc := range slices.Backward(oldestFirst) {
				if alloc.Finished() == finished && !yield(alloc) {
					return
				}
			}
		}
	}
}

func countLive(allocs []*structs.Allocation) (live int) {
	for _, alloc := range allocs {
		if alloc.Live() {
			live++
		}
	}
	return live
}

func allocationRowOf(a *structs.Allocation) allocationRow {
	row := allocationRow{Allocation: a, Status: string(a.Client)}
	mark := func(holds bool, word string) {
		if holds {
			row.Marks = append(row.Marks, word)
		}
	}
	mark(a.Canary && !a.Finished(), "canary")
	mark(a.Health == structs.Healthy && a.Live(), "healthy")
	mark(a.Health == structs.Unhealthy, "unhealthy")
	mark(a.FellBack(), "fell back")
	mark(a.Desired == structs.DesiredStop && !a.Finished(), "stopping")
	mark(a.Desired == structs.DesiredStop && a.Client == structs.ClientComplete, "stopped")
	mark(a.Desired == structs.DesiredEvict, "evicted")
	return row
}

type allocationView struct {
	Allocation allocationRow
	Ports      page[structs.PortClaim]
	Tasks      page[taskView]
	History    *structs.AllocExplanation
	Setback    *setback
	Log        logView
}

type taskView struct {
	*structs.Task
	State  structs.TaskState
	Status string
	Events []structs.TaskEvent // the newest first
}

func showAllocation(v *visit) error {
	alloc := v.st.Allocation(v.id())
	if alloc == nil {
		return v.leadToAllocation(v.id())
	}
	if err := v.require(acl.OnAllocation(alloc.ID, acl.ReadJob)); err != nil {
		return err
	}
	tasks := alloc.Job.Group(alloc.Group).Tasks
	view := allocationView{
		Allocation: allocationRowOf(alloc),
		Tasks:      mapRows(paginate(v, "tasks", slices.Values(tasks)), func(t *structs.Task) taskView { return taskViewOf(t, alloc.Tasks[t.Name]) }),
		History:    v.historyOf(alloc),
		Log:        v.logView(alloc, tasks),
	}
	view.Setback = v.setbackOf(alloc, view.History)
	if alloc.Claims != nil {
		view.Ports = paginate(v, "ports", slices.Values(alloc.Claims.Ports))
	}
	return v.show("allocation", alloc.Name(), view)
}

func taskViewOf(task *structs.Task, state structs.TaskState) taskView {
	view := taskView{Task: task, State: state, Status: string(state.Phase), Events: slices.Clone(state.Events)}
	slices.Reverse(view.Events)
	switch {
	case state.Failed:
		view.Status = "failed"
	case state.Phase == "":
		view.Status = string(structs.TaskPending)
	}
	return view
}

// leadToAllocation finds the one that the caller may read whose ID has a prefix.
func (v *visit) leadToAllocation(prefix string) error {
	var link string
	caller := v.caller()
	for _, alloc := range v.st.Allocations(prefix, 0) {
		if !caller.May(alloc.Job.Namespace, acl.ReadJob) {
			continue
		}
		if link != "" {
			return ambiguous("allocation", prefix)
		}
		link = allocationLink(alloc.ID)
	}
	if link == "" {
		return notFound("allocation", prefix)
	}
	return v.redirect(link)
}

func ambiguous(kind, prefix string) error {
	return structs.ErrInvalid.Withf("more than one %s has an ID that starts with %s; give more of it", kind, fieldpath.Quote(prefix))
}
