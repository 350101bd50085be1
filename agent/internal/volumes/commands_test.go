package volumes_test

import (
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/internal/volumes"
	"github.com/drover-sched/drover/internal/cli"
	"github.com/drover-sched/drover/internal/httpapi"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// serve starts a server with the node "n1", which keeps volumes and runs nothing.
func serve(t *testing.T, static map[string]structs.HostVolume) (*server.Server, string) {
	s, err := server.New(server.Config{})
	must.NoError(t, err)
	auth := testutil.Auth("n1")
	_, err = s.RegisterNode(t.Context(), auth, testutil.NodeSpec(func(n *structs.NodeSpec) { n.HostVolumes = static }))
	must.NoError(t, err)
	_, err = s.Heartbeat(t.Context(), auth)
	must.NoError(t, err)

	m, api := volumes.New(volumes.Config{Server: s, Auth: auth, Dir: t.TempDir(), Static: static}), httptest.NewServer(httpapi.New(httpapi.Config{Server: s}))
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { m.Run(ctx) })
	t.Cleanup(func() { stop(); running.Wait(); api.Close(); s.Close() })
	return s, api.URL
}

func TestTheCommandsReachTheDisk(t *testing.T) {
	static := t.TempDir()
	s, address := serve(t, map[string]structs.HostVolume{"srv": {Path: static}})
	// drover runs a command, and returns the last group of a pattern that its output must match.
	drover := func(code int, line, stdin, pattern string) string {
		t.Helper()
		var out strings.Builder
		got := cli.Run(t.Context(), cli.Process{
			Args: strings.Fields("volume " + line), Env: []string{"DROVER_ADDR=" + address}, Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &out,
		})
		match := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(out.String())
		must.True(t, got == code && match != nil, must.Sprintf("%s exited with %d:\n%s", line, got, &out))
		return match[len(match)-1]
	}

	file := filepath.Join(drover(0, "create -", `name = "store"`, `is ready on node n1, at (.*)`), "file")
	must.NoError(t, os.WriteFile(file, []byte("before"), 0o600))
	drover(1, "create -", `name = "store"`, `already has a volume of that name`)
	drover(0, "create -id store -", "name = \"store\"\nparameters { mode = 755 }", `is ready`)
	drover(0, "snapshot create store first", "", `is ready, and holds 6 B`)
	drover(0, "status store", "", `(?s)State += ready.*mode += 755.*first +store`)

	must.NoError(t, os.Remove(file))
	drover(0, "snapshot restore first", "", `(?s)is restoring.*is ready`)
	must.FileContains(t, file, "before")
	copied := drover(0, "create -", `{"name": "copy", "snapshot_id": "first"}`, `at (.*)`)
	must.FileContains(t, filepath.Join(copied, "file"), "before")
	drover(0, "snapshot delete first", "", `Deleted snapshot`)
	drover(0, "snapshot list", "", `No snapshots`)

	receipt, err := s.SubmitJob(t.Context(), testutil.Job("db", 1, func(j *structs.Job) {
		j.Groups[0].Volumes = []structs.Volume{{Name: "v", Source: "copy", Sticky: true}}
	}), structs.SubmitOptions{})
	must.NoError(t, err)
	_, err = s.AwaitEvaluation(t.Context(), receipt.EvalID())
	must.NoError(t, err)
	drover(0, "list -job db", "", `State\n\w+ +copy +default +mkdir +n1 +default +ready\n\z`)
	drover(1, "delete copy", "", `in use by db.app\[0\]`)
	drover(0, "claim delete -y "+drover(0, "claim list", "", `^(\w+) +db +app`), "", `Released the claim`)

	drover(1, "delete sto", "", `no volume`)
	drover(0, "delete -type host store", "", `Deleted volume`)
	must.DirNotExists(t, filepath.Dir(file))
	drover(0, "register -", `{"name": "old", "node_id": "n1", "host_path": "`+filepath.ToSlash(static)+`"}`, `is ready`)
	drover(0, "delete old", "", `Deleted volume`)
	must.DirExists(t, static)
}
