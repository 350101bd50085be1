//go:build unix

package runner

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

func TestBatchTaskCompletes(t *testing.T) {
	h := newHarness(t)
	r := h.start(allocOf("a", structs.JobTypeBatch, script("main", "echo out; echo err >&2")))
	report := h.outcome(r, structs.ClientComplete)
	must.Eq(t, "Received: Task received by client\nTask Setup: Building Task Directory\n"+
		"Started: Task started by client\nTerminated: Exit Code: 0\n", story(report))
	must.Eq(t, structs.HealthUnset, report.Health)
	must.FileContains(t, filepath.Join(r.Dir().Path, "alloc/logs/main.stdout.0"), "out\n")
	must.FileContains(t, filepath.Join(r.Dir().Path, "alloc/logs/main.stderr.0"), "err\n")
}

func TestServiceThatExitsCleanlyIsRestartedAndThenFails(t *testing.T) {
	h := newHarness(t)
	task := script("main", "say run")
	task.Restart = &structs.RestartPolicy{Attempts: 3, Interval: time.Hour}
	report := h.outcome(h.start(allocOf("a", structs.JobTypeService, task)), structs.ClientFailed)
	must.Len(t, 4, h.said())
	must.Eq(t, 3, report.Tasks["main"].Restarts)
	must.Len(t, maxEvents, report.Tasks["main"].Events)
	must.StrHasSuffix(t, "Not Restarting: Exceeded allowed attempts 3 in interval 1h0m0s and mode is \"fail\"\n", story(report))
	must.Eq(t, structs.Unhealthy, report.Health)
}

func TestBatchTaskCanSucceedOnARestart(t *testing.T) {
	h := newHarness(t)
	task := script("main", "test -e tried || { touch tried; exit 7; }")
	task.Restart = &structs.RestartPolicy{Attempts: 1, Interval: time.Hour}
	report := h.outcome(h.start(allocOf("a", structs.JobTypeBatch, task)), structs.ClientComplete)
	must.StrContains(t, story(report), "Terminated: Exit Code: 7\nRestarting: ")
}

func TestStopEndsTheWaitForARestart(t *testing.T) {
	h := newHarness(t)
	task := script("main", "exit 1")
	task.Restart = &structs.RestartPolicy{Attempts: 1, Interval: 2 * time.Hour, Delay: time.Hour}
	r := h.start(allocOf("a", structs.JobTypeService, task))
	h.awaitEvent(r, eventRestarting)
	must.Eq(t, structs.ClientPending, latest(r).Status)
	r.Stop()
	h.outcome(r, structs.ClientComplete)
}

func TestTaskThatCannotRunSaysWhy(t *testing.T) {
	t.Parallel()
	config := func(text string) func(*structs.Group, *structs.Task) {
		return func(_ *structs.Group, t *structs.Task) { t.Config = json.RawMessage(text) }
	}
	for want, spoil := range map[string]func(*structs.Group, *structs.Task){
		`Driver Failure: binary "nonesuch" could not be found`:                config(`{"command": "nonesuch"}`),
		`Failed Validation: config > arg: unknown key (did you mean "args"?)`: config(`{"command": "true", "arg": []}`),
		`Failed Validation: config: this node has no value for ${meta.bin}`:   config(`{"command": "${meta.bin}"}`),

		`has no driver "docker"`:   func(_ *structs.Group, t *structs.Task) { t.Driver = "docker" },
		`no root of its own`:       func(_ *structs.Group, t *structs.Task) { t.VolumeMounts = make([]structs.VolumeMount, 1) },
		`needs a container engine`: func(g *structs.Group, _ *structs.Task) { g.Network.Mode = "bridge" },
		`Template: `: func(_ *structs.Group, t *structs.Task) {
			t.Templates = []structs.Template{{Data: "{{ nonesuch }}", Destination: "local/x"}}
		},
		`Failed Artifact Download: `: func(_ *structs.Group, t *structs.Task) {
			t.Artifacts = []structs.Artifact{{Source: "s3::bucket/key", Destination: "local/"}}
		},
	} {
		t.Run(want, func(t *testing.T) {
			h := newHarness(t)
			alloc := allocOf("a", structs.JobTypeService, script("main", "say ran"))
			spoil(alloc.Job.Groups[0], alloc.Job.Groups[0].Tasks[0])
			must.StrContains(t, story(h.outcome(h.start(alloc), structs.ClientFailed)), want)
			must.SliceEmpty(t, h.said())
		})
	}
}

func TestNothingStartsUnlessTheStartIsRecorded(t *testing.T) {
	h := newHarness(t)
	dir, err := h.store.Dir("a")
	must.NoError(t, err)
	must.NoError(t, os.Remove(filepath.Dir(dir.Record)))
	report := h.outcome(h.start(allocOf("a", structs.JobTypeBatch, script("main", "say ran"))), structs.ClientFailed)
	must.StrContains(t, story(report), "Setup Failure: recording the task's start")
	must.SliceEmpty(t, h.said())
}

func TestTaskThatIgnoresItsSignalIsKilled(t *testing.T) {
	h := newHarness(t)
	task := script("main", "trap '' TERM; say up; hear never")
	task.KillTimeout = time.Millisecond
	r := h.start(allocOf("a", structs.JobTypeService, task))
	h.hear("up")
	r.Stop()
	must.StrHasSuffix(t, "Killing: Sent interrupt. Waiting 1ms before force killing\n"+
		"Terminated: Exit Code: 137, Signal: 9\nKilled: Task successfully killed\n",
		story(h.outcome(r, structs.ClientComplete)))
}

func TestShutdownDelayHoldsBackTheSignalUntilItIsCutShort(t *testing.T) {
	t.Parallel()
	waive := func(r *Runner) {
		alloc := *r.Alloc()
		alloc.Desired, alloc.Notes = structs.DesiredStop, &structs.AllocNotes{NoShutdownDelay: true}
		r.Update(&alloc)
	}
	for name, c := range map[string]struct {
		group, task time.Duration
		cutShort    func(*Runner)
	}{
		"group's, as the agent goes": {group: time.Hour, cutShort: (*Runner).Shutdown},
		"task's, as the agent goes":  {task: time.Hour, cutShort: (*Runner).Shutdown},
		"group's, by an operator":    {group: time.Hour, cutShort: waive},
		"task's, by an operator":     {task: time.Hour, cutShort: waive},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t)
			alloc := allocOf("a", structs.JobTypeService, daemon("main"))
			alloc.Job.Groups[0].ShutdownDelay, alloc.Job.Groups[0].Tasks[0].ShutdownDelay = c.group, c.task
			r := h.start(alloc)
			h.hear("main-up")
			h.awaitEvent(r, eventStarted)
			r.Stop()
			h.awaitEvent(r, eventShutdownDelay)
			must.SliceNotContains(t, eventTypes(latest(r), "main"), eventKilling)
			c.cutShort(r)
			h.outcome(r, structs.ClientComplete)
			must.Eq(t, []string{"main-up", "main-down"}, h.said())
		})
	}
}
