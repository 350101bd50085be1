package docker

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/client"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/driver"
	testengine "github.com/drover-sched/drover/internal/testutil/engine"
)

func count(from, to int) string {
	var text strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintln(&text, i)
	}
	return text.String()
}

func TestOutputResumesWhereItStopped(t *testing.T) {
	r := newRig(t, Config{})
	both := func(from, to int) string { return fmt.Sprintf("seq %d %d >&2; seq %[1]d %[2]d; ", from, to) }
	task := r.task(both(1, 1000)+until("a")+both(1001, 2000)+until("b")+both(2001, 3000)+"exit 5", `network_mode = "none"`)
	task.Logs.FileBytes = 3000 // so that it rotates
	r.start(task)
	r.awaitOutput(task, "\n1000\n")

	r.reopen()
	old, err := os.ReadFile(checkpointPath(task))
	must.NoError(t, err)
	touch(t, task, "a")
	r.attach(task)
	r.awaitOutput(task, "\n2000\n")

	// As if killed: the checkpoint is behind the logs, which end in the middle of a line.
	r.reopen()
	write(t, checkpointPath(task), string(old))
	log, err := task.Logs.Open("stdout", nil)
	must.NoError(t, err)
	fmt.Fprint(log, "20")
	must.NoError(t, log.Close())
	touch(t, task, "b")
	eventually(t, func() bool { return !r.inspect(task).State.Running })

	for range 2 {
		must.Eq(t, driver.Exit{Code: 5}, r.exit(r.attach(task)))
		must.Eq(t, count(1, 3000), logOf(task, "stdout"))
		must.Eq(t, count(1, 3000), logOf(task, "stderr"))
	}
	must.Eq(t, "", r.noted())
}

func TestASecondRunAppendsToTheLogs(t *testing.T) {
	r := newRig(t, Config{})
	task := r.task("echo run", `network_mode = "none"`)
	r.run(task)
	task.Number, task.StateDir = 2, t.TempDir()
	must.Eq(t, "run\nrun\n", r.run(task))
}

func TestReplayPassesOverWhatWasCopied(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	copied := newReplay(checkpoint{stdout: {Time: at(5), Peak: at(5), Count: 2}})
	var got []bool
	for _, e := range []entry{{stdout, at(4), nil}, {stdout, at(5), nil}, {stderr, at(3), nil}, {stdout, at(5), nil}, {stdout, at(5), nil}, {stdout, at(1), nil}} {
		got = append(got, copied.has(e))
	}
	must.Eq(t, []bool{true, true, false, true, false, false}, got)

	// The clock was set back from 9 to 4 before the checkpoint.
	copied, got = newReplay(checkpoint{stdout: {Time: at(5), Peak: at(9), Count: 1}}), nil
	for _, second := range []int64{8, 9, 4, 5, 6} {
		got = append(got, copied.has(entry{time: at(second)}))
	}
	must.Eq(t, []bool{true, true, true, true, false}, got)
}

func TestAttachAtEachStepOfAStart(t *testing.T) {
	r := newRig(t, Config{})
	create := func(task driver.Task) string {
		s, err := r.prepare(t.Context(), task)
		must.NoError(t, err)
		id, err := s.create(t.Context())
		must.NoError(t, err)
		return id
	}
	notStarted := func(task driver.Task) {
		for range 2 { // the agent may be killed again
			_, err := r.Attach(t.Context(), task)
			must.ErrorIs(t, err, driver.ErrNotStarted)
		}
		runs, err := r.Runs(t.Context(), r.id)
		must.NoError(t, err)
		must.SliceEmpty(t, runs)
	}
	task := r.task("echo ran", `network_mode = "none"`)
	notStarted(task)

	create(task)
	notStarted(task)

	create(task)
	must.NoError(t, markStarted(task))
	notStarted(task)

	create(task) // by a request that outlived its agent
	must.Eq(t, "ran\n", r.run(task))

	task = r.task("echo ran", `network_mode = "none"`)
	id := create(task)
	unstarted := r.inspect(task)
	must.NoError(t, markStarted(task))
	_, err := r.engine.Client.ContainerStart(t.Context(), id, client.ContainerStartOptions{})
	must.NoError(t, err)
	must.Eq(t, driver.Exit{}, r.exit(r.attach(task)))
	_, err = r.Start(t.Context(), task)
	must.ErrorContains(t, err, "started before")
	must.Eq(t, "ran\n", logOf(task, "stdout"))

	// It ran between being seen unstarted and being removed.
	must.ErrorContains(t, r.Driver.engine.Load().withdraw(t.Context(), task, unstarted), "ran and ended")
	_, err = r.Attach(t.Context(), task)
	must.ErrorContains(t, err, "has been removed")
	must.False(t, driver.IsTransient(err))
}

func TestSweeping(t *testing.T) {
	r := newRig(t, Config{})
	task := r.task("sleep 600", `network_mode = "none"`)
	h := r.start(task)
	_, err := r.OpenNetwork(t.Context(), driver.NetworkSpec{NodeID: r.id, AllocID: r.id, Mode: "none"})
	must.NoError(t, err)

	runs, err := r.Runs(t.Context(), r.id)
	must.NoError(t, err)
	must.SliceContainsAll(t, []driver.Run{task.Run, {NodeID: r.id, AllocID: r.id}}, runs)
	podman := NewPodman(r.config, "node")
	defer podman.Close()
	others, err := podman.Runs(t.Context(), r.id)
	must.NoError(t, err)
	must.SliceEmpty(t, others)

	for _, run := range append(runs, runs...) {
		must.NoError(t, r.Destroy(t.Context(), run))
	}
	must.NotEq(t, driver.Exit{}, r.exit(h))
	must.NoError(t, h.Remove(t.Context()))
}

func TestAHandleOutlastsTheEngine(t *testing.T) {
	t.Parallel()
	r := rigOn(t, testengine.Private(t), Config{})
	task := r.task("echo 1; "+until("a")+"echo 2; "+until("b")+"echo 3; exit 7", `network_mode = "none"`)
	h, doomed := r.start(task), r.start(r.task("sleep 600", `network_mode = "none"`))
	r.awaitOutput(task, "1")

	r.engine.Stop(t)
	touch(t, task, "a")
	must.True(t, driver.IsTransient(doomed.Kill()))
	_, err := r.Attach(t.Context(), task)
	must.True(t, driver.IsTransient(err))
	status := r.Status(t.Context())
	must.True(t, status.Detected && !status.Healthy)

	r.engine.Resume(t)
	r.awaitOutput(task, "2")
	touch(t, task, "b")
	must.Eq(t, driver.Exit{Code: 7}, r.exit(h))
	must.Eq(t, "1\n2\n3\n", logOf(task, "stdout"))
	must.Eq(t, 137, r.exit(doomed).Code)
}

func TestOutputIsFollowedAsTheEngineRotatesItsLog(t *testing.T) {
	r := newRig(t, Config{})
	task := r.task("echo 1; "+until("a")+"seq 2 3000; "+until("b")+"echo 3001; sleep 600", `network_mode = "none"`,
		`logging = { type = "local", config = { max-size = "64k", compress = false } }`)
	r.start(task)
	r.awaitOutput(task, "1")
	touch(t, task, "a")
	r.awaitOutput(task, "\n3000\n")
	touch(t, task, "b") // any repeat comes before this line
	r.awaitOutput(task, "\n3001\n")
	must.Eq(t, count(1, 3001), logOf(task, "stdout"))
}
