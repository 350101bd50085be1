//go:build unix

package appdriver_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/client/appdriver"
	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// patience only ends a test that has already failed.
const patience = time.Minute

// world is a server, its nodes, and a driver for them.
type world struct {
	*testing.T
	appdriver.Driver
	ctx    context.Context
	server *server.Server
}

func newWorld(t *testing.T, config server.Config) *world {
	t.Parallel()
	s, err := server.New(config)
	must.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return &world{T: t, ctx: ctx, server: s}
}

// withApps gives a world the named nodes, and a driver for some files.
func withApps(t *testing.T, files map[string]string, nodes ...string) *world {
	w := newWorld(t, server.Config{})
	for _, name := range nodes {
		w.startNode(name)
	}
	w.drive(w.server, folderOf(t, files))
	return w
}

func folderOf(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		must.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func (w *world) drive(cluster appdriver.Cluster, dir string) {
	var err error
	w.Driver, err = appdriver.New(appdriver.Config{Cluster: cluster, Dir: dir, Vars: []string{"settle=10ms"}})
	must.NoError(w, err)
}

func (w *world) dial(token string) *client.Client {
	c := client.New(client.Config{Servers: []string{w.server.RPCAddr()}, Token: token})
	w.Cleanup(func() { c.Close() })
	return c
}

func nodeConfig(s agent.Server, name, dataDir string) agent.Config {
	return agent.Config{
		Server: s, Name: name, DataDir: dataDir, StopTasksOnClose: true,
		CPU: 4000, MemoryMB: 4096, EnableRawExec: true, Env: []string{"PATH=/usr/bin:/bin"},
	}
}

func (w *world) startNode(name string) {
	a, err := agent.Start(nodeConfig(w.server, name, ""))
	must.NoError(w, err)
	w.Cleanup(func() { must.NoError(w, a.Close()) })
}

// schedule runs the folder's only app.
func (w *world) schedule(instance string, nodes ...string) *appdriver.App {
	w.Helper()
	apps, err := w.Schedule(w.ctx, instance, appdriver.ScheduleOptions{Nodes: nodes})
	must.NoError(w, err)
	must.Len(w, 1, apps)
	return apps[0]
}

func (w *world) running(apps ...*appdriver.App) {
	w.Helper()
	for _, app := range apps {
		must.NoError(w, w.WaitForRunning(w.ctx, app))
	}
}

func (w *world) remove(app *appdriver.App) {
	w.Helper()
	must.NoError(w, w.Destroy(w.ctx, app))
	must.NoError(w, w.WaitForDestroy(w.ctx, app))
	must.NoError(w, w.DeleteVolumes(w.ctx, app, appdriver.DeleteVolumesOptions{}))
}

func (w *world) nodesOf(app *appdriver.App) (names []string) {
	w.Helper()
	for _, node := range ok(w.GetNodesForApp(w.ctx, app)) {
		names = append(names, node.Name)
	}
	return names
}

// ok panics at an error, which fails the test with it.
func ok[T any](value T, err error) T {
	check(err)
	return value
}

func read[T any](value T, _ uint64, err error) T { return ok(value, err) }

// stuck has a wait time out once its error says something, and returns that error.
func (w *world) stuck(wait func(context.Context) error, saying string) *appdriver.Error {
	w.Helper()
	for {
		ctx, cancel := context.WithTimeout(w.ctx, 20*time.Millisecond)
		err := wait(ctx)
		cancel()
		must.ErrorIs(w, err, context.DeadlineExceeded)
		if strings.Contains(err.Error(), saying) {
			return w.failure(err, context.DeadlineExceeded)
		}
		must.NoError(w, w.ctx.Err(), must.Sprintf("%q never came up in: %v", saying, err))
	}
}

func (w *world) notRunning(app *appdriver.App, saying string) *appdriver.Error {
	w.Helper()
	return w.stuck(func(ctx context.Context) error { return w.WaitForRunning(ctx, app) }, saying)
}

// failure demands an error of the driver's, of a kind and with some words.
func (w *world) failure(err, kind error, words ...string) *appdriver.Error {
	w.Helper()
	must.ErrorIs(w, err, kind)
	for _, word := range words {
		must.ErrorContains(w, err, word)
	}
	failure, found := errors.AsType[*appdriver.Error](err)
	must.True(w, found)
	return failure
}

func (w *world) mustFail(err, kind error, words ...string) {
	w.Helper()
	_ = w.failure(err, kind, words...)
}

func (w *world) obstacle(err *appdriver.Error, kind diagnosis.Kind) diagnosis.Obstacle {
	w.Helper()
	for _, o := range err.Obstacles() {
		if o.Kind == kind {
			return o
		}
	}
	w.Fatalf("no obstacle of kind %s in: %v", kind, err)
	return diagnosis.Obstacle{}
}

const forever = "exec sleep 86400"

// jobFile has one group, "g", with a shell task, "t". It proves healthy at once unless ofGroup has an update block.
func jobFile(id, ofJob, ofGroup, script string) string {
	if !strings.Contains(ofJob, "batch") && !strings.Contains(ofGroup, "update") {
		ofGroup += "\nupdate { min_healthy_time = \"1ms\" }"
	}
	if !strings.Contains(ofJob, "type") {
		ofGroup += "\nmigrate { min_healthy_time = \"1ms\" }"
	}
	return fmt.Sprintf(`job %q {
		%s
		group "g" {
			%s
			task "t" {
				driver = "raw_exec"
				config {
					command = "/bin/sh"
					args    = ["-c", %q]
				}
			}
		}
	}`, id, ofJob, ofGroup, script)
}

func oneJob(ofJob, ofGroup, script string) map[string]string {
	return map[string]string{"app.nomad.hcl": jobFile("web", ofJob, ofGroup, script)}
}

func volumeBlock(source, more string) string {
	return fmt.Sprintf("volume %q {\ntype = \"host\"\nsource = %[1]q\n%s\n}\n", source, more)
}

// watched is a real cluster that counts the reads with which each look at a job begins, and can fail them.
type watched struct {
	appdriver.Cluster
	looks, outages atomic.Int64
}

func (c *watched) JobEvaluations(ctx context.Context, key structs.JobKey, wait structs.Wait) ([]*structs.Evaluation, uint64, error) {
	if c.looks.Add(1); c.outages.Add(-1) >= 0 {
		return nil, 0, structs.ErrUnavailable.Withf("no leader")
	}
	return c.Cluster.JobEvaluations(ctx, key, wait)
}
