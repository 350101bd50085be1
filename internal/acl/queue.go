package acl

import "github.com/drover-sched/drover/structs"

// Rebalance needs the right to submit the job or, for every job, to operate the cluster.
func Rebalance(request structs.RebalanceRequest) Rule {
	if request.Job.ID == "" {
		return OperatorWrite
	}
	return In(request.Job.Namespace, SubmitJob)
}

// Queue returns what the caller may see of the queue: the namespaces whose jobs they
// may read, and the reserved nodes if they may read nodes. Each entry keeps its position.
func (c *Caller) Queue(whole *structs.Queue) *structs.Queue {
	if whole == nil || c.Manages() {
		return whole
	}
	seen, readable := &structs.Queue{}, map[string]bool{}
	for _, usage := range whole.Namespaces {
		if name := usage.Namespace.Name; c.May(name, ReadJob) {
			seen.Namespaces, readable[name] = append(seen.Namespaces, usage), true
		}
	}
	seesNodes := c.SeesNodes()
	for _, entry := range whole.Entries {
		if !seesNodes {
			entry.Reserved = nil
		}
		if readable[entry.Evaluation.Job.Namespace] {
			seen.Entries = append(seen.Entries, entry)
		}
	}
	return seen
}
