package structs

// Quota limits what the live allocations of a namespace hold in all. A nil field is no limit.
type Quota struct {
	CPU         *int // MHz
	MemoryMB    *int // in MiB
	Allocations *int // how many
	Devices     *int // how many, of any model
}

// Holdings is an amount of what a [Quota] limits.
type Holdings struct {
	CPU         int // MHz
	MemoryMB    int // in MiB
	Allocations int // how many
	Devices     int // how many, of any model
}

// Unlimited is the amount in [Holdings] for a dimension without a limit. No sum of real amounts comes near it.
const Unlimited = 1 << 61

// Left returns what the quota allows beyond what is held, which is below 0 where that is too much.
func (q Quota) Left(held Holdings) Holdings {
	limit := func(given *int) int {
		if given == nil {
			return Unlimited
		}
		return *given
	}
	return Holdings{limit(q.CPU), limit(q.MemoryMB), limit(q.Allocations), limit(q.Devices)}.Plus(held, -1)
}

// HoldingsOf returns what an allocation of that size, with those claims or nil, holds.
func HoldingsOf(size Size, claims *Claims) Holdings {
	h := Holdings{CPU: size.CPU, MemoryMB: size.MemoryMB, Allocations: 1}
	if claims != nil {
		for _, claim := range claims.Devices {
			h.Devices += len(claim.IDs)
		}
	}
	return h
}

// Plus returns h + times × other.
func (h Holdings) Plus(other Holdings, times int) Holdings {
	return Holdings{
		h.CPU + times*other.CPU, h.MemoryMB + times*other.MemoryMB, h.Allocations + times*other.Allocations, h.Devices + times*other.Devices,
	}
}

// Lacks names the first dimension in which something is needed and h has too little, or is empty.
func (h Holdings) Lacks(need Holdings) string {
	switch {
	case need.CPU > max(0, h.CPU):
		return "cpu"
	case need.MemoryMB > max(0, h.MemoryMB):
		return "memory"
	case need.Allocations > max(0, h.Allocations):
		return "allocations"
	case need.Devices > max(0, h.Devices):
		return "devices"
	}
	return ""
}

// NamespaceUsage is where a namespace stands.
type NamespaceUsage struct {
	Namespace *Namespace // with its quota and weight
	Held      Holdings   // by its live allocations
	// Share is the largest part that it holds of the cluster's CPU, memory or devices,
	// over its weight. Among equal priorities, the namespace with the least goes first.
	Share float64
}
