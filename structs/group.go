package structs

import "time"

// Group is a set of tasks that run together on one node, Count times over.
// A nil policy means the default for the job's type.
type Group struct {
	Name        string
	Count       int // for system and sysbatch jobs: on each node, so 0 or 1
	Tasks       []*Task
	Constraints []Constraint
	Affinities  []Affinity
	Spreads     []Spread
	Network     Network
	Disk        EphemeralDisk
	Volumes     []Volume // ordered by name
	Services    []Service
	Meta        map[string]string

	Reschedule *ReschedulePolicy
	Update     *UpdatePolicy
	Migrate    *MigratePolicy
	Disconnect *DisconnectPolicy
	Disruption *DisruptionPolicy
	Fallback   *FallbackPolicy
	Scaling    *ScalingLimits

	ShutdownDelay  time.Duration
	MaxRunDuration time.Duration
}

// Network is what the tasks of a group share on the network.
type Network struct {
	Mode     string // "host", "bridge", "none" or "cni/NAME"
	Hostname string
	DNS      *DNS
	Ports    []Port
}

// DNS overrides the resolver settings of a group.
type DNS struct {
	Servers  []string
	Searches []string
	Options  []string
}

// Port asks for a port on the node.
type Port struct {
	Label           string
	Static          int    // 0 asks for any free port
	To              int    // the port inside the group's network, if it differs
	HostNetwork     string // empty means DefaultHostNetwork
	IgnoreCollision bool   // a static port that others may use too
}

// EphemeralDisk is the space for an allocation's own folder.
type EphemeralDisk struct {
	SizeMB  int
	Sticky  bool // a replacement prefers the node of its predecessor
	Migrate bool
}

// Volume asks for one of the node's host volumes.
type Volume struct {
	Name           string // what the tasks' mounts call it
	Source         string // what the node calls it
	ReadOnly       bool
	PerAlloc       bool // allocation N needs the volume "Source[N]"
	Sticky         bool
	AccessMode     string
	AttachmentMode string
}

// ScalingLimits bounds the count that a group may be given.
type ScalingLimits struct {
	Min, Max int
}

// Task returns the task of that name, or nil.
func (g *Group) Task(name string) *Task {
	for _, t := range g.Tasks {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// Size returns what one allocation takes from a node whose cores each give
// coreMHz. Prestart and poststop tasks never run beside the main ones, so only
// the largest of the three phases counts. Reserved cores are held throughout.
func (g *Group) Size(coreMHz int) Size {
	var always, before, during, after Size
	for _, t := range g.Tasks {
		always.CPU += t.Resources.Cores * coreMHz
		phase := &during
		switch {
		case t.Lifecycle.Hook == HookPrestart && t.Lifecycle.Sidecar:
			phase = &always
		case t.Lifecycle.Hook == HookPrestart:
			phase = &before
		case t.Lifecycle.Hook == HookPoststop:
			phase = &after
		}
		phase.CPU += t.Resources.CPU
		phase.MemoryMB += t.Resources.MemoryMB
	}
	return Size{
		CPU:      always.CPU + max(before.CPU, during.CPU, after.CPU),
		MemoryMB: always.MemoryMB + max(before.MemoryMB, during.MemoryMB, after.MemoryMB),
		DiskMB:   g.Disk.SizeMB,
	}
}
