package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/drover-sched/drover/structs"
)

// stopReason is why tasks are made to end, as the event that they are given.
type stopReason struct {
	event, message string
	// forced marks the agent's own stop of work that may still be wanted. That
	// work has failed however it exits, and there is no time for shutdown delays.
	forced bool
}

func (s *stopReason) Error() string { return s.message }

var (
	unwanted      = &stopReason{event: eventStopping, message: "The server no longer wants the allocation"}
	agentShutdown = &stopReason{event: eventAgentShutdown, message: "The node's agent is shutting down", forced: true}
	leaderDead    = &stopReason{event: eventLeaderDead, message: "Leader Task in Group dead"}
	mainDead      = &stopReason{event: eventMainDead, message: "Main tasks in the group died"}
)

func serverStop(alloc *structs.Allocation) *stopReason {
	if alloc.DesiredDescription == "" {
		return unwanted
	}
	return &stopReason{event: eventStopping, message: "Stopped by the server: " + alloc.DesiredDescription}
}

func serverUnreachable(limit time.Duration) *stopReason {
	message := fmt.Sprintf("The node could not reach the server for the group's stop_on_client_after of %s", limit)
	return &stopReason{event: eventDisconnected, message: message, forced: true}
}

func siblingFailed(name string) *stopReason {
	return &stopReason{event: eventSiblingFailed, message: fmt.Sprintf("Task's sibling %q failed", name)}
}

// reasonOf returns why a runner or a task was stopped, or nil if it was not.
func reasonOf(ctx context.Context) *stopReason {
	reason, _ := errors.AsType[*stopReason](context.Cause(ctx))
	return reason
}
