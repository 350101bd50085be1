package docker

import (
	"context"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/events"
	"github.com/moby/moby/client"

	"github.com/drover-sched/drover/agent/driver"
)

const (
	signalBase, lastSignal, sigKill = 128, 64, 9

	// lateOOM is how long after a container's exit the engine may yet learn that it ran out of memory.
	lateOOM = 250 * time.Millisecond
)

func (h *handle) exitOf(state *container.State) driver.Exit {
	// The flag is also set if only a child was killed, and the task got over it.
	exit := driver.Exit{Code: state.ExitCode, OutOfMemory: state.OOMKilled && state.ExitCode != 0}
	if signal := exit.Code - signalBase; signal > 0 && signal <= lastSignal {
		exit.Signal = signal
	}
	if exit.Signal == sigKill && !exit.OutOfMemory && !h.killed.Load() {
		exit.OutOfMemory = h.hasOOMEvent(state)
	}
	return exit
}

// hasOOMEvent finds what a busy engine has left out of the state, having heard of the exit first.
func (h *handle) hasOOMEvent(state *container.State) bool {
	finished, err := time.Parse(time.RFC3339Nano, state.FinishedAt) // by the engine's clock, as its events are
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(h.ctx, statusTimeout)
	defer cancel()
	found := h.engine().Events(ctx, client.EventsListOptions{
		Until:   finished.Add(lateOOM).Format(time.RFC3339Nano),
		Since:   time.Unix(1, 0).Format(time.RFC3339), // a container runs only once
		Filters: client.Filters{}.Add("container", h.id).Add("event", string(events.ActionOOM)),
	})
	select {
	case <-found.Messages:
		return true
	case <-found.Err: //nolint:errcheck // The end of the list is one too.
		return false
	}
}
