package wire

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/internal/diagnose"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Queue is a page of the jobs that wait.
type Queue struct {
	Total      int // that wait in the namespaces asked for, whatever the page and the filter
	Entries    []QueueEntry
	Namespaces []NamespaceUsage
}

// QueueEntry is one job that waits.
type QueueEntry struct {
	Position         int // in the whole cluster's queue, from 1
	Namespace, JobID string
	Priority         int
	EvalID           string
	Since            time.Time
	Wait             time.Duration // so far, by the server's clock
	Unplaced         int
	Cause            structs.WaitCause
	WaitsFor         string   // the cause in words
	Reserved         []string // the names of the nodes on which room is kept for it
}

// FromQueueEntry returns an entry.
func FromQueueEntry(st *state.Snapshot, entry structs.QueueEntry, now time.Time) QueueEntry {
	eval := entry.Evaluation
	out := QueueEntry{
		Position: entry.Position, Namespace: eval.Job.Namespace, JobID: eval.Job.ID, Priority: eval.Priority, EvalID: eval.ID,
		Since: eval.CreateTime, Wait: max(0, now.Sub(eval.CreateTime)),
		Cause: eval.Cause, WaitsFor: waitsFor(eval, failuresBehind(st, eval)), Reserved: orEmpty(entry.Reserved),
	}
	for _, group := range convert.OrZero(st.JobSummary(eval.Job)).Groups {
		out.Unplaced += group.Queued
	}
	return out
}

// failuresBehind looks to the evaluation before a blocked one that has yet to run itself.
func failuresBehind(st *state.Snapshot, blocked *structs.Evaluation) map[string]*structs.PlacementFailure {
	if len(blocked.Failures) == 0 {
		return convert.OrZero(st.Evaluation(blocked.PreviousEval)).Failures
	}
	return blocked.Failures
}

func waitsFor(eval *structs.Evaluation, failures map[string]*structs.PlacementFailure) string {
	switch eval.Cause {
	case structs.WaitRoom:
		return "waits for a node" + firstReasons(failures)
	case structs.WaitGang:
		return "waits for room for its whole gang" + firstReasons(failures)
	case structs.WaitReserved:
		return "waits behind a job that has waited longer, for which the room is reserved"
	case structs.WaitConflict:
		return "waits to try again, as others took the room that it chose"
	default:
		return eval.Description
	}
}

// firstReasons says why the first group that looked for a node found none.
func firstReasons(failures map[string]*structs.PlacementFailure) string {
	for _, group := range slices.Sorted(maps.Keys(failures)) {
		if failure := failures[group]; failure.Held == "" || failure.NodesInPool > 0 {
			return fmt.Sprintf(": group %q: %s", group, strings.Join(diagnose.Reasons(failure), "; "))
		}
	}
	return ""
}
