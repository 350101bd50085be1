package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/cli"
)

// patience only ends a test that has already failed.
const patience = 3 * time.Minute

func TestMain(m *testing.M) {
	testscript.Main(sideBySide{m}, map[string]func(){"drover": func() { os.Exit(cli.Main()) }})
}

// sideBySide runs more scripts at once than there are cores, as they mostly wait for tasks. A -parallel flag still overrides it.
type sideBySide struct{ *testing.M }

func (m sideBySide) Run() int {
	if err := flag.Set("test.parallel", strconv.Itoa(4*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	return m.M.Run()
}

// TestScripts runs testdata/*.txtar. Besides testscript's commands, they have:
//
//	code N ARGS...          run drover, and demand that exit code
//	tty N ARGS...           the same on a terminal, whose text becomes stdout, with <ESC> and <CR> for those
//	json N                  demand that stdout is N JSON values
//	start NAME ARGS...      run drover in the background
//	agent NAME ARGS...      start an agent on free ports; set NAME_HTTP, NAME_RPC and, once, DROVER_ADDR
//	await NAME REGEXP [VAR] wait for NAME to print a match, and set VAR to its first group
//	signal NAME SIGNAL      send INT, TERM, HUP or KILL
//	finish NAME [SIGNAL]    wait for NAME to exit with 0, and make its output stdout
//	fails NAME              the same, for an exit with 1
//	jsonlog NAME            demand that NAME, which has exited, wrote only lines of JSON on standard error
//	mode FILE OCTAL         demand those permissions
//	capture VAR REGEXP      set VAR to the first group of a match in stdout
//	get URL                 make the reply stdout
//	put URL BODY            the same, for a write
func TestScripts(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the jobs need a Unix shell")
	}
	examples, err := filepath.Abs("../../examples")
	must.NoError(t, err)
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	must.NoError(t, err)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", examples)
			env.Setenv("DOCKER_HOST", "unix://"+filepath.Join(env.WorkDir, "no-engine.sock"))
			env.Setenv("GORACE", "atexit_sleep_ms=0") // or each command would take a second to exit
			env.Setenv("GOCACHE", strings.TrimSpace(string(goCache)))
			env.Values[backgroundKey{}] = map[string]*background{}
			env.Defer(func() { stopLeftTasks(t, env.WorkDir) }) // which is after the script's agents have exited
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"code": plain(code), "start": plain(start), "agent": plain(agent), "await": plain(await),
			"signal": plain(signal), "finish": plain(finish), "fails": plain(fails),
			"capture": plain(capture), "get": plain(get), "put": plain(put), "jsonlog": plain(jsonlog), "mode": plain(mode),
			"tty": plain(tty), "json": plain(jsonOut),
		},
	})
}

func plain(command func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		command(ts, args)
	}
}

func code(ts *testscript.TestScript, args []string) {
	got, err := 0, ts.Exec("drover", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", got, args[0])
	}
}

type backgroundKey struct{}

func backgrounds(ts *testscript.TestScript) map[string]*background {
	return ts.Value(backgroundKey{}).(map[string]*background)
}

// background is a process whose output can be waited for.
type background struct {
	cmd     *exec.Cmd
	changed chan struct{}
	exited  chan struct{}
	mu      sync.Mutex
	output  bytes.Buffer
	stderr  bytes.Buffer // to be read once it has exited
}

func (b *background) Write(text []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	select {
	case b.changed <- struct{}{}:
	default:
	}
	return b.output.Write(text)
}

func (b *background) text() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.output.String()
}

// environment is for the processes that testscript does not start itself.
func environment(ts *testscript.TestScript) (env []string) {
	for _, name := range []string{
		"PATH", "HOME", "TMPDIR", "WORK", "GOCACHE", "GOCOVERDIR", "GORACE", "DOCKER_HOST", "NO_COLOR", "TERM", "BROWSER",
		"DROVER_ADDR", "DROVER_TOKEN", "DROVER_CACERT", "DROVER_CLIENT_CERT", "DROVER_CLIENT_KEY",
	} {
		env = append(env, name+"="+ts.Getenv(name))
	}
	return env
}

func start(ts *testscript.TestScript, args []string) {
	ctx, cancel := context.WithCancel(context.Background())
	b := &background{cmd: exec.CommandContext(ctx, "drover", args[1:]...), changed: make(chan struct{}, 1), exited: make(chan struct{})}
	b.cmd.Dir, b.cmd.Stdout, b.cmd.Stderr = ts.MkAbs("."), b, io.MultiWriter(b, &b.stderr)
	b.cmd.Cancel, b.cmd.WaitDelay = func() error { return b.cmd.Process.Signal(os.Interrupt) }, patience
	b.cmd.Env = environment(ts)
	ts.Defer(cancel) // in case it does not start
	ts.Check(b.cmd.Start())
	go func() {
		_ = b.cmd.Wait() // finish looks at the exit code
		close(b.exited)
	}()
	ts.Defer(func() { cancel(); <-b.exited })
	backgrounds(ts)[args[0]] = b
}

func agent(ts *testscript.TestScript, args []string) {
	name := args[0]
	start(ts, append([]string{name, "agent", "-http-port=0", "-rpc-port=0"}, args[1:]...))
	await(ts, []string{name, `HTTP += (\S+)\n`, name + "_HTTP"})
	await(ts, []string{name, `(?:RPC|Server) += (\S+)\n`, name + "_RPC"})
	if ts.Getenv("DROVER_ADDR") == "" {
		ts.Setenv("DROVER_ADDR", ts.Getenv(name+"_HTTP"))
	}
}

func await(ts *testscript.TestScript, args []string) {
	b, pattern, giveUp := backgrounds(ts)[args[0]], regexp.MustCompile(args[1]), time.After(patience)
	for last := false; !pattern.MatchString(b.text()); {
		if last {
			ts.Fatalf("no match for %s in:\n%s", pattern, b.text())
		}
		select {
		case <-b.changed:
		case <-b.exited:
			last = true
		case <-giveUp:
			last = true
		}
	}
	if len(args) > 2 {
		ts.Setenv(args[2], pattern.FindStringSubmatch(b.text())[1])
	}
}

func signal(ts *testscript.TestScript, args []string) {
	signals := map[string]os.Signal{"INT": os.Interrupt, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP, "KILL": os.Kill}
	ts.Check(backgrounds(ts)[args[0]].cmd.Process.Signal(signals[args[1]]))
}

func finish(ts *testscript.TestScript, args []string) {
	if len(args) > 1 {
		signal(ts, args)
	}
	awaitExit(ts, args[0], 0)
}

func fails(ts *testscript.TestScript, args []string) { awaitExit(ts, args[0], 1) }

func awaitExit(ts *testscript.TestScript, name string, code int) {
	b := backgrounds(ts)[name]
	select {
	case <-b.exited:
	case <-time.After(patience):
		ts.Fatalf("%s has not exited:\n%s", name, b.text())
	}
	_, err := io.WriteString(ts.Stdout(), b.text())
	ts.Check(err)
	if b.cmd.ProcessState.ExitCode() != code {
		ts.Fatalf("%s ended with %s", name, b.cmd.ProcessState)
	}
}

func jsonlog(ts *testscript.TestScript, args []string) {
	b := backgrounds(ts)[args[0]]
	<-b.exited
	for line := range strings.SplitSeq(strings.TrimSuffix(b.stderr.String(), "\n"), "\n") {
		if !strings.HasPrefix(line, "{") || !json.Valid([]byte(line)) {
			ts.Fatalf("this line is not JSON: %q", line)
		}
	}
}

func mode(ts *testscript.TestScript, args []string) {
	info, err := os.Stat(ts.MkAbs(args[0]))
	ts.Check(err)
	if got := strconv.FormatUint(uint64(info.Mode().Perm()), 8); got != args[1] {
		ts.Fatalf("%s has the mode %s", args[0], got)
	}
}

func capture(ts *testscript.TestScript, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s in stdout", args[1])
	}
	ts.Setenv(args[0], match[1])
}

func get(ts *testscript.TestScript, args []string) { send(ts, http.MethodGet, args[0], "") }
func put(ts *testscript.TestScript, args []string) { send(ts, http.MethodPut, args[0], args[1]) }

func send(ts *testscript.TestScript, method, url, body string) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	ts.Check(err)
	reply, err := http.DefaultClient.Do(request)
	ts.Check(err)
	defer reply.Body.Close()
	_, err = io.Copy(ts.Stdout(), reply.Body)
	ts.Check(err)
	if reply.StatusCode != http.StatusOK {
		ts.Fatalf("the reply is %s", reply.Status)
	}
}

func tty(ts *testscript.TestScript, args []string) {
	cmd := exec.Command("drover", args[1:]...)
	cmd.Dir, cmd.Env = ts.MkAbs("."), environment(ts)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 120})
	ts.Check(err)
	defer terminal.Close()
	shown, _ := io.ReadAll(terminal) // On Linux, the end of a terminal is an error.
	_ = cmd.Wait()                   // The exit code is looked at below.
	_, err = strings.NewReplacer("\r\n", "\n", "\r", "<CR>", "\x1b", "<ESC>").WriteString(ts.Stdout(), string(shown))
	ts.Check(err)
	if strconv.Itoa(cmd.ProcessState.ExitCode()) != args[0] {
		ts.Fatalf("drover ended with %s", cmd.ProcessState)
	}
}

// jsonOut demands that stdout is that many JSON values, and nothing else.
func jsonOut(ts *testscript.TestScript, args []string) {
	count := 0
	for values := json.NewDecoder(strings.NewReader(ts.ReadFile("stdout"))); values.More(); count++ {
		ts.Check(values.Decode(new(json.RawMessage)))
	}
	if strconv.Itoa(count) != args[0] {
		ts.Fatalf("stdout has %d JSON values", count)
	}
}
