package sim

import (
	"strings"

	"github.com/drover-sched/drover/structs"
)

// window takes its start as a time from now.
func (p *Player) window(w *words) func() error {
	dry, spec := w.flag("dry"), structs.WindowSpec{Name: w.next("window"), Nodes: w.rest()}
	if after, found := w.option("start"); found {
		spec.Start = p.cluster.now.Add(w.duration(after))
	}
	w.setDuration("duration", &spec.Duration)
	w.setDuration("force_after", &spec.ForceAfter)
	return func() error {
		if !dry {
			return errorOf(p.cluster.PutWindow(spec))
		}
		window, err := p.cluster.PlanWindow(spec)
		if err == nil {
			p.showWindow(window)
		}
		return err
	}
}

func (p *Player) endWindow(w *words) func() error {
	name := w.next("window")
	return func() error { return errorOf(p.cluster.EndWindow(name)) }
}

func (p *Player) answer(w *words) func() error {
	response := structs.OfferResponse{Window: w.next("window"), Job: p.jobKey(w.next("job")), Status: structs.OfferStatus(strings.ToUpper(w.next("answer")))}
	response.Reason = strings.Join(w.rest(), " ")
	return func() error { return errorOf(p.cluster.AnswerOffer(response)) }
}

func (p *Player) showMaintenance() {
	for window := range p.cluster.State().Windows() {
		p.showWindow(window)
	}
}

func (p *Player) showWindow(window *structs.Window) {
	for _, machine := range window.Machines {
		p.print("%s", machineLine(window, machine))
	}
	for _, offer := range window.Offers {
		p.print("%s", offerLine(offer))
	}
}

func machineLine(window *structs.Window, machine structs.Machine) string {
	return "window " + window.Name + ": node " + machine.NodeName + " " + string(machine.Mode)
}

func offerLine(offer structs.Offer) string {
	return "window " + offer.Window + ": " + jobLabel(offer.Job.ID) + " " + string(offer.Status) +
		when(!offer.Automatic && offer.Status != structs.OfferUnknown, " by its owner") + when(offer.Reason != "", ": "+offer.Reason)
}
