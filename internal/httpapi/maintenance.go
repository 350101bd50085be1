package httpapi

import (
	"cmp"
	"encoding/json"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/suggest"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

var maintenanceRoutes = []route{
	{get, "/v1/maintenance", listWindows},
	{get, "/v1/maintenance/{id}", readWindow},
	{put, "/v1/maintenance/{id}", putWindow},
	{del, "/v1/maintenance/{id}", endWindow},
	{put, "/v1/maintenance/{id}/plan", planWindow},
	{put, "/v1/maintenance/{id}/respond", answerOffer},
}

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

func putWindow(c *call) error { return submitWindow(c, false) }

func planWindow(c *call) error { return submitWindow(c, true) }

func submitWindow(c *call, dryRun bool) error {
	var req wire.WindowRequest
	badBody := decodeStrictly(c, maxNodeBody, &req)
	if err := cmp.Or(badBody, c.checkID("Name", req.Name)); err != nil {
		return err
	}
	spec := structs.WindowSpec{Name: c.id, Nodes: req.Nodes, Start: req.Start, Duration: req.Duration, ForceAfter: req.ForceAfter}
	if !dryRun && !req.DryRun {
		return c.acknowledge(c.Server.PutWindow(c.ctx, spec))
	}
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

// decodeStrictly refuses a field that T lacks: to pass over a misspelt DryRun would empty the nodes.
func decodeStrictly[T any](c *call, limit int64, into *T) error {
	var members map[string]json.RawMessage
	var badValue error
	err := c.decodeWith(limit, func(body []byte) error {
		badValue = json.Unmarshal(body, into)
		return json.Unmarshal(body, &members)
	})
	if err != nil {
		return err
	}
	var known []string
	for field := range reflect.TypeFor[T]().Fields() {
		known = append(known, field.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		i := slices.IndexFunc(known, func(field string) bool { return strings.EqualFold(field, name) })
		if i < 0 {
			return structs.ErrInvalid.Withf("body: unknown field %s%s", fieldpath.Quote(name), suggest.Hint(name, known))
		}
		if reflect.TypeFor[T]().Field(i).Type == reflect.TypeFor[time.Time]() && new(time.Time).UnmarshalJSON(members[name]) != nil {
			return structs.ErrInvalid.Withf(`%s: expected a time such as "2030-01-02T03:00:00Z"`, known[i])
		}
	}
	if badValue != nil {
		return explainJSON(badValue)
	}
	return nil
}
