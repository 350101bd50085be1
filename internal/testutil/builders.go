// Package testutil builds records for tests. Each builder gives a small valid
// record, and applies the edits that it is passed.
package testutil

import (
	"encoding/json"

	"github.com/drover-sched/drover/structs"
)

// Job returns a service of one group, "app", with its defaults set.
func Job(id string, count int, edits ...func(*structs.Job)) *structs.Job {
	job := &structs.Job{ID: id, Groups: []*structs.Group{Group("app", count)}}
	for _, edit := range edits {
		edit(job)
	}
	job.SetDefaults()
	return job
}

// Group returns a group of one task, which asks for 100 MHz and 100 MB.
func Group(name string, count int) *structs.Group {
	return &structs.Group{Name: name, Count: count, Tasks: []*structs.Task{{
		Name: "main", Driver: "raw_exec", Config: json.RawMessage(`{"command":"app"}`),
		Resources: structs.Resources{CPU: 100, MemoryMB: 100},
	}}}
}

// Type is an edit that sets a job's type.
func Type(kind structs.JobType) func(*structs.Job) {
	return func(job *structs.Job) { job.Type = kind }
}

// NoDeployments is an edit that has a job's updates made all at once.
func NoDeployments(job *structs.Job) {
	for _, group := range job.Groups {
		if !job.Type.RunsOnce() {
			group.Update = &structs.UpdatePolicy{}
		}
	}
}

// Memory is an edit that sets what a job's first task asks for.
func Memory(mb int) func(*structs.Job) {
	return func(job *structs.Job) { job.Groups[0].Tasks[0].Resources.MemoryMB = mb }
}

// NodeSpec returns a node of 4,000 MHz in 4 cores and 8,192 MB, that has raw_exec.
func NodeSpec(edits ...func(*structs.NodeSpec)) structs.NodeSpec {
	node := structs.Node{NodeSpec: structs.NodeSpec{
		Capacity:        structs.Size{CPU: 4000, MemoryMB: 8192, DiskMB: 100_000},
		ReservableCores: []int{0, 1, 2, 3},
		Drivers:         map[string]structs.DriverStatus{"raw_exec": {Detected: true, Healthy: true}},
		Attributes:      map[string]string{"kernel.name": "linux"},
		Meta:            map[string]string{},
	}}
	for _, edit := range edits {
		edit(&node.NodeSpec)
	}
	node.SetDefaults()
	return node.NodeSpec
}

// Auth returns the credentials of a node.
func Auth(id string) structs.NodeAuth { return structs.NodeAuth{ID: id, Secret: "secret of " + id} }
