package apijob

import (
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/structs"
)

// The types of change.
const (
	diffNone    = "None"
	diffAdded   = "Added"
	diffDeleted = "Deleted"
	diffEdited  = "Edited"
)

// Diff compares two versions of a job; old is nil for a new job. It lists every
// group, and every task of a group that changed, in order of name. A changed
// block also lists its unchanged fields, which tell it from others of its kind.
func Diff(old, next *structs.Job) *api.JobDiff {
	var before *Job
	if old != nil {
		before = FromJob(old)
	}
	after := FromJob(next)
	groups := diffByName(convert.OrZero(before).TaskGroups, after.TaskGroups, func(g *Group) string { return *g.Name }, diffGroup)
	own := diffOwn(before, after, keepJobSpec)
	for _, g := range groups {
		own.Type = withChild(own.Type, g.Type)
	}
	return &api.JobDiff{Type: own.Type, ID: next.ID, Fields: own.Fields, Objects: own.Objects, TaskGroups: groups}
}

// keepJobSpec clears the groups, which are compared apart, and what the server sets.
func keepJobSpec(j *Job) {
	j.ID, j.TaskGroups = nil, nil
	j.ParentID, j.Status, j.StatusDescription, j.Stable = nil, nil, nil, nil
	j.Version, j.SubmitTime, j.CreateIndex, j.ModifyIndex, j.JobModifyIndex = nil, nil, nil, nil, nil
}

func diffGroup(name string, before, after *Group) *api.TaskGroupDiff {
	tasks := diffByName(convert.OrZero(before).Tasks, convert.OrZero(after).Tasks, func(t *Task) string { return t.Name }, diffTask)
	own := diffOwn(before, after, func(g *Group) { g.Name, g.Tasks, g.RestartPolicy = nil, nil, nil })
	for _, t := range tasks {
		own.Type = withChild(own.Type, t.Type)
	}
	if own.Type == diffNone {
		tasks = nil
	}
	return &api.TaskGroupDiff{Type: own.Type, Name: name, Fields: own.Fields, Objects: own.Objects, Tasks: tasks}
}

func diffTask(name string, before, after *Task) *api.TaskDiff {
	own := diffOwn(before, after, func(t *Task) { t.Name = "" })
	return &api.TaskDiff{Type: own.Type, Name: name, Fields: own.Fields, Objects: own.Objects}
}

// diffOwn compares a job, group or task, either side of which may be nil, after
// trim has cleared what should be left out.
func diffOwn[T any](before, after *T, trim func(*T)) *api.ObjectDiff {
	shapeOrNil := func(record *T) *shape {
		if record == nil {
			return nil
		}
		trim(record)
		return shapeOf("", record)
	}
	diff := diffShapes(shapeOrNil(before), shapeOrNil(after))
	diff.Fields = list(slices.DeleteFunc(diff.Fields, func(field *api.FieldDiff) bool { return field.Type == diffNone }))
	return diff
}

// withChild returns the type of change of something that has a child of that type.
func withChild(own, child string) string {
	if own == diffNone && child != diffNone {
		return diffEdited
	}
	return own
}

// diffByName pairs two lists by name, and compares each pair in order of name.
func diffByName[T, D any](before, after []*T, name func(*T) string, diff func(string, *T, *T) D) []D {
	index := func(items []*T) map[string]*T {
		byName := make(map[string]*T, len(items))
		for _, item := range items {
			byName[name(item)] = item
		}
		return byName
	}
	old, next := index(before), index(after)
	return convert.List(keysOfBoth(old, next), func(key string) D { return diff(key, old[key], next[key]) })
}
