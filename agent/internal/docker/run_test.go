package docker

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/internal/backoff"
	testengine "github.com/drover-sched/drover/internal/testutil/engine"
	"github.com/drover-sched/drover/structs"
)

func TestStatus(t *testing.T) {
	r := newRig(t, Config{AllowHostPaths: true})
	var status structs.DriverStatus
	eventually(t, func() bool { status = r.Status(t.Context()); return status.Healthy })
	must.NotEq(t, "", status.Attributes["version"])
	must.StrHasSuffix(t, ".1", status.Attributes["bridge_ip"])
	must.Eq(t, "true", status.Attributes["volumes.enabled"])
	must.Eq(t, "false", status.Attributes["privileged.enabled"])
}

func TestOutputAndExitCode(t *testing.T) {
	r := newRig(t, Config{})
	task := r.task(`printf "$WORD \377\n"; echo oops >&2; head -c 40000 /dev/zero; echo; head -c 16384 /dev/zero; echo; printf end; exit 3`, `network_mode = "none"`)
	task.Env = map[string]string{"WORD": "hello"}
	must.Eq(t, driver.Exit{Code: 3}, r.exit(r.start(task)))
	must.Eq(t, "hello \xff\n"+strings.Repeat("\x00", 40000)+"\n"+strings.Repeat("\x00", 16384)+"\nend", logOf(task, "stdout"))
	must.Eq(t, "oops\n", logOf(task, "stderr"))
}

func TestOutputOfATerminal(t *testing.T) {
	r := newRig(t, Config{})
	output := r.run(r.task(`tty; head -c 40000 /dev/zero; echo; printf "a b"`, `tty = true`, `network_mode = "none"`))
	must.Eq(t, "/dev/pts/0\r\n"+strings.Repeat("\x00", 40000)+"\r\na b", output)
}

func TestConfigReachesTheContainer(t *testing.T) {
	r := newRig(t, Config{AllowPrivileged: true, AllowCaps: []string{"chown", "kill", "net_admin"}, ExtraLabels: []string{"job_*"}})
	task := r.task("", `
		entrypoint = ["sh", "-c"]
		command    = <<-E
			pwd; hostname; ulimit -n; ulimit -Hn; cat /proc/sys/net/core/somaxconn /proc/1/comm
			grep CapEff /proc/self/status; grep -h 192.0.2 /etc/resolv.conf /etc/hosts; grep search /etc/resolv.conf
			df -k /dev/shm /scratch | awk 'NR > 1 { print $2 }'; head -c 1 /dev/mine | wc -c; touch /x || echo $0 $1
		E
		args            = ["read", 0]
		work_dir        = "/tmp"
		hostname        = "web"
		init            = true
		readonly_rootfs = true
		shm_size        = 1048576
		cap_add         = ["net_admin"]
		cap_drop        = ["kill"]
		dns_servers     = ["192.0.2.1"]
		extra_hosts     = ["db:192.0.2.2"]
		devices         = [{ host_path = "/dev/zero", container_path = "/dev/mine" }]
		sysctl          = { "net.core.somaxconn" = 777 }
		cpu_hard_limit  = true
		pids_limit      = 50
		labels { tier = 1 }
		ulimit { nofile = "100:200" }
		logging {
			type = "json-file"
			config { max-file = 3 }
		}
		mount {
			type   = "tmpfs"
			target = "/scratch"
			tmpfs_options { size = "2m" }
		}`)
	task.DNS = &structs.DNS{Servers: []string{"192.0.2.9"}, Searches: []string{"group.test"}}
	task.Limits = driver.Limits{CPU: 1000, TotalCPU: 4000, Cores: []int{0}, MemoryMB: 32, MemoryMaxMB: 64}
	must.Eq(t, driver.Exit{}, r.exit(r.start(task)))
	must.Eq(t, strings.Fields(`/tmp web 100 200 777 docker-init CapEff: 0000000000001001
		nameserver 192.0.2.1 192.0.2.2 db search group.test 1024 2048 1 read 0`), strings.Fields(logOf(task, "stdout")))

	c := r.inspect(task)
	must.Eq(t, "1", c.Config.Labels["tier"])
	must.Eq(t, "web", c.Config.Labels["com.hashicorp.nomad.job_id"])
	must.MapNotContainsKey(t, c.Config.Labels, "com.hashicorp.nomad.task_name")
	host := c.HostConfig
	must.Eq(t, map[string]string{"max-file": "3", "max-size": "10485760"}, host.LogConfig.Config)
	must.Eq(t, []int64{64 << 20, 32 << 20, 1000, 50}, []int64{host.Memory, host.MemoryReservation, host.CPUShares, *host.PidsLimit})
	must.Eq(t, int64(r.Driver.engine.Load().info.NCPU)*25_000, host.CPUQuota)
	must.Eq(t, "0", host.CpusetCpus)
}

func TestRunningOutOfMemory(t *testing.T) {
	r := newRig(t, Config{})
	// A child dies first, so that the engine has heard of it by the time that the task ends.
	task := r.task(`dd if=/dev/zero of=/dev/null bs=200M count=1; echo child $?; `+until("go")+`exec dd if=/dev/zero of=/dev/null bs=200M count=1`, `network_mode = "none"`)
	h := r.start(task)
	r.awaitOutput(task, "child 137")
	r.engine.AwaitOOM(t, r.id)
	touch(t, task, "go")
	want := driver.Exit{Code: 137, Signal: 9, OutOfMemory: true}
	must.Eq(t, want, r.exit(h))

	// A busy engine records the exit before it hears of the cause.
	hasty, later := r.inspect(task).State, &handle{driver: r.Driver, id: h.id, ctx: t.Context()}
	hasty.OOMKilled = false
	must.Eq(t, want, later.exitOf(hasty))
}

func TestKillByAnotherIsNoLackOfMemory(t *testing.T) {
	r := newRig(t, Config{})
	h := r.start(r.task("sleep 600", `network_mode = "none"`))
	_, err := r.engine.Client.ContainerKill(t.Context(), h.id, client.ContainerKillOptions{})
	must.NoError(t, err)
	must.Eq(t, driver.Exit{Code: 137, Signal: 9}, r.exit(h))
}

func TestAMissingProgramIsNamed(t *testing.T) {
	r := newRig(t, Config{})
	task := r.task("", `command = "/no/such"`, `network_mode = "none"`)
	err := r.refusal(task)
	must.ErrorContains(t, err, "/no/such")
	must.False(t, driver.IsTransient(err))
	_, err = r.Attach(t.Context(), task)
	must.ErrorIs(t, err, driver.ErrNotStarted)
}

func TestSignals(t *testing.T) {
	r := newRig(t, Config{})
	model, err := r.engine.Client.ContainerCreate(t.Context(), client.ContainerCreateOptions{Config: &container.Config{Image: testengine.Busybox, StopSignal: "SIGQUIT"}})
	must.NoError(t, err)
	_, err = r.engine.Client.ContainerCommit(t.Context(), model.ID, client.ContainerCommitOptions{Reference: "localhost/quits:1"})
	must.NoError(t, err)
	const script = `trap "echo hup" HUP; trap "echo term" TERM; trap "echo quit" QUIT; echo ready; while :; do usleep 10000; done`
	for image, want := range map[string]string{`image = "localhost/quits:1"`: "quit", "": "term"} {
		task := r.task(script, image, `network_mode = "none"`)
		h := r.start(task)
		r.awaitOutput(task, "ready")
		must.NoError(t, h.Signal("SIGHUP"))
		r.awaitOutput(task, "hup")
		must.NoError(t, h.Signal(""))
		r.awaitOutput(task, want)
		must.ErrorContains(t, h.Signal("SIGNONE"), "SIGNONE")
		must.NoError(t, h.Kill())
		must.Eq(t, driver.Exit{Code: 137, Signal: 9}, r.exit(h))
		must.NoError(t, h.Kill())
	}
}

func TestAnyUserCanUseTheFolders(t *testing.T) {
	r := newRig(t, Config{})
	r.engine.Import(t, "localhost/humble:1", "USER nobody")
	task := r.task(`set -e; whoami; cat /secrets/key /etc/app.conf /volume/v; touch /alloc/a /alloc/data/a /local/a /secrets/a /new/a; ! touch /volume/a`,
		`image = "localhost/humble:1"`, `network_mode = "none"`, `volumes = ["local/app.conf:/etc/app.conf:ro", "../alloc/new/deep:/new"]`)
	write(t, filepath.Join(task.Dirs.Secrets, "key"), "key\n")
	write(t, filepath.Join(task.Dirs.Local, "app.conf"), "conf\n")
	volume := t.TempDir()
	must.NoError(t, os.Chmod(volume, 0o777))
	write(t, filepath.Join(volume, "v"), "volume\n")
	task.Mounts = []driver.Mount{{Source: volume, Target: "volume", ReadOnly: true}}

	must.Eq(t, "nobody\nkey\nconf\nvolume\n", r.run(task))
	must.FileExists(t, filepath.Join(task.Dirs.Shared, "new/deep/a"))
	must.DirMode(t, task.Dirs.Task, os.ModeDir|0o700)
}

func TestBindSourcesStayInTheAllocation(t *testing.T) {
	r := newRig(t, Config{})
	outside := t.TempDir()
	must.NoError(t, os.MkdirAll(r.dir.Shared(), 0o755))
	must.NoError(t, os.Symlink(outside, filepath.Join(r.dir.Shared(), "link")))
	for config, want := range map[string]string{
		`volumes = ["` + outside + `:/a"]`:                                        hostPathsSetting,
		`volumes = ["` + r.dir.Shared() + `/link:/a"]`:                            hostPathsSetting,
		`mounts = [{ type = "bind", source = "` + outside + `", target = "/a" }]`: hostPathsSetting,
		`volumes = ["../..:/a"]`:                                                  "leaves the allocation's directory",
		`volumes = ["../alloc/link:/a"]`:                                          "leaves the allocation's directory",
		`volumes = ["../alloc/link/new:/a"]`:                                      "escapes",
		`mounts = [{ type = "bind", source = "local/absent", target = "/a" }]`:    "no such file",
		`load = "../../../image.tar"`:                                             "leaves the allocation's directory",
	} {
		must.ErrorContains(t, r.refusal(r.task("true", config)), want)
	}
	must.DirNotExists(t, filepath.Join(outside, "new"))

	task := r.task("true")
	must.NoError(t, os.Remove(task.Dirs.Local))
	must.NoError(t, os.Symlink(outside, task.Dirs.Local))
	must.ErrorContains(t, r.refusal(task), "the directory for /local: leaves")

	r.config.AllowHostPaths = true
	r.run(r.task("touch /a/mine /named/x", `network_mode = "none"`, `volumes = ["`+outside+`:/a"]`, `mounts = [{ source = "`+r.id+`", target = "/named" }]`))
	must.FileExists(t, filepath.Join(outside, "mine"))
}

func TestExecAndUsage(t *testing.T) {
	r := newRig(t, Config{})
	task := r.task("exec sleep 600", `network_mode = "none"`)
	task.Env, task.User = map[string]string{"WORD": "hello"}, "nobody"
	h := r.start(task)
	var out, errOut bytes.Buffer
	exec := func(ctx context.Context, script string, tty bool, streams structs.Streams) (int, error) {
		out.Reset()
		streams.Stdout, streams.Stderr = &out, &errOut
		return h.Exec(ctx, structs.Command{Args: []string{"sh", "-c", script}, TTY: tty}, streams)
	}

	code, err := exec(t.Context(), "cat; echo $WORD $(whoami) >&2; exit 4", false, structs.Streams{Stdin: strings.NewReader("in")})
	must.NoError(t, err)
	must.Eq(t, 4, code)
	must.Eq(t, "in", out.String())
	must.Eq(t, "hello nobody\n", errOut.String())

	endless, input := io.Pipe()
	defer input.Close()
	sizes := make(chan structs.TerminalSize, 1)
	sizes <- structs.TerminalSize{Width: 99, Height: 33}
	code, err = exec(t.Context(), `until [ "$(stty size 2>&1)" = "33 99" ]; do usleep 10000; done; echo sized`, true, structs.Streams{Stdin: endless, Resize: sizes})
	must.NoError(t, err)
	must.Eq(t, 0, code)
	must.Eq(t, "sized\r\n", out.String())

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for ctx.Err() == nil {
			if _, err := os.Stat(filepath.Join(task.Dirs.Local, "began")); err == nil {
				cancel()
			}
			backoff.Sleep(ctx, execPollInterval)
		}
	}()
	_, err = exec(ctx, "sleep 700 & touch /local/began; wait", false, structs.Streams{})
	must.ErrorIs(t, err, context.Canceled)
	eventually(t, func() bool {
		_, err := exec(t.Context(), "ps", false, structs.Streams{})
		return err == nil && !strings.Contains(out.String(), "sleep 700")
	})

	usage, err := h.Usage(t.Context())
	must.NoError(t, err)
	must.Positive(t, usage.MemoryBytes)
}
