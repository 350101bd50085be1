package state

import (
	"iter"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// PutWindow creates or replaces a maintenance window.
type PutWindow struct {
	Window *structs.Window // with its nodes in order of ID
}

func (c PutWindow) apply(w *Writer) {
	window := *c.Window
	window.CreateIndex = w.Index()
	if old := w.Window(window.Name); old != nil {
		window.CreateIndex = old.CreateIndex
	}
	w.setWindow(&window)
	w.emitWindow(structs.EventWindowPut, window)
}

// DeleteWindow forgets a window, and its offers.
type DeleteWindow struct {
	Name string // of the window
}

func (c DeleteWindow) apply(w *Writer) {
	if window := w.Window(c.Name); window != nil {
		w.emitWindow(structs.EventWindowEnded, *window)
	}
	w.windows.delete(c.Name)
	w.touchList(listWindows)
}

// SetMachines replaces some of a window's machines.
type SetMachines struct {
	Window   string            // its name; it must exist
	Machines []structs.Machine // each of a node that is in it
}

func (c SetMachines) apply(w *Writer) {
	window := *w.Window(c.Window)
	window.Machines = slices.Clone(window.Machines)
	for _, machine := range c.Machines {
		*window.Machine(machine.NodeID) = machine
	}
	w.setWindow(&window)
	w.emitWindow(structs.EventWindowPut, window)
}

// PutOffers makes or replaces some of a window's offers, and sets their times.
type PutOffers struct {
	Window string          // its name; it must exist
	Offers []structs.Offer // to different jobs
}

func (c PutOffers) apply(w *Writer) {
	window := *w.Window(c.Window)
	window.Offers = slices.Clone(window.Offers)
	var added []structs.Offer
	for _, offer := range c.Offers {
		offer.Window, offer.Time = c.Window, w.time
		if old := window.Offer(offer.Job); old != nil {
			*old = offer
		} else {
			added = append(added, offer)
		}
		w.emit(structs.EventOffer, &offer)
	}
	if added != nil {
		window.Offers = append(window.Offers, added...)
		slices.SortFunc(window.Offers, func(a, b structs.Offer) int { return a.Job.Compare(b.Job) })
	}
	w.setWindow(&window)
}

// SetNodeMaintenance tells a node which window comes first for it.
type SetNodeMaintenance struct {
	ID          string                  // of the node, which must exist
	Maintenance structs.NodeMaintenance // zero if it has no window
}

func (c SetNodeMaintenance) apply(w *Writer) {
	node := *w.Node(c.ID)
	node.Maintenance = c.Maintenance
	w.setNode(c.ID, &node)
	w.emit(structs.EventNodeEligibility, &node)
}

func (w *Writer) setWindow(window *structs.Window) {
	window.ModifyIndex = w.Index()
	*w.windows.edit(window.Name) = window
	w.touchList(listWindows)
}

// emitWindow leaves out the offers, which not every reader of the event may see.
func (w *Writer) emitWindow(kind structs.EventType, window structs.Window) {
	window.Offers = nil
	w.emit(kind, &window)
}

// Window returns a maintenance window.
func (v *View) Window(name string) *structs.Window { return orZero(v.windows.get(name)) }

// Windows yields the maintenance windows in order of name.
func (s *Snapshot) Windows() iter.Seq[*structs.Window] { return present(s.windows.all(), orZero) }
