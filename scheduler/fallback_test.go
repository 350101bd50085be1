package scheduler_test

import (
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

func TestUpdatesWithoutAVerdictReserveABoundedPast(t *testing.T) {
	reservedAfter := func(ports ...int) (reserved []int) {
		c := clusterWith(t, nil, "a")
		for _, port := range ports {
			submit(t, c, testutil.Job("web", 1, testutil.NoDeployments, func(job *structs.Job) {
				job.Groups[0].Fallback = &structs.FallbackPolicy{}
				job.Groups[0].Network.Ports = []structs.Port{{Label: "http", Static: port}}
			}))
			for _, alloc := range c.State().NodeAllocations("a") {
				if !alloc.Live() && !alloc.Finished() {
					must.NoError(t, c.Report(structs.AllocReport{ID: alloc.ID, Status: structs.ClientComplete}))
				}
			}
		}
		allocs := c.State().NodeAllocations("a")
		for spare := allocs[len(allocs)-1].Claims.Spare; spare != nil; spare = spare.Spare {
			reserved = append(reserved, spare.Ports[0].Port)
		}
		return reserved
	}
	must.Eq(t, []int{81, 80}, reservedAfter(80, 81, 80, 81, 80, 81, 80))

	var rising []int
	for port := 100; port <= 140; port++ {
		rising = append(rising, port)
	}
	reserved := reservedAfter(rising...)
	must.Len(t, 16, reserved)
	must.Eq(t, [2]int{139, 100}, [2]int{reserved[0], reserved[15]})
}
