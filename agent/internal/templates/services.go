package templates

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"
	"strings"

	"github.com/drover-sched/drover/structs"
)

func serviceFunctions() map[string]function {
	return map[string]function{
		"nomadService":  {body: (*run).nomadService, input: true},
		"nomadServices": {body: (*run).services, input: true},
		"service":       {body: (*run).service, input: true},
		"services":      {body: (*run).services, input: true},
	}
}

// instance has the fields that Nomad and Consul give one, so that either kind of
// template can read it.
type instance struct {
	ID, Name, Address string
	Port              int
	Tags              []string
	ServiceMeta       map[string]string
	Status            string
	Checks            []checkState
	Weights           struct{ Passing, Warning int }

	Namespace, JobID, AllocID             string
	Node, NodeID, NodeAddress, Datacenter string
	// The catalog has nothing for these, so they are empty.
	NodeMeta, NodeTaggedAddresses, ServiceTaggedAddresses map[string]string
}

type checkState struct{ Name, Status string }

type summary struct {
	Name string
	Tags []string
}

// consulStatus names a status as Consul does, where a new check starts out critical.
func consulStatus(status structs.CheckStatus) string {
	switch status {
	case structs.CheckPassing:
		return "passing"
	case structs.CheckWarning:
		return "warning"
	}
	return "critical"
}

func instanceOf(s structs.ServiceInstance) instance {
	i := instance{
		ID: s.ID, Name: s.Name, Address: s.Address, Port: s.Port,
		Tags: sortedTags(s.Tags), ServiceMeta: maps.Clone(s.Meta), Status: consulStatus(s.Status()),
		Namespace: s.Job.Namespace, JobID: s.Job.ID, AllocID: s.AllocID,
		Node: s.NodeName, NodeID: s.NodeID, NodeAddress: s.Address, Datacenter: s.Datacenter,
	}
	i.Weights.Passing, i.Weights.Warning = 1, 1
	for _, check := range s.Checks {
		i.Checks = append(i.Checks, checkState{check.Name, consulStatus(check.Status)})
	}
	return i
}

func sortedTags(tags []string) []string {
	tags = append([]string{}, tags...)
	slices.Sort(tags)
	return tags
}

// instances lists those that match "name" or "tag.name", sick ones too.
func (r *run) instances(q serviceQuery) ([]instance, error) {
	if q.name == "" {
		return nil, failf("the service's name is empty")
	}
	a, err := r.ask(structs.LookupService, q.namespace, q.name)
	list := []instance{}
	for _, s := range a.Instances {
		if q.tag == "" || slices.Contains(s.Tags, q.tag) {
			list = append(list, instanceOf(s))
		}
	}
	slices.SortFunc(list, func(a, b instance) int { return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.ID, b.ID)) })
	return list, err
}

// service takes a query, and perhaps its statuses as a second argument.
func (r *run) service(query string, statuses ...string) ([]instance, error) {
	q, err := parseServiceQuery(strings.Join(append([]string{query}, statuses...), "|"))
	if err != nil {
		return nil, err
	}
	list, err := r.instances(q)
	return slices.DeleteFunc(list, func(i instance) bool { return !q.admits(i) }), err
}

// nomadService takes a query, or a count, a key and a query.
func (r *run) nomadService(args ...any) ([]instance, error) {
	if len(args) != 1 && len(args) != 3 {
		return nil, failf("it takes a service, or a count, a key and a service")
	}
	query, ok := args[len(args)-1].(string)
	if !ok {
		return nil, failf("the service's name must be text")
	}
	q, err := parseServiceQuery(query)
	if err != nil {
		return nil, err
	}
	list, err := r.instances(q)
	for i := range list {
		list[i].Node = list[i].NodeID // as Nomad has it
	}
	if err != nil || len(args) == 1 {
		return list, err
	}
	count, countErr := numberOf(args[0])
	key, ok := args[1].(string)
	if countErr != nil || count.inexact || count.whole < 0 || !ok {
		return nil, failf("the count must be a whole number, and the key must be text")
	}
	return choose(list, count.whole, key), nil
}

// choose picks by rendezvous hashing: a key keeps its instances as others come
// and go, and different keys spread evenly.
func choose(list []instance, count int64, key string) []instance {
	weights := map[string][]byte{}
	for _, i := range list {
		sum := sha256.Sum256([]byte(key + "\x00" + i.ID))
		weights[i.ID] = sum[:]
	}
	slices.SortFunc(list, func(a, b instance) int { return bytes.Compare(weights[b.ID], weights[a.ID]) })
	return list[:min(count, int64(len(list)))]
}

func (r *run) services(query ...string) ([]summary, error) {
	q, err := parseServiceQuery(strings.Join(query, ""))
	if err != nil {
		return nil, err
	}
	a, err := r.ask(structs.LookupServices, q.namespace, "")
	list := []summary{}
	for _, s := range a.Services {
		list = append(list, summary{s.Name, sortedTags(s.Tags)})
	}
	return list, err
}
