//go:build linux || darwin

package process

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/structs"
)

// agentVariable turns the test binary into an agent that starts one task.
const agentVariable = "PROCESS_TEST_AGENT"

// familyScript leaves a child behind. Both hold the witness open.
const familyScript = `exec 3>local/witness; sleep 600 & echo up >&3; `

var rawExec = RawExec{Enabled: true}

// drivers are those that the tests of common behaviour run on. Each may skip the test.
var drivers = map[string]func(testing.TB) driver.Driver{
	RawExecName: func(testing.TB) driver.Driver { return rawExec },
}

type agentOrder struct {
	Driver string
	Task   driver.Task
}

func TestMain(m *testing.M) {
	if text := os.Getenv(agentVariable); text != "" {
		var order agentOrder
		if err := json.Unmarshal([]byte(text), &order); err != nil {
			panic(err)
		}
		order.Task.Note = func(string) {}
		d := drivers[order.Driver](nil)
		d.Status(context.Background())
		os.Stdout.WriteString("starting\n")
		run, err := d.Start(context.Background(), order.Task)
		if err != nil {
			panic(err)
		}
		<-run.Done()
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	m.Run()
}

// bench is one task of one driver.
type bench struct {
	*testing.T
	name   string
	driver driver.Driver
	task   driver.Task
	notes  chan string
}

func eachDriver(t *testing.T, test func(b *bench)) {
	t.Parallel()
	for name := range drivers {
		t.Run(name, func(t *testing.T) { test(newBench(t, name)) })
	}
}

func newBench(t *testing.T, name string) *bench {
	b := &bench{T: t, name: name, driver: drivers[name](t), notes: make(chan string, 16)}
	top := t.TempDir()
	must.NoError(t, os.Chmod(filepath.Dir(top), 0o711))
	must.NoError(t, os.Chmod(top, 0o711))
	b.layOut(top)
	return b
}

func (b *bench) layOut(top string) {
	alloc := filepath.Join(top, "a1")
	own := filepath.Join(alloc, "web")
	dirs := driver.Dirs{Alloc: alloc, Shared: alloc + "/alloc", Task: own, Local: own + "/local", Secrets: own + "/secrets", Tmp: own + "/tmp"}
	b.task = driver.Task{
		Run: driver.Run{AllocID: "a1", Task: "web", Number: 1}, Dirs: dirs,
		StateDir: filepath.Join(top, strings.Repeat("deep", 40)), // too long for a socket's address
		Logs:     driver.Logs{AllocDir: alloc, Task: "web", Files: 3, FileBytes: 1 << 20},
		Limits:   driver.Limits{CPU: 100, TotalCPU: 1000, MemoryMB: 64, MemoryMaxMB: 64},
		Note:     func(text string) { b.notes <- text },
	}
	for _, dir := range []string{dirs.Shared + "/logs", dirs.Shared + "/data", dirs.Local, dirs.Secrets, dirs.Tmp, b.task.StateDir} {
		must.NoError(b, os.MkdirAll(dir, 0o755))
	}
}

// shell returns the config for a script. Each extra is a further `"key": value`.
func shell(script string, extra ...string) string {
	quoted, _ := json.Marshal(script)
	return `{` + strings.Join(append(extra, `"command": "sh", "args": ["-c", `+string(quoted)+`]`), ", ") + `}`
}

func (b *bench) try(config string) (driver.Handle, error) {
	b.task.Config = json.RawMessage(config)
	must.NoError(b, os.RemoveAll(b.task.StateDir))
	must.NoError(b, os.Mkdir(b.task.StateDir, 0o700))
	return b.driver.Start(b.Context(), b.task)
}

func (b *bench) start(config string) driver.Handle {
	b.Helper()
	run, err := b.try(config)
	must.NoError(b, err)
	b.Cleanup(func() { must.NoError(b, run.Kill()) }) // in case the test fails first
	return run
}

func (b *bench) attach() driver.Handle {
	b.Helper()
	task := b.task
	task.Env, task.Config = nil, nil
	run, err := b.driver.Attach(b.Context(), task)
	must.NoError(b, err)
	return run
}

func (b *bench) finish(run driver.Handle) driver.Exit {
	b.Helper()
	<-run.Done()
	must.NoError(b, run.Remove(b.Context()))
	return run.Exit()
}

func (b *bench) logPath(name string) string {
	return filepath.Join(b.task.Dirs.Shared, "logs", "web."+name)
}

// takeLog returns a file of the log, and empties it.
func (b *bench) takeLog(name string) string {
	data, err := os.ReadFile(b.logPath(name))
	must.NoError(b, err)
	must.NoError(b, os.Remove(b.logPath(name)))
	return string(data)
}

func (b *bench) outputOf(config string) string {
	b.Helper()
	exit := b.finish(b.start(config))
	must.Eq(b, driver.Exit{}, exit, must.Sprint(b.takeLog("stderr.0")))
	return b.takeLog("stdout.0")
}

func (b *bench) exec(run driver.Handle, script string) string {
	b.Helper()
	var out bytes.Buffer
	code, err := run.(driver.Execer).Exec(b.Context(), structs.Command{Args: []string{"sh", "-c", "exec 2>&1; " + script}}, structs.Streams{Stdout: &out})
	must.NoError(b, err)
	must.Zero(b, code, must.Sprint(out.String()))
	return out.String()
}

func (b *bench) agentEnv() []string {
	order, err := json.Marshal(agentOrder{Driver: b.name, Task: b.task})
	must.NoError(b, err)
	return append(os.Environ(), agentVariable+"="+string(order))
}

// startAgent has another process start the task. It returns as that is about to happen.
func (b *bench) startAgent(config string) *exec.Cmd {
	b.task.Config = json.RawMessage(config)
	agent := exec.CommandContext(b.Context(), os.Args[0])
	agent.Env, agent.Stderr = b.agentEnv(), os.Stderr
	_, err := agent.StdinPipe()
	must.NoError(b, err)
	pipe, err := agent.StdoutPipe()
	must.NoError(b, err)
	must.NoError(b, agent.Start())
	b.expect(bufio.NewReader(pipe), "starting")
	return agent
}

func (b *bench) kill(agent *exec.Cmd) {
	must.NoError(b, agent.Process.Kill())
	must.ErrorContains(b, agent.Wait(), "killed")
}

func (b *bench) expect(r *bufio.Reader, want string) {
	b.Helper()
	line, err := r.ReadString('\n')
	must.NoError(b, err)
	must.Eq(b, want, strings.TrimRight(line, "\r\n"))
}

// witness is a named pipe, which ends when every process that holds it has.
type witness struct {
	b    *bench
	path string
	*bufio.Reader
}

func (b *bench) fifo(name string) string {
	path := filepath.Join(b.task.Dirs.Local, name)
	must.NoError(b, syscall.Mkfifo(path, 0o600))
	return path
}

func (b *bench) witness() *witness { return &witness{b: b, path: b.fifo("witness")} }

func (w *witness) awaitFamily() {
	w.b.Helper()
	pipe, err := os.Open(w.path)
	must.NoError(w.b, err)
	w.b.Cleanup(func() { pipe.Close() })
	w.Reader = bufio.NewReader(pipe)
	w.b.expect(w.Reader, "up")
}

func (w *witness) awaitExtinction() {
	w.b.Helper()
	_, err := w.ReadByte()
	must.ErrorIs(w.b, err, io.EOF)
}
