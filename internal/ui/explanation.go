package ui

import (
	"fmt"
	"maps"
	"slices"

	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// An explanation puts the job to the leader's scheduler many times over. So a job's first page,
// which refreshes itself, asks for one only in a cluster that is within both of these.
const (
	maxNodesExplainedUnasked   = 500
	maxRecordsExplainedUnasked = 20_000
)

// maxAllocationsExplainedAtOnce is the most that a job may have for its Explanation tab not to ask first.
const maxAllocationsExplainedAtOnce = 10_000

// maxFindings bounds the lines that stand in for an explanation.
const maxFindings = 10

// blockage says on a job's first page why it waits.
type blockage struct {
	Evaluation  *structs.Evaluation
	Explanation *structs.Explanation
	Findings    []string // what the scheduler last noted, for when there is no explanation
}

// blockage returns nil unless the job has a blocked evaluation.
func (v *visit) blockage(key structs.JobKey) *blockage {
	open := v.st.OpenEvaluations(key)
	i := slices.IndexFunc(open, func(eval *structs.Evaluation) bool { return eval.Status == structs.EvalBlocked })
	if i < 0 {
		return nil
	}
	b := &blockage{Evaluation: open[i], Findings: findingsOf(open[i])}
	if !v.stale && v.clusterIsSmall() {
		// If the leader cannot say, the findings are shown, and the Explanation tab has the error.
		b.Explanation, _ = v.Server.ExplainJob(v.ctx, structs.ExplainRequest{Key: key})
	}
	return b
}

func (v *visit) clusterIsSmall() bool {
	nodes := 0
	for range v.st.Nodes("") {
		if nodes++; nodes > maxNodesExplainedUnasked {
			return false
		}
	}
	return v.st.Records() <= maxRecordsExplainedUnasked
}

func findingsOf(eval *structs.Evaluation) (findings []string) {
	for _, group := range slices.Sorted(maps.Keys(eval.Failures)) {
		failure := eval.Failures[group]
		findings = append(findings, words.Detail(fmt.Sprintf("Group %q has %s unplaced", group, countText(failure.Unplaced, "allocation")), failure.Held))
		for _, rule := range slices.Sorted(maps.Keys(failure.Filtered)) {
			findings = append(findings, fmt.Sprintf("%s ruled out: %s", countText(failure.Filtered[rule], "node"), rule))
		}
		for _, resource := range slices.Sorted(maps.Keys(failure.Exhausted)) {
			findings = append(findings, fmt.Sprintf("%s without room: %s", countText(failure.Exhausted[resource], "node"), resource))
		}
		if len(findings) >= maxFindings {
			return findings[:maxFindings]
		}
	}
	return findings
}

type explanationView struct {
	Head        jobHead
	Node        string // that was asked about
	SeesNodes   bool
	Refusal     string               // of that question
	Explanation *structs.Explanation // nil until it is asked for, if the job is very large
	Evaluations page[*structs.Evaluation]
}

func showExplanation(v *visit) error {
	head, err := v.jobHead("Explanation")
	if err != nil {
		return err
	}
	view := explanationView{Head: head, Node: v.query.Get("node"), SeesNodes: v.caller().SeesNodes()}
	if view.Node != "" || v.query.Has("anyway") || len(v.st.JobAllocations(head.Job.Key())) <= maxAllocationsExplainedAtOnce {
		request := structs.ExplainRequest{Key: head.Job.Key(), Node: view.Node}
		if view.Explanation, err = v.Server.ExplainJob(v.ctx, request); err != nil && view.Node != "" {
			view.Refusal, request.Node = err.Error(), ""
			view.Explanation, err = v.Server.ExplainJob(v.ctx, request)
		}
		if err != nil {
			return err
		}
	}
	evals := v.st.JobEvaluations(head.Job.Key())
	slices.Reverse(evals)
	view.Evaluations = paginate(v, "page", slices.Values(evals))
	return v.show("job_explanation", "Explanation of "+head.Job.ID, view)
}
