package volumeuse

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Filter applies a [structs.VolumeFilter].
type Filter struct {
	structs.VolumeFilter
	job     *structs.Job
	visible func(namespace string) bool
}

// NewFilter looks up the job that a filter names, if any. It chooses nothing from a namespace that is not visible.
func NewFilter(view *state.View, filter structs.VolumeFilter, visible func(namespace string) bool) Filter {
	if filter.JobID == "" {
		return Filter{VolumeFilter: filter, visible: visible}
	}
	filter.Namespace = cmp.Or(filter.Namespace, structs.DefaultNamespace)
	return Filter{filter, view.Job(structs.JobKey{Namespace: filter.Namespace, ID: filter.JobID}), visible}
}

// Volume reports whether the filter chooses a volume.
func (f Filter) Volume(v *structs.DynamicVolume) bool {
	return f.covers(v.Namespace, v.NodeID, v.ID) && f.jobNames(v.Name)
}

// Snapshot reports whether the filter chooses a snapshot.
func (f Filter) Snapshot(s *structs.VolumeSnapshot) bool {
	return f.covers(s.Namespace, s.NodeID, s.VolumeID) && f.jobNames(s.VolumeName)
}

// Claim reports whether the filter chooses a claim.
func (f Filter) Claim(c *structs.VolumeClaim) bool {
	return f.covers(c.Job.Namespace, c.NodeID, c.VolumeID) && allows(f.JobID, c.Job.ID)
}

func (f Filter) covers(namespace, nodeID, volumeID string) bool {
	return (f.Namespace == "*" || allows(f.Namespace, namespace)) && allows(f.NodeID, nodeID) && allows(f.VolumeID, volumeID) &&
		f.visible(namespace)
}

func allows(wanted, value string) bool { return wanted == "" || wanted == value }

// jobNames takes a per_alloc volume of any number, as a job that was scaled down still owns its data.
func (f Filter) jobNames(name string) bool {
	if f.job == nil {
		return f.JobID == ""
	}
	index, _ := strconv.Atoi(strings.TrimSuffix(name[strings.LastIndex(name, "[")+1:], "]"))
	return slices.ContainsFunc(f.job.Groups, func(g *structs.Group) bool {
		return slices.ContainsFunc(g.Volumes, func(request structs.Volume) bool { return Source(request, index) == name })
	})
}
