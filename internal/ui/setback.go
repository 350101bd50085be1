package ui

import (
	"maps"
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/explain"
	"github.com/drover-sched/drover/structs"
)

// setback says how an allocation failed, and what comes of that.
type setback struct {
	Allocation *structs.Allocation
	Cause      string
	Log        string    // a link to the errors of the task that failed, if the caller may read them
	Retry      time.Time // zero unless one is due later
}

// latestSetback is that of the newest failure that has been neither replaced nor stopped, or nil.
func (v *visit) latestSetback(oldestFirst []*structs.Allocation) *setback {
	for _, alloc := range slices.Backward(oldestFirst) {
		if alloc.Client == structs.ClientFailed && alloc.Desired == structs.DesiredRun && alloc.Next == "" {
			return v.setbackOf(alloc, v.historyOf(alloc))
		}
	}
	return nil
}

func (v *visit) historyOf(alloc *structs.Allocation) *structs.AllocExplanation {
	return explain.Allocation(&v.st.View, alloc, v.caller().Veil(v.st, structs.Veil{}))
}

// setbackOf returns nil unless the allocation has failed.
func (v *visit) setbackOf(alloc *structs.Allocation, history *structs.AllocExplanation) *setback {
	if alloc.Client != structs.ClientFailed {
		return nil
	}
	s := &setback{Allocation: alloc, Cause: history.Summary}
	if i := slices.IndexFunc(history.Stopped, func(link structs.Link) bool { return link.Kind == structs.LinkTaskExit }); i >= 0 {
		s.Cause = history.Stopped[i].Text
	}
	if task := failedTask(alloc); task != "" && v.may(logsRule(alloc.ID)) {
		s.Log = allocationLink(alloc.ID) + logQuery(task, structs.Stderr)
	}
	if retry := v.st.Evaluation(alloc.Noted().FollowupEvalID); retry != nil && retry.Open() {
		s.Retry = retry.WaitUntil
	}
	return s
}

func failedTask(alloc *structs.Allocation) string {
	for _, name := range slices.Sorted(maps.Keys(alloc.Tasks)) {
		if alloc.Tasks[name].Failed {
			return name
		}
	}
	return ""
}
