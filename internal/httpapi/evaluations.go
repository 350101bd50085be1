package httpapi

import (
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func (c *call) evaluations(st *state.Snapshot, prefix string) listing[state.Position, *structs.Evaluation] {
	covers, job, status := c.covers(), c.query.Get("job"), structs.EvalStatus(c.query.Get("status"))
	l := byAge(st.Evaluations, prefix)
	l.keep = func(e *structs.Evaluation) bool {
		return (status == "" || e.Status == status) && (job == "" || e.Job.ID == job) && covers(e.Job.Namespace)
	}
	l.entry = func(e *structs.Evaluation) any { return wire.FromEvaluation(e) }
	return l
}

func listEvaluations(c *call) error {
	return serveList(c, state.TopicEvaluations(), func(st *state.Snapshot) listing[state.Position, *structs.Evaluation] {
		return c.evaluations(st, c.query.Get("prefix"))
	})
}

func countEvaluations(c *call) error {
	q, err := c.listQuery()
	if err != nil {
		return err
	}
	st, err := c.read(state.TopicEvaluations())
	if err != nil {
		return err
	}
	var reply struct{ Count int }
	err = c.evaluations(st, c.query.Get("prefix")).each(c, q, func(state.Position, *structs.Evaluation) bool {
		reply.Count++
		return true
	})
	if err != nil {
		return err
	}
	return c.reply(reply)
}

func readEvaluation(c *call) error {
	withRelated, err := c.flag("related", false)
	if err != nil {
		return err
	}
	st, err := c.read(state.TopicEvaluation(c.id))
	if err != nil {
		return err
	}
	eval := st.Evaluation(c.id)
	if eval == nil {
		return c.notFound("eval")
	}
	reply := wire.FromEvaluation(eval)
	if withRelated {
		for _, other := range related(st, eval) {
			reply.RelatedEvals = append(reply.RelatedEvals, wire.FromEvaluationStub(other))
		}
	}
	return c.reply(reply)
}

// related returns the evaluations that one is linked to, nearest first.
func related(st *state.Snapshot, eval *structs.Evaluation) []*structs.Evaluation {
	found, seen := []*structs.Evaluation{eval}, map[string]bool{eval.ID: true}
	for i := 0; i < len(found); i++ {
		for _, id := range []string{found[i].PreviousEval, found[i].NextEval, found[i].BlockedEval} {
			if other := st.Evaluation(id); other != nil && !seen[id] {
				found, seen[id] = append(found, other), true
			}
		}
	}
	return found[1:]
}

func listEvaluationAllocations(c *call) error {
	jobOf := func(st *state.Snapshot) *structs.JobKey {
		if eval := st.Evaluation(c.id); eval != nil {
			return &eval.Job
		}
		return nil
	}
	return serveAllocationsOf(c, state.TopicEvaluation(c.id), jobOf, func(a *structs.Allocation) string { return a.EvalID })
}
