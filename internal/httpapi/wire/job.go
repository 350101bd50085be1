package wire

import (
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/internal/outcome"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// FromJob returns a version of a job, with its present status and stability.
func FromJob(st *state.Snapshot, job *structs.Job) *apijob.Job {
	out := apijob.FromJob(job)
	*out.Status = string(structs.JobDead)
	if current := st.Job(job.Key()); current != nil && current.CreateIndex == job.CreateIndex {
		*out.Status = string(st.JobStatus(job.Key()))
		*out.Stable = slices.ContainsFunc(st.JobHistory(job.Key()), func(v structs.JobVersion) bool {
			return v.Stable && v.Job.Version == job.Version
		})
	}
	if origin := job.Origin; origin != nil {
		*out.ParentID, out.Dispatched, out.Payload = origin.ParentID, origin.Dispatched, origin.Payload
		out.DispatchIdempotencyToken = new(origin.IdempotencyToken)
	}
	return out
}

// JobVersions is Nomad's list of a job's versions, each as [apijob.Job.ForJSON] gives it.
type JobVersions struct {
	Versions []any
	Diffs    []*api.JobDiff
	api.QueryMeta
}

// JobStub is a job in a list.
type JobStub struct {
	api.JobListStub
	NodePool string
	Outcome  outcome.Outcome // drover's own
}

// FromJobStub returns a job as it is listed.
func FromJobStub(st *state.Snapshot, job *structs.Job, withMeta bool) *JobStub {
	summary := FromSummary(st, job)
	out := &JobStub{NodePool: job.NodePool, Outcome: outcome.Of(&st.View, job), JobListStub: api.JobListStub{
		ID: job.ID, ParentID: convert.OrZero(job.Origin).ParentID, Name: job.Name, Namespace: job.Namespace, Datacenters: job.Datacenters,
		Type: string(job.Type), Priority: job.Priority, Stop: job.Stop,
		Periodic: job.Periodic != nil, ParameterizedJob: job.Parameterized != nil,
		Status: string(st.JobStatus(job.Key())), JobSummary: summary, SubmitTime: fromTime(job.SubmitTime),
		CreateIndex: job.CreateIndex, ModifyIndex: summary.ModifyIndex, JobModifyIndex: job.ModifyIndex,
	}}
	if withMeta {
		out.Meta = job.Meta
	}
	return out
}

// FromSummary returns the counts of a job that exists.
func FromSummary(st *state.Snapshot, job *structs.Job) *api.JobSummary {
	s, children := st.JobSummary(job.Key()), structs.ChildCounts{}
	if job.IsParent() {
		children = st.ChildCounts(job.Key())
	}
	return &api.JobSummary{
		JobID: s.Job.ID, Namespace: s.Job.Namespace,
		Children:    &api.JobChildrenSummary{Pending: int64(children.Pending), Running: int64(children.Running), Dead: int64(children.Dead)},
		CreateIndex: s.CreateIndex, ModifyIndex: s.ModifyIndex,
		Summary: convert.Values(s.Groups, func(g structs.GroupSummary) api.TaskGroupSummary {
			return api.TaskGroupSummary{
				Queued: g.Queued, Starting: g.Starting, Running: g.Running,
				Complete: g.Complete, Failed: g.Failed, Lost: g.Lost, Unknown: g.Unknown,
			}
		}),
	}
}

// FromSource returns the text that a job was read from.
func FromSource(s *structs.JobSource) *api.JobSubmission {
	return &api.JobSubmission{Source: s.Text, Format: s.Format, VariableFlags: s.VariableFlags, Variables: s.VariableFiles}
}

// ToSubmitOptions returns all that a registration holds besides its job.
func ToSubmitOptions(req *api.JobRegisterRequest) structs.SubmitOptions {
	options := structs.SubmitOptions{
		PreserveCounts: req.PreserveCounts, PreserveResources: req.PreserveResources, EvalPriority: req.EvalPriority,
	}
	if req.EnforceIndex {
		options.IfModifyIndex = &req.JobModifyIndex
	}
	if s := req.Submission; s != nil && s.Source != "" {
		options.Source = &structs.JobSource{Text: s.Source, Format: s.Format, VariableFlags: s.VariableFlags, VariableFiles: s.Variables}
	}
	return options
}

// FromScale compares each group's count with its live allocations.
func FromScale(job *structs.Job, allocs []*structs.Allocation) *api.JobScaleStatusResponse {
	groups := make(map[string]api.TaskGroupScaleStatus, len(job.Groups))
	for _, group := range job.Groups {
		groups[group.Name] = api.TaskGroupScaleStatus{Desired: group.Count}
	}
	for _, alloc := range allocs {
		if group, wanted := groups[alloc.Group]; wanted && alloc.Live() && alloc.Job.CreateIndex == job.CreateIndex {
			groups[alloc.Group] = countedIn(group, alloc)
		}
	}
	return &api.JobScaleStatusResponse{
		JobID: job.ID, Namespace: job.Namespace, JobStopped: job.Stop, TaskGroups: groups,
		JobCreateIndex: job.CreateIndex, JobModifyIndex: job.ModifyIndex,
	}
}

func countedIn(group api.TaskGroupScaleStatus, alloc *structs.Allocation) api.TaskGroupScaleStatus {
	group.Placed++
	if alloc.Client == structs.ClientRunning {
		group.Running++
	}
	switch alloc.Health {
	case structs.Healthy:
		group.Healthy++
	case structs.Unhealthy:
		group.Unhealthy++
	default:
	}
	return group
}

// ToScaleRequest refuses a request that sets no count: Nomad would keep it as an event.
func ToScaleRequest(job structs.JobKey, req *api.ScalingRequest) (structs.ScaleRequest, error) {
	out := structs.ScaleRequest{Job: job, Group: req.Target["Group"], Count: int(convert.OrZero(req.Count))}
	if req.JobModifyIndex != 0 {
		out.IfModifyIndex = &req.JobModifyIndex
	}
	switch {
	case out.Group == "":
		return out, structs.ErrInvalid.Withf("Target.Group: missing; name the group to scale")
	case req.Count == nil:
		return out, structs.ErrInvalid.Withf("Count: missing; drover's scaling events are the job's versions, so a request must set a count")
	case req.Error:
		return out, structs.ErrInvalid.Withf("Error: a request that reports an error cannot set a count")
	}
	return out, nil
}
