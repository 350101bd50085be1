// Package fallback has what a node needs in order to go back on an update by itself:
// the version that last worked, that version's files, and a probe of the new one.
package fallback

import (
	"fmt"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// Version is a version of a group, as it ran on this node.
type Version struct {
	AllocID  string // that it last ran as
	Job      *structs.Job
	Size     structs.Size
	Claims   structs.Claims
	MayBurst bool
	Sources  map[string]string // by task: what its driver started it from, if that is a Keeper
}

// VersionOf leaves out whatever the allocation holds for another version.
func VersionOf(alloc *structs.Allocation) *Version {
	v := &Version{AllocID: alloc.ID, Job: alloc.Job.Only(alloc.Group), Size: alloc.Size, MayBurst: alloc.MayBurst, Sources: map[string]string{}}
	if alloc.Fallback != nil && alloc.Fallback.Reserved {
		v.Size = alloc.Fallback.Own
	}
	if alloc.Claims != nil {
		v.Claims = *alloc.Claims
		v.Claims.Spare = nil
	}
	return v
}

// As returns an allocation as it is when this version runs in place of its own.
func (v *Version) As(alloc structs.Allocation) *structs.Allocation {
	alloc.Job, alloc.Size, alloc.Claims, alloc.MayBurst = v.Job, v.Size, &v.Claims, v.MayBurst
	if alloc.Fallback != nil {
		alloc.Fallback = &structs.Fallback{FallbackStatus: alloc.Fallback.FallbackStatus}
	}
	return &alloc
}

// Lacks names something that the version needs, and that the server does not hold
// for the allocation to fall back on. It is empty if there is nothing.
func (v *Version) Lacks(alloc *structs.Allocation) string {
	if alloc.Fallback == nil || !alloc.Fallback.Reserved {
		return "room"
	}
	if dimension := alloc.Fallback.Spare.Lacks(v.Size); dimension != "" {
		return dimension
	}
	var held []string
	for claims := alloc.Claims; claims != nil && claims.Spare != nil; claims = claims.Spare { // one for each update that had no verdict
		held = append(held, itemsOf(claims.Spare)...)
	}
	for _, item := range itemsOf(&v.Claims) {
		if !slices.Contains(held, item) {
			return item
		}
	}
	return ""
}

// itemsOf names the things in some claims that only one allocation can have.
func itemsOf(claims *structs.Claims) (items []string) {
	for _, port := range claims.Ports {
		items = append(items, fmt.Sprintf("port %d on %s", port.Port, port.IP))
	}
	for _, claim := range claims.Cores {
		for _, id := range claim.IDs {
			items = append(items, fmt.Sprintf("core %d", id))
		}
	}
	for _, claim := range claims.Devices {
		for _, id := range claim.IDs {
			items = append(items, "device "+id)
		}
	}
	for _, claim := range claims.Custom {
		for _, id := range claim.IDs {
			items = append(items, claim.Resource+" "+id)
		}
	}
	return items
}
