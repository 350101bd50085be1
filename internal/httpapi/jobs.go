package httpapi

import (
	"cmp"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func listJobs(c *call) error { return serveJobs(c, nil) }

// jobs lists those that the caller may, and that keep chooses unless it is nil.
func (c *call) jobs(st *state.Snapshot, prefix string, keep func(*structs.Job) bool) listing[structs.JobKey, *structs.Job] {
	l, caller := byJobKey(st, c.namespace(), prefix), c.caller()
	l.keep = func(job *structs.Job) bool {
		return caller.May(job.Namespace, acl.ListJobs) && (keep == nil || keep(job))
	}
	return l
}

func serveJobs(c *call, keep func(*structs.Job) bool) error {
	withMeta, err := c.flag("meta", false)
	if err != nil {
		return err
	}
	return serveList(c, state.TopicJobs(), func(st *state.Snapshot) listing[structs.JobKey, *structs.Job] {
		l := c.jobs(st, c.query.Get("prefix"), keep)
		l.entry = func(job *structs.Job) any { return wire.FromJobStub(st, job, withMeta) }
		l.whole = func(job *structs.Job) any { return filterable(c.caller(), st, job) }
		return l
	})
}

// filterable returns what a filter may ask about, as its matches would spell out the rest to one who may only list the job.
func filterable(caller *acl.Caller, st *state.Snapshot, job *structs.Job) any {
	whole := wire.FromJob(st, job)
	if caller.May(job.Namespace, acl.ReadJob) {
		return whole
	}
	listed := &api.Job{
		ID: whole.ID, ParentID: whole.ParentID, Name: whole.Name, Namespace: whole.Namespace, Meta: whole.Meta,
		Datacenters: whole.Datacenters, NodePool: whole.NodePool, Type: whole.Type, Priority: whole.Priority,
		Stop: whole.Stop, Status: whole.Status, Dispatched: whole.Dispatched, SubmitTime: whole.SubmitTime,
		CreateIndex: whole.CreateIndex, ModifyIndex: whole.ModifyIndex, JobModifyIndex: whole.JobModifyIndex,
	}
	if whole.Periodic != nil {
		listed.Periodic = &api.PeriodicConfig{}
	}
	if whole.ParameterizedJob != nil {
		listed.ParameterizedJob = &api.ParameterizedJobConfig{}
	}
	return listed
}

// jobKey returns the job that the path names.
func (c *call) jobKey() (structs.JobKey, error) {
	key := structs.JobKey{Namespace: c.namespace(), ID: c.id}
	if key.Namespace == allNamespaces {
		return key, structs.ErrInvalid.Withf(`namespace: "*" is for lists; name the job's own namespace`)
	}
	return key, nil
}

// readJobKey is [call.read] for the job that the path names, which may not exist.
func (c *call) readJobKey() (*state.Snapshot, structs.JobKey, error) {
	key, err := c.jobKey()
	if err != nil {
		return nil, key, err
	}
	st, err := c.read(state.TopicJob(key))
	return st, key, err
}

// readJob is [call.readJobKey] for a job that must exist.
func (c *call) readJob() (*state.Snapshot, *structs.Job, error) {
	st, key, err := c.readJobKey()
	if err != nil {
		return nil, nil, err
	}
	job := st.Job(key)
	if job == nil {
		return nil, nil, c.notFound("job")
	}
	return st, job, nil
}

func readJob(c *call) error {
	st, job, err := c.readJob()
	if err != nil {
		return err
	}
	return c.reply(wire.FromJob(st, job).ForJSON())
}

func readJobSummary(c *call) error {
	key, badKey := c.jobKey()
	st, err := c.current()
	if err := cmp.Or(badKey, err); err != nil {
		return err
	}
	topic := state.TopicJob(key)
	if job := st.Job(key); job != nil && job.IsParent() { // Its counts change with its children.
		topic = state.TopicJobs()
	}
	if st, err = c.read(topic); err != nil {
		return err
	}
	job := st.Job(key)
	if job == nil {
		return c.notFound("job")
	}
	return c.reply(wire.FromSummary(st, job))
}

func readJobSubmission(c *call) error {
	version, err := c.optionalNumber("version")
	if err != nil {
		return err
	}
	st, job, err := c.readJob()
	if err != nil {
		return err
	}
	source := st.JobSource(job.Key(), *cmp.Or(version, &job.Version))
	if source == nil {
		return c.notFound("job source")
	}
	return c.reply(wire.FromSource(source))
}

func listJobVersions(c *call) error {
	withDiffs, badDiffs := c.flag("diffs", false)
	against, badVersion := c.optionalNumber("diff_version")
	if err := cmp.Or(badDiffs, badVersion); err != nil {
		return err
	}
	if c.query.Get("diff_tag") != "" {
		return structs.ErrInvalid.Withf("diff_tag: drover does not tag versions; use diff_version")
	}
	st, job, err := c.readJob()
	if err != nil {
		return err
	}
	versions := st.JobHistory(job.Key())
	var reply wire.JobVersions
	for _, version := range versions {
		reply.Versions = append(reply.Versions, wire.FromJob(st, version.Job).ForJSON())
	}
	if withDiffs || against != nil {
		if reply.Diffs, err = diffVersions(versions, against); err != nil {
			return err
		}
	}
	return c.reply(reply)
}

// diffVersions compares each version with a given one, or else with the one before it.
func diffVersions(newestFirst []structs.JobVersion, against *uint64) (diffs []*api.JobDiff, _ error) {
	if against == nil {
		for i, older := range newestFirst[1:] {
			diffs = append(diffs, apijob.Diff(older.Job, newestFirst[i].Job))
		}
		return diffs, nil
	}
	base := slices.IndexFunc(newestFirst, func(v structs.JobVersion) bool { return v.Job.Version == *against })
	if base < 0 {
		return nil, structs.ErrNotFound.Withf("diff_version: the job has no version %d", *against)
	}
	for _, version := range newestFirst {
		diffs = append(diffs, apijob.Diff(newestFirst[base].Job, version.Job))
	}
	return diffs, nil
}

func listJobAllocations(c *call) error {
	all, badAll := c.flag("all", false)
	options, badOptions := c.stubOptions()
	if err := cmp.Or(badAll, badOptions); err != nil {
		return err
	}
	st, key, err := c.readJobKey()
	if err != nil {
		return err
	}
	allocs := st.JobAllocations(key)
	if job := st.Job(key); job != nil && !all { // Leave out those of a purged job of the same ID.
		allocs = slices.DeleteFunc(allocs, func(a *structs.Allocation) bool { return a.Job.CreateIndex != job.CreateIndex })
	}
	return replyList(c, allocs, options.In(st))
}

func listJobEvaluations(c *call) error {
	st, key, err := c.readJobKey()
	if err != nil {
		return err
	}
	return replyList(c, st.JobEvaluations(key), wire.FromEvaluation)
}
