package structs

// Size is an amount of the resources that can be divided freely.
type Size struct {
	CPU      int // MHz
	MemoryMB int // in MiB
	DiskMB   int // in MiB
}

// Plus returns s + other.
func (s Size) Plus(other Size) Size {
	return Size{s.CPU + other.CPU, s.MemoryMB + other.MemoryMB, s.DiskMB + other.DiskMB}
}

// Minus returns s - other.
func (s Size) Minus(other Size) Size {
	return Size{s.CPU - other.CPU, s.MemoryMB - other.MemoryMB, s.DiskMB - other.DiskMB}
}

// Max returns the larger of s and other in each dimension.
func (s Size) Max(other Size) Size {
	return Size{max(s.CPU, other.CPU), max(s.MemoryMB, other.MemoryMB), max(s.DiskMB, other.DiskMB)}
}

// Min returns the smaller of s and other in each dimension.
func (s Size) Min(other Size) Size {
	return Size{min(s.CPU, other.CPU), min(s.MemoryMB, other.MemoryMB), min(s.DiskMB, other.DiskMB)}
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

// Claims are the particular ports, cores, devices and custom resources given to an allocation.
type Claims struct {
	Ports   []PortClaim   // one for each that the group asks for
	Cores   []CoreClaim   // one for each task that asks for some
	Devices []DeviceClaim // one for each [DeviceRequest]
	Custom  []CustomClaim // one for each task and resource

	// Spare is held besides, for the version that the allocation may fall back to.
	// The two never run together, so what both have is held only once.
	Spare *Claims
}

// PortClaim answers a [Port].
type PortClaim struct {
	Label  string // as in the [Port]
	IP     string // the node's address on the port's host network
	Port   int    // on that address
	To     int    // as in the [Port]
	Shared bool   // asked for with IgnoreCollision, so it excludes nobody
}

// CoreClaim gives cores to a task.
type CoreClaim struct {
	Task string // its name
	IDs  []int  // from the node's ReservableCores
}

// DeviceClaim gives devices of one model to a task.
type DeviceClaim struct {
	Task  string      // its name
	Model DeviceModel // that was chosen
	IDs   []string    // of the devices
}

// CustomClaim gives an amount of a custom resource to a task.
type CustomClaim struct {
	Task     string   // its name
	Resource string   // as the task names it
	Count    int      // how much
	IDs      []string // the particular ones, if a plug-in procured them
}

// customAmounts returns how much of each custom resource the claims, which may be nil, hold.
func (c *Claims) customAmounts() map[string]int {
	if c == nil {
		return nil
	}
	var amounts map[string]int
	add := func(resource string, count int) {
		if amounts == nil {
			amounts = map[string]int{}
		}
		amounts[resource] += count
	}
	for _, claim := range c.Custom {
		add(claim.Resource, claim.Count)
	}
	for resource, spare := range c.Spare.customAmounts() {
		add(resource, max(0, spare-amounts[resource]))
	}
	return amounts
}
