package scheduler

import "github.com/drover-sched/drover/structs"

// reservedDimension is the cause given for a node that would have room, but for another job's reservation.
const reservedDimension = "reserved for a job that has waited longer"

// honour marks the room that another job's reservation takes as used, and returns it by slot.
func (f *Fleet) honour(r *structs.Reservation) (taken map[int][]structs.Hold) {
	if r == nil {
		return nil
	}
	taken = make(map[int][]structs.Hold, len(r.Holds))
	for id := range r.Holds {
		if slot, known := f.slots[id]; known {
			taken[slot] = r.Taken(f.nodes[slot], f.usage[slot])
			f.mark(slot, r.On(f.nodes[slot], f.usage[slot]))
		}
	}
	return taken
}

// unreserved returns a node's usage without the room that honour took.
func unreserved(used structs.Usage, taken []structs.Hold) structs.Usage {
	for _, hold := range taken {
		used = used.Without(hold.Size, hold.Claims)
	}
	return used
}
