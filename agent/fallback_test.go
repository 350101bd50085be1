//go:build linux

package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/client/remote"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

const serverProcess, siteProcess = "run-as-server", "run-as-site"

// playFallbackPart makes this binary a server, which prints its address, or a task that serves its local folder.
func playFallbackPart(args []string) {
	switch {
	case len(args) == 1 && args[0] == siteProcess:
		log.Fatal(http.ListenAndServe(os.Getenv("NOMAD_ADDR_http"), http.FileServer(http.Dir("local")))) //nolint:gosec // It serves one test.
	case len(args) == 2 && args[0] == serverProcess:
		s, err := server.New(server.Config{DataDir: args[1], RPCAddr: "127.0.0.1:0"})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(s.RPCAddr())
		_, _ = io.Copy(io.Discard, os.Stdin) // until the test is gone
		os.Exit(0)
	}
}

// site is a job whose check passes if a template makes the file "well".
func site(task string, files map[string]string) *structs.Job {
	job := shellJob(structs.JobTypeService, "")
	group := job.Groups[0]
	group.Network.Ports = []structs.Port{{Label: "http"}}
	group.Update = &structs.UpdatePolicy{MaxParallel: 1, MinHealthyTime: time.Millisecond}
	group.Services = []structs.Service{{Name: "site", Port: "http", Checks: []structs.Check{
		{Name: "well", Type: "http", Path: "/well", Interval: time.Second, Timeout: time.Second},
	}}}
	main := group.Tasks[0]
	main.Name = task
	main.Config, _ = json.Marshal(map[string]any{"command": os.Args[0], "args": []string{siteProcess}})
	for name, data := range files {
		main.Templates = append(main.Templates, structs.Template{Destination: "local/" + name, Data: data})
	}
	return job
}

// page is empty if nothing serves it.
func page(port structs.PortClaim, name string) string {
	response, err := http.Get("http://" + net.JoinHostPort(port.IP, strconv.Itoa(port.Port)) + "/" + name) //nolint:noctx // It is on this machine.
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func isHealthyAt(version uint64) func(*structs.Allocation) bool {
	return func(a *structs.Allocation) bool { return a.Job.Version == version && a.Health == structs.Healthy }
}

func TestOldVersionAnswersAgainWithTheServerDead(t *testing.T) {
	t.Parallel()
	for name, agentDies := range map[string]bool{"agent stays": false, "agent is killed too": true} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			serverDir := t.TempDir()
			said, says := io.Pipe()
			killServer := spawn(t, says, serverProcess, serverDir)
			var address string
			_, err := fmt.Fscanln(said, &address)
			must.NoError(t, err)
			rpc := client.New(client.Config{Servers: []string{address}})
			defer rpc.Close()
			killAgent := spawn(t, nil, agentProcess, address, c.config.DataDir, "")
			t.Cleanup(func() { killAgent(); c.startAgent() }) // whose Close ends the tasks

			web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "logo") }))
			defer web.Close()
			_, err = rpc.PutVariable(t.Context(), structs.Variable{
				VariableInfo: structs.VariableInfo{VariableKey: structs.VariableKey{Path: "motd"}}, Items: map[string]string{"text": "old"},
			}, structs.WriteOptions{})
			must.NoError(t, err)
			good := site("main", map[string]string{"well": "yes", "motd": `{{ with nomadVar "motd" }}{{ .text }}{{ end }}`})
			good.Groups[0].Tasks[0].Artifacts = []structs.Artifact{{Source: web.URL + "/logo", Destination: "local/"}}
			_, err = rpc.SubmitJob(t.Context(), good, structs.SubmitOptions{})
			must.NoError(t, err)
			var port structs.PortClaim
			c.until(func() bool {
				allocs, _, _ := rpc.JobAllocations(t.Context(), jobKey, structs.Wait{})
				if len(allocs) == 1 {
					port = allocs[0].Claims.Ports[0]
				}
				return len(allocs) == 1 && isHealthyAt(0)(allocs[0])
			})

			broken := site("renamed", map[string]string{"motd": "new"})
			broken.Groups[0].Fallback = &structs.FallbackPolicy{ReadyWithin: 5 * time.Second}
			_, err = rpc.SubmitJob(t.Context(), broken, structs.SubmitOptions{})
			must.NoError(t, err)
			c.until(func() bool { return page(port, "motd") == "new" })
			killServer()
			web.Close()
			if agentDies {
				killAgent()
				killAgent = spawn(t, nil, agentProcess, address, c.config.DataDir, "")
			}
			c.until(func() bool { return page(port, "motd") == "old" })
			must.Eq(t, "logo", page(port, "logo"))

			killAgent()
			c.replaceServer(server.Config{DataDir: serverDir})
			a := c.startAgent()
			restored := c.allocThat(func(a *structs.Allocation) bool {
				return a.FellBack() && len(a.Endpoints) == 1 && a.Endpoints[0].Checks[0].Status == structs.CheckPassing
			})
			status := restored.Fallback.FallbackStatus
			must.Eq(t, []any{uint64(0), uint64(1), "ChecksFailing"}, []any{status.RunningVersion, status.FailedVersion, status.Reason})
			must.True(t, restored.Live() && isRunning(restored) && restored.Health == structs.Unhealthy)
			must.StrContains(t, eventOf(restored, "Fallback"), "Restoring version 0")
			must.Zero(t, restored.Tasks["main"].Restarts)
			must.Eq(t, "old", page(port, "motd"))
			must.NoError(t, a.Close())
		})
	}
}

// byTaskName calls ready any version that has no task "broken".
type byTaskName struct{}

func (byTaskName) Ready(_ context.Context, revision agent.Revision) (ready bool, reason, message string) {
	if _, broken := revision.Tasks["broken"]; broken {
		return false, "Broken", "it says so itself"
	}
	return revision.Default()
}

func TestEmbeddersCheckerDecidesAndOperatorsReachWhatRuns(t *testing.T) {
	t.Parallel()
	for _, kind := range []structs.JobType{structs.JobTypeService, structs.JobTypeSystem} {
		t.Run(string(kind), func(t *testing.T) {
			c := newCluster(t)
			c.config.Readiness = byTaskName{}
			a := c.startAgent()
			version := func(task string, memoryMB int, within time.Duration) *structs.Job {
				job := shellJob(kind, "echo "+task+"; exec sleep 600")
				group := job.Groups[0]
				group.Reschedule, group.Fallback = nil, &structs.FallbackPolicy{ReadyWithin: within}
				group.Update = &structs.UpdatePolicy{MaxParallel: 1, MinHealthyTime: time.Millisecond}
				group.Tasks[0].Name, group.Tasks[0].Resources.MemoryMB = task, memoryMB
				return job
			}
			c.submit(version("main", 100, time.Hour))
			c.allocThat(isHealthyAt(0))
			c.submit(version("broken", 200, 4*time.Second))
			restored := c.allocThat(func(a *structs.Allocation) bool { return a.FellBack() && eventOf(a, "Started") != "" })
			must.Eq(t, "Broken", restored.Fallback.Reason)
			must.Eq(t, 100, restored.Size.MemoryMB)
			c.expect(c.follow(a, restored), "main\n")

			failed, err := remote.New(a).Logs(t.Context(), restored.ID, structs.LogRequest{Task: "broken", Follow: true})
			must.NoError(t, err)
			defer failed.Close()
			c.expectEnd(failed, "broken\n")
			var out strings.Builder
			command := structs.Command{Args: []string{"sh", "-c", "echo $NOMAD_ALLOC_ID $NOMAD_MEMORY_LIMIT"}}
			_, err = remote.New(a).Exec(t.Context(), restored.ID, "main", command, structs.Streams{Stdout: &out})
			must.NoError(t, err)
			must.Eq(t, restored.ID+" 100\n", out.String())

			c.submit(version("mended", 100, time.Hour))
			must.Eq(t, structs.FallbackReady, c.allocThat(isHealthyAt(2)).Fallback.Verdict)
		})
	}
}
