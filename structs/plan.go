package structs

// Plan is the changes that one evaluation makes to one job's allocations. They
// take effect in the order of its fields.
type Plan struct {
	Job        JobKey
	EvalID     string
	JobIndex   uint64 // the ModifyIndex of the version planned for; 0 if it was purged
	StateIndex uint64 // of the state that the scheduler saw
	AllAtOnce  bool
	MayBurst   bool // for every placement; see [Allocation]

	Stops      []Stop
	Updates    []string // allocations that take the planned version in place
	Placements []Placement
}

// Empty reports whether the plan changes nothing.
func (p *Plan) Empty() bool { return len(p.Stops)+len(p.Updates)+len(p.Placements) == 0 }

// Stop ends an allocation.
type Stop struct {
	AllocID string
	Reason  string // with StatusAllocLost, it is also taken to have finished
}

// Placement starts an allocation. It is stored as a tuple, so fields may only
// be added at the end.
type Placement struct {
	_struct struct{} `codec:",toarray"` //nolint:unused // read by the codec

	ID     string
	NodeID string
	Group  string
	Index  int
	Size   Size
	Score  float64
	Claims *Claims

	// Previous is the allocation that it follows, if any. With a StopReason,
	// that one is stopped if and only if this one is placed.
	Previous   string
	StopReason string
	Retries    []Retry
}
