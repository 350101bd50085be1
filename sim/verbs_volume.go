package sim

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drover-sched/drover/structs"
)

// modePrefix is left out of the access modes in scripts.
const modePrefix = "single-node-"

// parseVolumeRequest reads NAME[:ro][:per_alloc][:sticky][:MODE].
func parseVolumeRequest(parts []string) structs.Volume {
	request := structs.Volume{Name: parts[0], Source: parts[0]}
	for _, word := range parts[1:] {
		switch word {
		case "ro":
			request.ReadOnly = true
		case "per_alloc":
			request.PerAlloc = true
		case "sticky":
			request.Sticky = true
		default:
			request.AccessMode = structs.AccessMode(modePrefix + word)
		}
	}
	return request
}

// volumeRequest reads the arguments of a request, which returns the node that has work to do.
type volumeRequest func(p *Player, w *words) func() (nodeID string, err error)

// withNodeWork has the node do its part at once, unless the line says "pending".
func withNodeWork(read volumeRequest) verb {
	return func(p *Player, w *words) func() error {
		pending := w.flag("pending")
		ask := read(p, w)
		return func() error {
			nodeID, err := ask()
			if err != nil || pending || p.cluster.State().Node(nodeID) == nil {
				return err
			}
			return p.cluster.FinishVolumeWork(nodeID, "")
		}
	}
}

func (p *Player) putVolume(w *words) func() (string, error) {
	spec := structs.VolumeSpec{Name: w.next("volume")}
	setText(w, "node", &spec.NodeID)
	setText(w, "pool", &spec.Pool)
	setList(w, "constraint", &spec.Constraints, parseConstraint)
	setList(w, "mode", &spec.AccessModes, func(parts []string) structs.AccessMode { return structs.AccessMode(modePrefix + parts[0]) })
	from, _ := w.option("from")
	return func() (string, error) {
		if from != "" {
			spec.SnapshotID = p.snapshotNamed(from).ID
		}
		volume, err := p.cluster.PutVolume(spec)
		if err != nil {
			return "", err
		}
		return volume.NodeID, nil
	}
}

func (p *Player) deleteVolume(w *words) func() (string, error) {
	force, name, node := w.flag("force"), w.next("volume"), w.next("node")
	return func() (string, error) {
		return node, errorOf(p.cluster.DeleteVolume(p.volumeID(name, node), structs.DeleteVolumeOptions{Force: force}))
	}
}

func (p *Player) snapshotVolume(w *words) func() (string, error) {
	name, node, snapshot := w.next("volume"), w.next("node"), w.next("snapshot")
	return func() (string, error) {
		_, err := p.cluster.SnapshotVolume(p.volumeID(name, node), snapshot)
		return node, err
	}
}

func (p *Player) restoreVolume(w *words) func() (string, error) {
	name := w.next("snapshot")
	return func() (string, error) {
		snapshot := p.snapshotNamed(name)
		_, err := p.cluster.RestoreVolume(snapshot.ID)
		return snapshot.NodeID, err
	}
}

func (p *Player) deleteSnapshot(w *words) func() (string, error) {
	force, name := w.flag("force"), w.next("snapshot")
	return func() (string, error) {
		snapshot := p.snapshotNamed(name)
		return snapshot.NodeID, errorOf(p.cluster.DeleteVolumeSnapshot(snapshot.ID, structs.DeleteVolumeOptions{Force: force}))
	}
}

func (p *Player) finishVolumes(w *words) func() error {
	node := w.next("node")
	cause, _ := w.option("fail")
	return func() error { return p.cluster.FinishVolumeWork(node, cause) }
}

func (p *Player) unclaim(w *words) func() error {
	name := w.next("allocation")
	return func() error {
		for claim := range p.cluster.State().VolumeClaims() {
			if claimLabel(claim) == name {
				return errorOf(p.cluster.ReleaseVolumeClaim(claim.ID))
			}
		}
		return structs.ErrNotFound.Withf("%s has no claim", name)
	}
}

func claimLabel(c *structs.VolumeClaim) string { return slotLabel(c.Job.ID, c.Group, c.Index) }

// volumeID and snapshotNamed fall back on the name, for the engine to refuse.

func (p *Player) volumeID(name, nodeID string) string {
	for _, v := range p.cluster.State().NodeVolumes(nodeID).Volumes {
		if v.Name == name {
			return v.ID
		}
	}
	return name
}

func (p *Player) snapshotNamed(name string) *structs.VolumeSnapshot {
	for s := range p.cluster.State().VolumeSnapshots("") {
		if s.Name == name {
			return s
		}
	}
	return &structs.VolumeSnapshot{ID: name}
}

func (p *Player) showVolumes() {
	var lines []string
	add := func(what, nodeID string, progress structs.VolumeProgress) {
		lines = append(lines, what+" on "+nodeID+" "+string(progress.State)+when(progress.Cause != "", ": "+progress.Cause))
	}
	for v := range p.cluster.State().Volumes("") {
		add(v.Name, v.NodeID, v.VolumeProgress)
	}
	for s := range p.cluster.State().VolumeSnapshots("") {
		add("snapshot "+cmp.Or(s.Name, "of "+s.VolumeName), s.NodeID, s.VolumeProgress)
	}
	for c := range p.cluster.State().VolumeClaims() {
		lines = append(lines, claimLabel(c)+" claims "+c.VolumeName+" on "+c.NodeID)
	}
	if slices.Sort(lines); lines != nil {
		p.print("%s", strings.Join(lines, "\n"))
	}
}
