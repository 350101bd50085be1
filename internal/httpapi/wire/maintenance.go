package wire

import (
	"time"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// WindowRequest creates or changes a maintenance window.
type WindowRequest struct {
	Name       string `json:",omitempty"`
	Nodes      []string
	Start      time.Time `json:",omitzero"`
	Duration   time.Duration
	ForceAfter time.Duration
	DryRun     bool
}

// Window is a maintenance window.
type Window struct {
	Name        string
	Start       time.Time
	Duration    time.Duration
	ForceAfter  time.Duration
	Machines    []structs.Machine
	Offers      []Offer
	CreateIndex uint64
	ModifyIndex uint64
}

// Offer is an offer to a job, and its answer. Sent as an answer, its last two fields are ignored.
type Offer struct {
	Namespace string
	JobID     string
	Status    structs.OfferStatus
	Reason    string
	Automatic bool
	Timestamp time.Time
}

// WindowPlan answers a dry run.
type WindowPlan struct {
	Window
	Blocking []Offer
}

// FromWindow returns a window. Its lists are never null.
func FromWindow(w *structs.Window) *Window {
	return &Window{
		Name: w.Name, Start: w.Start, Duration: w.Duration, ForceAfter: w.ForceAfter,
		Machines: append([]structs.Machine{}, w.Machines...), Offers: append([]Offer{}, convert.List(w.Offers, fromOffer)...),
		CreateIndex: w.CreateIndex, ModifyIndex: w.ModifyIndex,
	}
}

func fromOffer(o structs.Offer) Offer {
	return Offer{o.Job.Namespace, o.Job.ID, o.Status, o.Reason, o.Automatic, o.Time}
}

// FromWindowPlan answers a dry run.
func FromWindowPlan(w *structs.Window) *WindowPlan {
	window := FromWindow(w)
	return &WindowPlan{*window, window.Blocking()}
}

// Blocking returns the offers that are not accepted.
func (w *Window) Blocking() []Offer {
	blocking := []Offer{}
	for _, offer := range w.Offers {
		if offer.Status != structs.OfferAccept {
			blocking = append(blocking, offer)
		}
	}
	return blocking
}

// NodeMaintenance is a node's place in the first of its windows.
type NodeMaintenance struct {
	Window string
	Mode   structs.MachineMode
}

// maintenanceOf returns nil for a node in no window. The node of an event may be older than the state.
func maintenanceOf(st *state.Snapshot, n *structs.Node) *NodeMaintenance {
	name := n.Maintenance.Window
	if name == "" {
		return nil
	}
	if !n.Maintenance.Open {
		return &NodeMaintenance{name, structs.MachineScheduled}
	}
	if w := st.Window(name); w != nil && convert.OrZero(w.Machine(n.ID)).Mode == structs.MachineDown {
		return &NodeMaintenance{name, structs.MachineDown}
	}
	return &NodeMaintenance{name, structs.MachineDraining}
}
