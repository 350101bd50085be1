package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/shim/procfs"
	"github.com/drover-sched/drover/agent/internal/taskfs/taskfstest"
	"github.com/drover-sched/drover/internal/testutil"
)

// daemonScript leaves a process with another session, no parent and no environment.
const daemonScript = `exec 3>local/witness; (env -i setsid sh -c 'echo up >&3; exec sleep 600' >/dev/null 2>&1 &); `

func TestDaemonsEndWithTheTask(t *testing.T) {
	eachDriver(t, func(b *bench) {
		w := b.witness()
		configs := []string{shell(daemonScript + "sleep 600")}
		if b.name == ExecName {
			configs = append(configs, shell(daemonScript+"sleep 600", `"pid_mode": "host"`))
		}
		for _, config := range configs {
			run := b.start(config)
			w.awaitFamily()
			must.NoError(b, run.Kill())
			must.Eq(b, driver.Exit{Code: 137, Signal: 9}, b.finish(run))
			w.awaitExtinction()
		}
	})
}

// killShim finds the shim among this process's children by its allocation's ID.
func (b *bench) killShim() {
	processes, err := procfs.List()
	must.NoError(b, err)
	for _, p := range processes {
		args, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", p.PID))
		if p.Parent == os.Getpid() && strings.Contains(string(args), b.task.AllocID) {
			must.NoError(b, syscall.Kill(p.PID, syscall.SIGKILL))
			return
		}
	}
	b.Fatal("there is no shim")
}

func TestKilledShimLeavesNothingRunning(t *testing.T) {
	eachDriver(t, func(b *bench) {
		b.task.AllocID = "doomed-" + b.name
		w := b.witness()
		run := b.start(shell(daemonScript + "sleep 600"))
		w.awaitFamily()
		b.killShim()
		must.StrContains(b, b.finish(run).Lost, "supervisor was killed")
		w.awaitExtinction()

		// With no agent to notice, the kernel ends the task.
		run = b.start(shell(familyScript + "wait"))
		w.awaitFamily()
		run.Detach()
		b.killShim()
		w.awaitExtinction()
		must.StrContains(b, b.finish(b.attach()).Lost, "supervisor was killed")
	})
}

// moveToSmallDisk returns the top of a disk that a task can soon fill.
func (b *bench) moveToSmallDisk() string {
	disk := b.TempDir()
	taskfstest.SmallDisk(b, disk)
	b.layOut(disk)
	return disk
}

// notesSoFar has every note of a run that has ended.
func (b *bench) notesSoFar() (all string) {
	for len(b.notes) > 0 {
		all += <-b.notes + "\n"
	}
	return all
}

func TestNoteThatAnAgentDroppedReachesTheNext(t *testing.T) {
	eachDriver(t, func(b *bench) {
		b.moveToSmallDisk()
		gate := b.fifo("gate")
		leaving := b.start(shell("head -c 500000 /dev/zero; read go <local/gate"))
		must.StrContains(b, <-b.notes, "Output to stdout")
		leaving.Detach()

		run := b.attach()
		must.NoError(b, os.WriteFile(gate, []byte("go\n"), 0))
		must.Eq(b, driver.Exit{}, b.finish(run))
		must.Eq(b, 1, strings.Count(b.notesSoFar(), "Output to stdout"))
	})
}

func TestFullDiskIsNotedAndKeepsTheExit(t *testing.T) {
	eachDriver(t, func(b *bench) {
		disk := b.moveToSmallDisk()
		w, gate := b.witness(), b.fifo("gate")
		run := b.start(shell("head -c 500000 /dev/zero; " + familyScript + "read go <local/gate; echo more >&2; exit 9"))
		w.awaitFamily()
		must.StrContains(b, <-b.notes, "no space left on device")
		run.Detach()

		must.NoError(b, os.WriteFile(gate, []byte("go\n"), 0))
		w.awaitExtinction()
		must.Eq(b, driver.Exit{Code: 9}, b.finish(b.attach()))
		must.StrContains(b, b.notesSoFar(), "Output to stderr")
		must.FileContains(b, filepath.Join(b.task.StateDir, "shim.json"), `"Code":9`)

		b.task.StateDir = filepath.Join(disk, "next")
		_, err := b.try(shell("true"))
		must.ErrorContains(b, err, "no space left on device")
	})
}

func TestTaskJoinsTheAllocationsNetwork(t *testing.T) {
	eachDriver(t, func(b *bench) {
		holder := exec.Command("sleep", "600")
		holder.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
		testutil.Need(b, holder.Start() == nil, "the right to make a network namespace")
		defer b.kill(holder)
		b.task.Network = &driver.Network{Namespace: fmt.Sprintf("/proc/%d/ns/net", holder.Process.Pid)}
		want, err := os.Readlink(b.task.Network.Namespace)
		must.NoError(b, err)
		must.Eq(b, want+"\n", b.outputOf(shell("readlink /proc/self/ns/net")))
	})
}

func TestOOMScoreIsTheTasksAlone(t *testing.T) {
	b := newBench(t, RawExecName)
	own, err := os.ReadFile("/proc/self/oom_score_adj")
	must.NoError(t, err)
	handle := b.start(shell("sleep 600", `"oom_score_adj": 987`))
	must.Eq(t, "987\n", b.exec(handle, "cat /proc/self/oom_score_adj"))
	_, shimPID, err := handle.(run).Whereabouts()
	must.NoError(t, err)
	must.FileContains(t, fmt.Sprintf("/proc/%d/oom_score_adj", shimPID), string(own))
}
