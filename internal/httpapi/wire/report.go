package wire

import (
	"cmp"
	"strconv"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/structs"
)

// Report is what a node says of one of its allocations.
type Report struct {
	ID                string
	ClientStatus      string
	ClientDescription string
	TaskStates        map[string]api.TaskState
	DeploymentStatus  struct{ Healthy *bool }
	Endpoints         []structs.Endpoint
	Fallback          *structs.FallbackStatus
	Seq               uint64
	JobVersion        *uint64
}

// ToReports converts a node's reports, and leaves it to the server to judge them.
func ToReports(reports []Report) []structs.AllocReport { return convert.List(reports, toReport) }

func toReport(r Report) structs.AllocReport {
	out := structs.AllocReport{
		ID: r.ID, Status: structs.ClientStatus(r.ClientStatus), Description: r.ClientDescription,
		Tasks: convert.Values(r.TaskStates, toTaskState), Endpoints: r.Endpoints, Seq: r.Seq, JobVersion: r.JobVersion,
		Fallback: r.Fallback,
	}
	if healthy := r.DeploymentStatus.Healthy; healthy != nil {
		if out.Health = structs.Unhealthy; *healthy {
			out.Health = structs.Healthy
		}
	}
	return out
}

func toTaskState(s api.TaskState) structs.TaskState {
	return structs.TaskState{
		Phase: structs.TaskPhase(s.State), Failed: s.Failed, Restarts: int(s.Restarts),
		StartedAt: s.StartedAt.UTC(), FinishedAt: s.FinishedAt.UTC(), LastRestart: s.LastRestart.UTC(),
		Events: convert.List(s.Events, func(event *api.TaskEvent) structs.TaskEvent {
			e := convert.OrZero(event)
			return structs.TaskEvent{
				Type: e.Type, Time: toTime(e.Time), Message: cmp.Or(e.DisplayMessage, e.Message), ExitCode: e.ExitCode, Signal: e.Signal,
				OutOfMemory: e.Details["oom_killed"] == "true",
			}
		}),
	}
}

func fromTaskState(s structs.TaskState) *api.TaskState {
	return &api.TaskState{
		State: string(s.Phase), Failed: s.Failed, Restarts: uint64(s.Restarts),
		StartedAt: s.StartedAt, FinishedAt: s.FinishedAt, LastRestart: s.LastRestart, Events: convert.List(s.Events, fromTaskEvent),
	}
}

func fromTaskEvent(e structs.TaskEvent) *api.TaskEvent {
	out := &api.TaskEvent{
		Type: e.Type, Time: fromTime(e.Time), DisplayMessage: e.Message, Message: e.Message, ExitCode: e.ExitCode, Signal: e.Signal,
	}
	if e.Type == api.TaskTerminated {
		out.Details = map[string]string{
			"exit_code": strconv.Itoa(e.ExitCode), "signal": strconv.Itoa(e.Signal), "oom_killed": strconv.FormatBool(e.OutOfMemory),
		}
	}
	return out
}
