package engine

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/drover-sched/drover/internal/volumeuse"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// maxKeptPerNode bounds a node's dynamic volumes, and also its snapshots.
const maxKeptPerNode = 1024

// PutVolume asks a node for a new volume or, if the spec has an ID, for a change to one.
func (e *Engine) PutVolume(given structs.VolumeSpec) (*structs.DynamicVolume, error) {
	spec := given.Copy()
	spec.SetDefaults()
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	if e.state.Namespace(spec.Namespace) == nil {
		return nil, structs.ErrInvalid.Withf("namespace %q does not exist: create it first", spec.Namespace)
	}
	if spec.ID != "" {
		return e.changeVolume(spec)
	}
	if err := cmp.Or(e.followSnapshot(spec), e.placeVolume(spec)); err != nil {
		return nil, err
	}
	if len(e.state.NodeVolumes(spec.NodeID).Volumes) >= maxKeptPerNode {
		return nil, structs.ErrConflict.Withf("node %q has %d volumes, which is the limit", e.state.Node(spec.NodeID).Name, maxKeptPerNode)
	}
	spec.ID = e.config.IDs.New()
	return e.askNode(structs.DynamicVolume{VolumeSpec: *spec}, structs.VolumePending), nil
}

// followSnapshot puts a volume on the node that has what it is to be filled from.
func (e *Engine) followSnapshot(spec *structs.VolumeSpec) error {
	if spec.SnapshotID == "" {
		return nil
	}
	snapshot, err := e.readySnapshot(spec.SnapshotID)
	switch {
	case err != nil:
		return err
	case snapshot.Namespace != spec.Namespace:
		return structs.ErrInvalid.Withf("snapshot %s is in namespace %q, and so must the volume be", snapshot.ID, snapshot.Namespace)
	case spec.NodeID != "" && spec.NodeID != snapshot.NodeID:
		return structs.ErrInvalid.Withf("snapshot %s is on node %s, and so must the volume be", snapshot.ID, snapshot.NodeID)
	}
	spec.NodeID = snapshot.NodeID
	return nil
}

// placeVolume fills in the node and its pool, or checks those that are given.
func (e *Engine) placeVolume(spec *structs.VolumeSpec) error {
	nodes := e.queue.Snapshot().Nodes("")
	if spec.NodeID != "" {
		node, err := e.node(spec.NodeID)
		if err != nil {
			return err
		}
		nodes = slices.Values([]*structs.Node{node})
	}
	node, refused := volumeuse.Home(spec, nodes)
	if node != nil {
		spec.NodeID, spec.Pool = node.ID, node.Pool
		return nil
	}
	var causes []string
	for _, cause := range slices.Sorted(maps.Keys(refused)) {
		causes = append(causes, fmt.Sprintf("%d ruled out by: %s", refused[cause], cause))
	}
	return structs.ErrConflict.Withf("no node can take volume %q: %s", spec.Name, cmp.Or(strings.Join(causes, "; "), "there are none"))
}

// changeVolume also has a node try again at a volume that is unavailable.
func (e *Engine) changeVolume(spec *structs.VolumeSpec) (*structs.DynamicVolume, error) {
	old, err := e.volume(spec.ID)
	if err != nil {
		return nil, err
	}
	spec.NodeID, spec.SnapshotID = cmp.Or(spec.NodeID, old.NodeID), cmp.Or(spec.SnapshotID, old.SnapshotID)
	if field := fixedFieldChanged(&old.VolumeSpec, spec); field != "" {
		return nil, structs.ErrInvalid.Withf("the %s of volume %q cannot be changed: create another", field, old.Name)
	}
	if err := e.placeVolume(spec); err != nil {
		return nil, err
	}
	switch same := reflect.DeepEqual(spec, old.Copy()); {
	case same && (old.State == structs.VolumeReady || old.State == structs.VolumePending):
		return old, nil
	case old.State == structs.VolumeRestoring || old.State == structs.VolumeDeleting:
		return nil, notReady(old)
	}
	if err := e.checkUnused(old); err != nil {
		return nil, err
	}
	changed := *old
	changed.VolumeSpec = *spec
	return e.askNode(changed, structs.VolumePending), nil
}

func fixedFieldChanged(old, spec *structs.VolumeSpec) string {
	switch {
	case old.Namespace != spec.Namespace:
		return "namespace"
	case old.Name != spec.Name:
		return "name"
	case old.NodeID != spec.NodeID:
		return "node_id"
	case old.HostPath != spec.HostPath:
		return "host_path"
	case old.SnapshotID != spec.SnapshotID:
		return "snapshot_id"
	}
	return ""
}

// DeleteVolume asks a volume's node to delete it. A registered one is only
// forgotten, and with force so is one whose node is out of touch.
func (e *Engine) DeleteVolume(id string, force bool) (structs.Receipt, error) {
	volume, err := e.volume(id)
	if err != nil {
		return structs.Receipt{}, err
	}
	forget, err := e.mayForget(volume.NodeID, force)
	if volume.Registered() {
		forget, err = true, nil
	}
	if err == nil && forget && force { // A copy that its node will never finish is no obstacle.
		err = e.checkNoAllocs(volume)
	} else if err == nil {
		err = e.checkUnused(volume)
	}
	switch {
	case err != nil:
		return structs.Receipt{}, err
	case forget:
		return e.forgetVolume(volume), nil
	case volume.State != structs.VolumeDeleting:
		e.askNode(*volume, structs.VolumeDeleting)
	}
	return e.write(nil), nil
}

// mayForget reports whether a deletion is to go ahead without its node.
func (e *Engine) mayForget(nodeID string, force bool) (bool, error) {
	node := e.state.Node(nodeID)
	if node == nil && !force {
		return false, structs.ErrConflict.Withf("node %s was purged, and cannot delete anything: use force to forget the record and leave the data", nodeID)
	}
	return force && (node == nil || !inTouch(node)), nil
}

// forgetVolume releases the claims on it too.
func (e *Engine) forgetVolume(volume *structs.DynamicVolume) structs.Receipt {
	jobs, commands := e.releaseClaims(func(claim *structs.VolumeClaim) bool { return claim.VolumeID == volume.ID })
	return e.write(e.evalsFor(jobs, structs.TriggerNodeUpdate, volume.NodeID), append(commands, state.ForgetVolume{ID: volume.ID})...)
}

// ReleaseVolumeClaim frees an allocation's name from its sticky volume.
func (e *Engine) ReleaseVolumeClaim(id string) (structs.Receipt, error) {
	jobs, commands := e.releaseClaims(func(claim *structs.VolumeClaim) bool { return claim.ID == id })
	if commands == nil {
		return structs.Receipt{}, structs.ErrNotFound.Withf("volume claim %q not found", id)
	}
	return e.write(e.evalsFor(jobs, structs.TriggerNodeUpdate, ""), commands...), nil
}

func (e *Engine) releaseClaims(chosen func(*structs.VolumeClaim) bool) (jobs []*structs.Job, commands []state.Command) {
	var changes []state.SetVolumeClaims
	for claim := range e.queue.Snapshot().VolumeClaims() {
		if !chosen(claim) {
			continue
		}
		if len(changes) == 0 || changes[len(changes)-1].Job != claim.Job {
			changes = append(changes, state.SetVolumeClaims{Job: claim.Job})
		}
		last := &changes[len(changes)-1]
		last.Remove = append(last.Remove, claim.ID)
	}
	for _, change := range changes {
		if commands = append(commands, change); e.state.JobStatus(change.Job) != structs.JobDead {
			jobs = append(jobs, e.state.Job(change.Job))
		}
	}
	return jobs, commands
}

// askNode puts a volume in a busy state.
func (e *Engine) askNode(volume structs.DynamicVolume, busy structs.VolumeState) *structs.DynamicVolume {
	if volume.State, volume.Cause = busy, ""; busy != structs.VolumeRestoring {
		volume.RestoreFrom = ""
	}
	e.putVolume(volume)
	return e.state.Volume(volume.ID)
}

// putVolume evaluates the per-node jobs that it may concern. Others wake as they do for any change to a node.
func (e *Engine) putVolume(volume structs.DynamicVolume) structs.Receipt {
	jobs := e.countingOnNodes()
	if node := e.state.Node(volume.NodeID); node != nil && node.Schedulable() && volume.State == structs.VolumeReady {
		jobs = append(jobs, e.wanting(node)...)
	}
	jobs = slices.DeleteFunc(jobs, func(job *structs.Job) bool { return job.Namespace != volume.Namespace || !volumeuse.Any(job) })
	return e.write(e.evalsFor(jobs, structs.TriggerNodeUpdate, volume.NodeID), state.PutVolume{Volume: volume})
}
