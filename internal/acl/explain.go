package acl

import (
	"slices"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Explain needs the right to read the job's namespace and, for a job that is given, to submit it.
func Explain(request structs.ExplainRequest) Rule {
	if request.Job == nil {
		return In(request.Key.Namespace, ReadJob)
	}
	return All(Submit(request.Job), In(request.Job.Namespace, ReadJob))
}

// Veil returns a veil with all that the caller may not read added.
func (c *Caller) Veil(st *state.Snapshot, asked structs.Veil) structs.Veil {
	veil := structs.Veil{Nodes: asked.Nodes || !c.SeesNodes()}
	for namespace := range st.Namespaces("") {
		if !c.May(namespace.Name, ReadJob) || slices.Contains(asked.Namespaces, namespace.Name) {
			veil.Namespaces = append(veil.Namespaces, namespace.Name)
		}
	}
	return veil
}
