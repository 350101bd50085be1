package httpapi

import (
	"cmp"
	"iter"
	"slices"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func listVolumeClaims(c *call) error {
	group, volume := c.query.Get("task_group"), c.query.Get("volume_name")
	return serveList(c, state.TopicVolumes(), func(st *state.Snapshot) listing[string, *structs.VolumeClaim] {
		from := func(id string) iter.Seq[*structs.VolumeClaim] {
			claims := slices.SortedFunc(st.VolumeClaims(), func(a, b *structs.VolumeClaim) int { return cmp.Compare(a.ID, b.ID) })
			return slices.Values(slices.DeleteFunc(claims, func(claim *structs.VolumeClaim) bool { return claim.ID < id }))
		}
		l, filter := byName(from, func(claim *structs.VolumeClaim) string { return claim.ID }, c.query.Get("prefix")), c.volumeFilter(st)
		l.keep = func(claim *structs.VolumeClaim) bool {
			return filter.Claim(claim) && (group == "" || group == claim.Group) && (volume == "" || volume == claim.VolumeName)
		}
		l.entry = func(claim *structs.VolumeClaim) any { return wire.FromVolumeClaim(claim) }
		return l
	})
}

func releaseVolumeClaim(c *call) error {
	return c.acknowledge(c.Server.ReleaseVolumeClaim(c.ctx, c.id))
}
