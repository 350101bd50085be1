package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/cli/connection"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// windowView prints each change in a window's nodes and answers.
type windowView struct {
	*session
	told map[string]string // the last news of each subject
}

func (s *session) watchWindow(name string) *watcher[*wire.Window] {
	return watchPath[*wire.Window](s, windowPath(name))
}

// followWindow returns once every node of a window is down.
func (s *session) followWindow(name string) error {
	v := &windowView{s, map[string]string{}}
	w, err := s.watchWindow(name).until(func(w *wire.Window) bool {
		v.show(w)
		return !slices.ContainsFunc(w.Machines, func(m structs.Machine) bool { return m.Mode != structs.MachineDown })
	})
	switch {
	case connection.IsNotFound(err) && len(v.told) > 0:
		return fmt.Errorf("window %q ended before every node was down", name)
	case err != nil:
		return err
	case len(w.Machines) == 0:
		return errors.New("following a window needs node:read")
	case w.Duration != 0:
		s.out.Linef("Every node is down, and takes work again at %s. To end the window sooner, run `drover maintenance end %s`",
			clockText(timesOf(w).End()), name)
	default:
		s.out.Linef("Every node is down. To use them again, run `drover maintenance end %s`", name)
	}
	return nil
}

func (v *windowView) show(w *wire.Window) {
	if force := timesOf(w).ForceTime(); !force.IsZero() {
		v.tell("Whatever is left", "is stopped at "+clockText(force))
	}
	for _, offer := range w.Offers {
		v.tell("Job "+offerLabel(offer), v.offerNews(w.Name, offer))
	}
	for _, machine := range byNodeName(w.Machines) {
		news := "is " + string(machine.Mode)
		if machine.Mode == structs.MachineScheduled {
			news += ", and starts to drain at " + clockText(w.Start)
		}
		v.tell("Node "+words.Aside(v.id(machine.NodeID), machine.NodeName), news)
	}
}

func (v *windowView) tell(subject, news string) {
	if news != "" && news != v.told[subject] {
		v.told[subject] = news
		v.newsf("%s %s", subject, news)
	}
}

// offerNews is empty for the moment before an automatic answer.
func (v *windowView) offerNews(window string, offer wire.Offer) string {
	accept := v.in(offer.Namespace).command("maintenance accept " + window + " " + offer.JobID)
	switch {
	case offer.Status == structs.OfferAccept:
		return words.Aside("accepts", offer.Reason)
	case offer.Status == structs.OfferDecline && offer.Automatic:
		return fmt.Sprintf("holds its nodes: %s. Its owner can overrule that with `%s`", offer.Reason, accept)
	case offer.Status == structs.OfferDecline:
		return words.Aside("holds its nodes, as its owner declines", offer.Reason)
	case offer.Automatic:
		return ""
	}
	return fmt.Sprintf("holds its nodes until its owner runs `%s`", accept)
}

func offerLabel(offer wire.Offer) string {
	if offer.Namespace == api.DefaultNamespace {
		return fmt.Sprintf("%q", offer.JobID)
	}
	return fmt.Sprintf("%q in namespace %s", offer.JobID, offer.Namespace)
}
