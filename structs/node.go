package structs

import (
	"maps"
	"reflect"
	"strings"
	"time"
)

// NodeStatus is what the server believes of a node.
type NodeStatus string

// The statuses of a node.
const (
	NodeInitializing NodeStatus = "initializing" // registered, and yet to send a heartbeat or to account for its unknown allocations
	NodeReady        NodeStatus = "ready"
	NodeDisconnected NodeStatus = "disconnected" // silent, with allocations that wait for its return
	NodeDown         NodeStatus = "down"
)

// DefaultHostNetwork is the network of a port that names none.
const DefaultHostNetwork = "default"

// Node is a machine that runs allocations.
type Node struct {
	ID string
	NodeSpec

	// The server sets the rest.

	Status      NodeStatus
	StatusTime  time.Time
	Ineligible  bool   // an operator has ruled out new placements
	Drain       *Drain // the latest, which may have ended; nil if there has been none
	Maintenance NodeMaintenance
	Volumes     []OfferedVolume // the dynamic ones, in order
	CreateIndex uint64
	ModifyIndex uint64
}

// NodeSpec is what a node says of itself. Only Capacity and Drivers are needed
// to run work: [Node.SetDefaults] fills in the rest.
type NodeSpec struct {
	Name        string
	Datacenter  string
	Pool        string
	Class       string
	HTTPAddr    string // where its logs can be read, if anywhere
	Attributes  map[string]string
	Meta        map[string]string
	Drivers     map[string]DriverStatus
	HostVolumes map[string]HostVolume
	Devices     []DeviceGroup

	Capacity  Size
	Reserved  Size           // the part of Capacity that is kept from allocations
	MaxAllocs int            // 0 means no limit
	Custom    map[string]int // how much it has of each countable resource of its own

	TotalCores      int
	ReservableCores []int

	Addresses     []NodeAddress
	DynamicPorts  PortRange
	ReservedPorts []PortRange
}

// DriverStatus says whether a node can run a driver's tasks.
type DriverStatus struct {
	Detected    bool
	Healthy     bool
	Description string
	// Attributes are published as the node's, each after "driver.NAME.".
	Attributes map[string]string
}

// HostVolume is a folder that a node offers to groups.
type HostVolume struct {
	Path     string
	ReadOnly bool
}

// NodeAddress is a node's address on one host network.
type NodeAddress struct {
	Network string
	IP      string
}

// PortRange is the ports from Min to Max, both included.
type PortRange struct {
	Min, Max int
}

// DeviceModel names a kind of device, such as nvidia, gpu, A100.
type DeviceModel struct {
	Vendor, Type, Name string
}

func (m DeviceModel) String() string { return m.Vendor + "/" + m.Type + "/" + m.Name }

// DeviceGroup is a node's devices of one model.
type DeviceGroup struct {
	Model      DeviceModel
	Attributes map[string]string // a number may carry a unit: "16 GiB"
	Instances  []Device
}

// Device is one piece of hardware.
type Device struct {
	ID      string
	Healthy bool
}

// NodeAuth proves that a request comes from a node. Its first registration
// fixes the secret.
type NodeAuth struct {
	ID     string
	Secret string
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
	for name, count := range claims.CustomAmounts() {
		if has, declared := n.Custom[name]; declared && used.Custom(name)+count > has && (resource == "" || name < resource) {
			resource = name
		}
	}
	return resource
}

// Resolve returns the value of a reference such as "${meta.rack}", and whether
// the node has one. Any other text stands for itself.
func (n *Node) Resolve(text string) (string, bool) {
	name, isReference := ReferenceName(text)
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

// ReferenceName returns the NAME of "${NAME}", and whether text has that form.
func ReferenceName(text string) (string, bool) {
	if !strings.HasPrefix(text, "${") || !strings.HasSuffix(text, "}") {
		return "", false
	}
	return strings.TrimSpace(text[2 : len(text)-1]), true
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
