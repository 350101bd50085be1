//go:build linux

package agent_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

const (
	readsColour = `{{ with nomadVar "app" }}{{ .colour }}{{ end }}`
	// showsFile prints the file as the task starts, and at each SIGHUP.
	showsFile = `show() { echo $1 $(cat $NOMAD_SECRETS_DIR/file); }; trap 'show signal' HUP; show start; while :; do sleep 0.05; done`
)

func (c *cluster) setColour(colour string) {
	c.Helper()
	variable := structs.Variable{Items: map[string]string{"colour": colour}}
	variable.Path = "app"
	_, err := c.server.PutVariable(c.Context(), variable, structs.WriteOptions{})
	must.NoError(c, err)
}

// templated returns a job that runs showsFile, and its task.
func templated(template structs.Template) (*structs.Job, *structs.Task) {
	job := shellJob(structs.JobTypeService, showsFile)
	task := job.Groups[0].Tasks[0]
	template.Destination = "${NOMAD_SECRETS_DIR}/file"
	task.Templates = []structs.Template{template}
	return job, task
}

func (c *cluster) untilStdout(alloc *structs.Allocation, want string) {
	c.Helper()
	c.until(func() bool { got := c.stdout(alloc); return got == want || !strings.HasPrefix(want, got) })
	must.Eq(c, want, c.stdout(alloc))
}

func (c *cluster) secretFile(alloc *structs.Allocation) string {
	return filepath.Join(c.folderOf(alloc), "main/secrets/file")
}

func (c *cluster) untilRendered(alloc *structs.Allocation, want string) {
	c.Helper()
	c.until(func() bool { text, _ := os.ReadFile(c.secretFile(alloc)); return string(text) == want })
}

func TestTemplateWaitsForItsVariableAndFollowsItsChangeMode(t *testing.T) {
	t.Parallel()
	script := &structs.ChangeScript{Command: "sh", Args: []string{"-c", "echo script ${COLOUR} >>${NOMAD_ALLOC_DIR}/logs/main.stdout.0"}}
	for want, template := range map[string]structs.Template{
		"start COLOUR=blue\n":  {ChangeMode: "restart"},
		"signal COLOUR=blue\n": {ChangeMode: "signal", ChangeSignal: "SIGHUP"},
		"script red\n":         {ChangeMode: "script", ChangeScript: script}, // It has the running task's environment.
		"":                     {ChangeMode: "noop"},
	} {
		t.Run(template.ChangeMode, func(t *testing.T) {
			c := newCluster(t)
			c.startAgent()
			template.Data = "COLOUR=" + readsColour
			job, task := templated(template)
			task.Templates = append(task.Templates, structs.Template{Data: template.Data, Destination: "env", Env: true, ChangeMode: "noop"})
			c.submit(job)
			alloc := c.allocThat(func(a *structs.Allocation) bool { return eventOf(a, "Template") != "" })
			must.StrContains(t, eventOf(alloc, "Template"), `is waiting for variable "app"`)
			must.Eq(t, structs.ClientPending, alloc.Client)

			c.setColour("red")
			c.untilStdout(alloc, "start COLOUR=red\n")
			c.allocThat(isRunning)
			c.setColour("blue")
			c.untilRendered(alloc, "COLOUR=blue")
			c.untilStdout(alloc, "start COLOUR=red\n"+want)
		})
	}
}

func TestTemplateFollowsTheHealthOfAService(t *testing.T) {
	c := newCluster(t)
	c.startAgent()
	job, _ := templated(structs.Template{Data: `{{ len (nomadService "shop") }} listed, {{ len (service "shop") }} well`, ChangeMode: "noop"})
	c.submit(job)
	alloc := c.allocThat(isRunning)
	c.untilRendered(alloc, "0 listed, 0 well")

	open := filepath.Join(t.TempDir(), "open")
	s := newShop(open)
	s.ID = "shop"
	c.submit(s.Job)
	c.untilRendered(alloc, "1 listed, 0 well")
	c.touch(open)
	c.untilRendered(alloc, "1 listed, 1 well")
	_, err := c.server.StopJob(t.Context(), structs.JobKey{ID: s.ID}, structs.StopOptions{})
	must.NoError(t, err)
	c.untilRendered(alloc, "0 listed, 0 well")
}

func TestConfinedTaskCanReadItsPrivateFileEachTimeItIsRendered(t *testing.T) {
	t.Parallel()
	for name, user := range map[string]string{"default": "", "named": "daemon", "numbered": "1"} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			job, task := templated(structs.Template{Data: readsColour, Perms: "0400", ChangeMode: "signal", ChangeSignal: "SIGHUP"})
			c.useDriver("exec")(task)
			task.User = user
			c.startAgent()
			c.setColour("red")
			c.submit(job)
			alloc := c.allocThat(isRunning)
			c.untilStdout(alloc, "start red\n")
			c.setColour("blue")
			c.untilStdout(alloc, "start red\nsignal blue\n")
		})
	}
}

// serveProgram returns an artifact, and a count of its downloads.
func serveProgram(t *testing.T, script string) (structs.Artifact, *atomic.Int32) {
	program, downloads := "#!/bin/sh\n"+script, new(atomic.Int32)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		_, _ = io.WriteString(w, program)
	}))
	t.Cleanup(site.Close)
	checksum := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(program)))
	return structs.Artifact{Source: site.URL + "/${NOMAD_TASK_NAME}", Options: map[string]string{"checksum": checksum}}, downloads
}

func TestDownloadedProgramIsTheCommand(t *testing.T) {
	t.Parallel()
	for _, driver := range []string{"raw_exec", "exec"} {
		t.Run(driver, func(t *testing.T) {
			c := newCluster(t)
			program, _ := serveProgram(t, "echo ran")
			job := shellJob(structs.JobTypeBatch, "")
			task := job.Groups[0].Tasks[0]
			task.Config, task.Artifacts = []byte(`{"command": "main"}`), []structs.Artifact{program}
			c.useDriver(driver)(task)
			c.startAgent()
			c.submit(job)
			must.Eq(t, "ran\n", c.stdout(c.allocThat((*structs.Allocation).Finished)))
		})
	}
}

func TestWrongChecksumIsATaskEvent(t *testing.T) {
	c := newCluster(t)
	c.startAgent()
	program, _ := serveProgram(t, "true")
	program.Options["checksum"] = strings.Repeat("0", 64)
	job := shellJob(structs.JobTypeBatch, "true")
	job.Groups[0].Tasks[0].Artifacts = []structs.Artifact{program}
	c.submit(job)
	ended := c.allocThat((*structs.Allocation).Finished)
	must.StrContains(t, eventOf(ended, "Failed Artifact Download"), "checksum does not match")
	must.False(t, exists(filepath.Join(c.folderOf(ended), "main/local/main")))
}

func TestRestartOfTheAgentRepeatsNothingAndMissesNoChange(t *testing.T) {
	c := newClusterWith(t, server.Config{RPCAddr: "127.0.0.1:0"})
	job, task := templated(structs.Template{Data: readsColour, ChangeMode: "signal", ChangeSignal: "SIGHUP"})
	program, downloads := serveProgram(t, "true")
	task.Artifacts = []structs.Artifact{program}
	task.Templates = append(task.Templates,
		structs.Template{Data: "{{ uuidv4 }}", Destination: "random"}, structs.Template{Data: "text", Destination: "edited"})
	kill := c.spawnAgent()
	c.setColour("red")
	c.submit(job)
	defer c.stopAndAwait()
	alloc := c.allocThat(isRunning)
	c.untilStdout(alloc, "start red\n")

	kill()
	c.touch(filepath.Join(c.folderOf(alloc), "main/edited"))
	c.setColour("blue")
	c.spawnAgent()
	c.untilStdout(alloc, "start red\nsignal blue\n") // A restart would have taken the signal's place.
	must.Eq(t, 1, downloads.Load())
}

func TestChangeThatAKilledAgentHadNotActedOnIsLeftToTheNext(t *testing.T) {
	c := newClusterWith(t, server.Config{RPCAddr: "127.0.0.1:0"})
	script := &structs.ChangeScript{Command: "sh", Timeout: time.Hour, Args: []string{"-c",
		"echo script >>${NOMAD_ALLOC_DIR}/logs/main.stdout.0; " + untilReleased}}
	job, _ := templated(structs.Template{Data: readsColour, ChangeMode: "script", ChangeScript: script})
	kill := c.spawnAgent()
	c.setColour("red")
	c.submit(job)
	defer c.stopAndAwait()
	alloc := c.allocThat(isRunning)
	c.untilStdout(alloc, "start red\n")
	c.setColour("blue")
	c.untilStdout(alloc, "start red\nscript\n")

	kill() // The file is up to date, and the script has not finished.
	c.spawnAgent()
	c.untilStdout(alloc, "start red\nscript\nscript\n")
	c.release(alloc)
}
