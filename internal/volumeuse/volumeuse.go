// Package volumeuse works out which allocations use which host volumes, and
// which of them may do so together.
//
// Nothing is stored for this. A name means one volume on a node for as long as
// an allocation uses it, so an allocation's group and node say all there is.
package volumeuse

import (
	"slices"
	"strconv"

	"github.com/drover-sched/drover/structs"
)

// Source returns the name of the volume that allocation number index asks for.
func Source(request structs.Volume, index int) string {
	if request.PerAlloc {
		return request.Source + "[" + strconv.Itoa(index) + "]"
	}
	return request.Source
}

// Mode returns the mode in which a request would use a volume, or "" if the
// volume offers none that would do. A request that names no mode gets the one
// that shares most. A static volume offers all.
func Mode(request structs.Volume, volume structs.OfferedVolume) structs.AccessMode {
	choices := []structs.AccessMode{structs.AccessMultiWriter, structs.AccessWriter, structs.AccessSingleWriter}
	if request.AccessMode != "" {
		choices = []structs.AccessMode{request.AccessMode}
	} else if request.ReadOnly {
		choices = append(choices, structs.AccessReaderOnly)
	}
	for _, mode := range choices {
		if volume.ID == "" || slices.Contains(volume.AccessModes, mode) {
			return mode
		}
	}
	return ""
}

// Uses reports whether an allocation on a volume's node has yet to finish with it.
func Uses(alloc *structs.Allocation, volume *structs.DynamicVolume) bool {
	return !alloc.Finished() && alloc.Job.Namespace == volume.Namespace &&
		slices.ContainsFunc(alloc.Job.Group(alloc.Group).Volumes, func(request structs.Volume) bool {
			return Source(request, alloc.Index) == volume.Name
		})
}

// Any reports whether any group of a job asks for a volume. The job may be nil.
func Any(job *structs.Job) bool {
	return job != nil && slices.ContainsFunc(job.Groups, func(g *structs.Group) bool { return len(g.Volumes) > 0 })
}
