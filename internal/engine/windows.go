package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drover-sched/drover/internal/maintenance"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// maxWindows bounds the windows that have yet to end, as each evaluation looks for its job's offers in them.
const maxWindows = 1024

// PutWindow creates a maintenance window, or changes the one of that name.
func (e *Engine) PutWindow(spec structs.WindowSpec) (structs.Receipt, error) {
	w, err := e.admitWindow(spec)
	if err != nil {
		return structs.Receipt{}, err
	}
	old := e.state.Window(w.Name)
	if old != nil {
		e.unindexWindow(old)
	}
	e.indexWindow(w)
	return e.write(e.evalsForOffers(old), state.PutWindow{Window: w}), nil
}

// admitWindow returns a window as it would be stored. The answers to the one that
// it replaces stand, unless it asks for other nodes or another start.
func (e *Engine) admitWindow(spec structs.WindowSpec) (*structs.Window, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	old := e.state.Window(spec.Name)
	if spec.Start.IsZero() && old != nil {
		spec.Start = old.Start
	}
	spec.Start = cmp.Or(spec.Start.UTC(), e.now)
	nodes, err := e.resolveNodes(spec.Nodes, old)
	if spec.Nodes = nil; err != nil {
		return nil, err
	}
	w := &structs.Window{WindowSpec: spec}
	for _, node := range nodes {
		node.Mode, _ = maintenance.Step(w, e.state.NodeAllocations(node.NodeID), e.now)
		w.Nodes, w.Machines = append(w.Nodes, node.NodeID), append(w.Machines, node)
	}
	if old != nil && old.Start.Equal(w.Start) && !slices.ContainsFunc(w.Nodes, func(id string) bool { return old.Machine(id) == nil }) {
		w.Offers = old.Offers
	}
	return w, e.checkSchedule(w, old == nil)
}

// resolveNodes returns the machines of some names or IDs, in order of ID. A purged
// node may stay in the window that it is in, which is nil if there is none.
func (e *Engine) resolveNodes(given []string, old *structs.Window) (machines []structs.Machine, _ error) {
	byName := map[string][]*structs.Node{}
	if slices.ContainsFunc(given, func(id string) bool { return e.state.Node(id) == nil }) {
		for node := range e.queue.Snapshot().Nodes("") {
			byName[node.Name] = append(byName[node.Name], node)
		}
	}
	for _, text := range given {
		switch node, named := e.state.Node(text), byName[text]; {
		case node != nil:
			machines = append(machines, structs.Machine{NodeID: node.ID, NodeName: node.Name})
		case len(named) == 1:
			machines = append(machines, structs.Machine{NodeID: named[0].ID, NodeName: text})
		case len(named) > 1:
			return nil, structs.ErrInvalid.Withf("Nodes: %d nodes are named %q; give an ID, such as %s", len(named), text, named[0].ID)
		case old != nil && old.Machine(text) != nil:
			machines = append(machines, *old.Machine(text))
		default:
			return nil, structs.ErrInvalid.Withf("Nodes: no node has the name or ID %.128q", text)
		}
	}
	slices.SortFunc(machines, func(a, b structs.Machine) int { return strings.Compare(a.NodeID, b.NodeID) })
	return slices.CompactFunc(machines, func(a, b structs.Machine) bool { return a.NodeID == b.NodeID }), nil
}

func (e *Engine) checkSchedule(w *structs.Window, isNew bool) error {
	switch {
	case maintenance.Ended(&w.WindowSpec, e.now):
		return structs.ErrInvalid.Withf("window %q would have ended already, at %s", w.Name, w.End().Format("2006-01-02 15:04:05 MST"))
	case isNew && len(e.windows.names) >= maxWindows:
		return structs.ErrConflict.Withf("there are %d maintenance windows, which is the limit", maxWindows)
	}
	for _, machine := range w.Machines {
		for _, name := range e.windows.byNode[machine.NodeID] {
			if name != w.Name && maintenance.Overlap(&e.state.Window(name).WindowSpec, &w.WindowSpec) {
				return structs.ErrConflict.Withf("window %q overlaps window %q on node %q: change the times, or end that one first", w.Name, name, machine.NodeName)
			}
		}
	}
	return nil
}

// EndWindow ends a window now, or calls off one that has yet to start.
func (e *Engine) EndWindow(name string) (structs.Receipt, error) {
	w, err := e.window(name)
	if err != nil {
		return structs.Receipt{}, err
	}
	return e.endWindows([]*structs.Window{w}), nil
}

func (e *Engine) endWindows(ended []*structs.Window) structs.Receipt {
	var commands []state.Command
	for _, w := range ended {
		e.unindexWindow(w)
		commands = append(commands, state.DeleteWindow{Name: w.Name})
	}
	return e.write(nil, commands...)
}

func (e *Engine) window(name string) (*structs.Window, error) {
	if w := e.state.Window(name); w != nil {
		return w, nil
	}
	return nil, structs.ErrNotFound.Withf("maintenance window %.128q not found", name)
}

// AnswerOffer stores an owner's answer to an offer.
func (e *Engine) AnswerOffer(response structs.OfferResponse) (structs.Receipt, error) {
	w, err := e.window(response.Window)
	if err = cmp.Or(response.Validate(), err); err != nil {
		return structs.Receipt{}, err
	}
	key := response.Job.OrDefault()
	known := w.Offer(key)
	if known == nil {
		return structs.Receipt{}, structs.ErrInvalid.Withf(
			"window %q has no offer for job %q in namespace %q: only service and batch jobs with work on its nodes get one", w.Name, key.ID, key.Namespace)
	}
	offer := *known
	offer.Status, offer.Reason, offer.Automatic = response.Status, response.Reason, false
	return e.putOffers(w, []structs.Offer{offer}), nil
}

// putOffers evaluates the jobs whose consent begins, ends or changes hands while it matters.
func (e *Engine) putOffers(w *structs.Window, offers []structs.Offer) structs.Receipt {
	if len(offers) == 0 {
		return e.write(nil)
	}
	var jobs []*structs.Job
	for _, offer := range offers {
		known, job := w.Offer(offer.Job), e.state.Job(offer.Job)
		matters := offer.Status == structs.OfferAccept || known != nil && (known.Status == structs.OfferAccept || known.Automatic != offer.Automatic)
		if job != nil && matters && maintenance.Started(w, e.now) {
			jobs = append(jobs, job)
		}
	}
	return e.write(e.evalsFor(slices.DeleteFunc(jobs, e.isDead), structs.TriggerMaintenance, ""), state.PutOffers{Window: w.Name, Offers: offers})
}

// evalsForOffers evaluates the jobs that may be moving for a window, which is nil if there is none.
func (e *Engine) evalsForOffers(w *structs.Window) []structs.Evaluation {
	if w == nil || !maintenance.Started(w, e.now) {
		return nil
	}
	var jobs []*structs.Job
	for _, offer := range w.Offers {
		if job := e.state.Job(offer.Job); job != nil && offer.Status == structs.OfferAccept && !e.isDead(job) {
			jobs = append(jobs, job)
		}
	}
	return e.evalsFor(jobs, structs.TriggerMaintenance, "")
}

func (e *Engine) isDead(job *structs.Job) bool {
	return e.state.JobStatus(job.Key()) == structs.JobDead
}

// offersTo returns a job's offers by window, or nil.
func (e *Engine) offersTo(key structs.JobKey) (offers map[string]*structs.Offer) {
	for _, name := range e.windows.names {
		if offer := e.state.Window(name).Offer(key); offer != nil {
			if offers == nil {
				offers = map[string]*structs.Offer{}
			}
			offers[name] = offer
		}
	}
	return offers
}
