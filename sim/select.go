package sim

import (
	"math"
	"slices"
	"strconv"

	"github.com/drover-sched/drover/internal/match"
	"github.com/drover-sched/drover/structs"
)

// selectable is the fields of an allocation that a script can choose by.
var selectable = []struct {
	key   string
	value func(*structs.Allocation) string
}{
	{"job", func(a *structs.Allocation) string { return a.Job.ID }},
	{"group", func(a *structs.Allocation) string { return a.Group }},
	{"index", func(a *structs.Allocation) string { return strconv.Itoa(a.Index) }},
	{"node", func(a *structs.Allocation) string { return a.NodeName }},
	{"version", func(a *structs.Allocation) string { return strconv.FormatUint(a.Job.Version, 10) }},
	{"desired", func(a *structs.Allocation) string { return string(a.Desired) }},
	{"status", func(a *structs.Allocation) string { return string(a.Client) }},
	{"canary", func(a *structs.Allocation) string { return strconv.FormatBool(a.Canary) }},
	{"live", func(a *structs.Allocation) string { return strconv.FormatBool(a.Live()) }},
}

// selector reads key=pattern words and limit=N. What it returns narrows a
// list, in place, to the first that match, by name.
func (w *words) selector() func([]*structs.Allocation) []*structs.Allocation {
	var misses []func(*structs.Allocation) bool
	for _, field := range selectable {
		if pattern, found := w.option(field.key); found {
			misses = append(misses, func(a *structs.Allocation) bool { return !match.Glob(pattern, field.value(a)) })
		}
	}
	limit := math.MaxInt
	w.setInt("limit", &limit)
	return func(allocs []*structs.Allocation) []*structs.Allocation {
		for _, miss := range misses {
			allocs = slices.DeleteFunc(allocs, miss)
		}
		slices.SortStableFunc(allocs, byName)
		return allocs[:min(len(allocs), max(0, limit))]
	}
}
