package engine

import (
	"errors"
	"slices"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Registration is a node that is valid in itself. Making one needs no engine.
type Registration struct {
	auth structs.NodeAuth
	node *structs.Node
}

// NewRegistration copies a node's spec, fills in its defaults and validates it.
func NewRegistration(auth structs.NodeAuth, spec structs.NodeSpec) (*Registration, error) {
	if auth.Secret == "" {
		return nil, structs.ErrInvalid.Withf("Secret: missing; a node chooses one, and sends it with every request")
	}
	node := (&structs.Node{ID: auth.ID, NodeSpec: spec}).Copy()
	node.SetDefaults()
	return &Registration{auth, node}, node.Validate()
}

// RegisterNode adds a node, or updates what a known one says of itself.
func (e *Engine) RegisterNode(r *Registration) (structs.Receipt, error) {
	known, err := e.state.Authenticate(r.auth)
	if err != nil && !errors.Is(err, structs.ErrNotFound) {
		return structs.Receipt{}, err
	}
	if known == nil || inTouch(known) {
		e.heartbeats.Heard(e.clock, r.auth.ID)
	}
	if known != nil && known.SameSpec(r.node) {
		return e.write(nil), nil
	}
	commands := []state.Command{state.PutNode{ID: r.auth.ID, Spec: r.node.NodeSpec, SecretHash: state.HashSecret(r.auth.Secret)}}
	if e.state.NodePool(r.node.Pool) == nil {
		commands = append(commands, state.PutNodePool{Pool: &structs.NodePool{Name: r.node.Pool}})
	}
	var jobs []*structs.Job
	if known != nil {
		jobs = append(e.countingOnNodes(), e.behindOn(known.ID)...)
	}
	if known != nil && known.Schedulable() {
		jobs = append(e.wanting(r.node), jobs...)
	}
	return e.write(e.evalsFor(jobs, structs.TriggerNodeUpdate, r.auth.ID), commands...), nil
}

// behindOn returns the per-node jobs that have yet to update their allocations on a node.
func (e *Engine) behindOn(nodeID string) []*structs.Job {
	return jobsOf(slices.DeleteFunc(e.state.NodeAllocations(nodeID), func(a *structs.Allocation) bool {
		job := e.state.Job(a.Job.Key())
		return !a.Live() || job == nil || !job.Type.PerNode() || job.ModifyIndex == a.Job.ModifyIndex
	}))
}

// SetNodeEligibility allows or forbids new placements on a node.
func (e *Engine) SetNodeEligibility(id string, eligible bool) (structs.Receipt, error) {
	node, err := e.node(id)
	if err != nil || node.Ineligible != eligible {
		return e.write(nil), err
	}
	if node.Draining() {
		return structs.Receipt{}, structs.ErrConflict.Withf("node %q is draining: cancel the drain to make it eligible", node.Name)
	}
	return e.setNodeState(node, node.Status, !eligible), nil
}

// PurgeNode forgets a node, whose allocations are then lost.
func (e *Engine) PurgeNode(id string) (structs.Receipt, error) {
	if _, err := e.node(id); err != nil {
		return structs.Receipt{}, err
	}
	e.heartbeats.Forget(id)
	e.forgetDrain(id)
	return e.write(e.evalsForLoss(id), state.PurgeNode{ID: id}), nil
}

func (e *Engine) node(id string) (*structs.Node, error) {
	if node := e.state.Node(id); node != nil {
		return node, nil
	}
	return nil, structs.ErrNotFound.Withf("node %q not found", id)
}

func (e *Engine) setNodeState(node *structs.Node, status structs.NodeStatus, ineligible bool, with ...state.Command) structs.Receipt {
	var evals []structs.Evaluation
	switch {
	case status == structs.NodeDown || status == structs.NodeDisconnected:
		evals = e.evalsForLoss(node.ID)
	case status == structs.NodeReady && !ineligible:
		evals = e.evalsForArrival(node)
	default:
		evals = e.evalsFor(e.countingOnNodes(), structs.TriggerNodeUpdate, node.ID)
	}
	return e.write(evals, append(with, state.SetNodeState{ID: node.ID, Status: status, Ineligible: ineligible})...)
}

func (e *Engine) evalsForArrival(node *structs.Node) []structs.Evaluation {
	return e.evalsFor(e.wanting(node), structs.TriggerNodeUpdate, node.ID)
}

// evalsForLoss evaluates the jobs that have work on a node, or expect to.
func (e *Engine) evalsForLoss(nodeID string) []structs.Evaluation {
	jobs := jobsOf(slices.DeleteFunc(e.state.NodeAllocations(nodeID), (*structs.Allocation).Finished))
	return e.evalsFor(append(jobs, e.countingOnNodes()...), structs.TriggerNodeUpdate, nodeID)
}

// wanting returns the per-node jobs that may want a node. A sysbatch job that
// has ended stays so, unless its work on this node was cut off.
func (e *Engine) wanting(node *structs.Node) []*structs.Job {
	return e.perNodeJobs(func(job *structs.Job) bool {
		return (reconcile.InScope(job, node) || e.mayPlaceOldVersion(job)) &&
			(e.state.JobStatus(job.Key()) != structs.JobDead || e.owes(job, node.ID))
	})
}

// mayPlaceOldVersion reports whether a job's own scope is no guide to where it is placed.
func (e *Engine) mayPlaceOldVersion(job *structs.Job) bool {
	d := e.state.LatestDeployment(job.Key())
	return d != nil && d.JobIndex == job.ModifyIndex && (d.Active() || d.Status == structs.DeploymentFailed)
}

func (e *Engine) owes(job *structs.Job, nodeID string) bool {
	return slices.ContainsFunc(e.state.NodeAllocations(nodeID), func(a *structs.Allocation) bool {
		return a.Job.Key() == job.Key() && reconcile.AwaitsNode(job, e.state.Node(nodeID), a)
	})
}

// countingOnNodes returns the per-node jobs that wait for some node, to make
// room, to take their new version or to free a distinct property's value, and
// must hear of each change to one. A job that is being planned may be about to.
func (e *Engine) countingOnNodes() []*structs.Job {
	undelayed := func(eval *structs.Evaluation) bool {
		return eval.Status == structs.EvalBlocked || !eval.WaitUntil.After(e.now)
	}
	return e.perNodeJobs(func(job *structs.Job) bool {
		return slices.ContainsFunc(e.state.OpenEvaluations(job.Key()), undelayed) || e.state.LatestDeployment(job.Key()).Active() ||
			hasDistinctProperty(job) && e.state.JobStatus(job.Key()) != structs.JobDead
	})
}

func hasDistinctProperty(job *structs.Job) bool {
	distinct := func(c structs.Constraint) bool { return c.Operator == structs.OpDistinctProperty }
	return slices.ContainsFunc(job.Constraints, distinct) ||
		slices.ContainsFunc(job.Groups, func(g *structs.Group) bool { return slices.ContainsFunc(g.Constraints, distinct) })
}

func (e *Engine) perNodeJobs(chosen func(*structs.Job) bool) (jobs []*structs.Job) {
	for _, key := range e.perNode {
		if job := e.state.Job(key); chosen(job) {
			jobs = append(jobs, job)
		}
	}
	return jobs
}
