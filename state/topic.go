package state

import "github.com/drover-sched/drover/structs"

// Topic is a part of the state that a reader can wait on. Make one with the
// functions whose names begin with Topic.
type Topic struct {
	kind topicKind
	key  structs.JobKey // other records use only the ID
}

type topicKind uint8

// The lists come first. Their numbers are part of the snapshot format.
const (
	listJobs topicKind = iota
	listNodes
	listAllocs
	listEvals
	listCluster
	listDeployments
	listAll
	listVariables
	listServices
	listVolumes
	listAccess
	listWindows
	listCount

	topicJob
	topicNode
	topicNodeAllocs
	topicAlloc
	topicEval
	topicDeployment
	topicVariables
	topicVariable
	topicServices
	topicService
	topicNodeVolumes
)

// TopicAll changes with anything.
func TopicAll() Topic { return Topic{kind: listAll} }

// TopicJobs changes with any job, or its status or summary.
func TopicJobs() Topic { return Topic{kind: listJobs} }

// TopicNodes changes with any node.
func TopicNodes() Topic { return Topic{kind: listNodes} }

// TopicAllocations changes with any allocation.
func TopicAllocations() Topic { return Topic{kind: listAllocs} }

// TopicEvaluations changes with any evaluation.
func TopicEvaluations() Topic { return Topic{kind: listEvals} }

// TopicDeployments changes with any deployment.
func TopicDeployments() Topic { return Topic{kind: listDeployments} }

// TopicCluster changes with the namespaces, node pools and scheduler configuration.
func TopicCluster() Topic { return Topic{kind: listCluster} }

// TopicAccess changes with any ACL policy, role or token.
func TopicAccess() Topic { return Topic{kind: listAccess} }

// TopicWindows changes with any maintenance window or offer.
func TopicWindows() Topic { return Topic{kind: listWindows} }

// TopicJob changes with one job, and its allocations, evaluations and deployments.
func TopicJob(key structs.JobKey) Topic { return Topic{topicJob, key} }

// TopicNode changes with one node.
func TopicNode(id string) Topic { return Topic{topicNode, structs.JobKey{ID: id}} }

// TopicNodeAllocations changes with the allocations of one node.
func TopicNodeAllocations(id string) Topic { return Topic{topicNodeAllocs, structs.JobKey{ID: id}} }

// TopicAllocation changes with one allocation.
func TopicAllocation(id string) Topic { return Topic{topicAlloc, structs.JobKey{ID: id}} }

// TopicEvaluation changes with one evaluation.
func TopicEvaluation(id string) Topic { return Topic{topicEval, structs.JobKey{ID: id}} }

// TopicDeployment changes with one deployment, and so with its members' health.
func TopicDeployment(id string) Topic { return Topic{topicDeployment, structs.JobKey{ID: id}} }

// TopicVariables changes with any variable of a namespace, or with "*" of any.
func TopicVariables(namespace string) Topic { return scoped(topicVariables, listVariables, namespace) }

// TopicVariable changes with one variable.
func TopicVariable(key structs.VariableKey) Topic {
	return Topic{topicVariable, structs.JobKey{Namespace: key.Namespace, ID: key.Path}}
}

// TopicServices changes with any service instance of a namespace, or with "*" of any.
func TopicServices(namespace string) Topic { return scoped(topicServices, listServices, namespace) }

// TopicService changes with the instances of one service.
func TopicService(key structs.ServiceKey) Topic {
	return Topic{topicService, structs.JobKey{Namespace: key.Namespace, ID: key.Name}}
}

// IndexOf returns the index of a topic's last change. For a record that does
// not exist it is that of its list, so that a deletion counts as a change.
func (v *View) IndexOf(topic Topic) uint64 { return max(v.counters.Floor, v.lastChange(topic)) }

func (v *View) lastChange(topic Topic) uint64 {
	list := topic.kind
	switch id := topic.key.ID; topic.kind {
	case topicJob:
		if r := v.jobs.get(topic.key); r != nil {
			return r.index
		}
		list = listJobs
	case topicNode:
		if node := v.Node(id); node != nil {
			return node.ModifyIndex
		}
		list = listNodes
	case topicNodeAllocs:
		if r := v.nodes.get(id); r != nil {
			return r.index
		}
		list = listNodes
	case topicAlloc:
		if alloc := v.Allocation(id); alloc != nil {
			return alloc.ModifyIndex
		}
		list = listAllocs
	case topicEval:
		if eval := v.Evaluation(id); eval != nil {
			return eval.ModifyIndex
		}
		list = listEvals
	case topicDeployment:
		if d := v.Deployment(id); d != nil {
			return d.ModifyIndex
		}
		list = listDeployments
	case topicNodeVolumes:
		if r := v.storage.byNode.get(id); r != nil {
			return r.Index
		}
		list = listVolumes
	case topicVariable, topicVariables:
		return v.variablesIndex(topic)
	case topicService, topicServices:
		return v.servicesIndex(topic)
	default:
	}
	return max(firstIndex, v.counters.ListIndex[list])
}

// TopicVolumes changes with any dynamic volume, snapshot or claim.
func TopicVolumes() Topic { return Topic{kind: listVolumes} }

// TopicNodeVolumes changes with the volumes and snapshots of one node.
func TopicNodeVolumes(id string) Topic { return Topic{topicNodeVolumes, structs.JobKey{ID: id}} }
