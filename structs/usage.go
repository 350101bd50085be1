package structs

import (
	"cmp"
	"maps"
	"slices"
)

// Usage is what the allocations on a node hold. It is a value: With and
// Without return a new one and never write to the slices of the old.
//
// The lists of ports, cores and items are sorted, and may have an item twice while an allocation shuts
// down beside the one that replaces it.
type Usage struct {
	Size
	Allocs int // how many there are
	ports  []addressPorts
	cores  []int
	items  []string     // devices, and what plug-ins procure
	custom *customUsage // nil while none is held
}

// customUsage is behind a pointer to keep the usual Usage small.
type customUsage struct {
	amounts map[string]int
}

// addressPorts is the ports that are held on one address.
type addressPorts struct {
	ip    string
	ports []uint16
}

func deviceKey(model DeviceModel, id string) string { return model.String() + "/" + id }

// customKey is unlike any deviceKey, as a resource's name has no slash.
func customKey(resource, id string) string { return resource + "\x00" + id }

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
	u.markCustom(claims.customAmounts(), held)
	for ; claims != nil; claims = claims.Spare {
		u.markParticulars(claims, held)
	}
}

func (u *Usage) markCustom(amounts map[string]int, held bool) {
	if amounts == nil {
		return
	}
	total := map[string]int{}
	if u.custom != nil {
		maps.Copy(total, u.custom.amounts)
	}
	for resource, count := range amounts {
		if !held {
			count = -count
		}
		if total[resource] += count; total[resource] == 0 {
			delete(total, resource)
		}
	}
	if u.custom = nil; len(total) > 0 {
		u.custom = &customUsage{total}
	}
}

func (u *Usage) markParticulars(claims *Claims, held bool) {
	for ports := claims.Ports; len(ports) > 0; {
		ports = u.markPorts(ports, held)
	}
	for _, c := range claims.Cores {
		u.cores = edited(u.cores, slices.Clone(c.IDs), held)
	}
	for _, d := range claims.Devices {
		u.markItems(d.IDs, func(id string) string { return deviceKey(d.Model, id) }, held)
	}
	for _, c := range claims.Custom {
		u.markItems(c.IDs, func(id string) string { return customKey(c.Resource, id) }, held)
	}
}

func (u *Usage) markItems(ids []string, key func(id string) string, held bool) {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = key(id)
	}
	u.items = edited(u.items, keys, held)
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
	_, found := slices.BinarySearch(u.items, deviceKey(model, id))
	return found
}

// HoldsCustom reports whether an allocation holds that particular one of a custom resource.
func (u Usage) HoldsCustom(resource, id string) bool {
	_, found := slices.BinarySearch(u.items, customKey(resource, id))
	return found
}

// Custom returns how much of a custom resource is held.
func (u Usage) Custom(resource string) int {
	if u.custom == nil {
		return 0
	}
	return u.custom.amounts[resource]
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
	custom := func(c CustomClaim) bool {
		return slices.ContainsFunc(c.IDs, func(id string) bool { return u.HoldsCustom(c.Resource, id) })
	}
	return slices.ContainsFunc(claims.Ports, port) || slices.ContainsFunc(claims.Cores, core) ||
		slices.ContainsFunc(claims.Devices, device) || slices.ContainsFunc(claims.Custom, custom) || u.Collides(claims.Spare)
}
