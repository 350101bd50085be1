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
// The lists of ports, cores and devices are sorted, and may have an item twice while an allocation shuts
// down beside the one that replaces it.
type Usage struct {
	Size
	Allocs  int
	ports   []addressPorts
	cores   []int
	devices []string
}

// addressPorts is the ports that are held on one address.
type addressPorts struct {
	ip    string
	ports []uint16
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
	for ports := claims.Ports; len(ports) > 0; {
		ports = u.markPorts(ports, held)
	}
	for _, c := range claims.Cores {
		u.cores = edited(u.cores, slices.Clone(c.IDs), held)
	}
	for _, d := range claims.Devices {
		keys := make([]string, len(d.IDs))
		for i, id := range d.IDs {
			keys[i] = deviceKey(d.Model, id)
		}
		u.devices = edited(u.devices, keys, held)
	}
}

// markPorts marks those of the claims that are on the first one's address, and returns the rest.
func (u *Usage) markPorts(claims []PortClaim, held bool) (rest []PortClaim) {
	ip, ports := claims[0].IP, make([]uint16, 0, 8)
	for _, p := range claims {
		if p.IP != ip {
			rest = append(rest, p)
		} else if !p.Shared {
			ports = append(ports, uint16(p.Port))
		}
	}
	i, found := slices.BinarySearchFunc(u.ports, ip, func(a addressPorts, ip string) int { return cmp.Compare(a.ip, ip) })
	if u.ports = slices.Clone(u.ports); !found {
		u.ports = slices.Insert(u.ports, i, addressPorts{ip: ip})
	}
	if u.ports[i].ports = edited(u.ports[i].ports, ports, held); len(u.ports[i].ports) == 0 {
		u.ports = slices.Delete(u.ports, i, i+1)
	}
	return rest
}

// edited returns a copy of a sorted list with some items, which it sorts, added or taken away.
func edited[T cmp.Ordered](sorted, items []T, add bool) []T {
	slices.Sort(items)
	result := make([]T, 0, len(sorted)+len(items))
	for _, item := range items {
		i, found := slices.BinarySearch(sorted, item)
		result, sorted = append(result, sorted[:i]...), sorted[i:]
		if add {
			result = append(result, item)
		} else if found {
			sorted = sorted[1:]
		}
	}
	return append(result, sorted...)
}

// HoldsPort reports whether an allocation holds the port on that address.
func (u Usage) HoldsPort(ip string, port int) bool {
	for _, a := range u.ports {
		if a.ip == ip {
			_, found := slices.BinarySearch(a.ports, uint16(port))
			return found
		}
	}
	return false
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
