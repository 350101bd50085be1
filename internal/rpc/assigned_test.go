package rpc

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/codec"
	"github.com/drover-sched/drover/internal/ids"
	"github.com/drover-sched/drover/structs"
)

func sent(t *testing.T, allocs []*structs.Allocation, have uint64) (received Assigned) {
	must.NoError(t, codec.NewDecoder(codec.Append(nil, PackAssigned(allocs, have))).Decode(&received))
	return received
}

// The plain twin is the whole list, sent each time.
func TestChangesAddUpToTheWholeList(t *testing.T) {
	random, source := rand.New(rand.NewPCG(1, 2)), ids.Seeded(1, 2)
	var list, had []*structs.Allocation
	var jobs []*structs.Job
	var have uint64
	patched := 0
	for index := uint64(1); index < 2000; index++ {
		jobs = append(jobs, &structs.Job{Groups: []*structs.Group{{Name: "a"}, {Name: "b"}}, JobRevision: structs.JobRevision{ModifyIndex: index}})
		job, at := jobs[max(0, len(jobs)-1-random.IntN(4))], random.IntN(len(list)+1)
		switch n := random.IntN(10); {
		case at == len(list):
			list = append(list, &structs.Allocation{ID: source.New(), Job: job, Group: job.Groups[n%2].Name, CreateIndex: index, ModifyIndex: index})
		case n == 0:
			list = slices.Delete(list, at, at+1)
		default:
			if list[at].ModifyIndex = index; n == 1 {
				list[at].Job = job
			}
		}
		if random.IntN(3) > 0 {
			continue
		}
		whole, ok := sent(t, list, 0).Apply(nil)
		must.True(t, ok)
		if got, ok := sent(t, list, have).Apply(had); ok {
			must.Eq(t, whole, got)
			patched++
		}
		had, have = whole, index
	}
	must.Greater(t, 300, patched)
}

func TestAReportResendsNoJob(t *testing.T) {
	job := &structs.Job{Groups: []*structs.Group{{Name: "a"}, {Name: "b"}}, JobRevision: structs.JobRevision{ModifyIndex: 1}}
	list := []*structs.Allocation{
		{ID: "x", Job: job, Group: "b", CreateIndex: 2, ModifyIndex: 2}, {ID: "y", Job: job, Group: "b", CreateIndex: 2, ModifyIndex: 3},
	}
	must.Eq(t, []*structs.Job{job.Only("b")}, sent(t, list, 0).Jobs)
	changes := sent(t, list, 2)
	must.SliceEmpty(t, changes.Jobs)
	must.SliceLen(t, 1, changes.Changed)
}
