package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/periodic"
	"github.com/drover-sched/drover/structs"
)

// Submission is a job that is valid in itself. Making one is most of the cost
// of a submission, and needs no engine.
type Submission struct {
	job      *structs.Job
	options  structs.SubmitOptions
	warnings []structs.Problem
}

// NewSubmission copies a job, fills in its defaults and validates it.
func NewSubmission(job *structs.Job, options structs.SubmitOptions) (*Submission, error) {
	if job == nil {
		return nil, structs.ErrInvalid.Withf("Job: missing")
	}
	job = job.Copy()
	job.SetDefaults()
	if err := cmp.Or(job.Validate(), checkEvalPriority(options.EvalPriority)); err != nil {
		return nil, err
	}
	s := &Submission{job: job, options: options, warnings: job.Warnings()}
	if p := job.Periodic; p != nil && !p.Disabled && periodic.Next(p, time.Unix(0, 0)).IsZero() {
		return nil, structs.ErrInvalid.Withf("periodic > crons: no date matches %q, so the job would never launch", p.Crons)
	}
	if options.Source != nil {
		s.keepSource(*options.Source)
	}
	return s, nil
}

// maxSourceBytes bounds the text that is kept with each version of a job.
const maxSourceBytes = 1 << 20

func (s *Submission) keepSource(source structs.JobSource) {
	size := len(source.Text) + len(source.Format) + len(source.VariableFiles)
	for name, value := range source.VariableFlags {
		size += len(name) + len(value)
	}
	source.VariableFlags, s.options.Source = maps.Clone(source.VariableFlags), &source
	if size > maxSourceBytes {
		s.options.Source = nil
		s.warnings = append(s.warnings, structs.Problem{Message: "the job's source text is over 1 MiB, and is not kept"})
	}
}

func checkEvalPriority(priority int) error {
	if priority < 0 || priority > 100 {
		return structs.ErrInvalid.Withf("EvalPriority: %d is not between 1 and 100", priority)
	}
	return nil
}

// admit checks a submission against the state. It returns the version that
// would be current: a new one, or the one there is if nothing has changed.
func (e *Engine) admit(s *Submission) (job *structs.Job, warnings []structs.Problem, err error) {
	job, current := s.job, e.state.Job(s.job.Key())
	if err := cmp.Or(e.checkNeeds(job), checkModifyIndex(current, s.options.IfModifyIndex)); err != nil {
		return nil, nil, err
	}
	warnings = append(slices.Clip(s.warnings), e.burstWarning(job)...)
	if current == nil {
		return e.nextVersion(nil, job), warnings, nil
	}
	if kindOf(job) != kindOf(current) {
		return nil, nil, structs.ErrConflict.Withf(
			"job %q is a %s job, and cannot become a %s job: purge it first, or use another ID", job.ID, kindOf(current), kindOf(job))
	}
	if s.options.PreserveCounts || s.options.PreserveResources {
		job = preserved(job, current, s.options)
		if err := job.Validate(); err != nil {
			return nil, nil, err
		}
	}
	if job.SameSpec(current) {
		return current, warnings, nil
	}
	return e.nextVersion(current, job), warnings, nil
}

// kindOf names what a job must stay from one version to the next.
func kindOf(job *structs.Job) string {
	switch {
	case job.Parameterized != nil:
		return "parameterized " + string(job.Type)
	case job.Periodic != nil:
		return "periodic " + string(job.Type)
	}
	return string(job.Type)
}

// checkNeeds refuses a version that the cluster, as it now is, could never run.
func (e *Engine) checkNeeds(job *structs.Job) error {
	return cmp.Or(e.checkPlace(job), e.dependencies.CheckCycle(job))
}

// checkPlace checks that the region, namespace and pool that a job names exist.
func (e *Engine) checkPlace(job *structs.Job) error {
	switch {
	case job.Region != e.config.Region && job.Region != "global":
		return structs.ErrInvalid.Withf("region: the job asks for %q, and this cluster is %q", job.Region, e.config.Region)
	case e.state.Namespace(job.Namespace) == nil:
		return structs.ErrInvalid.Withf("namespace: %q does not exist; create it first", job.Namespace)
	case e.state.NodePool(job.NodePool) == nil:
		return structs.ErrInvalid.Withf("node_pool: %q does not exist; create it, or register a node in it", job.NodePool)
	}
	return nil
}

// checkModifyIndex words its refusals as Nomad's CLI expects them.
func checkModifyIndex(current *structs.Job, expected *uint64) error {
	var cause string
	switch {
	case expected == nil, current == nil && *expected == 0, current != nil && current.ModifyIndex == *expected:
		return nil
	case current == nil:
		cause = "job does not exist"
	case *expected == 0:
		cause = "job already exists"
	default:
		return structs.ErrConflict.Withf("Enforcing job modify index %d: job exists with conflicting job modify index: %d",
			*expected, current.ModifyIndex)
	}
	return structs.ErrConflict.Withf("Enforcing job modify index %d: %s", *expected, cause)
}

func (e *Engine) burstWarning(job *structs.Job) []structs.Problem {
	bursts := func(group *structs.Group) bool {
		return slices.ContainsFunc(group.Tasks, func(t *structs.Task) bool { return t.Resources.MemoryMaxMB != 0 })
	}
	if !slices.ContainsFunc(job.Groups, bursts) || e.state.SchedulerConfig().In(e.state.NodePool(job.NodePool)).MemoryOversubscription {
		return nil
	}
	return []structs.Problem{{Message: "memory_max has no effect, since memory oversubscription is off in the scheduler configuration"}}
}

func preserved(job, current *structs.Job, options structs.SubmitOptions) *structs.Job {
	job = job.Copy()
	for _, group := range job.Groups {
		was := current.Group(group.Name)
		if was == nil {
			continue
		}
		if options.PreserveCounts {
			group.Count = was.Count
		}
		for _, task := range group.Tasks {
			if old := was.Task(task.Name); old != nil && options.PreserveResources {
				task.Resources = old.Resources
			}
		}
	}
	return job
}
