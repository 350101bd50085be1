package explain

import (
	"fmt"

	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// change words a change to a job as it now is.
func (c *Case) change(ch structs.Change) string {
	switch ch.Kind {
	case structs.ChangeCPU, structs.ChangeMemory, structs.ChangeCores, structs.ChangeCustom, structs.ChangeDisk, structs.ChangeCount:
		return lowering(c.Input.Job, ch)
	case structs.ChangeDropConstraint:
		return "drop the constraint " + rule(ch.Constraint)
	case structs.ChangeAddNodes:
		return fmt.Sprintf("add %s like %s", words.Count(ch.Value, "node"), c.State.Node(ch.Name).Name)
	case structs.ChangeEligible:
		node := c.State.Node(ch.Name)
		return pick(node.Draining(), "cancel the drain of "+node.Name, "make "+node.Name+" eligible")
	case structs.ChangeQuota:
		return "raise the quota to " + raised(c.State.Namespace(c.Input.Key.Namespace).Quota, ch.Quota)
	case structs.ChangeMaxConcurrent:
		return fmt.Sprintf("raise the max_concurrent of job %q to %d", ch.Name, ch.Value)
	case structs.ChangeRevert:
		return fmt.Sprintf("revert to version %d", ch.Value)
	case structs.ChangePromote, structs.ChangeResumeDeployment:
		return pick(ch.Kind == structs.ChangePromote, "promote", "resume") + " deployment " + words.ShortID(ch.Name)
	}
	if ch.Name != "" {
		return fmt.Sprintf(changePhrases[ch.Kind], ch.Name)
	}
	return changePhrases[ch.Kind]
}

var changePhrases = map[structs.ChangeKind]string{
	structs.ChangeDynamicPort:    "make the port %q dynamic",
	structs.ChangeAddDatacenter:  "add %q to the job's datacenters",
	structs.ChangeNodePool:       "use the node pool %q",
	structs.ChangeDropDependency: "drop the dependency on job %q",
	structs.ChangeEndWindow:      "end the maintenance window %q",
	structs.ChangeRun:            "run the job again",
	structs.ChangeResumeEvals:    "resume evaluations",
	structs.ChangeRetry:          "retry what has failed, with \"job eval -force-reschedule\"",
	structs.ChangeEvaluate:       "evaluate the job, with \"job eval\"",
}

func lowering(job *structs.Job, c structs.Change) string {
	what, owner := string(c.Kind), fmt.Sprintf("group %q", c.Group)
	if c.Kind == structs.ChangeCustom {
		what = fmt.Sprintf("%q", c.Name)
	}
	if c.Task != "" {
		owner = fmt.Sprintf("task %q", c.Task) + pick(len(job.Groups) > 1, " in "+owner, "")
	}
	unit := map[structs.ChangeKind]string{structs.ChangeCPU: " MHz", structs.ChangeMemory: " MB", structs.ChangeDisk: " MB"}[c.Kind]
	return fmt.Sprintf("lower the %s of %s from %d to %d%s", what, owner, amountIn(job, c), c.Value, unit)
}

func raised(from, to structs.Quota) string {
	var parts []string
	for _, dim := range quotaDimensions {
		if limit := *dim.limit(&to); limit != nil && *limit != **dim.limit(&from) {
			parts = append(parts, fmt.Sprint(*limit, dim.unit))
		}
	}
	return list(parts)
}
