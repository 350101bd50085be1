package runner

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover-sched/drover/agent/driver"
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
	eventDriver           = "Driver"
	eventDownloading      = "Downloading Artifacts"
	eventArtifactFailure  = "Failed Artifact Download"
	eventTemplate         = "Template"
	eventService          = "Service Failure"
	eventUnhealthy        = "Alloc Unhealthy"
	eventFallback         = "Fallback"
	eventSignaling        = "Signaling"
	eventRestartSignaled  = "Restart Signaled"
	eventReattached       = "Reattached"
	eventLost             = "Lost"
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
	eventShutdownDelay    = "Waiting for shutdown delay"
	eventKilling          = "Killing"
	eventKilled           = "Killed"
)

// Bounds on what a report carries for each task.
const (
	maxEvents       = 10
	maxMessageBytes = 1024
)

// change edits the task's progress, and has the result judged and reported.
func (t *task) change(edit func(*progress)) {
	t.r.mu.Lock()
	defer t.r.mu.Unlock()
	if t.r.left() {
		return
	}
	edit(&t.state)
	t.r.judge()
	t.r.cfg.Changed(t.r)
}

func (t *task) progress() progress {
	t.r.mu.Lock()
	defer t.r.mu.Unlock()
	return t.state
}

func (t *task) addEvent(event structs.TaskEvent) {
	event.Message, event.Time = shorten(event.Message, maxMessageBytes), time.Now()
	t.state.Events = withLatest(t.state.Events, event, maxEvents)
	t.r.log.Debug("task event", "task", t.name, "type", event.Type, "message", event.Message)
}

// withLatest makes a new list, as earlier reports and records still hold the old one.
func withLatest[T any](list []T, latest T, limit int) []T {
	return slices.Concat(list[max(0, len(list)-limit+1):], []T{latest})
}

func shorten(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes-len("...")], "") + "..."
}

func (t *task) note(event, message string) {
	t.change(func(*progress) { t.addEvent(structs.TaskEvent{Type: event, Message: message}) })
}

func (t *task) noteShutdownDelay(delay time.Duration) {
	t.note(eventShutdownDelay, fmt.Sprintf("Waiting for shutdown_delay of %s before killing the task", delay))
}

func (t *task) noteStart() {
	t.change(func(p *progress) {
		p.Phase, p.StartedAt, p.NextStart = structs.TaskRunning, time.Now(), time.Time{}
		t.addEvent(structs.TaskEvent{Type: eventStarted, Message: "Task started by client"})
	})
}

func exitEvent(exit driver.Exit) structs.TaskEvent {
	if exit.Lost != "" {
		return structs.TaskEvent{Type: eventLost, Message: "The task is gone, and its exit code is not known: " + exit.Lost, ExitCode: -1}
	}
	message := fmt.Sprintf("Exit Code: %d", exit.Code)
	if exit.Signal != 0 {
		message += fmt.Sprintf(", Signal: %d", exit.Signal)
	}
	if exit.OutOfMemory {
		message += `, Exit Message: "OOM Killed"`
	}
	return structs.TaskEvent{Type: eventTerminated, Message: message, ExitCode: exit.Code, Signal: exit.Signal, OutOfMemory: exit.OutOfMemory}
}

func (t *task) isRunning() bool { return t.progress().Phase == structs.TaskRunning }
