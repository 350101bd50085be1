package structs

import (
	"maps"
	"reflect"
	"strings"
	"time"

	"github.com/drover-sched/drover/internal/match"
)

// NodeStatus is what the server believes of a node.
type NodeStatus string

// The statuses of a node.
const (
	NodeInitializing NodeStatus = "initializing" // registered, and yet to send a heartbeat or to account for its unknown allocations
	NodeReady        NodeStatus = "ready"        // it sends heartbeats
	NodeDisconnected NodeStatus = "disconnected" // silent, with allocations that wait for its return
	NodeDown         NodeStatus = "down"         // silent, so its allocations are lost
)

// DefaultHostNetwork is the network of a port that names none.
const DefaultHostNetwork = "default"

// Node is a machine that runs allocations.
type Node struct {
	ID string // chosen by the node; usually a UUID
	NodeSpec

	// The server sets the rest.

	Status      NodeStatus      // what the server believes of it
	StatusTime  time.Time       // when that last changed
	Ineligible  bool            // an operator has ruled out new placements
	Drain       *Drain          // the latest, which may have ended; nil if there has been none
	Maintenance NodeMaintenance // zero unless it is in a window
	Volumes     []OfferedVolume // the dynamic ones, in order
	CreateIndex uint64          // of the change that created it
	ModifyIndex uint64          // of the last change to it
}

// NodeSpec is what a node says of itself. Only Capacity and Drivers are needed
// to run work: [Node.SetDefaults] fills in the rest.
type NodeSpec struct {
	Name        string                  // for people; the default is the ID
	Datacenter  string                  // the default is "dc1"
	Pool        string                  // the default is DefaultNodePool
	Class       string                  // an optional label, as "${node.class}"
	HTTPAddr    string                  // where its logs can be read, if anywhere
	Attributes  map[string]string       // what it has found out about itself, as "${attr.NAME}"
	Meta        map[string]string       // its operator's labels, as "${meta.NAME}"
	Drivers     map[string]DriverStatus // by name
	HostVolumes map[string]HostVolume   // the static ones, by name
	Devices     []DeviceGroup           // by model

	Capacity  Size           // all that the machine has
	Reserved  Size           // the part of Capacity that is kept from allocations
	MaxAllocs int            // 0 means no limit
	Custom    map[string]int // how much it has of each countable resource of its own

	TotalCores      int   // that share Capacity.CPU; the default is the number of ReservableCores
	ReservableCores []int // the IDs of those that tasks may have to themselves

	Addresses     []NodeAddress // the default is 127.0.0.1
	DynamicPorts  PortRange     // the default is 20000 to 32000
	ReservedPorts []PortRange   // never given to an allocation
}

// DriverStatus says whether a node can run a driver's tasks.
type DriverStatus struct {
	Detected    bool   // what it needs is installed
	Healthy     bool   // and works; tasks are placed only if both hold
	Description string // for people
	// Attributes are published as the node's, each after "driver.NAME.".
	Attributes map[string]string
}

// HostVolume is a folder that a node offers to groups.
type HostVolume struct {
	Path     string // on the node
	ReadOnly bool   // only groups that ask to read it may have it
}

// NodeAddress is a node's address on one host network.
type NodeAddress struct {
	Network string // empty means DefaultHostNetwork
	IP      string // version 4 or 6
}

// PortRange is the ports from Min to Max, both included.
type PortRange struct {
	Min, Max int // 1 to 65535
}

// DeviceModel names a kind of device, such as nvidia, gpu, A100.
type DeviceModel struct {
	Vendor, Type, Name string // only Type is required
}

// String returns "vendor/type/name".
func (m DeviceModel) String() string { return m.Vendor + "/" + m.Type + "/" + m.Name }

// DeviceGroup is a node's devices of one model.
type DeviceGroup struct {
	Model      DeviceModel       // that they all are
	Attributes map[string]string // a number may carry a unit: "16 GiB"
	Instances  []Device          // one for each device
}

// Device is one piece of hardware.
type Device struct {
	ID      string // unique among those of its model on the node
	Healthy bool   // only a healthy one is given out
}

// NodeAuth proves that a request comes from a node. Its first registration
// fixes the secret.
type NodeAuth struct {
	ID     string // of the node
	Secret string // chosen by the node; servers keep only a hash
}

// Copy returns a deep copy, in which empty maps and slices are nil.
func (n *Node) Copy() *Node { return deepCopy(n) }

// SameSpec reports whether two stored nodes say the same of themselves.
func (n *Node) SameSpec(other *Node) bool { return reflect.DeepEqual(&n.NodeSpec, &other.NodeSpec) }

// Schedulable reports whether new allocations may go to the node.
func (n *Node) Schedulable() bool { return n.Status == NodeReady && n.Eligible() }

// Eligible reports whether neither an operator nor a maintenance window has ruled out new placements.
func (n *Node) Eligible() bool { return !n.Ineligible && !n.Maintenance.Open }

// Allocatable returns what allocations may hold in all.
func (n *Node) Allocatable() Size { return n.Capacity.Minus(n.Reserved) }

// CoreMHz returns the share of the node's CPU that one core gives.
func (n *Node) CoreMHz() int { return n.Capacity.CPU / max(1, n.TotalCores) }

// Lacks names what keeps one more allocation of that size off the node, or is
// empty if it fits.
func (n *Node) Lacks(used Usage, size Size) string {
	if n.MaxAllocs > 0 && used.Allocs >= n.MaxAllocs {
		return "max allocation exceeded"
	}
	return n.Allocatable().Minus(used.Size).Lacks(size)
}

// LacksCustom names the first custom resource of which the node declares too
// little for some more claims, or is empty. One that it does not declare is a plug-in's to count.
func (n *Node) LacksCustom(used Usage, claims *Claims) (resource string) {
	for name, count := range claims.customAmounts() {
		if has, declared := n.Custom[name]; declared && used.Custom(name)+count > has && (resource == "" || name < resource) {
			resource = name
		}
	}
	return resource
}

// Resolve returns the value of a reference such as "${meta.rack}", and whether
// the node has one. Any other text stands for itself.
func (n *Node) Resolve(text string) (string, bool) {
	name, isReference := match.ReferenceName(text)
	if !isReference {
		return text, true
	}
	if key, ok := strings.CutPrefix(name, "attr."); ok {
		value, found := n.Attributes[key]
		return value, found
	}
	if key, ok := strings.CutPrefix(name, "meta."); ok {
		value, found := n.Meta[key]
		return value, found
	}
	switch name {
	case "node.unique.id":
		return n.ID, true
	case "node.unique.name":
		return n.Name, true
	case "node.datacenter":
		return n.Datacenter, true
	case "node.class":
		return n.Class, true
	case "node.pool":
		return n.Pool, true
	}
	return "", false
}

// Twin returns the spec of another machine of the same kind, which has none of
// the attributes and meta keys that begin with "unique.".
func (s *NodeSpec) Twin(name string) NodeSpec {
	twin := *deepCopy(s)
	unique := func(key, _ string) bool { return strings.HasPrefix(key, "unique.") }
	maps.DeleteFunc(twin.Attributes, unique)
	maps.DeleteFunc(twin.Meta, unique)
	twin.Name, twin.HTTPAddr = name, ""
	return twin
}

// NodeMeta is a node's metadata, and where it comes from.
type NodeMeta struct {
	Effective map[string]string  // what jobs see: Static, changed by Dynamic
	Static    map[string]string  // from the agent's configuration
	Dynamic   map[string]*string // set while it runs; nil hides a static key
}
