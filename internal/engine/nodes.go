package engine

import (
	"errors"
	"time"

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
	if known == nil || known.Status != structs.NodeDown {
		e.heartbeats.Heard(e.clock, r.auth.ID)
	}
	if known != nil && known.SameSpec(r.node) {
		return e.write(nil), nil
	}
	commands := []state.Command{state.PutNode{ID: r.auth.ID, Spec: r.node.NodeSpec, SecretHash: state.HashSecret(r.auth.Secret)}}
	if e.state.NodePool(r.node.Pool) == nil {
		commands = append(commands, state.PutNodePool{Pool: &structs.NodePool{Name: r.node.Pool}})
	}
	var evals []structs.Evaluation
	if known != nil && known.Schedulable() {
		evals = e.evalsForArrival(r.node)
	}
	return e.write(evals, commands...), nil
}

// Heartbeat makes a node ready, and returns how soon it must be heard from again.
// The answer rests on the state only up to the index returned with it.
func (e *Engine) Heartbeat(auth structs.NodeAuth) (ttl time.Duration, index uint64, err error) {
	node, err := e.state.Authenticate(auth)
	if err != nil {
		return 0, e.Index(), err
	}
	index = node.ModifyIndex
	if node.Status != structs.NodeReady {
		index = e.setNodeState(node, structs.NodeReady, node.Ineligible).Index
	}
	return e.heartbeats.Heard(e.clock, node.ID), index, nil
}

// SetNodeEligibility allows or forbids new placements on a node.
func (e *Engine) SetNodeEligibility(id string, eligible bool) (structs.Receipt, error) {
	node, err := e.node(id)
	if err != nil || node.Ineligible != eligible {
		return e.write(nil), err
	}
	return e.setNodeState(node, node.Status, !eligible), nil
}

// PurgeNode forgets a node, whose allocations are then lost.
func (e *Engine) PurgeNode(id string) (structs.Receipt, error) {
	if _, err := e.node(id); err != nil {
		return structs.Receipt{}, err
	}
	e.heartbeats.Forget(id)
	return e.write(e.evalsForLoss(id), state.PurgeNode{ID: id}), nil
}

func (e *Engine) node(id string) (*structs.Node, error) {
	if node := e.state.Node(id); node != nil {
		return node, nil
	}
	return nil, structs.ErrNotFound.Withf("node %q not found", id)
}

func (e *Engine) markDown(id string) {
	node := e.state.Node(id)
	e.config.Logger.Warn("node is down: it missed its heartbeat", "node", id, "name", node.Name)
	e.setNodeState(node, structs.NodeDown, node.Ineligible)
}

func (e *Engine) setNodeState(node *structs.Node, status structs.NodeStatus, ineligible bool) structs.Receipt {
	var evals []structs.Evaluation
	if status == structs.NodeDown {
		evals = e.evalsForLoss(node.ID)
	} else if status == structs.NodeReady && !ineligible {
		evals = e.evalsForArrival(node)
	}
	return e.write(evals, state.SetNodeState{ID: node.ID, Status: status, Ineligible: ineligible})
}

// evalsForArrival evaluates the per-node jobs that may want a node. A sysbatch
// job that has ended stays so.
func (e *Engine) evalsForArrival(node *structs.Node) []structs.Evaluation {
	var jobs []*structs.Job
	for _, key := range e.perNode {
		if job := e.state.Job(key); e.state.JobStatus(key) != structs.JobDead && reconcile.InScope(job, node) {
			jobs = append(jobs, job)
		}
	}
	return e.evalsFor(jobs, structs.TriggerNodeUpdate, node.ID)
}

// evalsForLoss evaluates the jobs that have work on a node.
func (e *Engine) evalsForLoss(nodeID string) []structs.Evaluation {
	var jobs []*structs.Job
	for _, alloc := range e.state.NodeAllocations(nodeID) {
		if !alloc.Finished() {
			jobs = append(jobs, alloc.Job)
		}
	}
	return e.evalsFor(jobs, structs.TriggerNodeUpdate, nodeID)
}
