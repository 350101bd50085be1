package httpapi

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/volumeuse"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// nodePatience is how long a request waits for a node to do its part.
const nodePatience = 30 * time.Second

func refuseCSI(*call) error {
	return structs.ErrInvalid.Withf(`drover has no CSI; use a host volume, with type = "host" in its file or -type host`)
}

func (c *call) volumeFilter(st *state.Snapshot) volumeuse.Filter {
	return volumeuse.NewFilter(&st.View, structs.VolumeFilter{
		Namespace: c.namespace(), NodeID: c.query.Get("node_id"), VolumeID: c.query.Get("volume_id"), JobID: c.query.Get("job_id"),
	}, c.caller().SeesVolumes)
}

// hasPrefix reports whether the ID or the name of a record has the prefix that is asked for.
func (c *call) hasPrefix(id, name string) bool {
	return strings.HasPrefix(id, c.query.Get("prefix")) || strings.HasPrefix(name, c.query.Get("prefix"))
}

// listVolumes has no CSI volumes to list, and Nomad's CLI asks for both kinds.
func listVolumes(c *call) error {
	kind, pool := cmp.Or(c.query.Get("type"), "host"), c.query.Get("node_pool")
	if kind != "host" && kind != "csi" {
		return structs.ErrInvalid.Withf(`type: %s is not "host"`, fieldpath.Quote(kind))
	}
	return serveList(c, state.TopicVolumes(), func(st *state.Snapshot) listing[string, *structs.DynamicVolume] {
		l, filter := byName(st.Volumes, func(v *structs.DynamicVolume) string { return v.ID }, ""), c.volumeFilter(st)
		l.keep = func(v *structs.DynamicVolume) bool {
			return kind == "host" && filter.Volume(v) && c.hasPrefix(v.ID, v.Name) && (pool == "" || pool == structs.AllNodePools || pool == v.Pool)
		}
		l.entry = func(v *structs.DynamicVolume) any { return wire.FromVolumeStub(v) }
		l.whole = func(v *structs.DynamicVolume) any { return wire.FromVolume(st, v) }
		return l
	})
}

func readVolume(c *call) error {
	st, err := c.read(state.TopicVolumes())
	if err != nil {
		return err
	}
	if volume := st.Volume(c.id); volume != nil {
		return c.reply(wire.FromVolume(st, volume))
	}
	return c.notFound("volume")
}

func createVolume(c *call) error {
	spec, err := c.decodeVolume()
	if err != nil {
		return err
	}
	if spec.ID != "" {
		spec.HostPath = "" // The caller may send back the volume as it read it.
	} else if spec.Registered() {
		return structs.ErrInvalid.Withf("host_path: the node chooses where a volume is created; remove it, or register the directory")
	}
	return c.putVolume(spec)
}

func registerVolume(c *call) error {
	spec, err := c.decodeVolume()
	if err != nil {
		return err
	}
	if !spec.Registered() {
		return structs.ErrInvalid.Withf("host_path: missing; give the directory to register, or create a volume")
	}
	return c.putVolume(spec)
}

func (c *call) decodeVolume() (structs.VolumeSpec, error) {
	var req wire.VolumeEnvelope
	if err := c.decode(maxOtherBody, &req); err != nil {
		return structs.VolumeSpec{}, err
	}
	if req.Volume == nil {
		return structs.VolumeSpec{}, structs.ErrInvalid.Withf(`Volume: missing; send {"Volume": {...}}`)
	}
	req.Volume.Namespace = cmp.Or(req.Volume.Namespace, c.namespace())
	return wire.ToVolumeSpec(req.Volume)
}

// putVolume answers a node's failure with an error, as Nomad's CLI would wait for ever for the volume to be ready.
func (c *call) putVolume(spec structs.VolumeSpec) error {
	if err := c.require(acl.PutVolume(spec)); err != nil {
		return err
	}
	asked, err := c.Server.PutVolume(c.ctx, spec)
	if err != nil {
		return err
	}
	st, err := c.awaitNode(asked.NodeID, func(ctx context.Context) { _, _ = c.Server.AwaitVolume(ctx, asked.ID) })
	if err != nil {
		return err
	}
	volume := cmp.Or(st.Volume(asked.ID), asked)
	if volume.State == structs.VolumeUnavailable {
		return structs.ErrConflict.Withf("volume %q is unavailable: %s\nSend it again with its ID, %s, to retry, or delete it", volume.Name, volume.Cause, volume.ID)
	}
	reply := wire.VolumeEnvelope{Volume: wire.FromVolume(st, volume)}
	if volume.CapacityMax > 0 {
		reply.Warnings = "capacity_max has no effect: a volume is a directory, and nothing limits its size"
	}
	c.setIndex(volume.ModifyIndex)
	return c.reply(reply)
}

// awaitNode gives a node that is in touch some time for its work. It returns
// the state after that, whatever came of it.
func (c *call) awaitNode(nodeID string, await func(context.Context)) (*state.Snapshot, error) {
	st, err := c.current()
	if err != nil {
		return nil, err
	}
	node := st.Node(nodeID)
	if node == nil || node.Status == structs.NodeDown || node.Status == structs.NodeDisconnected {
		return st, nil
	}
	ctx, cancel := context.WithTimeout(c.ctx, nodePatience)
	defer cancel()
	await(ctx)
	return c.current()
}

func deleteVolume(c *call) error {
	return c.deleteOnNode("volume", c.Server.DeleteVolume,
		func(ctx context.Context) { _, _ = c.Server.AwaitVolume(ctx, c.id) },
		func(st *state.Snapshot) (string, *structs.VolumeProgress) {
			if v := st.Volume(c.id); v != nil {
				return v.NodeID, &v.VolumeProgress
			}
			return "", nil
		})
}

// deleteOnNode succeeds only once the record is gone, and so the data.
func (c *call) deleteOnNode(
	kind string, ask func(context.Context, string, structs.DeleteVolumeOptions) (structs.Receipt, error), await func(context.Context),
	find func(*state.Snapshot) (nodeID string, _ *structs.VolumeProgress),
) error {
	force, badForce := c.flag("force", false)
	st, err := c.current()
	if err := cmp.Or(badForce, err); err != nil {
		return err
	}
	nodeID, _ := find(st)
	if _, err := ask(c.ctx, c.id, structs.DeleteVolumeOptions{Force: force}); err != nil {
		return err
	}
	if st, err = c.awaitNode(nodeID, await); err != nil {
		return err
	}
	switch _, left := find(st); {
	case left == nil:
		c.setIndex(st.Index())
		return c.reply(struct{}{})
	case left.State == structs.VolumeDeleting:
		return structs.ErrUnavailable.Withf("node %s has yet to delete the %s, and will when it can; if it is gone for good, use force", nodeID, kind)
	default:
		return structs.ErrConflict.Withf("node %s could not delete the %s: %s", nodeID, kind, left.Cause)
	}
}
