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
	Event, Message string
	Kind           stopKind
}

// stopKind says what becomes of a task that is made to end. It is kept in records.
// With none, the task is dead and has not failed.
type stopKind string

const (
	// stopForced is the agent's own stop of work that may still be wanted. That
	// work has failed however it exits, and there is no time for shutdown delays.
	stopForced  stopKind = "forced"
	stopFailed  stopKind = "failed"  // it has failed, for good
	stopSick    stopKind = "sick"    // it starts again if its restart policy allows
	stopRestart stopKind = "restart" // it starts again at once
	stopRewind  stopKind = "rewind"  // it starts again in its turn, with the whole group
)

func (s *stopReason) Error() string { return s.Message }

var (
	unwanted      = &stopReason{Event: eventStopping, Message: "The server no longer wants the allocation"}
	agentShutdown = &stopReason{eventAgentShutdown, "The node's agent is shutting down", stopForced}
	agentLeft     = &stopReason{Message: "The node's agent has left the task to the next"}
	leaderDead    = &stopReason{Event: eventLeaderDead, Message: "Leader Task in Group dead"}
	mainDead      = &stopReason{Event: eventMainDead, Message: "Main tasks in the group died"}
	makingWay     = &stopReason{eventFallback, "The good version can wait no longer", stopForced}
	roomNeeded    = &stopReason{eventStopping, "The allocation's room has been given to other work, which can wait no longer", stopForced}
	userRestart   = &stopReason{eventRestartSignaled, "User requested task to restart", stopRestart}
	networkRemade = &stopReason{eventRestartSignaled, "The group's network was lost, and has been made again", stopRestart}
	userRewind    = &stopReason{eventRestartSignaled, "User requested all tasks to restart", stopRewind}
)

func serverStop(alloc *structs.Allocation) *stopReason {
	if alloc.DesiredDescription == "" {
		return unwanted
	}
	return &stopReason{Event: eventStopping, Message: "Stopped by the server: " + alloc.DesiredDescription}
}

func serverUnreachable(limit time.Duration) *stopReason {
	message := fmt.Sprintf("The node could not reach the server for the group's stop_on_client_after of %s", limit)
	return &stopReason{eventDisconnected, message, stopForced}
}

func siblingFailed(name string) *stopReason {
	return &stopReason{Event: eventSiblingFailed, Message: fmt.Sprintf("Task's sibling %q failed", name)}
}

// reasonOf returns why a runner or a task was stopped, or nil if it was not.
func reasonOf(ctx context.Context) *stopReason {
	reason, _ := errors.AsType[*stopReason](context.Cause(ctx))
	return reason
}
