package whatif

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Report is what some changes come to. Throughout, "before" is the cluster as it
// would be without them, so whatever differs is their doing.
type Report struct {
	Index   uint64        // of the state that it started from
	Changes []string      // what each came to
	Elapsed time.Duration // of virtual time
	Totals  Totals        // of Allocations and Unplaced

	Allocations []Fate      // the gravest first
	Unplaced    []Shortfall // those that the changes caused first
	Stalled     []string    // the rollouts and drains that the changes leave failed or stuck

	Cluster     Utilisation   // the load on all of it
	Pools       []Utilisation // in order of name
	Datacenters []Utilisation // likewise

	Notes []string // what was assumed, or could not be known
}

// Totals count allocations.
type Totals struct {
	Evicted, Stopped, Moved, Replaced, Updated, Started int // by [Outcome]

	UnplacedBefore, UnplacedAfter int // without the changes, and with them
	NewlyUnplaced                 int // the sum of what each group is further short
}

// Fits reports whether the changes leave no group further short, and nothing stalled.
func (r *Report) Fits() bool { return r.Totals.NewlyUnplaced == 0 && len(r.Stalled) == 0 }

func (r *Report) compare(base, before, after *state.Snapshot) {
	var anyway int
	if r.Allocations, anyway = without(fatesBetween(base, after), fatesBetween(base, before)); anyway > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("What would happen in that time without the changes is not listed: %s.", words.Count(anyway, "allocation")))
	}
	t := &r.Totals
	counts := map[Outcome]*int{Evicted: &t.Evicted, Stopped: &t.Stopped, Moved: &t.Moved, Replaced: &t.Replaced, Updated: &t.Updated, Started: &t.Started}
	for _, fate := range r.Allocations {
		*counts[fate.Outcome]++
	}
	r.Unplaced = shortfalls(base, before, after)
	for _, s := range r.Unplaced {
		t.UnplacedBefore, t.UnplacedAfter, t.NewlyUnplaced = t.UnplacedBefore+s.Before, t.UnplacedAfter+s.After, t.NewlyUnplaced+s.caused()
	}
	r.Stalled = slices.Concat(stalledRollouts(before, after), stalledDrains(before, after))
	r.Cluster, r.Pools, r.Datacenters = utilisation(before, after)
}

func stalledRollouts(before, after *state.Snapshot) (stalled []string) {
	stuck := func(d *structs.Deployment) bool { return d.Active() || d.Status == structs.DeploymentFailed }
	for job := range after.Jobs(structs.JobKey{}) {
		earlier := before.JobDeployments(job.Key())
		for _, d := range after.JobDeployments(job.Key()) {
			asBefore := func(e *structs.Deployment) bool {
				return stuck(e) && e.JobVersion == d.JobVersion || e.Active() && d.Active()
			}
			if stuck(d) && !slices.ContainsFunc(earlier, asBefore) {
				stalled = append(stalled, fmt.Sprintf("version %d of %s is not rolled out: %s", d.JobVersion, jobName(d.Job), progressOf(d)))
			}
		}
	}
	return stalled
}

func progressOf(d *structs.Deployment) string {
	if !d.Active() {
		return d.Description()
	}
	var available, wanted int
	for _, group := range d.Groups {
		available, wanted = available+group.Available, wanted+group.DesiredTotal
	}
	return fmt.Sprintf("it stops at %d of %d", available, wanted)
}

func stalledDrains(before, after *state.Snapshot) (stalled []string) {
	for node := range after.Nodes("") {
		if node.Draining() && !before.Node(node.ID).Draining() {
			left := slices.DeleteFunc(after.NodeAllocations(node.ID), (*structs.Allocation).Finished)
			stalled = append(stalled, fmt.Sprintf("the drain of %s has not ended: it holds %s", node.Name, words.Count(len(left), "allocation")))
		}
	}
	slices.Sort(stalled)
	return stalled
}

// pluginNotes warns of the signs that a cluster's servers have plug-ins which the run did not.
func pluginNotes(s *state.Snapshot, plugins []scheduler.Plugin) []string {
	unknown := map[string]bool{}
	for job := range s.Jobs(structs.JobKey{}) {
		for _, group := range job.Groups {
			for _, task := range group.Tasks {
				for resource := range task.Resources.Custom {
					unknown[resource] = unknown[resource] || !job.Stop
				}
			}
		}
	}
	for node := range s.Nodes("") {
		for resource := range node.Custom {
			delete(unknown, resource)
		}
	}
	for _, alloc := range s.Allocations("", 0) {
		if alloc.Claims != nil {
			for _, claim := range alloc.Claims.Custom {
				unknown[claim.Resource] = unknown[claim.Resource] || claim.IDs != nil
			}
		}
	}
	for _, plugin := range plugins {
		delete(unknown, plugin.Name)
	}
	if maps.DeleteFunc(unknown, func(_ string, wanted bool) bool { return !wanted }); len(unknown) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Jobs ask for resources that only a plug-in could hand out (%s). "+
		"The plug-ins of a program that embeds the server are not known here, so it may place them otherwise.", someOf(slices.Sorted(maps.Keys(unknown))))}
}
