package sim

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/structs"
)

func (p *Player) node(w *words) func() error {
	ids := append([]string{w.next("node")}, w.rest()...)
	options, specs := w.list, make([]structs.NodeSpec, len(ids))
	for i, id := range ids {
		w.list = slices.Clone(options)
		specs[i] = p.editNode(id, w)
	}
	return func() (err error) {
		for i, id := range ids {
			err = cmp.Or(err, p.cluster.AddNode(id, specs[i]))
		}
		return err
	}
}

func (p *Player) silence(w *words) func() error {
	nowait, ids := w.flag("nowait"), append([]string{w.next("node")}, w.rest()...)
	return func() (err error) {
		for _, id := range ids {
			err = cmp.Or(err, p.cluster.SilenceNode(id))
		}
		if !nowait {
			p.cluster.Advance(SilenceTimeout)
		}
		return err
	}
}

// resume has a node come back and account for its unknown allocations, unless it is quiet.
func (p *Player) resume(w *words) func() error {
	quiet, id, status := w.flag("quiet"), w.next("node"), part(w.rest(), 0, "running")
	return func() error {
		if err := p.cluster.ResumeNode(id); err != nil || quiet {
			return err
		}
		var reports []structs.AllocReport
		for _, alloc := range p.cluster.State().NodeAllocations(id) {
			if alloc.Client == structs.ClientUnknown {
				reports = append(reports, structs.AllocReport{ID: alloc.ID, Status: structs.ClientStatus(status)})
			}
		}
		return p.send(reports, false)
	}
}

func (p *Player) drain(w *words) func() error {
	options := structs.DrainOptions{IgnoreSystem: w.flag("ignore-system")}
	if w.setDuration("deadline", &options.Deadline); w.flag("force") {
		options.Deadline = -1
	}
	id := w.next("node")
	return func() error { return p.warn(p.cluster.DrainNode(id, options)) }
}
