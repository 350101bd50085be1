package structs

import (
	"cmp"
	"slices"
)

// Size is an amount of the resources that can be divided freely.
type Size struct {
	CPU      int // MHz
	MemoryMB int
	DiskMB   int
}

// Plus returns s + other.
func (s Size) Plus(other Size) Size {
	return Size{s.CPU + other.CPU, s.MemoryMB + other.MemoryMB, s.DiskMB + other.DiskMB}
}

// Minus returns s - other.
func (s Size) Minus(other Size) Size {
	return Size{s.CPU - other.CPU, s.MemoryMB - other.MemoryMB, s.DiskMB - other.DiskMB}
}

// Lacks names the first dimension in which s is smaller than need, or is empty
// if there is none.
func (s Size) Lacks(need Size) string {
	switch {
	case s.CPU < need.CPU:
		return "cpu"
	case s.MemoryMB < need.MemoryMB:
		return "memory"
	case s.DiskMB < need.DiskMB:
		return "disk"
	}
	return ""
}

// Claims are the particular ports, cores and devices given to an allocation.
type Claims struct {
	Ports   []PortClaim
	Cores   []CoreClaim
	Devices []DeviceClaim
}

// PortClaim answers a [Port].
type PortClaim struct {
	Label  string
	IP     string
	Port   int
	To     int
	Shared bool // asked for with IgnoreCollision, so it excludes nobody
}

// CoreClaim gives cores to a task.
type CoreClaim struct {
	Task string
	IDs  []int
}

// DeviceClaim gives devices of one model to a task.
type DeviceClaim struct {
	Task  string
	Model DeviceModel
	IDs   []string
}

// Usage is what the allocations on a node hold. It is a value: With and
// Without return a new one and never write to the slices of the old.
//
// The slices are sorted, and may list an item twice while an allocation shuts
// down beside the one that replaces it.
type Usage struct {
	Size
	Allocs  int
	ports   []hostPort
	cores   []int
	devices []string
}

type hostPort struct {
	port int
	ip   string
}

func (p hostPort) compare(other hostPort) int {
	return cmp.Or(cmp.Compare(p.port, other.port), cmp.Compare(p.ip, other.ip))
}

func deviceKey(model DeviceModel, id string) string { return model.String() + "/" + id }

// With returns the usage once an allocation of this size and these claims is added.
func (u Usage) With(size Size, claims *Claims) Usage {
	u.Size, u.Allocs = u.Plus(size), u.Allocs+1
	u.mark(claims, true)
	return u
}

// Without undoes With.
func (u Usage) Without(size Size, claims *Claims) Usage {
	u.Size, u.Allocs = u.Minus(size), u.Allocs-1
	u.mark(claims, false)
	return u
}

func (u *Usage) mark(claims *Claims, held bool) {
	if claims == nil {
		return
	}
	for _, p := range claims.Ports {
		if !p.Shared {
			u.ports = edited(u.ports, hostPort{p.Port, p.IP}, held, hostPort.compare)
		}
	}
	for _, c := range claims.Cores {
		for _, id := range c.IDs {
			u.cores = edited(u.cores, id, held, cmp.Compare)
		}
	}
	for _, d := range claims.Devices {
		for _, id := range d.IDs {
			u.devices = edited(u.devices, deviceKey(d.Model, id), held, cmp.Compare)
		}
	}
}

// edited returns a copy of a sorted list with one item added or taken away.
func edited[T any](sorted []T, item T, add bool, compare func(a, b T) int) []T {
	i, found := slices.BinarySearchFunc(sorted, item, compare)
	switch {
	case add:
		return slices.Concat(sorted[:i], []T{item}, sorted[i:])
	case found:
		return slices.Concat(sorted[:i], sorted[i+1:])
	}
	return sorted
}

// HoldsPort reports whether an allocation holds the port on that address.
func (u Usage) HoldsPort(ip string, port int) bool {
	_, found := slices.BinarySearchFunc(u.ports, hostPort{port, ip}, hostPort.compare)
	return found
}

// HoldsCore reports whether an allocation holds the core.
func (u Usage) HoldsCore(id int) bool {
	_, found := slices.BinarySearch(u.cores, id)
	return found
}

// HoldsDevice reports whether an allocation holds the device.
func (u Usage) HoldsDevice(model DeviceModel, id string) bool {
	_, found := slices.BinarySearch(u.devices, deviceKey(model, id))
	return found
}

// Collides reports whether any of the claims is already held.
func (u Usage) Collides(claims *Claims) bool {
	if claims == nil {
		return false
	}
	port := func(p PortClaim) bool { return !p.Shared && u.HoldsPort(p.IP, p.Port) }
	core := func(c CoreClaim) bool { return slices.ContainsFunc(c.IDs, u.HoldsCore) }
	device := func(d DeviceClaim) bool {
		return slices.ContainsFunc(d.IDs, func(id string) bool { return u.HoldsDevice(d.Model, id) })
	}
	return slices.ContainsFunc(claims.Ports, port) || slices.ContainsFunc(claims.Cores, core) ||
		slices.ContainsFunc(claims.Devices, device)
}
