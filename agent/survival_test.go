//go:build linux

package agent_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/internal/testutil/engine"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

const agentProcess = "run-as-agent"

// TestMain lets a test run this binary as an agent, which it can then kill.
func TestMain(m *testing.M) {
	playFallbackPart(os.Args[1:])
	if len(os.Args) != 5 || os.Args[1] != agentProcess {
		defer engine.Close()
		// These tests mostly wait, on checks and deadlines, so more can run at once than there are cores.
		// A -parallel on the command line is parsed later, and wins.
		if err := flag.Set("test.parallel", strconv.Itoa(max(4, runtime.GOMAXPROCS(0)))); err != nil {
			log.Fatal(err)
		}
		m.Run()
		return
	}
	config := agent.Config{Server: client.New(client.Config{Servers: []string{os.Args[2]}}), DataDir: os.Args[3], EnableRawExec: true, Exec: &agent.ExecConfig{}}
	if endpoint := os.Args[4]; endpoint != "" {
		config.Docker = &agent.DockerConfig{Endpoint: endpoint}
	}
	if _, err := agent.Start(config); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	_, _ = io.Copy(io.Discard, os.Stdin) // until the test is gone
}

// spawnAgent returns the function that kills it with SIGKILL.
func (c *cluster) spawnAgent() (kill func()) {
	endpoint := ""
	if c.config.Docker != nil {
		endpoint = c.config.Docker.Endpoint
	}
	return spawn(c.T, nil, agentProcess, c.server.RPCAddr(), c.config.DataDir, endpoint)
}

// spawn runs this binary again, and returns the function that kills it with SIGKILL.
func spawn(t *testing.T, stdout io.Writer, args ...string) (kill func()) {
	cmd := exec.Command(os.Args[0], args...)
	cmd.Stdout, cmd.Stderr = stdout, os.Stderr
	_, err := cmd.StdinPipe()
	must.NoError(t, err)
	must.NoError(t, cmd.Start())
	kill = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	t.Cleanup(kill)
	return kill
}

// useDriver enables a driver, and returns the function that makes a task use it.
func (c *cluster) useDriver(name string) func(*structs.Task) {
	switch name {
	case "exec":
		testutil.Need(c, os.Geteuid() == 0, "root")
		c.config.Exec = &agent.ExecConfig{}
	case "docker":
		c.config.Docker = &agent.DockerConfig{Endpoint: engine.Shared(c).Endpoint}
	}
	return func(task *structs.Task) {
		if task.Driver = name; name == "docker" {
			image, _ := json.Marshal(engine.Busybox)
			task.Config = fmt.Appendf(nil, `{"image": %s, %s`, image, task.Config[1:])
		}
	}
}

func (c *cluster) stdout(alloc *structs.Allocation) string {
	text, _ := os.ReadFile(filepath.Join(c.folderOf(alloc), "alloc/logs/main.stdout.0")) // missing until the task starts
	return string(text)
}

func TestTasksOutliveAKilledAgent(t *testing.T) {
	t.Parallel()
	const script = `cd $NOMAD_ALLOC_DIR/data; hear() { until test -e $1; do sleep 0.01; done; }
		echo one; hear a; echo two; touch heard-a; hear b; echo three; touch heard-b; exit 7`
	for _, driver := range []string{"raw_exec", "exec", "docker"} {
		t.Run(driver, func(t *testing.T) {
			c := newClusterWith(t, server.Config{RPCAddr: "127.0.0.1:0"})
			job := shellJob(structs.JobTypeBatch, script)
			c.useDriver(driver)(job.Groups[0].Tasks[0])
			kill := c.spawnAgent()
			c.submit(job)
			alloc := c.allocThat(isRunning)
			tell := func(word string) {
				data := filepath.Join(c.folderOf(alloc), "alloc/data")
				must.NoError(t, os.WriteFile(filepath.Join(data, word), nil, 0o644))
				c.until(func() bool { return exists(filepath.Join(data, "heard-"+word)) })
			}

			kill()
			tell("a") // It writes with no agent there.
			kill = c.spawnAgent()
			must.True(t, isRunning(c.allocThat(func(a *structs.Allocation) bool { return eventOf(a, "Reattached") != "" })))

			kill()
			tell("b") // It exits with no agent there.
			c.spawnAgent()
			ended := c.allocThat((*structs.Allocation).Finished)
			must.Eq(t, alloc.ID, ended.ID)
			must.Eq(t, "Exit Code: 7", eventOf(ended, "Terminated"))
			must.Eq(t, "one\ntwo\nthree\n", c.stdout(alloc))
		})
	}
}

// progress counts the visible steps that the job's allocations have taken, and those that have finished.
func (c *cluster) progress() (steps, finished int) {
	allocs, _, _ := c.server.JobAllocations(c.Context(), jobKey, structs.Wait{})
	for _, alloc := range allocs {
		for _, sign := range []bool{exists(c.folderOf(alloc)), exists(filepath.Join(c.folderOf(alloc), "alloc/data/runs")), alloc.Finished()} {
			if sign {
				steps++
			}
		}
		if alloc.Finished() {
			finished++
		}
	}
	return steps, finished
}

// The agent is killed each time that it has got a little further, so the kills
// fall among the steps of starting and of ending.
func TestNothingRunsTwiceHoweverOftenTheAgentIsKilled(t *testing.T) {
	t.Parallel()
	const count = 8
	for _, driver := range []string{"raw_exec", "exec", "docker"} {
		t.Run(driver, func(t *testing.T) {
			c := newClusterWith(t, server.Config{RPCAddr: "127.0.0.1:0"})
			job := shellJob(structs.JobTypeBatch, "echo ran; echo ran >>$NOMAD_ALLOC_DIR/data/runs")
			job.Groups[0].Count = count
			c.useDriver(driver)(job.Groups[0].Tasks[0])
			c.submit(job)
			for before, finished := 0, 0; finished < count; before, finished = c.progress() {
				kill := c.spawnAgent()
				c.until(func() bool { now, _ := c.progress(); return now > before })
				kill()
			}
			allocs, _, err := c.server.JobAllocations(t.Context(), jobKey, structs.Wait{})
			must.NoError(t, err)
			must.Len(t, count, allocs)
			for _, alloc := range allocs {
				must.Eq(t, structs.ClientComplete, alloc.Client, must.Sprintf("%+v", alloc.Tasks))
				runs, err := os.ReadFile(filepath.Join(c.folderOf(alloc), "alloc/data/runs"))
				must.NoError(t, err)
				must.Eq(t, 1, strings.Count(string(runs), "ran"))
				must.Eq(t, "ran\n", c.stdout(alloc))
			}
		})
	}
}
