package structs

import "time"

// Group is a set of tasks that run together on one node, Count times over.
// A nil policy means the default for the job's type.
type Group struct {
	Name        string            // unique in its job
	Count       int               // for system and sysbatch jobs: on each node, so 0 or 1
	Tasks       []*Task           // at least one
	Constraints []Constraint      // that a node must meet
	Affinities  []Affinity        // draw it to some nodes, or repel it
	Spreads     []Spread          // divide its allocations among the values of node attributes
	Network     Network           // the zero value is the host's, with no ports
	Disk        EphemeralDisk     // the default is 300 MB
	Volumes     []Volume          // ordered by name
	Services    []Service         // besides those of its tasks
	Meta        map[string]string // overrides the job's, key by key

	Reschedule *ReschedulePolicy // only for service and batch jobs
	Update     *UpdatePolicy     // only for service and system jobs
	Migrate    *MigratePolicy    // only for service jobs
	Disconnect *DisconnectPolicy // nil gives an allocation up as soon as its node falls silent
	Disruption *DisruptionPolicy // nil sets no budget
	Fallback   *FallbackPolicy   // nil never goes back on the node
	Scaling    *ScalingLimits    // nil allows any count

	ShutdownDelay  time.Duration // between leaving the catalog and stopping the tasks
	MaxRunDuration time.Duration // after which run-once work is stopped; 0 means never
}

// Network is what the tasks of a group share on the network.
type Network struct {
	Mode     string // "host", "bridge", "none" or "cni/NAME"
	Hostname string // inside the group's own network, if it has one
	DNS      *DNS   // nil keeps the default settings
	Ports    []Port // to claim on the node
}

// DNS overrides the resolver settings of a group.
type DNS struct {
	Servers  []string // the addresses of name servers
	Searches []string // search domains
	Options  []string // as in resolv.conf
}

// Port asks for a port on the node.
type Port struct {
	Label           string // unique in its group; services and tasks refer to it
	Static          int    // 0 asks for any free port
	To              int    // the port inside the group's network, if it differs
	HostNetwork     string // empty means DefaultHostNetwork
	IgnoreCollision bool   // a static port that others may use too
}

// EphemeralDisk is the space for an allocation's own folder.
type EphemeralDisk struct {
	SizeMB  int  // 0 means 300
	Sticky  bool // a replacement prefers the node of its predecessor
	Migrate bool // as Sticky; data is not copied between nodes
}

// Volume asks for one of the node's host volumes.
type Volume struct {
	Name           string     // what the tasks' mounts call it
	Source         string     // what the node calls it
	ReadOnly       bool       // no task may write to it
	PerAlloc       bool       // allocation N needs the volume "Source[N]"
	Sticky         bool       // each allocation's replacements return to the volume that it was given
	AccessMode     AccessMode // empty takes the mode that shares most
	AttachmentMode string     // empty, or "file-system"
}

// ScalingLimits bounds the count that a group may be given.
type ScalingLimits struct {
	Min, Max int // both included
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
