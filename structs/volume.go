package structs

import (
	"cmp"
	"slices"
	"time"
)

// AccessMode says who may use a volume at the same time.
type AccessMode string

// The access modes. Any number of allocations may read in each.
const (
	AccessReaderOnly   AccessMode = "single-node-reader-only"   // none may write
	AccessWriter       AccessMode = "single-node-writer"        // any number may write
	AccessSingleWriter AccessMode = "single-node-single-writer" // one may write
	AccessMultiWriter  AccessMode = "single-node-multi-writer"  // any number may write
)

// MkdirPlugin is the one way to create a volume: as a folder on its node.
const MkdirPlugin = "mkdir"

// VolumeSpec asks for a dynamic host volume. Only Name is needed to create one.
type VolumeSpec struct {
	ID        string // empty for a new volume; otherwise the one to change
	Namespace string // the default is DefaultNamespace
	Name      string // the source by which groups ask for it; unique on a node in a namespace

	NodeID      string       // empty leaves the choice to the server
	Pool        string       // empty means any
	Constraints []Constraint // that a node must meet

	AccessModes []AccessMode      // those that groups may ask for; the default is AccessWriter
	Plugin      string            // MkdirPlugin, or empty if it is registered
	Parameters  map[string]string // for MkdirPlugin: mode, uid and gid

	// CapacityMin bytes must be free when it is created. Nothing limits its growth.
	CapacityMin, CapacityMax int64

	// HostPath registers a folder that exists, which drover never deletes.
	HostPath string
	// SnapshotID fills a new volume from a snapshot, on that snapshot's node.
	SnapshotID string
}

// Registered reports whether the volume's folder was made by someone else.
func (s *VolumeSpec) Registered() bool { return s.HostPath != "" }

// Copy returns a deep copy, in which empty maps and slices are nil.
func (s *VolumeSpec) Copy() *VolumeSpec { return deepCopy(s) }

// SetDefaults fills in what was left out.
func (s *VolumeSpec) SetDefaults() {
	fallBack(&s.Namespace, DefaultNamespace)
	if !s.Registered() {
		fallBack(&s.Plugin, MkdirPlugin)
	}
	if len(s.AccessModes) == 0 {
		s.AccessModes = []AccessMode{AccessWriter}
	}
	setRuleDefaults(s.Constraints, nil)
}

// VolumeState is how far a volume or a snapshot has come.
type VolumeState string

// The states.
const (
	VolumePending     VolumeState = "pending"     // its node has yet to make or change it
	VolumeReady       VolumeState = "ready"       // fit for use
	VolumeUnavailable VolumeState = "unavailable" // its node failed at the last request, or has lost it
	VolumeRestoring   VolumeState = "restoring"   // its node is filling it from a snapshot
	VolumeDeleting    VolumeState = "deleting"    // its node has yet to delete it
)

// Busy reports whether the node has work to do.
func (s VolumeState) Busy() bool { return s != VolumeReady && s != VolumeUnavailable }

// VolumeProgress is what the server keeps of a volume's or a snapshot's work.
type VolumeProgress struct {
	State VolumeState // how far it has come
	Cause string      // why the last request failed, if it did

	// RequestIndex is when work was last asked of the node. A report repeats it.
	RequestIndex uint64

	CreateTime  time.Time // when it was created
	ModifyTime  time.Time // when it last changed
	CreateIndex uint64    // of the change that created it
	ModifyIndex uint64    // of the last change to it
}

// DynamicVolume is a host volume that was created or registered through the
// API. The record says what is wanted, and its node makes it so.
type DynamicVolume struct {
	VolumeSpec
	VolumeProgress

	Path        string // on its node, once it has been ready
	ReadOnly    bool   // it is registered inside a read-only static volume
	RestoreFrom string // the snapshot, while it is restoring
}

// VolumeSnapshot is a copy of a volume on the same node. It outlives the volume.
type VolumeSnapshot struct {
	ID         string // a UUID
	Name       string // for people; it may be empty
	Namespace  string // that it is in
	VolumeID   string // that it is a copy of
	VolumeName string // likewise
	NodeID     string // that keeps it
	SizeBytes  int64  // of its files, once it is ready
	VolumeProgress
}

// VolumeClaim keeps the allocations of one name on the sticky volume that the
// first of them was given.
type VolumeClaim struct {
	ID      string // a UUID
	Job     JobKey // of the allocations
	Group   string // likewise
	Index   int    // likewise
	AllocID string // the latest of them

	VolumeName string // the source by which the group asks for it
	VolumeID   string // empty for a static volume
	NodeID     string // that has the volume

	CreateIndex uint64 // of the change that created it
	ModifyIndex uint64 // of the last change to it
}

// VolumeFilter chooses volumes, snapshots or claims. An empty field chooses all.
type VolumeFilter struct {
	Namespace string // "*" also chooses all
	NodeID    string // in full
	VolumeID  string // in full
	// JobID chooses a job's claims, or the volumes that its groups name and
	// their snapshots. The job is in the default namespace unless one is given.
	JobID string
}

// NodeVolumes is the volumes and snapshots that a node should keep, oldest first.
type NodeVolumes struct {
	Volumes   []*DynamicVolume  // in every state
	Snapshots []*VolumeSnapshot // likewise
}

// VolumeReport is a node's answer to the last request about a volume or a snapshot.
type VolumeReport struct {
	ID           string // of the volume or the snapshot
	RequestIndex uint64 // of the request that it answers
	Error        string // empty if the work is done

	Path      string // of a volume that is fit for use, as it is after a failed restore
	ReadOnly  bool   // the folder is inside a read-only static volume
	SizeBytes int64  // of a snapshot
}

// OfferedVolume is what scheduling needs to know of a dynamic volume.
type OfferedVolume struct {
	HostVolume
	ID          string       // empty for a static volume
	Namespace   string       // likewise
	Name        string       // the source by which groups ask for it
	State       VolumeState  // only a ready one is given out
	AccessModes []AccessMode // that groups may ask for
}

// Compare orders volumes by namespace and name.
func (v OfferedVolume) Compare(other OfferedVolume) int {
	return cmp.Or(cmp.Compare(v.Namespace, other.Namespace), cmp.Compare(v.Name, other.Name))
}

// Volume returns what a job of a namespace gets on the node by a name: that
// namespace's dynamic volume, or else the static one, which has no ID or
// namespace, lists no modes and is always ready.
func (n *Node) Volume(namespace, name string) (OfferedVolume, bool) {
	if i, found := slices.BinarySearchFunc(n.Volumes, OfferedVolume{Namespace: namespace, Name: name}, OfferedVolume.Compare); found {
		return n.Volumes[i], true
	}
	static, found := n.HostVolumes[name]
	return OfferedVolume{HostVolume: static, Name: name, State: VolumeReady}, found
}
