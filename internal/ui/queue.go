package ui

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// maxReservedShown is how many of the nodes that are kept for a job are named.
const maxReservedShown = 5

var waitWording = map[structs.WaitCause]string{
	structs.WaitRoom:        "a node with room",
	structs.WaitGang:        "room for its whole gang",
	structs.WaitReserved:    "room that is kept for a longer waiter",
	structs.WaitQuota:       "its namespace's quota",
	structs.WaitDependency:  "another job",
	structs.WaitTimedOut:    "a new submission, as a dependency timed out",
	structs.WaitConcurrency: "its turn among its parent's children",
	structs.WaitConflict:    "another attempt, after a conflict",
}

type queueView struct {
	Filter     filter
	Entries    page[queueRow]
	Namespaces page[structs.NamespaceUsage]
}

type queueRow struct {
	structs.QueueEntry
	Unplaced     int
	MoreReserved int // nodes, beyond those that are named
}

func showQueue(v *visit) error {
	queue, err := v.Server.Queue(v.ctx) // It holds only what the caller may read.
	if err != nil {
		return err
	}
	f := v.filter()
	entries := where(slices.Values(queue.Entries), func(e structs.QueueEntry) bool {
		return f.covers(e.Evaluation.Job.Namespace) && f.finds(e.Evaluation.Job.ID)
	})
	namespaces := where(slices.Values(queue.Namespaces), func(u structs.NamespaceUsage) bool { return f.covers(u.Namespace.Name) })
	return v.show("queue", "Queue", queueView{f, mapRows(paginate(v, "page", entries), v.queueRow), paginate(v, "namespaces", namespaces)})
}

func (v *visit) queueRow(entry structs.QueueEntry) queueRow {
	row := queueRow{QueueEntry: entry, MoreReserved: max(len(entry.Reserved)-maxReservedShown, 0)}
	row.Reserved = entry.Reserved[:len(entry.Reserved)-row.MoreReserved]
	for _, count := range v.st.Queued(entry.Evaluation.Job) {
		row.Unplaced += count
	}
	return row
}

// awaited says what an evaluation waits for.
func awaited(eval *structs.Evaluation) string {
	if eval.Cause == structs.WaitRoom && onlyRuledOut(eval) {
		return "a node that meets its rules"
	}
	return cmp.Or(waitWording[eval.Cause], string(eval.Cause), "the scheduler")
}

// onlyRuledOut reports whether there were nodes, and none was passed over for want of room.
func onlyRuledOut(eval *structs.Evaluation) bool {
	for _, failure := range eval.Failures {
		if len(failure.Exhausted) > 0 || len(failure.Filtered) == 0 {
			return false
		}
	}
	return len(eval.Failures) > 0
}
