package structs

import (
	"cmp"
	"reflect"
	"time"
)

// JobType chooses the reconciler, and says whether work is meant to end.
type JobType string

// The types of job.
const (
	JobTypeService  JobType = "service"  // a count of allocations that keep running
	JobTypeBatch    JobType = "batch"    // a count of allocations that run once
	JobTypeSystem   JobType = "system"   // one on each node, that keeps running
	JobTypeSysbatch JobType = "sysbatch" // one on each node, that runs once
)

// RunsOnce reports whether an allocation that succeeds is done for good.
func (t JobType) RunsOnce() bool { return t == JobTypeBatch || t == JobTypeSysbatch }

// PerNode reports whether each group runs on every node that suits it.
func (t JobType) PerNode() bool { return t == JobTypeSystem || t == JobTypeSysbatch }

// JobKey identifies a job.
type JobKey struct {
	Namespace string // empty in a request means DefaultNamespace
	ID        string // unique in the namespace
}

// Compare orders keys by namespace, then ID.
func (k JobKey) Compare(other JobKey) int {
	return cmp.Or(cmp.Compare(k.Namespace, other.Namespace), cmp.Compare(k.ID, other.ID))
}

// OrDefault returns the key with an empty namespace filled in.
func (k JobKey) OrDefault() JobKey { return JobKey{cmp.Or(k.Namespace, DefaultNamespace), k.ID} }

// NotFound returns the error for a request that names this job when there is none.
func (k JobKey) NotFound() error {
	return ErrNotFound.Withf("job %q not found in namespace %q", k.ID, k.Namespace)
}

// Job is one version of what a user wants to run. Only ID and Groups are
// required: [Job.SetDefaults] fills in the rest.
type Job struct {
	ID          string            // unique in its namespace, and without spaces
	Name        string            // for people; the default is the ID
	Namespace   string            // the default is DefaultNamespace
	Region      string            // the cluster's, or the default, "global"
	Type        JobType           // the default is JobTypeService
	Priority    int               // 1 to 100; higher goes first
	AllAtOnce   bool              // a plan commits whole or not at all
	Gang        bool              // all that is missing is placed in one commit, or the job runs nothing
	DependsOn   []Dependency      // the jobs that it waits for before it starts
	Datacenters []string          // names, in which * matches any text
	NodePool    string            // the default is DefaultNodePool
	Constraints []Constraint      // apply to every group
	Affinities  []Affinity        // likewise
	Spreads     []Spread          // likewise
	Groups      []*Group          // at least one
	Meta        map[string]string // free-form labels
	Stop        bool              // it is to run nothing

	Periodic      *Periodic      // nil unless it launches children on a schedule
	Parameterized *Parameterized // nil unless it is a template for dispatches
	MaxConcurrent int            // how many of its children may run at once; 0 means any number

	JobRevision // set by the server
}

// JobRevision places a job in its history.
type JobRevision struct {
	Version      uint64    // from 0, and one higher with each change
	StartVersion uint64    // the first version since the job was last stopped
	SubmitTime   time.Time // of this version
	CreateIndex  uint64    // of version 0, so it tells a job from a purged one of the same ID
	ModifyIndex  uint64    // of this version, and unique to it
	Rollback     bool      // it restores a stable version, so it needs no canaries
	Origin       *Origin   // nil unless it is a periodic or dispatched child
}

// JobVersion is one entry in a job's history.
type JobVersion struct {
	Job *Job // as it was in that version
	// Stable marks a version that auto_revert may go back to. A successful
	// deployment sets it.
	Stable bool
}

// Key returns the job's identity.
func (j *Job) Key() JobKey { return JobKey{Namespace: j.Namespace, ID: j.ID} }

// Group returns the group of that name, or nil.
func (j *Job) Group(name string) *Group {
	for _, g := range j.Groups {
		if g.Name == name {
			return g
		}
	}
	return nil
}

// Only returns the job without its other groups, which is all that a node needs
// of it. The two share what they point to.
func (j *Job) Only(group string) *Job {
	if len(j.Groups) == 1 {
		return j
	}
	part := *j
	part.Groups = []*Group{j.Group(group)}
	return &part
}

// Copy returns a deep copy, in which empty maps and slices are nil.
func (j *Job) Copy() *Job { return deepCopy(j) }

// SameSpec reports whether two stored jobs ask for the same thing, whatever
// their versions.
func (j *Job) SameSpec(other *Job) bool {
	a, b := *j, *other
	a.JobRevision = b.JobRevision
	return reflect.DeepEqual(&a, &b)
}

// JobSource is the text that a version of a job was read from.
type JobSource struct {
	Text          string            // of the file
	Format        string            // "hcl2" or "json"
	VariableFlags map[string]string // the values given with -var
	VariableFiles string            // the text of those given with -var-file
}
