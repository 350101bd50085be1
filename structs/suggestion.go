package structs

import "slices"

// Suggestion is some changes that, made together, let the scheduler place all that a
// job asks of it. It has been tried, on the cluster as it was.
type Suggestion struct {
	Text    string   // for people
	Changes []Change // all of which must be made
	// Rivals counts the waiting jobs that may be offered what it frees first. The trial left them out.
	Rivals int
}

// Change is one step of a [Suggestion]. Its kind says which fields it has.
type Change struct {
	Kind       ChangeKind // what to change
	Group      string     // its name
	Task       string     // its name
	Name       string     // of whatever else Kind is about
	Value      int        // the new amount
	Constraint Constraint // for ChangeDropConstraint
	Quota      Quota      // for ChangeQuota
}

// ChangeKind is a kind of [Change].
type ChangeKind string

// The changes to the job, which [Suggestion.Apply] makes.
const (
	ChangeCPU            ChangeKind = "cpu"             // of the Task, to Value
	ChangeMemory         ChangeKind = "memory"          // of the Task, to Value
	ChangeCores          ChangeKind = "cores"           // of the Task, to Value
	ChangeCustom         ChangeKind = "custom"          // the Task's amount of Name, to Value
	ChangeDisk           ChangeKind = "disk"            // of the Group, to Value
	ChangeCount          ChangeKind = "count"           // of the Group, to Value
	ChangeDropConstraint ChangeKind = "drop-constraint" // from the job, the Group and its tasks
	ChangeDynamicPort    ChangeKind = "dynamic-port"    // the Group's port Name ceases to be static
	ChangeAddDatacenter  ChangeKind = "add-datacenter"  // Name
	ChangeNodePool       ChangeKind = "node-pool"       // to Name
	ChangeDropDependency ChangeKind = "drop-dependency" // on the job Name
	ChangeRun            ChangeKind = "run"             // submit it again, and not stopped
)

// The changes to anything else.
const (
	ChangeAddNodes         ChangeKind = "add-nodes"          // Value of them, like the one whose ID is Name; see [NodeSpec.Twin]
	ChangeEligible         ChangeKind = "eligible"           // the node whose ID is Name, with its drain canceled if it has one
	ChangeEndWindow        ChangeKind = "end-window"         // Name
	ChangeQuota            ChangeKind = "quota"              // of the job's namespace, to Quota
	ChangeMaxConcurrent    ChangeKind = "max-concurrent"     // of the parent job Name, to Value
	ChangeRevert           ChangeKind = "revert"             // the job, to version Value
	ChangePromote          ChangeKind = "promote"            // the deployment Name
	ChangeResumeDeployment ChangeKind = "resume-deployment"  // the deployment Name
	ChangeResumeEvals      ChangeKind = "resume-evaluations" // clear [SchedulerConfig.PauseEvals]
	ChangeRetry            ChangeKind = "retry"              // evaluate the job, and reschedule what has failed
	ChangeEvaluate         ChangeKind = "evaluate"           // the job
)

var groupEdits = map[ChangeKind]func(Change, *Job, *Group){
	ChangeDisk:  func(c Change, _ *Job, g *Group) { g.Disk.SizeMB = c.Value },
	ChangeCount: func(c Change, _ *Job, g *Group) { g.Count = c.Value },
	ChangeDynamicPort: func(c Change, _ *Job, g *Group) {
		if i := slices.IndexFunc(g.Network.Ports, func(p Port) bool { return p.Label == c.Name }); i >= 0 {
			g.Network.Ports[i].Static, g.Network.Ports[i].IgnoreCollision = 0, false
		}
	},
	ChangeDropConstraint: func(c Change, j *Job, g *Group) {
		same := func(other Constraint) bool { return other == c.Constraint }
		j.Constraints, g.Constraints = slices.DeleteFunc(j.Constraints, same), slices.DeleteFunc(g.Constraints, same)
		for _, t := range g.Tasks {
			t.Constraints = slices.DeleteFunc(t.Constraints, same)
		}
	},
}

var taskEdits = map[ChangeKind]func(Change, *Resources){
	ChangeCPU:    func(c Change, r *Resources) { r.CPU = c.Value },
	ChangeMemory: func(c Change, r *Resources) { r.MemoryMB = c.Value },
	ChangeCores:  func(c Change, r *Resources) { r.Cores = c.Value },
	ChangeCustom: func(c Change, r *Resources) {
		if _, asked := r.Custom[c.Name]; asked {
			r.Custom[c.Name] = c.Value
		}
	},
}

var jobEdits = map[ChangeKind]func(Change, *Job){
	ChangeAddDatacenter: func(c Change, j *Job) { j.Datacenters = append(j.Datacenters, c.Name) },
	ChangeNodePool:      func(c Change, j *Job) { j.NodePool = c.Name },
	ChangeRun:           func(_ Change, j *Job) { j.Stop = false },
	ChangeDropDependency: func(c Change, j *Job) {
		j.DependsOn = slices.DeleteFunc(j.DependsOn, func(d Dependency) bool { return d.Job == c.Name })
	},
}

// editsJob reports whether the change is one that [Suggestion.Apply] makes.
func (c Change) editsJob() bool {
	return jobEdits[c.Kind] != nil || groupEdits[c.Kind] != nil || taskEdits[c.Kind] != nil
}

// EditsJob reports whether any of the changes is to the job, which must then be submitted.
func (s Suggestion) EditsJob() bool { return slices.ContainsFunc(s.Changes, Change.editsJob) }

// Apply returns a copy of a job, with its defaults and those of the changes that are
// to it. The error is of kind [ErrInvalid] if the job lacks a group or task that they name.
func (s Suggestion) Apply(job *Job) (*Job, error) {
	job = job.Copy()
	job.SetDefaults()
	for _, c := range s.Changes {
		switch group := job.Group(c.Group); {
		case !c.editsJob():
		case jobEdits[c.Kind] != nil:
			jobEdits[c.Kind](c, job)
		case group == nil:
			return nil, ErrInvalid.Withf("job %q has no group %q", job.ID, c.Group)
		case groupEdits[c.Kind] != nil:
			groupEdits[c.Kind](c, job, group)
		case group.Task(c.Task) == nil:
			return nil, ErrInvalid.Withf("group %q has no task %q", c.Group, c.Task)
		default:
			taskEdits[c.Kind](c, &group.Task(c.Task).Resources)
		}
	}
	return job.Copy(), nil // which makes nil of the lists that are now empty
}
