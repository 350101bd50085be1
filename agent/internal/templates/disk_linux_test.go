package templates

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/shoenig/test/must"

	files "github.com/drover-sched/drover/agent/internal/taskfs/taskfstest"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

func TestAFullDisk(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		files.SmallDisk(t, w.dirs.Local)
		w.put("app", "a=1")
		set := w.start(spec(readsApp))
		files.Write(t, w.dirs.Local+"/filler", strings.Repeat("x", 50<<10))
		w.put("app", "a="+strings.Repeat("2", 30<<10))
		_, err := set.Next(t.Context())
		must.EqError(t, err, `template "local/out": cannot write its file: no space left on device`)
		must.Eq(t, "1", w.out())
		must.Eq(t, []string{"filler", "out"}, files.List(t, w.dirs.Local))

		must.NoError(t, os.Remove(w.dirs.Local+"/filler"))
		must.Eq(t, restart, w.within(set.Next))
	})
}

func TestOwners(t *testing.T) {
	testutil.Need(t, os.Geteuid() == 0, "root")
	inWorld(t, func(t *testing.T, w *world) {
		config := w.config(
			structs.Template{Data: "x", Destination: "new/a"},
			structs.Template{Data: "x", Destination: "local/b", UID: new(7), GID: new(-1)},
		)
		config.Owner = &Owner{UID: 1, GID: 2}
		set, err := New(config)
		must.NoError(t, err)
		defer set.Close()
		w.within(set.Render)
		for name, want := range map[string][2]uint32{"new": {1, 2}, "new/a": {1, 2}, "local/b": {7, 2}, "local": {0, 0}} {
			stat := files.Stat(t, w.dirs.Task, name).Sys().(*syscall.Stat_t)
			must.Eq(t, want, [2]uint32{stat.Uid, stat.Gid})
		}
	})
}
