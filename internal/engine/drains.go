package engine

import (
	"cmp"
	"maps"
	"slices"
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
	evals := e.evalsFor(slices.Concat(movers, e.countingOnNodes()), structs.TriggerNodeDrain, id)
	return e.write(evals, state.SetDrain{ID: id, Drain: d, Ineligible: true}), e.newDrainTrial(id, movers), nil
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
	jobs := slices.DeleteFunc(drain.Movers(e.state.NodeAllocations(id)), func(job *structs.Job) bool { // A surge is given up.
		return !node.Maintenance.Open && !slices.ContainsFunc(cmp.Or(e.state.Job(job.Key()), job).Groups, (*structs.Group).Surges)
	})
	if eligible && node.Status == structs.NodeReady {
		jobs = append(e.wanting(node), jobs...)
	}
	evals := e.evalsFor(jobs, structs.TriggerNodeUpdate, id)
	return e.write(evals, e.endDrain(node, structs.DrainCanceled, !eligible)), nil
}

func (e *Engine) endDrain(node *structs.Node, status structs.DrainStatus, ineligible bool) state.Command {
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
