package engine

import (
	"maps"
	"slices"

	"github.com/drover-sched/drover/internal/drain"
	"github.com/drover-sched/drover/internal/maintenance"
	"github.com/drover-sched/drover/internal/pqueue"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// This file keeps the nodes of maintenance windows level with the time and with what they run.

// windowIndex finds the windows of the state.
type windowIndex struct {
	names  []string            // in order
	byNode map[string][]string // in no order
	timers pqueue.Timers[string]
}

// indexWindow also puts its nodes on the agenda, as does unindexWindow.
func (e *Engine) indexWindow(w *structs.Window) {
	at, _ := slices.BinarySearch(e.windows.names, w.Name)
	e.windows.names = slices.Insert(e.windows.names, at, w.Name)
	for _, id := range w.Nodes {
		e.windows.byNode[id] = append(e.windows.byNode[id], w.Name)
	}
	e.windows.timers.SetOrRemove(w.Name, maintenance.Next(w, e.now))
	e.agenda.machines = append(e.agenda.machines, w.Nodes...)
}

func (e *Engine) unindexWindow(w *structs.Window) {
	same := func(name string) bool { return name == w.Name }
	e.windows.names = slices.DeleteFunc(e.windows.names, same)
	for _, id := range w.Nodes {
		if e.windows.byNode[id] = slices.DeleteFunc(e.windows.byNode[id], same); len(e.windows.byNode[id]) == 0 {
			delete(e.windows.byNode, id)
		}
	}
	e.windows.timers.Remove(w.Name)
	e.agenda.machines = append(e.agenda.machines, w.Nodes...)
}

// restoreWindows leaves it to the first tick to do what fell due for want of a leader.
func (e *Engine) restoreWindows(committed *state.Snapshot) {
	for w := range committed.Windows() {
		e.indexWindow(w)
		e.windows.timers.Set(w.Name, e.now)
		e.reviews.outdate(e.now)
	}
	e.agenda.machines = nil
}

// tickWindows ends and starts windows in one change, so that a node is never open between two that meet.
func (e *Engine) tickWindows() {
	var ended []*structs.Window
	for _, name := range slices.Collect(e.windows.timers.Due(e.now)) {
		if w := e.state.Window(name); maintenance.Ended(&w.WindowSpec, e.now) {
			ended = append(ended, w)
		} else {
			e.windows.timers.SetOrRemove(name, maintenance.Next(w, e.now))
			e.agenda.machines = append(e.agenda.machines, w.Nodes...)
		}
	}
	e.endWindows(ended)
	e.react()
}

// stepMachines carries out what the maintenance controller decides for some nodes.
func (e *Engine) stepMachines(ids []string) {
	if len(ids) == 0 {
		return
	}
	byWindow := map[string][]string{}
	for _, id := range ids {
		e.markMachine(id)
		for _, name := range e.windows.byNode[id] {
			byWindow[name] = append(byWindow[name], id)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byWindow)) {
		w := e.state.Window(name)
		e.putOffers(w, maintenance.WorkOn(e.state, byWindow[name]).NewOffers(e.state, w))
		e.setModes(w, byWindow[name])
	}
}

// markMachine tells a node of the first of its windows, which closes or opens it.
func (e *Engine) markMachine(id string) {
	node := e.state.Node(id)
	if node == nil {
		return
	}
	var mark structs.NodeMaintenance
	if names := e.windows.byNode[id]; names != nil {
		first := slices.MinFunc(names, func(a, b string) int { return e.state.Window(a).Start.Compare(e.state.Window(b).Start) })
		mark = structs.NodeMaintenance{Window: first, Open: maintenance.Started(e.state.Window(first), e.now)}
	}
	if mark != node.Maintenance {
		e.write(e.evalsForMark(node, mark), state.SetNodeMaintenance{ID: id, Maintenance: mark})
	}
	e.indexMovers(e.state.Node(id))
}

// evalsForMark calls for none while the node is down, or its windows have yet to start.
func (e *Engine) evalsForMark(node *structs.Node, mark structs.NodeMaintenance) []structs.Evaluation {
	if !node.Maintenance.Open && !mark.Open || node.Status == structs.NodeDown {
		return nil
	}
	marked := *node
	marked.Maintenance = mark
	return e.evalsForNode(node, &marked, structs.TriggerMaintenance)
}

// indexMovers notes the services whose health may let them leave a node.
func (e *Engine) indexMovers(node *structs.Node) {
	if node.Draining() || node.Maintenance.Open {
		e.movers.Set(node.ID, drain.Movers(e.state.NodeAllocations(node.ID)))
	} else {
		e.movers.Set(node.ID, nil)
	}
}

func (e *Engine) setModes(w *structs.Window, ids []string) {
	var changed []structs.Machine
	var overdue []*structs.Allocation
	for _, id := range ids {
		machine := *w.Machine(id)
		mode, stop := maintenance.Step(w, e.state.NodeAllocations(id), e.now)
		if node := e.state.Node(id); node != nil {
			machine.NodeName = node.Name
		}
		if machine.Mode, overdue = mode, append(overdue, stop...); machine != *w.Machine(id) {
			changed = append(changed, machine)
		}
	}
	var commands []state.Command
	if changed != nil {
		commands = append(commands, state.SetMachines{Window: w.Name, Machines: changed})
	}
	if len(overdue) > 0 {
		commands = append(commands, state.WishAllocs{IDs: idsOf(overdue), Wish: structs.WishDrain})
	}
	e.write(e.evalsFor(jobsOf(overdue), structs.TriggerMaintenance, ""), commands...)
}
