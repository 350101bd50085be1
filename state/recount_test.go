package state_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func TestCountsEqualARecount(t *testing.T) {
	eachSeed(t, func(t *testing.T, a *author) {
		for range 60 {
			a.improvise(1 + a.random.IntN(10))
			checkRecount(t, a.Snapshot())
		}
	})
}

func TestSnapshotsNeverChange(t *testing.T) {
	eachSeed(t, func(t *testing.T, a *author) {
		var snapshots []*state.Snapshot
		var bytes [][]byte
		var readers sync.WaitGroup
		for range 15 {
			a.improvise(20)
			s := a.Snapshot()
			snapshots, bytes = append(snapshots, s), append(bytes, saved(t, s))
			readers.Go(func() { s.JobSummary(key("a")); s.NodeAllocations("n1") }) // for the race detector

			// A fork that is thrown away, as after a failed commit, leaves no mark on its sibling.
			fork := newAuthor(a.random.Uint64())
			fork.Writer = state.NewWriter(s)
			a.improvise(5)
			fork.improvise(10)
		}
		readers.Wait()
		for i, s := range snapshots {
			must.True(t, slices.Equal(bytes[i], saved(t, s)), must.Sprintf("snapshot %d changed", i))
			checkRecount(t, s)
		}
	})
}

// checkRecount compares all that the state counts or indexes with a scan of its records.
func checkRecount(t *testing.T, s *state.Snapshot) {
	t.Helper()
	checkCatalog(t, s)
	byJob, byNode := map[string][]*structs.Allocation{}, map[string][]*structs.Allocation{}
	for _, alloc := range s.Allocations("", 0) {
		must.EqOp(t, alloc, s.Allocation(alloc.ID))
		byJob[alloc.Job.ID], byNode[alloc.NodeID] = append(byJob[alloc.Job.ID], alloc), append(byNode[alloc.NodeID], alloc)
	}
	for _, d := range s.Deployments("", 0) {
		var live, available int
		for _, alloc := range byJob[d.Job.ID] {
			if alloc.DeploymentID == d.ID && alloc.Next == "" && alloc.Live() {
				if live++; alloc.Available() {
					available++
				}
			}
		}
		must.True(t, !d.Active() || d.Groups[0].Live == live && d.Groups[0].Available == available)
	}
	evals, open := map[string][]*structs.Evaluation{}, map[string][]*structs.Evaluation{}
	for _, eval := range s.Evaluations("", 0) {
		must.EqOp(t, eval, s.Evaluation(eval.ID))
		if evals[eval.Job.ID] = append(evals[eval.Job.ID], eval); eval.Open() {
			open[eval.Job.ID] = append(open[eval.Job.ID], eval)
		}
	}
	for _, id := range jobIDs {
		must.SliceEqOp(t, byJob[id], s.JobAllocations(key(id)))
		must.SliceEqOp(t, evals[id], s.JobEvaluations(key(id)))
		must.SliceEqOp(t, open[id], s.OpenEvaluations(key(id)))
		checkSummary(t, s, key(id), byJob[id], len(open[id]) > 0)
	}
	for _, id := range nodeIDs {
		must.SliceEqOp(t, byNode[id], s.NodeAllocations(id))
		var want structs.Usage
		for _, alloc := range byNode[id] {
			if !alloc.Finished() {
				want = want.With(alloc.Size, alloc.Claims)
			}
		}
		_, got := s.NodeUsage(id)
		must.EqOp(t, fmt.Sprint(want), fmt.Sprint(got))
	}
}

func checkSummary(t *testing.T, s *state.Snapshot, key structs.JobKey, allocs []*structs.Allocation, owed bool) {
	t.Helper()
	job := s.Job(key)
	own := slices.DeleteFunc(slices.Clone(allocs), func(alloc *structs.Allocation) bool {
		purged := job == nil || job.CreateIndex != alloc.Job.CreateIndex
		must.False(t, purged && alloc.Finished(), must.Sprint("a purged job has left a finished allocation"))
		return purged
	})
	if job == nil {
		must.Nil(t, s.JobSummary(key))
		return
	}
	status := structs.JobDead
	if slices.ContainsFunc(own, (*structs.Allocation).Live) || job.Type == structs.JobTypeSystem && !job.Stop {
		status = structs.JobRunning
	} else if owed && !job.Stop {
		status = structs.JobPending
	}
	groups := map[string]structs.GroupSummary{}
	for _, group := range job.Groups {
		groups[group.Name] = structs.GroupSummary{Queued: s.Queued(key)[group.Name]}
	}
	for _, alloc := range own {
		g := groups[alloc.Group]
		*map[structs.ClientStatus]*int{
			structs.ClientPending: &g.Starting, structs.ClientRunning: &g.Running, structs.ClientComplete: &g.Complete,
			structs.ClientFailed: &g.Failed, structs.ClientLost: &g.Lost, structs.ClientUnknown: &g.Unknown,
		}[alloc.Client]++
		groups[alloc.Group] = g
	}
	must.EqOp(t, status, s.JobStatus(key))
	must.EqOp(t, status, s.JobSummary(key).Status)
	must.Eq(t, groups, s.JobSummary(key).Groups)
}
