package runner

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover-sched/drover/agent/internal/driver"
	"github.com/drover-sched/drover/structs"
)

// The types of task event. Tools match on those that Nomad has too.
const (
	eventReceived         = "Received"
	eventWaiting          = "Waiting"
	eventTaskSetup        = "Task Setup"
	eventSetupFailure     = "Setup Failure"
	eventFailedValidation = "Failed Validation"
	eventDriverFailure    = "Driver Failure"
	eventLogFailure       = "Log Failure"
	eventStarted          = "Started"
	eventTerminated       = "Terminated"
	eventRestarting       = "Restarting"
	eventNotRestarting    = "Not Restarting"
	eventStopping         = "Stopping"
	eventSiblingFailed    = "Sibling Task Failed"
	eventLeaderDead       = "Leader Task Dead"
	eventMainDead         = "Main Tasks Dead"
	eventDisconnected     = "Disconnected"
	eventAgentShutdown    = "Agent Shutdown"
	eventAgentRestarted   = "Agent Restarted"
	eventShutdownDelay    = "Waiting for shutdown delay"
	eventKilling          = "Killing"
	eventKilled           = "Killed"
)

// Bounds on what a report carries for each task.
const (
	maxEvents       = 10
	maxMessageBytes = 1024
)

// change edits the task's state, and has the result judged and reported.
func (t *task) change(edit func(*structs.TaskState)) {
	t.r.mu.Lock()
	defer t.r.mu.Unlock()
	edit(&t.state)
	t.r.judge()
	t.r.cfg.Changed(t.r)
}

// addEvent makes a new list, as earlier reports still hold the old one.
func (t *task) addEvent(event structs.TaskEvent) {
	if len(event.Message) > maxMessageBytes {
		event.Message = strings.ToValidUTF8(event.Message[:maxMessageBytes-len("...")], "") + "..."
	}
	event.Time = time.Now()
	kept := t.state.Events[max(0, len(t.state.Events)-maxEvents+1):]
	t.state.Events = slices.Concat(kept, []structs.TaskEvent{event})
	t.r.log.Debug("task event", "task", t.name, "type", event.Type, "message", event.Message)
}

func (t *task) note(event, message string) {
	t.change(func(*structs.TaskState) { t.addEvent(structs.TaskEvent{Type: event, Message: message}) })
}

func (t *task) noteShutdownDelay(delay time.Duration) {
	t.note(eventShutdownDelay, fmt.Sprintf("Waiting for shutdown_delay of %s before killing the task", delay))
}

func (t *task) noteStart() {
	t.change(func(state *structs.TaskState) {
		state.Phase, state.StartedAt = structs.TaskRunning, time.Now()
		t.addEvent(structs.TaskEvent{Type: eventStarted, Message: "Task started by client"})
	})
	t.markStarted()
}

func (t *task) noteExit(exit driver.Exit) {
	message := fmt.Sprintf("Exit Code: %d", exit.Code)
	if exit.Signal != 0 {
		message += fmt.Sprintf(", Signal: %d", exit.Signal)
	}
	t.change(func(*structs.TaskState) {
		t.addEvent(structs.TaskEvent{Type: eventTerminated, Message: message, ExitCode: exit.Code, Signal: exit.Signal})
	})
}

func (t *task) noteRestart(delay time.Duration) {
	t.change(func(state *structs.TaskState) {
		state.Phase, state.LastRestart = structs.TaskPending, time.Now()
		state.Restarts++
		t.addEvent(structs.TaskEvent{Type: eventRestarting, Message: "Task restarting in " + delay.Round(time.Millisecond).String()})
	})
}

func (t *task) isRunning() bool {
	t.r.mu.Lock()
	defer t.r.mu.Unlock()
	return t.state.Phase == structs.TaskRunning
}
