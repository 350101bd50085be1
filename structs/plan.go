package structs

// Plan is the changes that one evaluation makes to one job's allocations. They
// take effect in the order of its fields.
type Plan struct {
	Job        JobKey // whose allocations it changes
	EvalID     string // that made it
	JobIndex   uint64 // the ModifyIndex of the version planned for; 0 if it was purged
	StateIndex uint64 // of the state that the scheduler saw
	AllAtOnce  bool   // it commits whole or not at all
	MayBurst   bool   // for every placement; see [Allocation]

	// Deployment, unless nil, is the active one of the planned version, which
	// the plan creates if need be. It lists only the groups that are new to it or
	// whose DesiredTotal changes. The allocations that the plan gives that version
	// become its members.
	Deployment *Deployment

	Reinstated []string    // allocations that came back, and outlive their stand-ins
	Unmoved    []string    // allocations whose planned moves are dropped
	Stops      []Stop      // besides those that placements replace or evict
	Updates    []string    // allocations that take the planned version in place
	Placements []Placement // the allocations to start

	// Overruled lists the stops and evictions that exceed a budget. It is filled in as the plan is verified.
	Overruled []Overruling
}

// Empty reports whether the plan changes nothing.
func (p *Plan) Empty() bool {
	return p.Size() == 0 && (p.Deployment == nil || len(p.Deployment.Groups) == 0)
}

// Size returns how many allocations the plan changes, not counting those that
// its placements replace or evict.
func (p *Plan) Size() int {
	return len(p.Reinstated) + len(p.Unmoved) + len(p.Stops) + len(p.Updates) + len(p.Placements)
}

// Stop ends an allocation.
type Stop struct {
	AllocID string   // the allocation
	Reason  string   // with StatusAllocLost, it is also taken to have finished
	Slot    SlotFate // whether it is owed a replacement
}

// Overruling records that an allocation is stopped beyond its group's budget.
type Overruling struct {
	AllocID string   // the allocation
	By      Override // what overruled the budget
}

// Placement starts an allocation.
type Placement struct {
	ID       string    // of the new allocation
	NodeID   string    // where it goes
	Group    string    // as in [Allocation]
	Index    int       // likewise
	Size     Size      // likewise
	Score    float64   // likewise
	Claims   *Claims   // likewise
	Fallback *Fallback // likewise

	// Previous is the allocation that it follows, if any. With a StopReason,
	// that one is stopped if and only if this one is placed. With a Handover
	// it runs on, until this one is healthy.
	Previous   string
	StopReason string   // see Previous
	Handover   Handover // see Previous
	Retries    []Retry  // as in [Allocation]

	Canary bool // likewise
	// VersionOf, if given, is the allocation whose older version it runs.
	VersionOf string
	// Evicts lists the allocations of other jobs that make room for it.
	Evicts []string
	// OverBudget says that no victims within their budgets would do.
	OverBudget bool
}
