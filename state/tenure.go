package state

import "github.com/drover-sched/drover/structs"

// Tenure tells how much of a node's usage will end by itself, and how much never will.
type Tenure struct {
	Passing  structs.Size // of run-once work
	Standing structs.Size // of system jobs
}

// count adds an unfinished allocation (by 1) or takes it out (by -1).
func (t *Tenure) count(alloc *structs.Allocation, by int) {
	part := &t.Passing
	switch {
	case alloc.Finished() || alloc.Job.Type == structs.JobTypeService:
		return
	case alloc.Job.Type == structs.JobTypeSystem:
		part = &t.Standing
	}
	if by > 0 {
		*part = part.Plus(alloc.Size)
	} else {
		*part = part.Minus(alloc.Size)
	}
}

// NodeLoad is [View.NodeUsage], and also says how much of that usage will end by itself.
func (v *View) NodeLoad(id string) (*structs.Node, structs.Usage, Tenure) {
	if r := v.nodes.get(id); r != nil {
		return r.node, r.usage, r.tenure
	}
	return nil, structs.Usage{}, Tenure{}
}
