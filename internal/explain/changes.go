package explain

import (
	"slices"

	"github.com/drover-sched/drover/structs"
)

// changes is a candidate for a suggestion: things to do together. Nil means that there is nothing to suggest.
type changes []structs.Change

func (cs changes) has(kind structs.ChangeKind) bool {
	return slices.ContainsFunc(cs, func(c structs.Change) bool { return c.Kind == kind })
}

func (cs changes) editJob() bool { return structs.Suggestion{Changes: cs}.EditsJob() }

// with returns a copy with some more, each in place of any that sets the same thing. If the
// result edits the job, it drops what acts on the current version, as a new one supersedes that.
func (cs changes) with(more ...structs.Change) changes {
	all := slices.Clone(cs)
	for _, c := range more {
		i := slices.IndexFunc(all, func(old structs.Change) bool {
			old.Value, old.Quota = c.Value, c.Quota
			return old == c
		})
		if i >= 0 {
			all[i] = c
		} else {
			all = append(all, c)
		}
	}
	if !all.editJob() {
		return all
	}
	return slices.DeleteFunc(all, func(c structs.Change) bool {
		return c.Kind == structs.ChangePromote || c.Kind == structs.ChangeResumeDeployment || c.Kind == structs.ChangeRevert || c.Kind == structs.ChangeEvaluate
	})
}

func (cs changes) onlyIf(wanted bool) changes {
	if !wanted {
		return nil
	}
	return cs
}

// amountIn returns what a change's Value takes the place of, or -1 if it is not an amount that can be varied.
func amountIn(job *structs.Job, c structs.Change) int {
	group := job.Group(c.Group)
	switch {
	case c.Kind == structs.ChangeAddNodes:
		return 0
	case group == nil:
		return -1
	case c.Kind == structs.ChangeCount:
		return group.Count
	case c.Kind == structs.ChangeDisk:
		return group.Disk.SizeMB
	case group.Task(c.Task) == nil:
		return -1
	}
	r := group.Task(c.Task).Resources
	return map[structs.ChangeKind]int{
		structs.ChangeCPU: r.CPU, structs.ChangeMemory: r.MemoryMB, structs.ChangeCores: r.Cores, structs.ChangeCustom: r.Custom[c.Name],
	}[c.Kind]
}
