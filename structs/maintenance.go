package structs

import (
	"slices"
	"time"
)

// WindowSpec asks for some nodes to be emptied for a time.
type WindowSpec struct {
	Name       string        // letters, digits, dots, dashes and underscores
	Nodes      []string      // names or IDs; stored as IDs, in order
	Start      time.Time     // zero means now, or for a window that exists the start that it has
	Duration   time.Duration // 0 lasts until the window is deleted
	ForceAfter time.Duration // after Start, when all that is left is stopped; 0 means never
}

// End returns when the window ends by itself, or the zero time.
func (s *WindowSpec) End() time.Time { return s.after(s.Duration) }

// ForceTime returns when the window ceases to wait for consent, or the zero time.
func (s *WindowSpec) ForceTime() time.Time { return s.after(s.ForceAfter) }

func (s *WindowSpec) after(d time.Duration) time.Time {
	if d == 0 {
		return time.Time{}
	}
	return s.Start.Add(d)
}

// Window is a maintenance window that has yet to end.
type Window struct {
	WindowSpec
	Machines []Machine // parallel to Nodes
	Offers   []Offer   // in order of job

	CreateIndex uint64 // of the change that created it
	ModifyIndex uint64 // of the last change to it
}

// Offer returns the offer to a job, or nil.
func (w *Window) Offer(job JobKey) *Offer {
	if i, found := slices.BinarySearchFunc(w.Offers, job, func(o Offer, job JobKey) int { return o.Job.Compare(job) }); found {
		return &w.Offers[i]
	}
	return nil
}

// Machine returns a node's part in the window, or nil.
func (w *Window) Machine(nodeID string) *Machine {
	if i, found := slices.BinarySearch(w.Nodes, nodeID); found {
		return &w.Machines[i]
	}
	return nil
}

// MachineMode is how far a node has come in a window.
type MachineMode string

// The modes.
const (
	MachineScheduled MachineMode = "scheduled" // before the start: the last choice for new services
	MachineDraining  MachineMode = "draining"  // ineligible, and not yet empty
	MachineDown      MachineMode = "down"      // ineligible and empty, so safe to work on
)

// Machine is one node in a window.
type Machine struct {
	NodeID   string      // of the node, which may since have been purged
	NodeName string      // as last known
	Mode     MachineMode // how far it has come
}

// NodeMaintenance is a node's place in the first of its windows. It is zero if it has none.
type NodeMaintenance struct {
	Window string // its name
	Open   bool   // the window has started
}

// OfferStatus is a job's answer to a window.
type OfferStatus string

// The answers.
const (
	OfferUnknown OfferStatus = "UNKNOWN" // not yet answered, so the work stays
	OfferAccept  OfferStatus = "ACCEPT"  // the work moves once the window starts
	OfferDecline OfferStatus = "DECLINE" // the work stays
)

// Offer asks a job to give up what it runs on a window's nodes.
type Offer struct {
	Window   string // its name
	Job      JobKey // that is asked
	JobIndex uint64 // its CreateIndex, which tells it from a later job of the same ID

	Status    OfferStatus // the answer
	Reason    string      // for the answer, from whoever gave it
	Automatic bool        // the engine answers it, and answers again as things change
	Time      time.Time   // of the answer, or else of the offer
}

// OfferResponse is an owner's answer to an offer. It stands until the next, even for a
// job that the engine would answer for. [OfferUnknown] takes it back.
type OfferResponse struct {
	Window string      // its name
	Job    JobKey      // that was asked
	Status OfferStatus // the answer
	Reason string      // optional; at most 4 KiB
}
