package engine

import (
	"errors"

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
	if known == nil { // It is initializing, so it concerns no job yet.
		return e.write(nil, commands...), nil
	}
	changed := *known
	changed.NodeSpec = r.node.NodeSpec
	return e.write(e.evalsForNode(known, &changed, structs.TriggerNodeUpdate), commands...), nil
}

// SetNodeEligibility allows or forbids new placements on a node.
func (e *Engine) SetNodeEligibility(id string, eligible bool) (structs.Receipt, error) {
	node, err := e.node(id)
	if err == nil && eligible && node.Maintenance.Open {
		err = structs.ErrConflict.Withf("node %q is in the maintenance window %q: end that to make it eligible", node.Name, node.Maintenance.Window)
	}
	if err != nil || node.Ineligible != eligible {
		return e.write(nil), err
	}
	if node.Draining() {
		return structs.Receipt{}, structs.ErrConflict.Withf("node %q is draining: cancel the drain to make it eligible", node.Name)
	}
	return e.setNodeState(node, node.Status, !eligible), nil
}

// nodePurged is the status of a node as it is purged. It is never stored.
const nodePurged structs.NodeStatus = "purged"

// PurgeNode forgets a node, whose allocations are then lost.
func (e *Engine) PurgeNode(id string) (structs.Receipt, error) {
	node, err := e.node(id)
	if err != nil {
		return structs.Receipt{}, err
	}
	gone := *node
	gone.Status = nodePurged
	e.broker.NodeOpened(&gone, structs.Usage{}) // A preemption that waits for exits there must look elsewhere.
	e.heartbeats.Forget(id)
	e.forgetDrain(id)
	return e.write(e.evalsForNode(node, &gone, structs.TriggerNodeUpdate), state.PurgeNode{ID: id}), nil
}

func (e *Engine) node(id string) (*structs.Node, error) {
	if node := e.state.Node(id); node != nil {
		return node, nil
	}
	return nil, structs.ErrNotFound.Withf("node %q not found", id)
}

func (e *Engine) setNodeState(node *structs.Node, status structs.NodeStatus, ineligible bool, with ...state.Command) structs.Receipt {
	changed := *node
	changed.Status, changed.Ineligible = status, ineligible
	evals := e.evalsForNode(node, &changed, structs.TriggerNodeUpdate)
	return e.write(evals, append(with, state.SetNodeState{ID: node.ID, Status: status, Ineligible: ineligible})...)
}
