//go:build unix

package rawexec

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/internal/driver"
)

// agentDirVariable turns the test binary into an agent that runs one task there.
const agentDirVariable = "RAWEXEC_TEST_AGENT_DIR"

// familyScript leaves a child behind. Both hold the witness open.
const familyScript = `exec 3>witness; sleep 600 & echo up >&3; `

func TestMain(m *testing.M) {
	if dir := os.Getenv(agentDirVariable); dir != "" {
		run, err := Driver{Enabled: true}.Start(context.Background(), taskIn(dir, shell(familyScript+"wait")))
		if err != nil {
			panic(err)
		}
		os.Stdout.WriteString("started\n")
		<-run.Done()
		return
	}
	m.Run()
}

func shell(script string) string {
	quoted, _ := json.Marshal(script)
	return `{"command": "sh", "args": ["-c", ` + string(quoted) + `]}`
}

func taskIn(dir, config string) driver.Task {
	return driver.Task{
		Config: json.RawMessage(config), Dir: dir, LocalDir: filepath.Join(dir, "local"), OwnDirs: []string{dir},
		Stdout: io.Discard, Stderr: io.Discard,
	}
}

func start(t *testing.T, task driver.Task) driver.Handle {
	t.Helper()
	run, err := Driver{Enabled: true}.Start(t.Context(), task)
	must.NoError(t, err)
	t.Cleanup(func() {
		must.NoError(t, run.Kill())
		<-run.Done()
	})
	return run
}

func outputOf(t *testing.T, task driver.Task) string {
	t.Helper()
	var output bytes.Buffer
	task.Stdout = &output
	run := start(t, task)
	<-run.Done()
	must.Eq(t, driver.Exit{}, run.Exit())
	return output.String()
}

// witness is a named pipe, which ends when every process that holds it has.
type witness struct {
	dir  string
	pipe *bufio.Reader
}

func newWitness(t *testing.T) *witness {
	w := &witness{dir: t.TempDir()}
	must.NoError(t, syscall.Mkfifo(filepath.Join(w.dir, "witness"), 0o600))
	return w
}

func (w *witness) awaitFamily(t *testing.T) {
	t.Helper()
	pipe, err := os.Open(filepath.Join(w.dir, "witness"))
	must.NoError(t, err)
	t.Cleanup(func() { pipe.Close() })
	w.pipe = bufio.NewReader(pipe)
	line, err := w.pipe.ReadString('\n')
	must.NoError(t, err)
	must.Eq(t, "up\n", line)
}

func (w *witness) awaitExtinction(t *testing.T) {
	t.Helper()
	_, err := w.pipe.ReadByte()
	must.ErrorIs(t, err, io.EOF)
}

func TestArgumentsReachTheProcessAsText(t *testing.T) {
	config := `{"command": "printf", "args": ["%s|", "a b; $HOME", 8080, 12345678901234567890, 1.5, true, ""]}`
	must.Eq(t, "a b; $HOME|8080|12345678901234567890|1.5|true||", outputOf(t, taskIn(t.TempDir(), config)))
}

func TestProcessGetsOnlyItsOwnEnvironment(t *testing.T) {
	task := taskIn(t.TempDir(), `{"command": "env"}`)
	must.Eq(t, "", outputOf(t, task))
	task.Env = map[string]string{"B": "2", "A": "x=y"}
	must.Eq(t, "A=x=y\nB=2\n", outputOf(t, task))
}

func TestCommandAndWorkDirAreRelativeToTheTask(t *testing.T) {
	dir := t.TempDir()
	must.NoError(t, os.Mkdir(filepath.Join(dir, "local"), 0o755))
	must.NoError(t, os.Symlink("/bin/sh", filepath.Join(dir, "local", "ls")))
	for _, command := range []string{"ls", "local/ls"} {
		config := `{"command": "` + command + `", "args": ["-c", "pwd"], "work_dir": "local"}`
		must.StrHasSuffix(t, "/local\n", outputOf(t, taskIn(dir, config)))
	}
}

func TestStartNamesWhatIsWrong(t *testing.T) {
	dir := t.TempDir()
	must.NoError(t, os.WriteFile(filepath.Join(dir, "plain"), nil, 0o644))
	must.NoError(t, os.WriteFile(filepath.Join(dir, "script"), []byte("#!/no/such/shell\n"), 0o755))
	for _, c := range []struct{ config, user, signal, want string }{
		{config: `{"command": "nonesuch"}`, want: `binary "nonesuch" could not be found`},
		{config: `{"command": "/no/such"}`, want: `binary "/no/such" could not be found`},
		{config: `{"command": "plain"}`, want: `plain" is not executable`},
		{config: `{"command": "script"}`, want: "interpreter or loader is missing"},
		{config: `{"command": "true", "work_dir": "nowhere"}`, want: "work_dir: "},
		{config: `{"command": "true"}`, user: "no-such-user", want: `cannot run as user "no-such-user"`},
		{config: `{"command": "true"}`, signal: "SIGNOPE", want: `kill_signal "SIGNOPE"`},
		{config: `{}`, want: "command: is required"},
	} {
		task := taskIn(dir, c.config)
		task.User, task.KillSignal = c.user, c.signal
		_, err := Driver{Enabled: true}.Start(t.Context(), task)
		must.ErrorContains(t, err, c.want)
	}
	_, err := Driver{}.Start(t.Context(), taskIn(dir, `{"command": "true"}`))
	must.ErrorContains(t, err, "disabled")
}

func TestAnotherUserNeedsRoot(t *testing.T) {
	nobody, err := user.Lookup("nobody")
	must.NoError(t, err)
	dir := t.TempDir()
	must.NoError(t, os.Chmod(filepath.Dir(dir), 0o711))
	task := taskIn(dir, shell("touch mine && id -un"))
	task.User = nobody.Username
	if os.Geteuid() == 0 {
		must.Eq(t, "nobody\n", outputOf(t, task))
	} else {
		task.User = "root"
		_, err = Driver{Enabled: true}.Start(t.Context(), task)
		must.ErrorContains(t, err, "the agent does not run as root")
	}
}

func TestInterruptReachesTheWholeGroup(t *testing.T) {
	w := newWitness(t)
	task := taskIn(w.dir, shell(familyScript+"wait"))
	task.KillSignal = "sigterm"
	run := start(t, task)
	w.awaitFamily(t)
	must.NoError(t, run.Interrupt())
	w.awaitExtinction(t)
	<-run.Done()
	must.Eq(t, driver.Exit{Code: 143, Signal: 15}, run.Exit())
}

func TestChildrenEndWithTheFirstProcess(t *testing.T) {
	w := newWitness(t)
	run := start(t, taskIn(w.dir, shell(familyScript+"exit 3")))
	w.awaitFamily(t)
	w.awaitExtinction(t)
	<-run.Done()
	must.Eq(t, driver.Exit{Code: 3}, run.Exit())
}

func TestChildrenEndWithAKilledAgent(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux ties tasks to the agent")
	}
	w := newWitness(t)
	agent := exec.CommandContext(t.Context(), os.Args[0])
	agent.Env = append(os.Environ(), agentDirVariable+"="+w.dir)
	said, err := agent.StdoutPipe()
	must.NoError(t, err)
	must.NoError(t, agent.Start())
	_, err = bufio.NewReader(said).ReadString('\n')
	must.NoError(t, err)
	w.awaitFamily(t)

	must.NoError(t, agent.Process.Kill())
	must.ErrorContains(t, agent.Wait(), "killed")
	w.awaitExtinction(t)
}
