package engine

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"github.com/shoenig/test/must"
)

func TestAnEngineRunsAContainerAndLeavesNothing(t *testing.T) {
	var traces []string
	t.Cleanup(func() { // after the engine's own
		for _, trace := range traces {
			_, err := os.Stat(trace)
			must.ErrorIs(t, err, os.ErrNotExist)
		}
	})
	e := Private(t)
	port := e.Listen(t, "127.0.0.1:0")
	created, err := e.Client.ContainerCreate(t.Context(), client.ContainerCreateOptions{
		Config:     &container.Config{Image: Busybox, Cmd: []string{"sh", "-c", "echo hello | nc $(echo $0 | tr : ' '); sleep 600", port.Addr().String()}},
		HostConfig: &container.HostConfig{NetworkMode: "host"},
	})
	must.NoError(t, err)
	_, err = e.Client.ContainerStart(t.Context(), created.ID, client.ContainerStartOptions{})
	must.NoError(t, err)

	conn, err := port.Accept()
	must.NoError(t, err)
	defer conn.Close()
	greeting, err := io.ReadAll(io.LimitReader(conn, 5))
	must.NoError(t, err)
	must.Eq(t, "hello", string(greeting))

	found, err := e.Client.ContainerInspect(t.Context(), created.ID, client.ContainerInspectOptions{})
	must.NoError(t, err)
	v1, _ := filepath.Glob("/sys/fs/cgroup/*/" + filepath.Base(e.dir))
	v2, _ := filepath.Glob("/sys/fs/cgroup/" + filepath.Base(e.dir))
	traces = append(v1, v2...)
	must.SliceNotEmpty(t, traces)
	traces = append(traces, e.dir, "/proc/"+strconv.Itoa(found.Container.State.Pid))
}
