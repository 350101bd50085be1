package structs

import "strconv"

// DisruptionPolicy limits how drains, maintenance, updates and preemption may
// stop a group's allocations. Give at most one of the two amounts.
type DisruptionPolicy struct {
	MinAvailable   *Amount // how many must stay available
	MaxUnavailable *Amount // how many may be unavailable at once
	Surge          bool    // an allocation stops only once its replacement is healthy
	Consent        Consent // empty means ConsentAuto
}

// Amount is a number of allocations, or a percentage of a group's count.
type Amount struct {
	Value   int  // 0 or more
	Percent bool // Value is a percentage
}

// of returns the number of allocations, with a percentage rounded up.
func (a Amount) of(count int) int {
	if a.Percent {
		return (a.Value*count + 99) / 100
	}
	return a.Value
}

// String returns the amount as a job file spells it, such as "2" or "25%".
func (a Amount) String() string {
	if a.Percent {
		return strconv.Itoa(a.Value) + "%"
	}
	return strconv.Itoa(a.Value)
}

// Consent says who answers an [Offer] for a group.
type Consent string

// The kinds of consent.
const (
	ConsentAuto   Consent = "auto"   // the engine
	ConsentManual Consent = "manual" // the job's owner
)

// MinAvailable returns how many of the group's slots its budget keeps served.
func (g *Group) MinAvailable() int {
	switch p := g.Disruption; {
	case p == nil:
	case p.MinAvailable != nil:
		return min(g.Count, p.MinAvailable.of(g.Count))
	case p.MaxUnavailable != nil:
		return max(0, g.Count-p.MaxUnavailable.of(g.Count))
	}
	return 0
}

// Surges reports whether the group, which may be nil, starts a replacement before it stops the original.
func (g *Group) Surges() bool { return g != nil && g.Disruption != nil && g.Disruption.Surge }

// Immovable reports whether the group's budget can never allow a move.
func (g *Group) Immovable() bool { return g.Count > 0 && g.MinAvailable() == g.Count && !g.Surges() }

// NeedsConsent reports whether only its owner may let the group, which may be nil, move for maintenance.
func (g *Group) NeedsConsent() bool {
	return g != nil && g.Disruption != nil && g.Disruption.Consent == ConsentManual
}

// Handover says why an allocation is to stop once the replacement that is starting beside it is healthy.
type Handover uint8

// The causes of a handover.
const (
	HandoverNone      Handover = iota // no replacement is starting beside it
	HandoverMigrating                 // it is leaving its node
	HandoverUpdating                  // a new version replaces it
)

// Reason returns the one that the allocation stops with.
func (h Handover) Reason() string {
	return [...]string{"", StatusAllocMigrating, StatusAllocUpdating}[h]
}

// Override is what stopped an allocation although its group's budget had nothing to spare.
type Override uint8

// The overrides.
const (
	OverrideNone       Override = iota // it was not stopped beyond its budget
	OverrideDeadline                   // of a drain, or a window's ForceAfter
	OverrideForce                      // a forced drain, or a request to stop that allocation
	OverridePreemption                 // no other victim would do
)

// String returns "deadline", "force" or "preemption", or "" for OverrideNone.
func (o Override) String() string { return [...]string{"", "deadline", "force", "preemption"}[o] }

// Serving reports whether an allocation counts towards its group's budget. That
// is when it is available, and also when it works on without being called healthy:
// from an update in place until the next verdict, or on the version that it fell back to.
func (a *Allocation) Serving() bool {
	return a.Desired == DesiredRun && a.Client == ClientRunning &&
		(a.Health == Healthy || a.Health == HealthUnset && a.WasHealthy || a.FellBack())
}
