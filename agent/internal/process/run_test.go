//go:build linux || darwin

package process

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/structs"
)

func TestArgumentsReachTheProcessAsText(t *testing.T) {
	eachDriver(t, func(b *bench) {
		config := `{"command": "printf", "args": ["%s|", "a b; $HOME", 8080, 12345678901234567890, 1.5, true, ""]}`
		must.Eq(b, "a b; $HOME|8080|12345678901234567890|1.5|true||", b.outputOf(config))
	})
}

func TestCommandAndWorkDirAreRelativeToTheTask(t *testing.T) {
	eachDriver(t, func(b *bench) {
		must.NoError(b, os.Symlink("/bin/sh", filepath.Join(b.task.Dirs.Local, "ls")))
		must.NoError(b, os.Symlink("/bin/sh", filepath.Join(b.task.Dirs.Task, "cat")))
		for _, command := range []string{"ls", "local/ls", "cat"} {
			must.StrHasSuffix(b, "/local\n", b.outputOf(`{"command": "`+command+`", "args": ["-c", "pwd"], "work_dir": "local"}`))
		}
	})
}

func TestStartNamesWhatIsWrong(t *testing.T) {
	eachDriver(t, func(b *bench) {
		must.NoError(b, os.WriteFile(filepath.Join(b.task.Dirs.Task, "plain"), nil, 0o644))
		must.NoError(b, os.WriteFile(filepath.Join(b.task.Dirs.Task, "script"), []byte("#!/no/such/shell\n"), 0o755))
		for _, c := range []struct{ config, user, want string }{
			{config: `{"command": "nonesuch"}`, want: `binary "nonesuch" could not be found`},
			{config: `{"command": "/no/such"}`, want: `binary "/no/such" could not be found`},
			{config: `{"command": "plain"}`, want: `plain" is not executable`},
			{config: `{"command": "script"}`, want: "interpreter or loader is missing"},
			{config: `{"command": "true", "work_dir": "nowhere"}`, want: "work_dir: "},
			{config: `{"command": "true"}`, user: "no-such-user", want: `cannot run as user "no-such-user"`},
			{config: `{"command": "true", "arg": []}`, want: `"args"`},
			{config: `{}`, want: "command: is required"},
		} {
			b.task.User = c.user
			_, err := b.try(c.config)
			must.ErrorContains(b, err, c.want)
			_, err = b.driver.Attach(b.Context(), b.task)
			must.ErrorIs(b, err, driver.ErrNotStarted)
		}
	})
}

func TestOutputIsRotatedAndComplete(t *testing.T) {
	eachDriver(t, func(b *bench) {
		b.task.Logs.FileBytes = 100_000
		b.finish(b.start(shell("head -c 450000 /dev/zero; echo end; echo oops >/dev/stderr")))
		must.FileNotExists(b, b.logPath("stdout.1"))
		must.Eq(b, 100_000, len(b.takeLog("stdout.2")))
		must.True(b, b.takeLog("stdout.4") == strings.Repeat("\x00", 50_000)+"end\n")
		must.Eq(b, "oops\n", b.takeLog("stderr.0"))
	})
}

func TestStopSignalReachesTheWholeGroup(t *testing.T) {
	eachDriver(t, func(b *bench) {
		w := b.witness()
		run := b.start(shell(`exec 3>local/witness; trap : TERM; sh -c 'echo up >&3; exec sleep 600'; exit $?`))
		w.awaitFamily()
		must.ErrorContains(b, run.Signal("SIGNOPE"), `"SIGNOPE" is not a signal`)
		must.NoError(b, run.Signal("sigterm"))
		must.Eq(b, driver.Exit{Code: 143}, b.finish(run))
		must.NoError(b, run.Signal("SIGTERM"))

		run = b.start(`{"command": "sleep", "args": [600]}`)
		must.NoError(b, run.Signal(""))
		must.Eq(b, driver.Exit{Code: 130, Signal: 2}, b.finish(run))
	})
}

func TestOtherSignalsSpareTheChildren(t *testing.T) {
	eachDriver(t, func(b *bench) {
		w := b.witness()
		run := b.start(shell(`trap 'kill $!' USR1; ` + familyScript + `wait $!; wait $!`))
		w.awaitFamily()
		must.NoError(b, run.Signal("SIGUSR1"))
		must.Eq(b, driver.Exit{Code: 143}, b.finish(run)) // the child lived to get the trap's SIGTERM
	})
}

func TestChildrenEndWithTheFirstProcess(t *testing.T) {
	eachDriver(t, func(b *bench) {
		w := b.witness()
		run := b.start(shell(familyScript + "exit 3"))
		w.awaitFamily()
		w.awaitExtinction()
		must.Eq(b, driver.Exit{Code: 3}, b.finish(run))
	})
}

func TestRunOutlivesAKilledAgent(t *testing.T) {
	eachDriver(t, func(b *bench) {
		w, gate := b.witness(), b.fifo("gate")
		agent := b.startAgent(shell("echo before; " + familyScript + "read word <local/gate; echo $word; exit 7"))
		w.awaitFamily()
		b.kill(agent)
		run := b.attach()
		must.Eq(b, "alive\n", b.exec(run, "echo alive"))
		run.Detach()

		must.NoError(b, os.WriteFile(gate, []byte("after\n"), 0))
		w.awaitExtinction()
		for range 2 {
			must.Eq(b, driver.Exit{Code: 7}, b.finish(b.attach()))
		}
		must.Eq(b, "before\nafter\n", b.takeLog("stdout.0"))
	})
}

// The agent is killed as soon as each sign of progress shows. Wherever that catches
// it, Attach must tell the truth.
func TestAttachIsRightWheneverTheAgentDies(t *testing.T) {
	eachDriver(t, func(b *bench) {
		for _, sign := range []string{".", "shim.json", "shim.sock", "../a1/alloc/logs/web.stdout.0", "../a1/web/local/ran"} {
			b.layOut(b.TempDir())
			agent := b.startAgent(shell("echo x >>local/ran; exit 7"))
			for err := os.ErrNotExist; err != nil; {
				_, err = os.Lstat(filepath.Join(b.task.StateDir, sign))
			}
			b.kill(agent)
			run, err := b.driver.Attach(b.Context(), b.task)
			if errors.Is(err, driver.ErrNotStarted) {
				run, err = b.driver.Start(b.Context(), b.task)
			}
			must.NoError(b, err)
			must.Eq(b, driver.Exit{Code: 7}, b.finish(run))
			ran, err := os.ReadFile(filepath.Join(b.task.Dirs.Local, "ran"))
			must.NoError(b, err)
			must.Eq(b, "x\n", string(ran))
		}
	})
}

func TestEphemeralRunEndsWithTheAgent(t *testing.T) {
	eachDriver(t, func(b *bench) {
		b.task.Ephemeral = true
		w := b.witness()
		agent := b.startAgent(shell(familyScript + "wait"))
		w.awaitFamily()
		b.kill(agent)
		w.awaitExtinction()
		must.Eq(b, driver.Exit{Code: 137, Signal: 9}, b.finish(b.attach()))
	})
}

func TestExecRunsBesideTheTask(t *testing.T) {
	eachDriver(t, func(b *bench) {
		b.task.Env = map[string]string{"WHO": "me"}
		run := b.start(shell("sleep 600", `"work_dir": "local"`))
		execer := run.(driver.Execer)
		var stdout, stderr bytes.Buffer
		command := structs.Command{Args: []string{"sh", "-c", "sleep 600 & cat; echo $WHO ${PWD##*/} >&2; exit 4"}}
		code, err := execer.Exec(b.Context(), command, structs.Streams{Stdin: strings.NewReader("in"), Stdout: &stdout, Stderr: &stderr})
		must.NoError(b, err)
		must.Eq(b, 4, code)
		must.Eq(b, "in", stdout.String())
		must.Eq(b, "me local\n", stderr.String())

		endless, _ := io.Pipe()
		defer endless.Close()
		_, err = execer.Exec(b.Context(), structs.Command{Args: []string{"true"}}, structs.Streams{Stdin: endless})
		must.NoError(b, err)
		_, err = execer.Exec(b.Context(), structs.Command{Args: []string{"nonesuch"}}, structs.Streams{})
		must.ErrorContains(b, err, `binary "nonesuch" could not be found`)

		must.NoError(b, run.Kill())
		b.finish(run)
		_, err = execer.Exec(b.Context(), command, structs.Streams{})
		must.ErrorContains(b, err, "the task has ended")
	})
}

func TestExecEndsWithItsContext(t *testing.T) {
	eachDriver(t, func(b *bench) {
		w := b.witness()
		run := b.start(shell("sleep 600"))
		ctx, cancel := context.WithCancel(b.Context())
		result := make(chan error)
		go func() {
			_, err := run.(driver.Execer).Exec(ctx, structs.Command{Args: []string{"sh", "-c", familyScript + "wait"}}, structs.Streams{})
			result <- err
		}()
		w.awaitFamily()
		cancel()
		must.ErrorIs(b, <-result, context.Canceled)
		w.awaitExtinction()
		must.Eq(b, "alive\n", b.exec(run, "echo alive"))
	})
}

func TestExecWithATerminal(t *testing.T) {
	eachDriver(t, func(b *bench) {
		run := b.start(shell("sleep 600"))
		screen, stdout := io.Pipe()
		sizes := make(chan structs.TerminalSize, 1)
		sizes <- structs.TerminalSize{Width: 80, Height: 24}
		script := `tty >/dev/null && stty size; until [ "$(stty size)" = "50 132" ]; do :; done; echo resized >&2; exit 5`
		codes := make(chan int)
		go func() {
			code, err := run.(driver.Execer).Exec(b.Context(), structs.Command{Args: []string{"sh", "-c", script}, TTY: true}, structs.Streams{Stdout: stdout, Resize: sizes})
			stdout.CloseWithError(err)
			codes <- code
		}()
		lines := bufio.NewReader(screen)
		b.expect(lines, "24 80")
		sizes <- structs.TerminalSize{Width: 132, Height: 50}
		b.expect(lines, "resized")
		must.Eq(b, 5, <-codes)
	})
}

func TestUsageCountsTheChildren(t *testing.T) {
	eachDriver(t, func(b *bench) {
		w := b.witness()
		run := b.start(shell(`(big=$(head -c 8000000 /dev/zero | tr '\0' x); echo up >local/witness; while :; do :; done) & wait`))
		w.awaitFamily()
		var usage driver.Usage
		for usage.UserTime == 0 {
			var err error
			usage, err = run.(driver.Meter).Usage(b.Context())
			must.NoError(b, err)
		}
		must.Between(b, 7e6, usage.MemoryBytes, 64e6)
	})
}

func TestLogsAreNotWrittenThroughWhatATaskLeft(t *testing.T) {
	b := newBench(t, RawExecName)
	b.task.Logs.FileBytes = 1
	other := filepath.Join(b.task.Dirs.Secrets, "key")
	must.NoError(t, os.WriteFile(other, nil, 0o600))
	must.NoError(t, os.Symlink("../../web/secrets/key", b.logPath("stdout.1")))
	must.NoError(t, syscall.Mkfifo(b.logPath("stderr.1"), 0o600))
	must.Eq(t, driver.Exit{}, b.finish(b.start(shell("echo out; echo err >&2"))))
	must.StrContains(t, <-b.notes+<-b.notes, "web.stdout.1 is not a plain file")
	kept, err := os.ReadFile(other)
	must.NoError(t, err)
	must.SliceEmpty(t, kept)
}
