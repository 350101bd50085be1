package httpapi

import (
	"cmp"
	"iter"
	"slices"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func listWindows(c *call) error {
	return serveList(c, state.TopicWindows(), func(st *state.Snapshot) listing[string, *structs.Window] {
		visible := c.caller().Windows(st)
		from := func(name string) iter.Seq[*structs.Window] {
			first, _ := slices.BinarySearchFunc(visible, name, func(w *structs.Window, name string) int { return cmp.Compare(w.Name, name) })
			return slices.Values(visible[first:])
		}
		l := byName(from, func(w *structs.Window) string { return w.Name }, c.query.Get("prefix"))
		l.entry = func(w *structs.Window) any { return wire.FromWindow(w) }
		return l
	})
}

func readWindow(c *call) error {
	st, err := c.read(state.TopicWindows())
	if err != nil {
		return err
	}
	if w := c.caller().Window(st.Window(c.id)); w != nil {
		return c.reply(wire.FromWindow(w))
	}
	return c.notFound("maintenance window")
}

func putWindow(c *call) error {
	spec, dryRun, err := decodeWindow(c)
	switch {
	case err != nil:
		return err
	case dryRun:
		return replyWindowPlan(c, spec)
	}
	return c.acknowledge(c.Server.PutWindow(c.ctx, spec))
}

func planWindow(c *call) error {
	spec, _, err := decodeWindow(c)
	if err != nil {
		return err
	}
	return replyWindowPlan(c, spec)
}

func decodeWindow(c *call) (_ structs.WindowSpec, dryRun bool, _ error) {
	var req wire.WindowRequest
	badBody := decodeStrictly(c, maxNodeBody, &req)
	spec := structs.WindowSpec{Name: c.id, Nodes: req.Nodes, Start: req.Start, Duration: req.Duration, ForceAfter: req.ForceAfter}
	return spec, req.DryRun, cmp.Or(badBody, c.checkID("Name", req.Name))
}

func replyWindowPlan(c *call, spec structs.WindowSpec) error {
	w, err := c.Server.PlanWindow(c.ctx, spec)
	if err != nil {
		return err
	}
	return c.reply(wire.FromWindowPlan(w))
}

func endWindow(c *call) error { return c.acknowledge(c.Server.EndWindow(c.ctx, c.id)) }

func answerOffer(c *call) error {
	var req wire.Offer
	if err := decodeStrictly(c, maxOtherBody, &req); err != nil {
		return err
	}
	namespace, err := c.namespaceWith(req.Namespace)
	if err = cmp.Or(err, c.require(acl.In(namespace, acl.SubmitJob))); err != nil {
		return err
	}
	return c.acknowledge(c.Server.AnswerOffer(c.ctx, structs.OfferResponse{
		Window: c.id, Job: structs.JobKey{Namespace: namespace, ID: req.JobID}, Status: req.Status, Reason: req.Reason,
	}))
}
