package engine

import (
	"maps"
	"time"

	"github.com/drover-sched/drover/internal/drain"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// DrainNode starts a drain, or changes the one under way. Like a task, the
// trial that it returns must have run before the next is made.
func (e *Engine) DrainNode(id string, options structs.DrainOptions) (structs.Receipt, *DrainTrial, error) {
	node, err := e.node(id)
	if err == nil {
		err = options.Validate()
	}
	if err != nil {
		return structs.Receipt{}, nil, err
	}
	options.Meta = maps.Clone(options.Meta)
	d := structs.Drain{DrainOptions: options, Status: structs.DrainActive, StartTime: e.now}
	if node.Draining() {
		d.StartTime = node.Drain.StartTime
	}
	if options.Deadline != 0 {
		d.ForceTime = e.now.Add(max(0, options.Deadline))
	}
	movers := drain.Movers(e.state.NodeAllocations(id))
	e.agenda.nodes = append(e.agenda.nodes, id)
	receipt := e.setDrain(node, state.SetDrain{ID: id, Drain: d, Ineligible: true}, structs.TriggerNodeDrain)
	return receipt, e.newDrainTrial(id, movers), nil
}

// CancelDrain ends a node's drain, if it has one, and may make it eligible.
func (e *Engine) CancelDrain(id string, eligible bool) (structs.Receipt, error) {
	node, err := e.node(id)
	if err != nil || !node.Draining() && !eligible {
		return e.write(nil), err
	}
	if !node.Draining() {
		return e.SetNodeEligibility(id, true)
	}
	return e.setDrain(node, e.endDrain(node, structs.DrainCanceled, !eligible), structs.TriggerNodeUpdate), nil
}

func (e *Engine) setDrain(node *structs.Node, set state.SetDrain, trigger structs.Trigger) structs.Receipt {
	changed := *node
	changed.Drain, changed.Ineligible = &set.Drain, set.Ineligible
	return e.write(e.evalsForNode(node, &changed, trigger), set)
}

func (e *Engine) endDrain(node *structs.Node, status structs.DrainStatus, ineligible bool) state.SetDrain {
	ended := *node.Drain
	ended.Status = status
	e.forgetDrain(node.ID)
	return state.SetDrain{ID: node.ID, Drain: ended, Ineligible: ineligible}
}

func (e *Engine) forgetDrain(nodeID string) {
	e.drains.SetOrRemove(nodeID, time.Time{})
	e.movers.Set(nodeID, nil)
}

// stepDrain carries out what the drain controller decides.
func (e *Engine) stepDrain(id string) {
	node := e.state.Node(id)
	if !node.Draining() {
		return
	}
	allocs := e.state.NodeAllocations(id)
	e.drains.SetOrRemove(id, node.Drain.ForceTime)
	e.indexMovers(node)

	decision := drain.Step(node.Drain, allocs, e.now)
	var commands []state.Command
	if len(decision.Stop) > 0 {
		commands = append(commands, state.WishAllocs{IDs: idsOf(decision.Stop), Wish: structs.WishDrain})
	}
	if decision.Done {
		commands = append(commands, e.endDrain(node, structs.DrainComplete, true))
	}
	e.write(e.evalsFor(jobsOf(decision.Stop), structs.TriggerNodeDrain, id), commands...)
}
