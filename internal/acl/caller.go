package acl

import (
	"slices"

	"github.com/drover-sched/drover/client/mtls"
	"github.com/drover-sched/drover/structs"
)

// Caller is whoever makes a request, with the rights that they have in one state.
// Its methods say what a list may show them.
//
// A nil *Caller is trusted, and may do anything: it is a Go caller or a peer, or access control is off.
type Caller struct {
	structs.Bearer
	certificate mtls.Role
	workload    structs.Workload // zero unless it is a task
	rights      *rights
	fault       error // why its token is of no use, if so; it then has no rights
}

// Manages reports whether the caller has every right.
func (c *Caller) Manages() bool {
	return c == nil || c.Token != nil && c.Token.Type == structs.TokenManagement
}

func (c *Caller) may(s scope, name string, wanted Capability) bool {
	return c.Manages() || c.rights.on(s, name).has(wanted)
}

func (c *Caller) mayAnywhere(s scope, wanted Capability) bool {
	return c.Manages() || c.rights.anywhere(s, wanted)
}

func (c *Caller) isDenied(namespace string) bool { return c.rights.on(namespaces, namespace)&deny != 0 }

// May reports whether the caller has a capability in a namespace.
func (c *Caller) May(namespace string, wanted Capability) bool {
	return c.may(namespaces, namespace, wanted)
}

// MayOnVariable reports whether the caller has a capability on a variable.
func (c *Caller) MayOnVariable(key structs.VariableKey, wanted Capability) bool {
	if c.Manages() {
		return true
	}
	allowed := c.rights.on(variables, variableName(key.Namespace, key.Path))
	if isOwnVariable(c.workload, key) {
		allowed |= Read | List
	}
	return allowed.has(wanted) && !c.isDenied(key.Namespace)
}

func isOwnVariable(w structs.Workload, key structs.VariableKey) bool {
	if w.Job == "" || key.Namespace != w.Namespace {
		return false
	}
	const all = "nomad/jobs"
	job := all + "/" + w.Job
	group := job + "/" + w.Group
	return key.Path == all || key.Path == job || key.Path == group || key.Path == group+"/"+w.Task
}

// SeesServices holds for any task, as finding each other is what services are for.
func (c *Caller) SeesServices(namespace string) bool {
	return c.May(namespace, ReadJob) || c.Task != nil && !c.isDenied(namespace)
}

// SeesNamespace reports whether the caller has any right in a namespace.
func (c *Caller) SeesNamespace(name string) bool {
	return c.May(name, anything) || !c.isDenied(name) && (c.workload.Namespace == name || c.rights.someVariables(name, anything))
}

// SeesVolumes reports whether the caller may read a namespace's volumes.
func (c *Caller) SeesVolumes(namespace string) bool { return c.May(namespace, VolumeRead) }

// SeesNodes reports whether the caller may read the nodes.
func (c *Caller) SeesNodes() bool { return c.may(nodes, "", Read) }

// SeesPool reports whether the caller may read a node pool.
func (c *Caller) SeesPool(name string) bool { return c.may(pools, name, Read) }

// SeesPolicy reports whether the caller may read a policy, as anyone may their own.
func (c *Caller) SeesPolicy(name string) bool {
	return c.Manages() || slices.ContainsFunc(c.Policies, func(p *structs.ACLPolicy) bool { return p.Name == name })
}

// SeesRole is SeesPolicy for a role.
func (c *Caller) SeesRole(id string) bool {
	return c.Manages() || c.Token != nil && slices.Contains(c.Token.Roles, id)
}

// SeesEvent reports whether the caller may read the record of an event.
func (c *Caller) SeesEvent(event structs.Event) bool {
	switch about := event.Subject(); about.Topic {
	case structs.TopicNode:
		return c.SeesNodes()
	case structs.TopicNodePool:
		return c.SeesPool(about.Key)
	case structs.TopicService:
		return c.SeesServices(about.Namespace)
	case structs.TopicMaintenance:
		if event.Offer == nil {
			return c.SeesNodes()
		}
		return c.May(about.Namespace, ReadJob)
	case structs.TopicJob, structs.TopicAllocation, structs.TopicEvaluation, structs.TopicDeployment:
		return c.May(about.Namespace, ReadJob)
	default:
		return c.Manages()
	}
}
