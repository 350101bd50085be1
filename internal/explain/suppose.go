package explain

import (
	"fmt"
	"slices"

	"github.com/drover-sched/drover/internal/deploy"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/structs"
)

// This file builds the job and the nodes as they would be after some changes, on copies.

// suppose returns the job's input after some changes, unless the engine would refuse them.
func (s *search) suppose(cs changes) (in scheduler.Input, allowed bool) {
	switch {
	case cs.editJob():
		in, allowed = s.edited(cs)
	case cs.has(structs.ChangeRevert):
		in, allowed = s.Stable.Input, true
	default:
		in, allowed = s.Input, true
	}
	for _, c := range cs {
		if allowed {
			s.supposeOne(&in, c)
		}
	}
	return in, allowed
}

func (s *search) edited(cs changes) (in scheduler.Input, allowed bool) {
	if s.Next == nil {
		return in, false
	}
	in = s.Next.Input
	job, err := structs.Suggestion{Changes: cs}.Apply(in.Job)
	if err != nil || job.Validate() != nil || s.State.NodePool(job.NodePool) == nil {
		return in, false
	}
	in.Job, in.Deployment, in.Config = job, nil, s.State.SchedulerConfig().In(s.State.NodePool(job.NodePool))
	if current := s.State.Job(in.Key); current != nil && job.SameSpec(current) { // It would be no new version.
		stored := scheduler.Gather(&s.State.View, in.Key, current)
		in.Job, in.Deployment = current, stored.Deployment
	}
	stillAwaited := func(a Awaited) bool {
		return slices.ContainsFunc(job.DependsOn, func(d structs.Dependency) bool { return d.Job == a.Job })
	}
	if s.Next.Turn == nil && !slices.ContainsFunc(s.Next.Awaited, stillAwaited) {
		in.Block = nil
	}
	return in, true
}

func (s *search) supposeOne(in *scheduler.Input, c structs.Change) {
	switch c.Kind {
	case structs.ChangeQuota:
		in.Allowance = new(c.Quota.Left(s.State.Holdings(in.Key.Namespace)))
	case structs.ChangeMaxConcurrent:
		if in.Job == s.Input.Job { // A new version would queue again.
			in.Block = nil
		}
	case structs.ChangeResumeDeployment:
		in.Deployment = new(*in.Deployment)
		in.Deployment.Status = structs.DeploymentRunning
	case structs.ChangePromote:
		promote(in)
	case structs.ChangeRetry:
		in.Allocs = amended(in.Allocs, func(a *structs.Allocation) bool { return mayRetry(in.Job, a) },
			func(a *structs.Allocation) { a.Wish = structs.WishRetry })
	}
}

func mayRetry(job *structs.Job, a *structs.Allocation) bool {
	group := job.Group(a.Group)
	return a.Client == structs.ClientFailed && a.Desired == structs.DesiredRun && group != nil && group.Reschedule.Enabled()
}

func promote(in *scheduler.Input) {
	d := *in.Deployment
	d.Groups = slices.Clone(d.Groups)
	for _, name := range deploy.Unpromoted(&d) {
		d.Group(name).Promoted = true
	}
	in.Deployment = &d
	in.Allocs = amended(in.Allocs, func(a *structs.Allocation) bool { return a.Canary && a.DeploymentID == d.ID && a.Live() },
		func(a *structs.Allocation) { a.Canary = false })
}

// amended returns a list in which those that are chosen are edited copies.
func amended(allocs []*structs.Allocation, chosen func(*structs.Allocation) bool, edit func(*structs.Allocation)) []*structs.Allocation {
	allocs = slices.Clone(allocs)
	for i, a := range allocs {
		if chosen(a) {
			allocs[i] = new(*a)
			edit(allocs[i])
		}
	}
	return allocs
}

// supposeNodes returns the fleet once some nodes have opened. They get their system jobs first.
func (s *search) supposeNodes(nodes []*structs.Node) *scheduler.Fleet {
	if nodes == nil {
		return s.Fleet
	}
	s.spent += s.Fleet.Len()/2000 + len(nodes)*(1+len(s.PerNode))/200
	return s.Fleet.Supposing(nodes, s.PerNode, s.State.NodeAllocations)
}

// opened returns the nodes that some changes add or open, as they would be.
func (s *search) opened(cs changes) (nodes []*structs.Node) {
	opened := map[string]*structs.Node{}
	open := func(id string) *structs.Node {
		if opened[id] == nil {
			opened[id] = new(*s.State.Node(id))
			nodes = append(nodes, opened[id])
		}
		return opened[id]
	}
	for _, c := range cs {
		switch c.Kind {
		case structs.ChangeEligible:
			node := open(c.Name)
			node.Ineligible, node.Drain = false, nil
		case structs.ChangeEndWindow:
			for _, id := range s.State.Window(c.Name).Nodes {
				if node := s.State.Node(id); node != nil && node.Maintenance.Window == c.Name {
					open(id).Maintenance = structs.NodeMaintenance{}
				}
			}
		case structs.ChangeAddNodes:
			nodes = append(nodes, twins(s.State.Node(c.Name), c.Value)...)
		}
	}
	return nodes
}

func twins(model *structs.Node, n int) []*structs.Node {
	nodes, spec := make([]*structs.Node, n), model.Twin("")
	for i := range nodes {
		spec.Name = fmt.Sprintf("twin %d of %s", i, model.ID)
		nodes[i] = &structs.Node{ID: spec.Name, NodeSpec: spec, Status: structs.NodeReady}
	}
	return nodes
}
