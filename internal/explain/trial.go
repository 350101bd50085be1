package explain

import (
	"fmt"
	"slices"

	"github.com/drover-sched/drover/internal/deploy"
	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/scheduler"
	"github.com/drover-sched/drover/structs"
)

// changes is a candidate for a suggestion.
type changes []structs.Change

func (cs changes) has(kind structs.ChangeKind) bool {
	return slices.ContainsFunc(cs, func(c structs.Change) bool { return c.Kind == kind })
}

func (cs changes) editJob() bool { return structs.Suggestion{Changes: cs}.EditsJob() }

// with returns a copy with some more, each in place of any that sets the same thing.
// A new version leaves nothing to do about the deployment of the last.
func (cs changes) with(more ...structs.Change) changes {
	all := slices.Clone(cs)
	for _, c := range more {
		i := slices.IndexFunc(all, func(old structs.Change) bool {
			old.Value, old.Quota = c.Value, c.Quota
			return old == c
		})
		if i >= 0 {
			all[i] = c
		} else {
			all = append(all, c)
		}
	}
	if !all.editJob() {
		return all
	}
	return slices.DeleteFunc(all, func(c structs.Change) bool {
		return c.Kind == structs.ChangePromote || c.Kind == structs.ChangeResumeDeployment || c.Kind == structs.ChangeRevert || c.Kind == structs.ChangeEvaluate
	})
}

// effort bounds a search. A unit is about what a small job costs on 2,000 nodes.
const effort = 300

// outcome is what the scheduler makes of a job after some changes.
type outcome struct {
	*scheduler.Diagnosis // nil if the changes would be refused, or the effort is spent
	job                  *structs.Job
}

func (o outcome) placed() bool { return o.Diagnosis != nil && len(o.Failures) == 0 }

// try puts the job to the scheduler as it would be after some changes. If a
// rollout would then do only part of the work, the whole must fit too.
func (s *search) try(cs changes, survey bool) outcome {
	in, allowed := s.suppose(cs)
	if !allowed || s.spent >= effort {
		return outcome{}
	}
	if s.gentle {
		in.Config.Preemption = structs.Preemption{}
	}
	opened := s.opened(cs)
	fleet, perNode := s.supposeNodes(opened), s.perNodeCost(opened)
	if in.Allowance != nil {
		in.Allowance = new(in.Allowance.Plus(perNode, -1))
	}
	d := s.diagnose(fleet, in, survey)
	paced := func(h reconcile.Holdup) bool {
		return h.Cause == structs.CauseRollout || h.Cause == structs.CauseBudget || h.Cause == structs.CauseUnpromoted
	}
	if len(d.Failures) == 0 && slices.ContainsFunc(d.Holdups, paced) {
		whole := s.diagnose(fleet, unpaced(in), survey)
		whole.Holdups, whole.Peak = d.Holdups, greater(d.Peak, whole.Peak)
		d = whole
	}
	d.Peak = d.Peak.Plus(perNode, 1)
	return outcome{d, in.Job}
}

// perNodeCost returns the most that the namespace's other per-node jobs would take of its quota on some nodes.
func (s *search) perNodeCost(nodes []*structs.Node) (cost structs.Holdings) {
	for _, job := range s.PerNode {
		if job.Namespace != s.Input.Key.Namespace || job.ID == s.Input.Key.ID {
			continue
		}
		for _, group := range job.Groups {
			for _, node := range nodes {
				cost = cost.Plus(structs.HoldingsOf(group.Size(node.CoreMHz()), nil), group.Count)
			}
		}
	}
	return cost
}

func (s *search) diagnose(fleet *scheduler.Fleet, in scheduler.Input, survey bool) *scheduler.Diagnosis {
	d := fleet.Diagnose(in, scheduler.Inquiry{Survey: survey, Brief: true})
	passes := 1 + 4*len(d.Surveys)
	if in.Preempts() && (len(d.Failures) > 0 || evicts(d)) {
		passes += 16
	}
	s.spent += 1 + passes*fleet.Len()/4000 + (len(in.Allocs)+len(d.Plan.Placements))/200
	return d
}

func evicts(d *scheduler.Diagnosis) bool {
	return slices.ContainsFunc(d.Plan.Placements, func(p structs.Placement) bool { return p.Evicts != nil })
}

func greater(a, b structs.Holdings) structs.Holdings {
	return structs.Holdings{
		CPU: max(a.CPU, b.CPU), MemoryMB: max(a.MemoryMB, b.MemoryMB), Allocations: max(a.Allocations, b.Allocations), Devices: max(a.Devices, b.Devices),
	}
}

// unpaced returns an input in which every update is made at once.
func unpaced(in scheduler.Input) scheduler.Input {
	in.Job, in.Deployment = in.Job.Copy(), nil
	for _, group := range in.Job.Groups {
		group.Update, group.Disruption = nil, nil
	}
	return in
}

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
