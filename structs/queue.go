package structs

import (
	"cmp"
	"slices"
	"time"
)

// WaitCause is what a blocked evaluation waits for.
type WaitCause string

// The causes.
const (
	WaitRoom        WaitCause = "room"        // a node that suits it and has room
	WaitGang        WaitCause = "gang"        // room for all of its allocations at once
	WaitReserved    WaitCause = "reserved"    // there is room, but it is kept for a longer waiter
	WaitQuota       WaitCause = "quota"       // its namespace's
	WaitDependency  WaitCause = "dependency"  // another job
	WaitTimedOut    WaitCause = "timed-out"   // to be submitted again, as a dependency was not met in time
	WaitConcurrency WaitCause = "concurrency" // a turn under its parent's MaxConcurrent
	WaitConflict    WaitCause = "conflict"    // its plans were rejected, and it is about to try again
)

// ForRoom reports whether freed room could end the wait.
func (c WaitCause) ForRoom() bool { return c == WaitRoom || c == WaitGang || c == WaitReserved }

// Gated reports whether the job may not even ask for room yet.
func (c WaitCause) Gated() bool {
	return c == WaitDependency || c == WaitTimedOut || c == WaitConcurrency
}

// Queue is the jobs that wait, and the namespaces that they wait in.
type Queue struct {
	Entries    []QueueEntry     // in the order in which freed room is offered, and then those that are gated
	Namespaces []NamespaceUsage // in order of name
}

// QueueEntry is one job with a blocked evaluation.
type QueueEntry struct {
	Position   int         // from 1
	Evaluation *Evaluation // says who waits, since when and for what
	Reserved   []string    // the names of the nodes on which room is kept for it, in order
}

// DefaultReserveAfter is how long a job waits before it reserves room, unless the scheduler configuration says otherwise.
const DefaultReserveAfter = 10 * time.Minute

// ReserveDelay returns ReserveAfter with its default, and whether jobs reserve room at all.
func (c SchedulerConfig) ReserveDelay() (time.Duration, bool) {
	return cmp.Or(c.ReserveAfter, DefaultReserveAfter), c.ReserveAfter >= 0
}

// Reservation is the room that is kept for the longest waiter, as it is freed.
type Reservation struct {
	Job      JobKey
	Priority int
	Holds    map[string][]Hold // by node: one for each allocation that is to go there
}

// Hold is what one allocation will need.
type Hold struct {
	Size   Size
	Claims *Claims
}

// Binds reports whether the reservation, which may be nil, keeps room from a job.
// Work that runs on every node is exempt, as it has nowhere else to go.
func (r *Reservation) Binds(job JobKey, kind JobType, priority int) bool {
	return r != nil && job != r.Job && priority <= r.Priority && !kind.PerNode()
}

// Taken returns what the reservation, which may be nil, takes of a node: nothing but what is free,
// so that what runs there can still be replaced.
func (r *Reservation) Taken(node *Node, used Usage) (taken []Hold) {
	if r == nil {
		return nil
	}
	for _, hold := range r.Holds[node.ID] {
		hold = Hold{hold.Size.Min(node.Allocatable().Minus(used.Size).Max(Size{})), freeOf(hold.Claims, node, used)}
		used, taken = used.With(hold.Size, hold.Claims), append(taken, hold)
	}
	return taken
}

// freeOf returns the part of some claims, which may be nil, that nothing holds.
func freeOf(claims *Claims, node *Node, used Usage) *Claims {
	if claims == nil {
		return nil
	}
	free := &Claims{Ports: slices.DeleteFunc(slices.Clone(claims.Ports), func(p PortClaim) bool { return used.HoldsPort(p.IP, p.Port) })}
	for _, claim := range claims.Cores {
		claim.IDs = slices.DeleteFunc(slices.Clone(claim.IDs), used.HoldsCore)
		free.Cores = append(free.Cores, claim)
	}
	for _, claim := range claims.Devices {
		claim.IDs = slices.DeleteFunc(slices.Clone(claim.IDs), func(id string) bool { return used.HoldsDevice(claim.Model, id) })
		free.Devices = append(free.Devices, claim)
	}
	for _, claim := range claims.Custom {
		if all, declared := node.Custom[claim.Resource]; declared {
			claim.Count = min(claim.Count, max(0, all-used.Custom(claim.Resource)))
		}
		claim.IDs = slices.DeleteFunc(slices.Clone(claim.IDs), func(id string) bool { return used.HoldsCustom(claim.Resource, id) })
		free.Custom = append(free.Custom, claim)
	}
	return free
}

// On returns a node's usage as the jobs that the reservation binds see it.
func (r *Reservation) On(node *Node, used Usage) Usage {
	for _, hold := range r.Taken(node, used) {
		used = used.With(hold.Size, hold.Claims)
	}
	return used
}
