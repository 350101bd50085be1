package cli

import (
	"fmt"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/structs"
)

// printAllocNotes says what a table of allocations has no column for, if there is any such thing.
func (s *session) printAllocNotes(allocs []*wire.AllocStub) {
	rows := newTable("ID", "Name", "Note")
	for _, alloc := range allocs {
		note := func(topic, text string) {
			if text != "" {
				rows.add(s.id(alloc.ID), alloc.Name, topic+": "+text)
			}
		}
		if valueOf(alloc.Fallback).Verdict != structs.FallbackReady && !hasEnded(&alloc.AllocationListStub) {
			note("fallback", fallbackText(alloc.Fallback))
		}
		note("handover", handoverText(alloc.Handover))
		note("rebalance", s.moveText(alloc.MoveTo))
		note("budget", overrideText(alloc.Override))
	}
	if len(*rows) > 1 {
		s.out.heading("Allocation Notes")
		s.out.table(rows)
	}
}

func fallbackText(status *structs.FallbackStatus) string {
	if status == nil {
		return ""
	}
	why := status.Reason + status.Message
	if status.Reason != "" && status.Message != "" {
		why = status.Reason + ": " + status.Message
	}
	switch status.Verdict {
	case structs.FallbackProbing:
		return described(fmt.Sprintf("version %d is not ready yet", status.RunningVersion), why)
	case structs.FallbackReady:
		return fmt.Sprintf("version %d is the last known good", status.RunningVersion)
	case structs.FallbackRestored:
		return described(fmt.Sprintf("running version %d, as version %d failed", status.RunningVersion, status.FailedVersion), why)
	case structs.FallbackStranded:
		return described(fmt.Sprintf("no good version to restore, and version %d failed", status.FailedVersion), why)
	}
	return described(string(status.Verdict), why)
}

func handoverText(cause string) string {
	if cause == "" {
		return ""
	}
	return cause + "; it runs until its replacement is healthy"
}

func (s *session) moveText(nodeID string) string {
	if nodeID == "" {
		return ""
	}
	return "it is to move to node " + s.id(nodeID)
}

func overrideText(cause string) string {
	if cause == "" {
		return ""
	}
	return "overridden by " + cause
}
