package state

import "github.com/drover-sched/drover/structs"

// ReportAllocs stores what nodes say of their allocations.
type ReportAllocs struct {
	Reports []structs.AllocReport // with the stale ones left out, as none may revive a finished allocation
}

func (c ReportAllocs) apply(w *Writer) {
	for _, report := range c.Reports {
		w.updateAlloc(report.ID, structs.EventAllocUpdated, func(a *structs.Allocation) {
			a.Client, a.ClientDescription, a.Endpoints = report.Status, report.Description, report.Endpoints
			a.ReportSeq = max(a.ReportSeq, report.Seq)
			if a.Client == structs.ClientRunning && a.StartTime.IsZero() {
				a.StartTime = w.time
			}
			if report.Tasks != nil {
				a.Tasks = report.Tasks
			}
			if report.Health != structs.HealthUnset {
				a.Health = report.Health
			}
			if report.Fallback != nil {
				setFallbackVerdict(a, *report.Fallback)
			}
			if a.Client == structs.ClientLost && a.Desired == structs.DesiredRun {
				markStopped(a, structs.StatusAllocMissing, structs.SlotVacated)
			}
		})
	}
}

// setFallbackVerdict gives up the room of whichever version the node has done with.
func setFallbackVerdict(a *structs.Allocation, status structs.FallbackStatus) {
	fallback := orZero(a.Fallback)
	fallback.FallbackStatus = status
	if fallback.Reserved && status.Verdict != structs.FallbackProbing {
		claims := orZero(a.Claims)
		if status.Verdict == structs.FallbackRestored {
			a.Size, a.Claims = fallback.Spare, claims.Spare
		} else if a.Size = fallback.Own; claims.Spare != nil {
			claims.Spare, a.Claims = nil, &claims
		}
		fallback = structs.Fallback{FallbackStatus: status}
	}
	a.Fallback = &fallback
}

// WishAllocs leaves a request on allocations for their jobs' next evaluations.
type WishAllocs struct {
	IDs  []string     // of the allocations
	Wish structs.Wish // replaces any that they had
}

func (c WishAllocs) apply(w *Writer) {
	w.updateAllocs(c.IDs, func(a *structs.Allocation) { a.Wish = c.Wish })
}

// WaiveShutdownDelay lets some allocations stop without their shutdown delays.
type WaiveShutdownDelay struct {
	IDs []string // of the allocations
}

func (c WaiveShutdownDelay) apply(w *Writer) {
	w.updateAllocs(c.IDs, func(a *structs.Allocation) {
		editNotes(a, func(n *structs.AllocNotes) { n.NoShutdownDelay = true })
	})
}

// SetHealth stores an operator's verdict on some allocations.
type SetHealth struct {
	IDs    []string       // of the allocations
	Health structs.Health // the verdict
}

func (c SetHealth) apply(w *Writer) {
	w.updateAllocs(c.IDs, func(a *structs.Allocation) { a.Health = c.Health })
}

// MarkUnknown opens the disconnect windows of some allocations.
type MarkUnknown struct {
	IDs []string // of the allocations
}

func (c MarkUnknown) apply(w *Writer) {
	w.updateAllocs(c.IDs, func(a *structs.Allocation) {
		a.Client, a.ClientDescription, a.UnknownTime = structs.ClientUnknown, structs.StatusAllocUnknown, w.time
	})
}

// SetFollowup names the evaluation that will reschedule some failed allocations.
type SetFollowup struct {
	IDs    []string // of the allocations
	EvalID string   // of the delayed evaluation
}

func (c SetFollowup) apply(w *Writer) {
	w.updateAllocs(c.IDs, func(a *structs.Allocation) {
		editNotes(a, func(n *structs.AllocNotes) { n.FollowupEvalID = c.EvalID })
	})
}

// SetMoves gives some allocations the nodes that they are to move to, or with "" none.
type SetMoves struct {
	AllocIDs, NodeIDs []string // parallel
}

func (c SetMoves) apply(w *Writer) {
	for i, id := range c.AllocIDs {
		w.updateAlloc(id, structs.EventAllocUpdated, func(a *structs.Allocation) { setMove(a, c.NodeIDs[i]) })
	}
}

func setMove(a *structs.Allocation, nodeID string) {
	editNotes(a, func(n *structs.AllocNotes) { n.MoveTo = nodeID })
}

// editNotes edits a copy of an allocation's notes, which its earlier copies share.
func editNotes(a *structs.Allocation, edit func(*structs.AllocNotes)) {
	notes := a.Noted()
	if edit(&notes); notes != a.Noted() {
		a.Notes = &notes
	}
}

func (w *Writer) updateAllocs(ids []string, edit func(*structs.Allocation)) {
	for _, id := range ids {
		w.updateAlloc(id, structs.EventAllocUpdated, edit)
	}
}
