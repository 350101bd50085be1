//go:build linux

package agent_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	docker "github.com/moby/moby/client"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil/engine"
	"github.com/drover-sched/drover/structs"
)

func TestBridgeGroupSharesOneNetworkWithMappedPorts(t *testing.T) {
	c := newCluster(t)
	asContainer := c.useDriver("docker")
	job := shellJob(structs.JobTypeService, "exec httpd -f -p $NOMAD_PORT_http -h /local")
	group := job.Groups[0]
	group.Network = structs.Network{Mode: "bridge", Ports: []structs.Port{{Label: "http", To: 8080}}}
	group.Tasks[0].KillSignal = "SIGKILL"
	group.Tasks[0].Templates = []structs.Template{{Destination: "local/index.html", Data: `in {{ env "NOMAD_TASK_DIR" }}`}}
	peer := shellJob(structs.JobTypeService, "until wget -qO /alloc/data/page http://127.0.0.1:8080/; do sleep 0.05; done").Groups[0].Tasks[0]
	peer.Name, peer.Lifecycle.Hook = "peer", structs.HookPoststart
	group.Tasks = append(group.Tasks, peer)
	asContainer(group.Tasks[0])
	asContainer(peer)
	a := c.startAgent()
	c.submit(job)

	alloc := c.allocThat(func(a *structs.Allocation) bool { return a.Tasks["peer"].Phase == structs.TaskDead })
	must.FileContains(t, filepath.Join(c.folderOf(alloc), "alloc/data/page"), "in /local")
	reply, err := engine.Shared(t).HTTPClient().Get(fmt.Sprintf("http://127.0.0.1:%d/", alloc.Claims.Ports[0].Port))
	must.NoError(t, err)
	defer reply.Body.Close()
	page, err := io.ReadAll(reply.Body)
	must.NoError(t, err)
	must.Eq(t, "in /local", string(page))

	_, err = c.server.StopJob(t.Context(), jobKey, structs.StopOptions{})
	must.NoError(t, err)
	c.allocThat((*structs.Allocation).Finished)
	must.Zero(t, c.containersOf(a.NodeID()))
}

// An engine that restarts takes the group's network with it, but not the tasks of other drivers.
func TestSurvivingTaskFollowsItsGroupIntoANewNetwork(t *testing.T) {
	c := newCluster(t)
	job := shellJob(structs.JobTypeService, "readlink /proc/self/ns/net; exec sleep 600")
	group := job.Groups[0]
	group.Network.Mode = "bridge"
	peer := shellJob(structs.JobTypeService, "readlink /proc/self/ns/net >/alloc/data/network; exec sleep 600").Groups[0].Tasks[0]
	peer.Name, peer.KillSignal, peer.Restart.Attempts = "peer", "SIGKILL", 5
	group.Tasks = append(group.Tasks, peer)
	c.useDriver("docker")(peer)
	c.startAgent()
	c.submit(job)
	alloc := c.allocThat(func(a *structs.Allocation) bool {
		return a.Tasks["main"].Phase == structs.TaskRunning && a.Tasks["peer"].Phase == structs.TaskRunning
	})
	c.until(func() bool { return c.stdout(alloc) != "" })
	before := c.stdout(alloc)

	for _, name := range []string{"network-", "peer-"} {
		containers := engine.Shared(t).Client
		found, err := containers.ContainerList(t.Context(), docker.ContainerListOptions{Filters: docker.Filters{}.Add("name", name+alloc.ID)})
		must.NoError(t, err)
		must.Len(t, 1, found.Items)
		_, err = containers.ContainerStop(t.Context(), found.Items[0].ID, docker.ContainerStopOptions{Timeout: new(0)})
		must.NoError(t, err)
	}
	c.allocThat(func(a *structs.Allocation) bool { return a.Tasks["main"].Restarts == 1 })
	c.until(func() bool {
		peers, _ := os.ReadFile(filepath.Join(c.folderOf(alloc), "alloc/data/network"))
		return len(peers) > 0 && c.stdout(alloc) == before+string(peers)
	})
}

func (c *cluster) containersOf(nodeID string) (count int) {
	all, err := engine.Shared(c).Client.ContainerList(c.Context(), docker.ContainerListOptions{All: true})
	must.NoError(c, err)
	for _, container := range all.Items {
		for _, value := range container.Labels {
			if value == nodeID {
				count++
				break
			}
		}
	}
	return count
}

func TestContainerWhoseRecordIsGoneIsRemovedAndReplaced(t *testing.T) {
	c := newCluster(t)
	c.config.StopTasksOnClose = false
	job := shellJob(structs.JobTypeService, "exec sleep 600")
	job.Groups[0].Tasks[0].KillSignal = "SIGKILL"
	c.useDriver("docker")(job.Groups[0].Tasks[0])
	a := c.startAgent()
	c.submit(job)
	old := c.allocThat(isRunning)
	must.NoError(t, a.Close())
	must.NoError(t, os.RemoveAll(filepath.Join(c.config.DataDir, "records")))

	c.config.StopTasksOnClose = true
	a = c.startAgent()
	next := c.allocThat(func(a *structs.Allocation) bool { return a.ID != old.ID && isRunning(a) })
	must.Eq(t, old.ID, next.Previous)
	must.Eq(t, structs.StatusAllocMissing, c.allocIs(structs.ClientLost).DesiredDescription)
	must.Eq(t, 1, c.containersOf(a.NodeID()))
}

func TestHostVolumeOutlastsItsJob(t *testing.T) {
	t.Parallel()
	for _, driver := range []string{"exec", "docker"} {
		t.Run(driver, func(t *testing.T) {
			c, folder := newCluster(t), t.TempDir()
			must.NoError(t, os.Chmod(folder, 0o777))
			c.config.HostVolumes = map[string]structs.HostVolume{"store": {Path: folder}}
			job := shellJob(structs.JobTypeBatch, "echo kept >/data/file && ! touch /readonly/other")
			job.Groups[0].Volumes = []structs.Volume{{Name: "data", Source: "store"}}
			job.Groups[0].Tasks[0].VolumeMounts = []structs.VolumeMount{
				{Volume: "data", Destination: "/data"}, {Volume: "data", Destination: "/readonly", ReadOnly: true},
			}
			c.useDriver(driver)(job.Groups[0].Tasks[0])
			c.startAgent()
			c.submit(job)
			alloc := c.allocThat((*structs.Allocation).Finished)
			must.Eq(t, structs.ClientComplete, alloc.Client, must.Sprintf("%+v", alloc.Tasks))

			_, err := c.server.StopJob(t.Context(), jobKey, structs.StopOptions{Purge: true})
			must.NoError(t, err)
			c.until(func() bool { return !exists(c.folderOf(alloc)) })
			must.FileContains(t, filepath.Join(folder, "file"), "kept")
		})
	}
}

func TestRunningOutOfMemoryIsReportedAsSuch(t *testing.T) {
	t.Parallel()
	for _, driver := range []string{"exec", "docker"} {
		t.Run(driver, func(t *testing.T) {
			c := newCluster(t)
			job := shellJob(structs.JobTypeBatch, `hog() { x=x; while true; do x=$x$x; done; }
				(hog); until test -e $NOMAD_ALLOC_DIR/data/go; do sleep 0.01; done; hog`)
			job.Groups[0].Tasks[0].Resources.MemoryMB = 16
			c.useDriver(driver)(job.Groups[0].Tasks[0])
			c.startAgent()
			c.submit(job)
			alloc := c.allocThat(isRunning)
			if driver == "docker" {
				engine.Shared(t).AwaitOOM(t, alloc.ID)
			}
			must.NoError(t, os.WriteFile(filepath.Join(c.folderOf(alloc), "alloc/data/go"), nil, 0o644))
			must.StrContains(t, eventOf(c.allocIs(structs.ClientFailed), "Terminated"), "OOM Killed")
		})
	}
}
