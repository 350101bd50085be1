package cgroup

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/internal/testutil"
)

var limits = driver.Limits{CPU: 500, TotalCPU: 4000, Cores: []int{0, 2}, MemoryMB: 64, MemoryMaxMB: 128}

// folder stands in for a group, whose files the kernel would have made.
func folder(t *testing.T, dir string, files map[string]string) string {
	must.NoError(t, os.MkdirAll(dir, 0o755))
	for name, text := range files {
		must.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

func expect(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, want := range files {
		got, err := read(dir, name)
		must.NoError(t, err)
		must.Eq(t, want, got, must.Sprint(name))
	}
}

func blank(files map[string]string) map[string]string {
	blanks := map[string]string{}
	for name := range files {
		blanks[name] = ""
	}
	return blanks
}

func TestV1NestsUnderTheAgentsOwnGroups(t *testing.T) {
	host, err := parseHost(`1 0 0:1 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw
2 0 0:2 / /sys/fs/cgroup/cpu,cpuacct rw shared:3 - cgroup cgroup rw,cpu,cpuacct
3 0 0:3 /box /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory
`, "2:cpu,cpuacct:/agent\n1:memory:/box/agent\n0::/\n")
	must.NoError(t, err)
	group, err := host.Place("task", false)
	must.NoError(t, err)
	must.Eq(t, []string{"/sys/fs/cgroup/cpu,cpuacct/agent/task", "/sys/fs/cgroup/memory/agent/task"}, group.dirs())
	_, err = host.Place("task", true)
	must.ErrorContains(t, err, "cpuset controller")
	_, err = parseHost("1 0 0:1 / / rw - ext4 /dev/vda rw\n", "")
	must.ErrorContains(t, err, "no cgroups")
}

func TestV1Limits(t *testing.T) {
	want := map[string]string{
		"cpu.shares": "500", "cpuset.cpus": "0,2", "cpuset.mems": "0-1", "memory.swappiness": "0",
		"memory.limit_in_bytes": "134217728", "memory.memsw.limit_in_bytes": "134217728", "memory.soft_limit_in_bytes": "67108864",
	}
	parent := folder(t, t.TempDir(), map[string]string{"cpuset.cpus": "0-7\n", "cpuset.mems": "0-1\n"})
	dir := folder(t, parent+"/task", blank(want))
	settings, err := v1Settings(map[string]string{"cpu": dir, "memory": dir, "cpuset": dir}, limits)
	must.NoError(t, err)
	must.NoError(t, apply(settings))
	expect(t, dir, want)
}

func TestV2HandsControllersDownToOneParent(t *testing.T) {
	files := map[string]string{"cgroup.controllers": "cpu io memory\n", "cgroup.subtree_control": ""}
	top := folder(t, t.TempDir(), files)
	parent := folder(t, top+"/drover", files)
	host, err := parseHost("1 0 0:1 / "+top+" rw - cgroup2 cgroup2 rw\n", "0::/system.slice/drover.service\n")
	must.NoError(t, err)
	group, err := host.Place("task", false)
	must.NoError(t, err)
	must.Eq(t, Group{V2: parent + "/task"}, group)
	for _, dir := range []string{top, parent} {
		expect(t, dir, map[string]string{"cgroup.subtree_control": "+cpu +memory"})
	}
	_, err = host.Place("task", true)
	must.ErrorContains(t, err, "no cpuset controller")
}

func TestV2Limits(t *testing.T) {
	want := map[string]string{"cpu.weight": "1250", "cpuset.cpus": "0,2", "memory.max": "134217728", "memory.low": "67108864", "memory.swap.max": "0"}
	dir := folder(t, t.TempDir(), blank(want))
	must.NoError(t, apply(v2Settings(dir, limits)))
	expect(t, dir, want)

	must.NoError(t, os.Remove(dir+"/memory.swap.max"))
	must.NoError(t, apply(v2Settings(dir, limits)))
	must.NoError(t, os.Remove(dir+"/memory.max"))
	must.ErrorContains(t, apply(v2Settings(dir, limits)), "memory.max")
}

func TestV2Usage(t *testing.T) {
	group := Group{V2: folder(t, t.TempDir(), map[string]string{
		"cpu.stat":    "usage_usec 3000\nuser_usec 2000\nsystem_usec 1000\nthrottled_usec 5\n",
		"memory.stat": "anon 10\nfile 20\n", "memory.swap.current": "30\n", "memory.events": "oom 1\noom_kill 0\n",
	})}
	usage, err := group.Usage()
	must.NoError(t, err)
	must.Eq(t, driver.Usage{
		UserTime: 2 * time.Millisecond, SystemTime: time.Millisecond, ThrottledTime: 5 * time.Microsecond,
		MemoryBytes: 10, CacheBytes: 20, SwapBytes: 30,
	}, usage)
	must.False(t, group.RanOutOfMemory())
	folder(t, group.V2, map[string]string{"memory.events": "oom 1\noom_kill 1\n"})
	must.True(t, group.RanOutOfMemory())
}

// sleeperIn starts a process in a new group of the machine's v2 tree, which need
// have no controllers.
func sleeperIn(t *testing.T) (Group, *exec.Cmd) {
	host, _ := FindHost()
	group := Group{V2: filepath.Join(host.v2, "drover-test-"+rand.Text())}
	testutil.Need(t, host.v2 != "" && os.Mkdir(group.V2, 0o755) == nil, "a writable tree of cgroups v2")
	t.Cleanup(func() { must.NoError(t, group.Remove()) })
	door, err := group.Open()
	must.NoError(t, err)
	defer door.Close()
	sleeper := exec.Command("sleep", "600")
	sleeper.SysProcAttr = &syscall.SysProcAttr{}
	must.NoError(t, door.Through(sleeper.SysProcAttr, sleeper.Start))
	must.Eq(t, []int{sleeper.Process.Pid}, members(group.V2))
	return group, sleeper
}

func TestRemoveKillsTheMembers(t *testing.T) {
	group, sleeper := sleeperIn(t)
	must.NoError(t, group.Remove())
	must.ErrorContains(t, sleeper.Wait(), "killed")
	must.DirNotExists(t, group.V2)
}

func TestVacateMovesProcessesToALeaf(t *testing.T) {
	group, sleeper := sleeperIn(t)
	leaf := Group{V2: group.V2 + "/init"}
	defer func() {
		must.NoError(t, leaf.Remove())
		must.ErrorContains(t, sleeper.Wait(), "killed")
	}()
	must.NoError(t, vacate(group.V2))
	must.SliceEmpty(t, members(group.V2))
	must.Eq(t, []int{sleeper.Process.Pid}, members(leaf.V2))
}
