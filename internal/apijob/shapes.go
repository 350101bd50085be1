package apijob

import (
	"reflect"

	"github.com/hashicorp/nomad/api"
)

// Job is Nomad's job with drover's own fields added. It and the three types
// below each embed Nomad's struct, and hide the field that leads to the next, so
// that HCL and JSON decode into them in one pass. The hidden fields are empty
// until [Job.Nomad] is called.
//
// To add a field, tag it in one of the Own structs, and convert it in to_own.go
// and from_own.go. Job files, the HTTP API, diffs and the CLI follow the tags.
type Job struct {
	api.Job
	TaskGroups []*Group `hcl:"group,block"`
	OwnJob
}

// Group is a group of a [Job].
type Group struct {
	api.TaskGroup
	Tasks []*Task `hcl:"task,block"`
	OwnGroup
}

// Task is a task of a [Group].
type Task struct {
	api.Task
	Resources *Resources `hcl:"resources,block"`
}

// Resources are what a [Task] asks for.
type Resources struct {
	api.Resources
	OwnResources
}

// RegisterRequest is Nomad's request to register a job, with a [Job] in it.
type RegisterRequest struct {
	api.JobRegisterRequest
	Job *Job
}

// Nomad points the embedded structs at each other, and returns the outermost:
// the same job, as a client that knows only Nomad's fields sees it.
func (j *Job) Nomad() *api.Job {
	j.Job.TaskGroups = embedded(j.TaskGroups, (*Group).nomad)
	return &j.Job
}

func (g *Group) nomad() *api.TaskGroup {
	g.TaskGroup.Tasks = embedded(g.Tasks, (*Task).nomad)
	return &g.TaskGroup
}

func (t *Task) nomad() *api.Task {
	if t.Task.Resources = nil; t.Resources != nil {
		t.Task.Resources = &t.Resources.Resources
	}
	return &t.Task
}

// embedded keeps a list's nulls, and whether it is null itself.
func embedded[Outer, Inner any](blocks []*Outer, inner func(*Outer) *Inner) []*Inner {
	if blocks == nil {
		return nil
	}
	out := make([]*Inner, len(blocks))
	for i, block := range blocks {
		if block != nil {
			out[i] = inner(block)
		}
	}
	return out
}

// ForJSON returns what to encode. Hiding a field moves it to the end of its
// object, so a job with none of drover's fields is left to Nomad's struct, and
// comes out byte for byte as Nomad writes it.
func (j *Job) ForJSON() any {
	if j.HasOwnFields() {
		return j
	}
	return j.Nomad()
}

// HasOwnFields reports whether the job sets any field that Nomad's structs lack.
func (j *Job) HasOwnFields() bool {
	for _, g := range j.TaskGroups {
		if g != nil && g.hasOwnFields() {
			return true
		}
	}
	return isSet(&j.OwnJob)
}

func (g *Group) hasOwnFields() bool {
	for _, t := range g.Tasks {
		if t != nil && t.Resources != nil && isSet(&t.Resources.OwnResources) {
			return true
		}
	}
	return isSet(&g.OwnGroup)
}

func isSet[T any](fields *T) bool { return !reflect.ValueOf(fields).Elem().IsZero() }
