package ui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/structs"
)

var offerWording = map[structs.OfferStatus]string{
	structs.OfferUnknown: "unanswered", structs.OfferAccept: "accepted", structs.OfferDecline: "declined",
}

// windowRow is as much of a window as the caller may see.
type windowRow struct {
	*structs.Window
	Status            string
	Progress, Answers bar // of its machines, and of its offers
}

func windowRowOf(w *structs.Window) windowRow {
	modes, answers := map[structs.MachineMode]int{}, map[structs.OfferStatus]int{}
	for _, machine := range w.Machines {
		modes[machine.Mode]++
	}
	for _, offer := range w.Offers {
		answers[offer.Status]++
	}
	answered := func(status structs.OfferStatus) barPart { return part(offerWording[status], answers[status]) }
	row := windowRow{
		Window: w, Status: "scheduled",
		Progress: barOf(0, part("empty", modes[structs.MachineDown]), part("draining", modes[structs.MachineDraining]), part("scheduled", modes[structs.MachineScheduled])),
		Answers:  barOf(0, answered(structs.OfferAccept), answered(structs.OfferUnknown), answered(structs.OfferDecline)),
	}
	if !w.Start.After(time.Now()) {
		row.Status = "open"
	}
	return row
}

func showWindows(v *visit) error {
	windows := v.caller().Windows(v.st)
	slices.SortStableFunc(windows, func(a, b *structs.Window) int { return a.Start.Compare(b.Start) })
	return v.show("windows", "Maintenance", mapRows(paginate(v, "page", slices.Values(windows)), windowRowOf))
}

type windowView struct {
	Window   windowRow
	Offers   page[offerRow]
	Machines page[structs.Machine]
}

type offerRow struct {
	Offer     structs.Offer
	Answer    string
	MayAnswer bool
}

func (v *visit) offerRow(offer structs.Offer) offerRow {
	return offerRow{offer, offerWording[offer.Status], v.caller().May(offer.Job.Namespace, acl.SubmitJob)}
}

func showWindow(v *visit) error {
	w := v.caller().Window(v.st.Window(v.id()))
	if w == nil {
		return notFound("maintenance window", v.id())
	}
	return v.show("window", w.Name, windowView{
		windowRowOf(w), mapRows(paginate(v, "page", slices.Values(w.Offers)), v.offerRow), paginate(v, "machines", slices.Values(w.Machines)),
	})
}

func (v *visit) unansweredOffers(key structs.JobKey) (rows []offerRow) {
	for w := range v.st.Windows() {
		if offer := w.Offer(key); offer != nil && offer.Status == structs.OfferUnknown && len(rows) < pageRows {
			rows = append(rows, v.offerRow(*offer))
		}
	}
	return rows
}

func answerOffer(v *visit) error {
	response := structs.OfferResponse{
		Window: v.id(), Job: v.jobKey(), Status: structs.OfferStatus(v.form.Get("status")), Reason: strings.TrimSpace(v.form.Get("reason")),
	}
	if _, err := v.Server.AnswerOffer(v.ctx, response); err != nil {
		return err
	}
	return v.done(windowLink(v.id()), fmt.Sprintf("The offer to %q is now %s.", response.Job.ID, offerWording[response.Status]))
}
