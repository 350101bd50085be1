package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

// sharedExec makes and removes its probe's folder itself.
var sharedExec = NewExec(ExecConfig{}, filepath.Join(os.TempDir(), "drover-probe-"+strconv.Itoa(os.Getpid())))

func init() {
	drivers[ExecName] = func(t testing.TB) driver.Driver {
		if t != nil {
			status := sharedExec.Status(t.Context())
			testutil.Need(t, status.Detected, "the exec driver: "+status.Description)
		}
		return sharedExec
	}
}

func execBench(t *testing.T) *bench {
	t.Parallel()
	return newBench(t, ExecName)
}

func (b *bench) write(path, text string, mode os.FileMode) {
	must.NoError(b, os.MkdirAll(filepath.Dir(path), 0o755))
	must.NoError(b, os.WriteFile(path, []byte(text), mode))
}

func (b *bench) volume() string {
	dir := b.TempDir()
	must.NoError(b, os.Chmod(dir, 0o777))
	b.write(dir+"/kept", "data\n", 0o644)
	return dir
}

func TestTaskSeesOnlyItsOwnRoot(t *testing.T) {
	b := execBench(t)
	b.write(b.task.Dirs.Secrets+"/key", "key\n", 0o600)
	b.write(b.task.Dirs.Shared+"/data/artifact/file", "artifact\n", 0o600)
	must.Eq(t, "nobody\nkey\nartifact\n/proc/1 /proc/self\n", b.outputOf(shell(`set -e; id -un
		cat /secrets/key /alloc/data/artifact/file
		touch made /local/x /tmp/x /alloc/x /alloc/data/x /alloc/logs/x /dev/shm/x
		test ! -e `+b.task.Dirs.Alloc+` -a ! -e /home -a -c /dev/urandom -a $$ != 1
		for p in /proc/[0-9]*; do [ $p = /proc/$$ ] || echo $p /proc/self; done`)))
	must.FileExists(t, b.task.Dirs.Task+"/made")
	must.FileExists(t, b.task.Dirs.Shared+"/x")
}

func TestNamespacesFollowTheModes(t *testing.T) {
	b := execBench(t)
	shared := func(extra ...string) (kinds []string) {
		for link := range strings.FieldsSeq(b.outputOf(shell("cd /proc/self/ns; readlink ipc mnt net pid uts", extra...))) {
			if own, _ := os.Readlink("/proc/self/ns/" + link[:3]); own == link {
				kinds = append(kinds, link[:3])
			}
		}
		return kinds
	}
	must.Eq(t, []string{"net"}, shared())
	must.Eq(t, []string{"ipc", "net", "pid"}, shared(`"pid_mode": "host"`, `"ipc_mode": "host"`))
}

func TestCapabilitiesAreDropped(t *testing.T) {
	b := execBench(t)
	privileges := func(extra ...string) string {
		return strings.Join(strings.Fields(b.outputOf(shell(`grep -E 'CapEff|CapBnd|NoNewPrivs' /proc/self/status | cut -f2`, extra...))), " ")
	}
	must.Eq(t, "0000000000000400 00000000a80405fb 1", privileges())
	must.Eq(t, "0000000000000001 0000000000000001 1", privileges(`"cap_drop": ["all"]`, `"cap_add": ["CAP_CHOWN"]`))
	b.task.User = "root"
	must.Eq(t, "00000000a80405fa 00000000a80405fa 1", privileges(`"cap_drop": ["chown"]`))
	_, err := b.try(shell("true", `"cap_add": ["sys_admin", "kill"]`))
	must.EqError(t, err, "cap_add: this node's allow_caps does not have sys_admin")
}

func TestEvenRootHasOnlyReadOnlyViewsOfTheHost(t *testing.T) {
	b := execBench(t)
	b.task.User = "root"
	must.Eq(t, "", b.outputOf(shell(`
		for p in /etc /usr /bin/ /dev /proc/sys/kernel/hostname; do test -w $p && echo $p is writable; done
		test -e /proc/1/root/. && echo the root of the shim is in sight
		mknod /local/null c 1 3 && (echo >/local/null) 2>/dev/null && echo a new device works
		true`)))
}

func TestVolumesAreMountedOnlyInside(t *testing.T) {
	b := execBench(t)
	data, settings := b.volume(), b.volume()
	b.task.Mounts = []driver.Mount{
		{Source: settings, Target: "/data/nested", ReadOnly: true},
		{Source: data, Target: "data"},
		{Source: settings, Target: "/etc/drover-test/conf", ReadOnly: true},
		{Source: settings + "/kept", Target: "/local/file", ReadOnly: true},
	}
	run := b.start(shell("sleep 600"))
	must.Eq(t, "data\ndata\ndata\nnobody\n", b.exec(run, `set -e; touch /data/new; test ! -w /data/nested
		cat /data/nested/kept /etc/drover-test/conf/kept /local/file; id -un`))
	must.DirNotExists(t, "/etc/drover-test")
	mounts, err := os.ReadFile("/proc/self/mountinfo")
	must.NoError(t, err)
	must.StrNotContains(t, string(mounts), b.task.Dirs.Alloc)

	must.NoError(t, os.RemoveAll(b.task.Dirs.Alloc))
	must.FileExists(t, data+"/kept")
	must.FileExists(t, data+"/new")
	must.NoError(t, run.Kill())
	b.finish(run)
}

func TestHostMountsReachAVolumeOnlyIfAsked(t *testing.T) {
	b := execBench(t)
	dir := b.TempDir()
	must.NoError(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, ""))
	defer func() { must.NoError(t, syscall.Unmount(dir, syscall.MNT_DETACH)) }()
	must.NoError(t, syscall.Mount("", dir, "", syscall.MS_SHARED, ""))
	must.NoError(t, os.Mkdir(dir+"/later", 0o755))
	b.task.Mounts = []driver.Mount{{Source: dir, Target: "/a", Propagation: "host-to-task"}, {Source: dir, Target: "/b"}, {Source: b.volume(), Target: "/a/inner"}}
	run := b.start(shell("sleep 600"))
	must.NoError(t, syscall.Mount("tmpfs", dir+"/later", "tmpfs", 0, ""))
	b.write(dir+"/later/file", "", 0o644)
	must.Eq(t, "/a/later/file\n", b.exec(run, "echo /[ab]/later/*"))
	must.FileNotExists(t, dir+"/inner/kept")
	must.NoError(t, run.Kill())
	b.finish(run)
}

func TestLinksInTheTasksFolderStayInside(t *testing.T) {
	b := execBench(t)
	outside := b.volume()
	must.NoError(t, os.Symlink(outside, b.task.Dirs.Task+"/absolute"))
	must.NoError(t, os.Symlink("../../../../../../.."+outside, b.task.Dirs.Local+"/relative"))
	must.NoError(t, os.Link(outside+"/kept", b.task.Dirs.Local+"/hard"))
	b.task.Mounts = []driver.Mount{{Source: b.volume(), Target: "/absolute/a"}, {Source: b.volume(), Target: "/local/relative/b"}}
	must.Eq(t, "data\ndata\n", b.outputOf(shell("cat /absolute/a/kept /local/relative/b/kept")))
	entries, err := os.ReadDir(outside)
	must.NoError(t, err)
	must.Len(t, 1, entries)
	for _, path := range []string{outside, outside + "/kept"} {
		info, err := os.Stat(path)
		must.NoError(t, err)
		must.Zero(t, info.Sys().(*syscall.Stat_t).Uid)
	}
}

func TestBadMountsAreRefused(t *testing.T) {
	b := execBench(t)
	volume := b.volume()
	must.NoError(t, os.Symlink("..", b.task.Dirs.Local+"/up"))
	must.NoError(t, os.Symlink("none/../loop", b.task.Dirs.Local+"/loop"))
	for want, mount := range map[string]driver.Mount{
		"that is the task's root": {Source: volume, Target: "/local/up"},
		"too many levels":         {Source: volume, Target: "/local/loop"},
		"one is a directory":      {Source: volume + "/kept", Target: "/local"},
		"no such file":            {Source: volume + "/none", Target: "/data"},
		"cannot be bidirectional": {Source: volume, Target: "/data", Propagation: "bidirectional"},
	} {
		b.task.Mounts = []driver.Mount{mount}
		_, err := b.try(shell("true"))
		must.ErrorContains(t, err, want)
	}
}

func TestTasksFilesShowThroughSystemFolders(t *testing.T) {
	b := execBench(t)
	b.write(b.task.Dirs.Task+"/etc/app.conf", "conf\n", 0o600)
	b.write(b.task.Dirs.Task+"/usr/share/app/page", "page\n", 0o644)
	for range 2 {
		must.Eq(t, "conf\npage\nnobody\n", b.outputOf(shell("cat /etc/app.conf /usr/share/app/page; id -un")))
	}
}

func TestChrootEnvAndDNS(t *testing.T) {
	b := execBench(t)
	etc := b.volume()
	must.NoError(t, os.Symlink("../run/resolver/stub.conf", etc+"/resolv.conf"))
	b.driver = NewExec(ExecConfig{ChrootEnv: map[string]string{"/bin": "/bin", "/lib": "/lib", "/lib64": "/lib64", "/usr": "/usr", "/no/such": "/x", etc: "/etc"}}, t.TempDir())
	b.task.DNS = &structs.DNS{Servers: []string{"127.0.0.2", "127.0.0.3"}, Searches: []string{"a", "b"}, Options: []string{"ndots:2"}}
	must.Eq(t, "data\nnameserver 127.0.0.2\nnameserver 127.0.0.3\nsearch a b\noptions ndots:2\n", b.outputOf(shell("cat /etc/*")))
	must.Eq(t, "nameserver 127.0.0.9\nsearch a\n", resolverText(structs.DNS{Searches: []string{"a"}}, "# note\nsearch z\nnameserver 127.0.0.9\n"))
}

func TestLimitsHoldAndTheCgroupIsRemoved(t *testing.T) {
	b := execBench(t)
	b.task.Limits = driver.Limits{CPU: 100, TotalCPU: 1000, Cores: []int{0}, MemoryMB: 8, MemoryMaxMB: 16}
	gate := b.fifo("gate")
	handle := b.start(shell("read go <local/gate; exec tail /dev/zero"))
	must.Eq(t, "1\n", b.exec(handle, "nproc"))
	group, _, err := handle.(run).Whereabouts()
	must.NoError(t, err)
	dir := group.V1["memory"] + group.V2
	must.DirExists(t, dir)
	b.write(gate, "go\n", 0)
	must.Eq(t, driver.Exit{Code: 137, Signal: 9, OutOfMemory: true}, b.finish(handle))
	must.DirNotExists(t, dir)
}

func TestExecSaysWhyItIsUndetected(t *testing.T) {
	b := execBench(t)
	b.driver = NewExec(ExecConfig{AllowCaps: []string{"net_rav"}}, t.TempDir())
	status := b.driver.Status(t.Context())
	must.False(t, status.Detected)
	must.StrContains(t, status.Description, `"net_raw"`)

	// Root without its capabilities, as in an ordinary container.
	setpriv, err := exec.LookPath("setpriv")
	testutil.Need(t, err == nil, "setpriv")
	b.task.Config = []byte(shell("touch local/ran"))
	agent := exec.CommandContext(t.Context(), setpriv, "--bounding-set=-sys_admin", os.Args[0])
	agent.Env = b.agentEnv()
	said, err := agent.CombinedOutput()
	must.Error(t, err)
	must.StrContains(t, string(said), "exec cannot isolate tasks here")
	must.FileNotExists(t, b.task.Dirs.Local+"/ran")
}

func TestProbeClearsAwayWhatAnEarlierOneLeft(t *testing.T) {
	b := execBench(t)
	dir := filepath.Join(t.TempDir(), "probe")
	b.write(filepath.Join(dir, "run1", "left"), "", 0o600)
	must.True(t, NewExec(ExecConfig{}, dir).Status(t.Context()).Detected)
	must.DirNotExists(t, dir)
}

func TestExecChecksItsConfig(t *testing.T) {
	must.SliceEmpty(t, sharedExec.Check([]byte(`{"command": "x", "pid_mode": "${meta.mode}", "cap_add": ["ALL"]}`)))
	must.Len(t, 2, sharedExec.Check([]byte(`{"command": "x", "ipc_mode": "shared", "cap_drop": ["flying"]}`)))
}
