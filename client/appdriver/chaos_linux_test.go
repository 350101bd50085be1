package appdriver_test

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shoenig/test/must"
	"github.com/shoenig/test/wait"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/client/appdriver"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

const asNode = "be-a-node"

// TestMain lets this program be a node, until its standard input ends.
func TestMain(m *testing.M) {
	if len(os.Args) != 5 || os.Args[1] != asNode {
		os.Exit(m.Run())
	}
	node := ok(agent.Start(nodeConfig(client.New(client.Config{Servers: []string{os.Args[2]}}), os.Args[3], os.Args[4])))
	ok(io.Copy(io.Discard, os.Stdin))
	check(node.Close())
}

// machines is a world whose nodes are processes.
type machines struct {
	*world
	dir    string
	agents map[string]*exec.Cmd
}

func (m *machines) boot(name string) {
	cmd := exec.Command(ok(os.Executable()), asNode, m.server.RPCAddr(), name, filepath.Join(m.dir, name))
	cmd.Stderr = os.Stderr
	stdin := ok(cmd.StdinPipe())
	must.NoError(m, cmd.Start())
	m.Cleanup(func() { stdin.Close(); _ = cmd.Wait() }) // It may have been killed.
	m.agents[name] = cmd
	must.NoError(m, m.WaitForNode(m.ctx, name, structs.NodeReady))
}

// tasks lists the processes that run in allocations' folders, whoever their parents are.
func (m *machines) tasks() (pids []int) {
	for _, link := range ok(filepath.Glob("/proc/[0-9]*/cwd")) {
		if cwd, _ := os.Readlink(link); strings.HasPrefix(cwd, m.dir+"/") {
			pids = append(pids, ok(strconv.Atoi(filepath.Base(filepath.Dir(link)))))
		}
	}
	return pids
}

// mainPIDs reads from the logs in an app's bundle the latest process of each running allocation.
func (m *machines) mainPIDs(app *appdriver.App) (pids []int) {
	m.eventually(func() error {
		pids = nil
		for _, alloc := range ok(m.Describe(m.ctx, app)).Jobs[0].Allocations {
			if alloc.Status != structs.ClientRunning {
				continue
			}
			var pid int
			log := alloc.Tasks[0].Stdout
			if _, err := fmt.Sscanf(log[max(0, strings.LastIndex(log, "pid ")):], "pid %d\n", &pid); err != nil || syscall.Kill(pid, 0) != nil {
				return fmt.Errorf("%s has yet to log a live process: %q", alloc.Name, log)
			}
			pids = append(pids, pid)
		}
		return nil
	})
	return pids
}

func (m *machines) eventually(condition func() error) {
	m.Helper()
	must.Wait(m, wait.InitialSuccess(wait.ErrorFunc(condition), wait.Timeout(patience), wait.Gap(5*time.Millisecond)))
}

// replaced demands that a disturbance leaves as many processes as before, and none of the same.
func (m *machines) replaced(app *appdriver.App, options appdriver.DeleteTasksOptions) {
	m.Helper()
	before := m.mainPIDs(app)
	must.SliceNotEmpty(m, before)
	must.NoError(m, m.DeleteTasks(m.ctx, app, options))
	m.running(app)
	for _, pid := range before {
		must.SliceNotContains(m, m.tasks(), pid)
	}
	must.Len(m, len(before), m.mainPIDs(app))
}

// leaks lists all that the server and the nodes have of any app.
func (m *machines) leaks() (found []string) {
	st := read(m.server.Read(m.ctx, state.TopicAll(), structs.Wait{}))
	note := func(kind string, count int) {
		if count > 0 {
			found = append(found, kind)
		}
	}
	note("job", len(read(m.server.Jobs(m.ctx, structs.Wait{}))))
	note("volume", len(slices.Collect(st.Volumes(""))))
	note("snapshot", len(slices.Collect(st.VolumeSnapshots(""))))
	note("process", len(m.tasks()))
	var allocs, services, namespaces, folders int
	for node := range st.Nodes("") {
		allocs += len(st.NodeAllocations(node.ID))
	}
	for _, namespace := range []string{"clock--chaos", "notes--chaos"} {
		if services += len(read(m.server.Services(m.ctx, namespace, structs.Wait{}))); st.Namespace(namespace) != nil {
			namespaces++
		}
	}
	_ = filepath.WalkDir(m.dir, func(path string, _ fs.DirEntry, _ error) error { // Folders may be going meanwhile.
		if slices.Contains([]string{"allocs", "records", "data", "snapshots"}, filepath.Base(filepath.Dir(path))) {
			folders++
		}
		return nil
	})
	note("allocation", allocs)
	note("service", services)
	note("namespace", namespaces)
	note("folder", folders)
	return found
}

func TestChaosLeaksNothing(t *testing.T) {
	t.Parallel()
	for name, reach := range map[string]func(*world) appdriver.Cluster{
		"embedded": func(w *world) appdriver.Cluster { return w.server },
		"over RPC": func(w *world) appdriver.Cluster { return w.dial("") },
	} {
		t.Run(name, func(t *testing.T) {
			config := server.Config{DataDir: t.TempDir(), RPCAddr: "127.0.0.1:0", MinHeartbeatTTL: 500 * time.Millisecond, HeartbeatGrace: 3 * time.Second}
			m := &machines{world: newWorld(t, config), dir: ok(filepath.EvalSymlinks(t.TempDir())), agents: map[string]*exec.Cmd{}}
			m.drive(reach(m.world), "../../examples/apps")
			m.runChaos()
		})
	}
}

func (m *machines) runChaos() {
	// The stateless app starts on the node that is to be lost, and the volumes on the other.
	m.boot("n1")
	clock := ok(m.Schedule(m.ctx, "chaos", appdriver.ScheduleOptions{AppKeys: []string{"clock"}}))[0]
	m.running(clock)
	m.boot("n2")
	notes := ok(m.Schedule(m.ctx, "chaos", appdriver.ScheduleOptions{AppKeys: []string{"notes"}, Nodes: []string{"n2"}}))[0]
	m.running(notes)
	must.NoError(m, m.InspectVolumes(m.ctx, notes))
	must.Eq(m, map[string]map[string]string{"pages[0]": {"mode": "0750"}}, ok(m.GetVolumeParameters(m.ctx, notes)))
	page := filepath.Join(ok(m.GetVolumes(m.ctx, notes))[0].Path, "page")
	must.NoError(m, os.WriteFile(page, []byte("dear diary"), 0o600))

	m.replaced(clock, appdriver.DeleteTasksOptions{Kill: true})
	m.replaced(notes, appdriver.DeleteTasksOptions{})
	must.Eq(m, []string{"n1"}, m.nodesOf(clock))

	stranded := m.mainPIDs(clock)
	must.NoError(m, m.agents["n1"].Process.Kill())
	m.Cleanup(func() { m.stopLeftTasks("n1") })
	must.NoError(m, m.WaitForNode(m.ctx, "n1", structs.NodeDown))
	must.Eq(m, "n1", m.failure(m.IsNodeReady(m.ctx, "n1"), structs.ErrConflict, "it is down").Node)
	m.running(clock, notes)
	must.Eq(m, []string{"n2"}, m.nodesOf(clock))
	must.StrContains(m, ok(m.Describe(m.ctx, clock)).String(), "n1: down since")
	must.SliceContainsSubset(m, m.tasks(), stranded) // until their node is back
	m.boot("n1")

	keeper, ticker := appdriver.Group{Job: "notes", Name: "keeper"}, appdriver.Group{Job: "clock", Name: "ticker"}
	must.NoError(m, m.ScaleApplication(m.ctx, notes, map[appdriver.Group]int{keeper: 3}))
	must.NoError(m, m.ScaleApplication(m.ctx, clock, map[appdriver.Group]int{ticker: 1}))
	m.running(clock, notes)
	must.Eq(m, map[appdriver.Group]int{keeper: 3}, ok(m.GetScaleFactorMap(m.ctx, notes)))
	must.Len(m, 3, m.mainPIDs(notes))
	must.Len(m, 1, m.mainPIDs(clock))
	must.Eq(m, []string{"n2"}, m.nodesOf(notes))

	snapshots := ok(m.SnapshotVolumes(m.ctx, notes, "grown"))
	must.Len(m, 3, snapshots)
	must.Eq(m, len("dear diary"), int(snapshots[0].SizeBytes))
	must.Eq(m, snapshots, ok(m.GetSnapshots(m.ctx, notes)))
	must.Eq(m, []string{"job", "volume", "snapshot", "process", "allocation", "service", "namespace", "folder"}, m.leaks())

	must.NoError(m, m.Destroy(m.ctx, notes))
	must.NoError(m, m.WaitForDestroy(m.ctx, notes))
	must.Len(m, 3, ok(m.GetVolumes(m.ctx, notes)))
	must.FileContains(m, page, "dear diary")
	m.remove(notes)
	m.remove(clock)
	m.eventually(func() error { // A node clears its folders once it hears that the server has forgotten them.
		if leaks := m.leaks(); leaks != nil {
			return fmt.Errorf("these are left: %v", leaks)
		}
		return nil
	})
}

// stopLeftTasks has a last agent take over a node's folder, in case a test fails while the node is lost.
func (m *machines) stopLeftTasks(name string) {
	must.NoError(m, ok(agent.Start(nodeConfig(m.server, name, filepath.Join(m.dir, name)))).Close())
}
