package templates

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover-sched/drover/structs"
)

func variableFunctions() map[string]function {
	return map[string]function{
		"nomadVar":         {body: (*run).nomadVar, input: true},
		"nomadVarExists":   {body: (*run).nomadVarExists, input: true},
		"nomadVarList":     {body: (*run).nomadVarList, input: true},
		"nomadVarListSafe": {body: (*run).nomadVarListSafe, input: true},
	}
}

// metadata is all of a variable but its items.
type metadata struct {
	Namespace, Path          string
	CreateIndex, ModifyIndex uint64
	CreateTime, ModifyTime   time.Time
}

func (m metadata) String() string { return m.Path }

func metadataOf(v structs.VariableInfo) metadata {
	return metadata{v.Namespace, v.Path, v.CreateIndex, v.ModifyIndex, v.CreateTime.UTC(), v.ModifyTime.UTC()}
}

// item is one of a variable's. It prints as its value. One that the variable lacks
// is nil, and so is false, and prints as nothing.
type item struct {
	key, value string
	variable   *metadata
}

func (i *item) Key() string {
	if i == nil {
		return ""
	}
	return i.key
}

func (i *item) Value() string {
	if i == nil {
		return ""
	}
	return i.value
}

func (i *item) String() string               { return i.Value() }
func (i *item) MarshalText() ([]byte, error) { return []byte(i.Value()), nil }

// plain turns an item into its text, which is what functions want of it.
func plain(v any) any {
	if i, ok := v.(*item); ok {
		return i.Value()
	}
	return v
}

// items is a variable, as nomadVar gives it.
type items map[string]*item

func (v items) Keys() []string { return slices.Sorted(maps.Keys(v)) }

func (v items) Values() []string {
	var values []string
	for _, key := range v.Keys() {
		values = append(values, v[key].value)
	}
	return values
}

type tuple struct{ K, V string }

func (v items) Tuples() []tuple {
	var tuples []tuple
	for _, key := range v.Keys() {
		tuples = append(tuples, tuple{key, v[key].value})
	}
	return tuples
}

func (v items) ItemsMap() dict {
	values := dict{}
	for key, i := range v {
		values[key] = i.value
	}
	return values
}

func (v items) Metadata() metadata {
	for _, i := range v {
		return *i.variable
	}
	return metadata{}
}

type wholeVariable struct {
	metadata
	Items items
}

func (v items) Parent() wholeVariable { return wholeVariable{v.Metadata(), v} }

// variable takes "path" or "path@namespace", and returns nil if there is none.
func (r *run) variable(query string) (*structs.Variable, error) {
	path, namespace, _ := strings.Cut(strings.TrimSpace(query), "@")
	if path = strings.Trim(path, "/"); path == "" {
		return nil, failf("the variable's path is empty")
	}
	a, err := r.ask(structs.LookupVariable, namespace, path)
	return a.Variable, err
}

func (r *run) nomadVar(query string) (items, error) {
	v, err := r.variable(query)
	if v == nil {
		if err == nil {
			r.await(query, fmt.Sprintf("variable %q", r.show(query)))
		}
		return nil, err
	}
	all, about := items{}, metadataOf(v.VariableInfo)
	for key, value := range v.Items {
		all[key] = &item{key, value, &about}
	}
	return all, nil
}

func (r *run) nomadVarExists(query string) (bool, error) {
	v, err := r.variable(query)
	return v != nil, err
}

func (r *run) nomadVarList(query ...string) ([]metadata, error) {
	if len(query) > 1 {
		return nil, failf("it takes one prefix, or none")
	}
	prefix, namespace, _ := strings.Cut(strings.Join(query, ""), "@")
	a, err := r.ask(structs.LookupVariables, namespace, strings.TrimLeft(prefix, "/"))
	list := []metadata{}
	for _, v := range a.Variables {
		list = append(list, metadataOf(v))
	}
	return list, err
}

func (r *run) nomadVarListSafe(query ...string) ([]metadata, error) {
	list, err := r.nomadVarList(query...)
	if prefix := strings.Join(query, ""); err == nil && len(list) == 0 {
		r.await(prefix, fmt.Sprintf("any variable under %q", r.show(prefix)))
	}
	return list, err
}
