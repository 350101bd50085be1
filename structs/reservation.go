package structs

import "slices"

// Reservation is the room that is kept for the longest waiter, as it is freed.
type Reservation struct {
	Job      JobKey            // that it is kept for
	Priority int               // of that job; those above it may take the room
	Holds    map[string][]Hold // by node: one for each allocation that is to go there
}

// Hold is what one allocation will need.
type Hold struct {
	Size   Size    // of the node's divisible resources
	Claims *Claims // nil if it needs no particular port, core or device
}

// Binds reports whether the reservation, which may be nil, keeps room from a job.
// Work that runs on every node is exempt, as it has nowhere else to go.
func (r *Reservation) Binds(job JobKey, kind JobType, priority int) bool {
	return r != nil && job != r.Job && priority <= r.Priority && !kind.PerNode()
}

// On returns a node's usage with the reserved room counted as used, which is how
// the jobs that it binds see the node. The reservation may be nil.
func (r *Reservation) On(node *Node, used Usage) Usage {
	for _, hold := range r.Taken(node, used) {
		used = used.With(hold.Size, hold.Claims)
	}
	return used
}

// Taken returns the holds on a node, cut down to what is free there, so that an
// allocation on the node can still be replaced. The reservation may be nil.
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
