package dependency

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

func jobNeeding(id string, needs ...string) *structs.Job {
	job := &structs.Job{ID: id}
	for _, other := range needs {
		job.DependsOn = append(job.DependsOn, structs.Dependency{Job: other})
	}
	return job
}

// reaches is the slow twin of the graph's search.
func reaches(jobs map[string]*structs.Job, from *structs.Job, id string) bool {
	return from != nil && !from.Stop && slices.ContainsFunc(from.DependsOn, func(d structs.Dependency) bool {
		return d.Job == id || reaches(jobs, jobs[d.Job], id)
	})
}

func TestTheGraphAgreesWithAPlainSearch(t *testing.T) {
	random, jobs, refused := rand.New(rand.NewPCG(1, 2)), map[string]*structs.Job{}, 0
	pick := func() string { return strconv.Itoa(random.IntN(8)) }
	var g Graph
	for range 2000 {
		job := jobNeeding(pick(), []string{pick(), pick()}[:random.IntN(3)]...)
		job.Stop = random.IntN(10) == 0
		cyclic := reaches(jobs, job, job.ID)
		must.EqOp(t, cyclic, g.CheckCycle(job) != nil)
		switch {
		case cyclic:
			refused++
		case random.IntN(10) == 0:
			g.Set(job.Key(), nil)
			delete(jobs, job.ID)
		default:
			g.Set(job.Key(), job)
			jobs[job.ID] = job
		}
	}
	must.Positive(t, refused)
}

func TestAPipelineIsSearchedOnlyForANewEdgeIntoIt(t *testing.T) {
	var g Graph
	for _, job := range []*structs.Job{jobNeeding("b", "a"), jobNeeding("c", "b")} {
		g.Set(job.Key(), job)
	}
	must.False(t, g.mayCloseCycle(jobNeeding("d", "c")))
	must.False(t, g.mayCloseCycle(jobNeeding("b", "a")))
	must.ErrorContains(t, g.CheckCycle(jobNeeding("a", "c")), "a -> c -> b -> a")
}
