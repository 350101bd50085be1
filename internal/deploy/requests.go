package deploy

import (
	"fmt"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// Unpromoted returns the groups that await promotion, in order.
func Unpromoted(d *structs.Deployment) (groups []string) {
	for _, g := range d.Groups {
		if g.Unpromoted() {
			groups = append(groups, g.Name)
		}
	}
	return groups
}

// Promotable returns some groups in order, or why they cannot all be promoted.
// None means all that await it.
func Promotable(d *structs.Deployment, groups []string) ([]string, error) {
	if len(groups) == 0 {
		if groups = Unpromoted(d); groups == nil {
			return nil, structs.ErrConflict.Withf("deployment %s has no canaries that await promotion", d.ID)
		}
	}
	for _, name := range groups {
		switch g := d.Group(name); {
		case g == nil:
			return nil, structs.ErrInvalid.Withf("Groups: deployment %s has no group %q", d.ID, name)
		case !g.Unpromoted():
			return nil, structs.ErrConflict.Withf("group %q has no canaries that await promotion", name)
		case !g.Satisfied():
			return nil, structs.ErrConflict.Withf("group %q cannot be promoted: %d of its %d canaries are healthy",
				name, g.Available, g.DesiredCanaries)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(groups))), nil
}

// Rollback returns the version that a job's failed current one reverts to, or
// nil, and the words that this adds to the outcome. check may refuse that version.
func Rollback(history []structs.JobVersion, check func(*structs.Job) error) (target *structs.Job, outcome string) {
	failed := history[0].Job
	i := slices.IndexFunc(history, func(v structs.JobVersion) bool {
		return v.Stable && !v.Job.Stop && (v.Job != failed || failed.Rollback)
	})
	if i < 0 {
		return nil, " - no stable job version to auto revert to"
	}
	stable := history[i].Job
	if stable.SameSpec(failed) { // It would fail the same way for ever.
		return nil, fmt.Sprintf(" - not rolling back to stable job version %d as current job has same specification", stable.Version)
	}
	if err := check(stable); err != nil {
		return nil, fmt.Sprintf(" - not rolling back to stable job version %d: %v", stable.Version, err)
	}
	return stable, fmt.Sprintf(" - rolling back to job version %d", stable.Version)
}
