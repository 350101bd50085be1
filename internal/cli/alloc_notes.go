package cli

import (
	"fmt"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// printAllocNotes says what a table of allocations has no column for, if there is any such thing.
func (s *session) printAllocNotes(allocs []*wire.AllocStub) {
	rows := output.NewTable("ID", "Name", "Note")
	for _, alloc := range allocs {
		note := func(topic, text string) {
			if text != "" {
				rows.Add(s.id(alloc.ID), alloc.Name, topic+": "+text)
			}
		}
		if valueOf(alloc.Fallback).Verdict != structs.FallbackReady && !hasEnded(&alloc.AllocationListStub) {
			note("fallback", fallbackText(alloc.Fallback))
		}
		note("handover", handoverText(alloc.Handover))
		note("rebalance", s.moveText(alloc.MoveTo))
		note("budget", overrideText(alloc.Override))
	}
	if rows.Len() > 0 {
		s.out.Heading("Allocation Notes")
		s.out.Table(rows)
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
		return words.Aside(fmt.Sprintf("version %d is not ready yet", status.RunningVersion), why)
	case structs.FallbackReady:
		return fmt.Sprintf("version %d is the last known good", status.RunningVersion)
	case structs.FallbackRestored:
		return words.Aside(fmt.Sprintf("running version %d, as version %d failed", status.RunningVersion, status.FailedVersion), why)
	case structs.FallbackStranded:
		return words.Aside(fmt.Sprintf("no good version to restore, and version %d failed", status.FailedVersion), why)
	}
	return words.Aside(string(status.Verdict), why)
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
