package dependency

import (
	"slices"
	"strings"

	"github.com/drover-sched/drover/structs"
)

// Graph is which jobs depend on which, leaving out those that are stopped. The zero value is empty.
type Graph struct {
	needs      map[structs.JobKey][]structs.Dependency
	dependents map[structs.JobKey]int  // how many edges lead to each job
	parents    map[structs.JobKey]bool // the periodic and parameterized jobs in needs
	inherited  map[structs.JobKey]int  // how many edges lead to each job from those
}

// Set takes note of a job's current version, which is nil if it was purged.
func (g *Graph) Set(key structs.JobKey, job *structs.Job) {
	for _, d := range g.needs[key] {
		countDown(g.dependents, beside(key, d.Job))
		if g.parents[key] {
			countDown(g.inherited, beside(key, d.Job))
		}
	}
	delete(g.needs, key)
	delete(g.parents, key)
	if job == nil || job.Stop || len(job.DependsOn) == 0 {
		return
	}
	if g.needs == nil {
		g.needs, g.dependents = map[structs.JobKey][]structs.Dependency{}, map[structs.JobKey]int{}
		g.parents, g.inherited = map[structs.JobKey]bool{}, map[structs.JobKey]int{}
	}
	g.needs[key] = job.DependsOn
	for _, d := range job.DependsOn {
		g.dependents[beside(key, d.Job)]++
		if job.IsParent() {
			g.parents[key] = true
			g.inherited[beside(key, d.Job)]++
		}
	}
}

func countDown(counts map[structs.JobKey]int, key structs.JobKey) {
	if counts[key]--; counts[key] == 0 {
		delete(counts, key)
	}
}

// Inherited reports whether children that are yet to be made will depend on a job.
func (g *Graph) Inherited(key structs.JobKey) bool { return g.inherited[key] > 0 }

// beside returns the key of a job in another's namespace.
func beside(key structs.JobKey, id string) structs.JobKey {
	return structs.JobKey{Namespace: key.Namespace, ID: id}
}

// CheckCycle refuses a version of a job that would wait, through others, for itself.
func (g *Graph) CheckCycle(job *structs.Job) error {
	if !g.mayCloseCycle(job) {
		return nil
	}
	cameFrom := map[string]string{}
	for todo := []string{job.ID}; len(todo) > 0; todo = todo[1:] {
		needs := g.needs[beside(job.Key(), todo[0])]
		if todo[0] == job.ID {
			needs = job.DependsOn
		}
		for _, d := range needs {
			if _, seen := cameFrom[d.Job]; seen {
				continue
			}
			if cameFrom[d.Job] = todo[0]; d.Job == job.ID {
				return structs.ErrInvalid.Withf("depends_on: the jobs would wait for each other, in the cycle %s", cycle(cameFrom, job.ID))
			}
			todo = append(todo, d.Job)
		}
	}
	return nil
}

// mayCloseCycle spares most jobs the search, which would make a long pipeline cost
// the square of its length. A cycle needs a new edge from the job, and an edge to it.
func (g *Graph) mayCloseCycle(job *structs.Job) bool {
	known, awaited := g.needs[job.Key()], g.dependents[job.Key()] > 0
	return !job.Stop && slices.ContainsFunc(job.DependsOn, func(d structs.Dependency) bool {
		return d.Job == job.ID || awaited && !slices.Contains(known, d)
	})
}

func cycle(cameFrom map[string]string, start string) string {
	path := []string{start}
	for id := cameFrom[start]; id != start; id = cameFrom[id] {
		path = append(path, id)
	}
	path = append(path, start)
	slices.Reverse(path)
	return strings.Join(path, " -> ")
}
