package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

type alloc = structs.Allocation

// group is the records of one group in one state.
type group struct {
	state      *state.Snapshot
	key        structs.JobKey
	name       string
	job        *structs.Job        // nil if it was purged
	spec       *structs.Group      // nil if the job is stopped, is a parent or no longer has the group
	deployment *structs.Deployment // of the job's version, if the group's updates go through one
	allocs     []*alloc            // oldest first
}

func groupOf(s *state.Snapshot, key structs.JobKey, name string) group {
	g := group{state: s, key: key, name: name, job: s.Job(key)}
	g.allocs = where(s.JobAllocations(key), func(a *alloc) bool { return a.Group == name })
	if g.job != nil && !g.job.Stop && !g.job.IsParent() {
		g.spec = g.job.Group(name)
	}
	if d := s.LatestDeployment(key); d != nil && g.maxParallel() > 0 && d.JobIndex == g.job.ModifyIndex {
		g.deployment = d
	}
	return g
}

// groupsOf returns the groups that a job or its allocations name.
func groupsOf(s *state.Snapshot, key structs.JobKey) (groups []group) {
	var names []string
	if job := s.Job(key); job != nil {
		for _, spec := range job.Groups {
			names = append(names, spec.Name)
		}
	}
	for _, a := range s.JobAllocations(key) {
		names = append(names, a.Group)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		groups = append(groups, groupOf(s, key, name))
	}
	return groups
}

func (g group) String() string { return g.key.ID + "." + g.name }

func (g group) rolloutKey() rolloutKey { return rolloutKey{g.job.ModifyIndex, g.name} }

func (g group) wanted() bool { return g.spec != nil && g.spec.Count > 0 }

func (g group) queued() int {
	if !g.wanted() {
		return 0
	}
	return g.state.Queued(g.key)[g.name]
}

func (g group) maxParallel() int {
	if g.spec == nil || g.spec.Update == nil {
		return 0
	}
	return g.spec.Update.MaxParallel
}

func (g group) part() *structs.DeploymentGroup { return g.deployment.Group(g.name) }

func (g group) is(status structs.DeploymentStatus) bool {
	return g.deployment != nil && g.deployment.Status == status
}

func (g group) unpromoted() bool {
	return g.part().Unpromoted() && (g.deployment.Active() || g.is(structs.DeploymentFailed))
}

// frozen reports whether the older versions are to be left as they are.
func (g group) frozen() bool {
	return g.unpromoted() || g.is(structs.DeploymentPaused) || g.is(structs.DeploymentFailed)
}

// canaries returns how many should run.
func (g group) canaries() int {
	if g.unpromoted() && g.deployment.Active() {
		return g.part().DesiredCanaries
	}
	return 0
}

// owns reports whether an allocation was placed since its job was last stopped or purged.
func (g group) owns(a *alloc) bool {
	return g.spec != nil && a.Job.CreateIndex == g.job.CreateIndex && a.Job.Version >= g.job.StartVersion
}

func (g group) current(a *alloc) bool { return g.job != nil && a.Job.ModifyIndex == g.job.ModifyIndex }

// matters reports whether the job has a place for an allocation. It has none for
// the canaries of a rollout that is over, nor for what another batch version finished.
func (g group) matters(a *alloc) bool {
	switch {
	case !g.owns(a):
		return false
	case a.Canary && !g.job.Type.PerNode():
		return g.current(a) && g.canaries() > 0
	}
	return g.job.Type != structs.JobTypeBatch || g.current(a) || a.Live()
}

// versions returns those that a placement may run: the job's, and while that
// is frozen, those of the allocations that have no successor.
func (g group) versions() []*structs.Job {
	versions := []*structs.Job{g.job}
	for _, a := range g.allocs {
		if g.frozen() && g.owns(a) && a.Next == "" {
			versions = append(versions, cmp.Or(g.fellBackTo(a), a.Job))
		}
	}
	return versions
}

// counts returns the least and the most allocations that the group should
// have, canaries aside. Until it is promoted, a version's count has no effect.
func (g group) counts() (least, most int) {
	least, most = g.spec.Count, g.spec.Count
	for _, a := range g.allocs {
		if g.unpromoted() && g.owns(a) {
			count := a.Job.Group(g.name).Count
			least, most = min(least, count), max(most, count)
		}
	}
	return least, most
}

func (g group) find(id string) *alloc { return g.state.Allocation(id) }

// slot is what no two allocations may share.
type slot struct {
	index  int
	node   string
	canary bool
}

func slotOf(a *alloc) slot {
	if a.Job.Type.PerNode() {
		return slot{node: a.NodeID}
	}
	return slot{index: a.Index, canary: a.Canary}
}

// rivals returns the others that have an allocation's slot, or once had it.
func (g group) rivals(a *alloc) []*alloc {
	return where(g.allocs, func(other *alloc) bool { return other.ID != a.ID && slotOf(other) == slotOf(a) })
}

// holds reports whether an allocation is live, and has been given neither a stand-in nor a replacement.
func holds(a *alloc) bool {
	return a.Live() && !outgoing(a) && (a.Next == "" || a.UnknownTime.IsZero())
}

// failedInPlace reports whether an allocation has failed, and has been neither stopped nor replaced.
func failedInPlace(a *alloc) bool {
	return a.Client == structs.ClientFailed && a.Desired == structs.DesiredRun && a.Next == ""
}

func succeeded(a *alloc) bool {
	return a.Job.Type.RunsOnce() && a.Client == structs.ClientComplete && a.Desired == structs.DesiredRun
}

func describe(a *alloc) string {
	return fmt.Sprintf("%s v%d on %s", a.Name(), a.Job.Version, a.NodeName)
}

func where[T any](list []T, chosen func(T) bool) (kept []T) {
	for _, item := range list {
		if chosen(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func count[T any](list []T, chosen func(T) bool) int { return len(where(list, chosen)) }

func some[T any](list []T, chosen func(T) bool) bool { return slices.ContainsFunc(list, chosen) }
