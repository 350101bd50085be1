package artifact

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

func TestADestinationOnAnotherDisk(t *testing.T) {
	config := newConfig(t)
	files.SmallDisk(t, config.Dirs.Secrets)
	fetch := func(entries ...string) error {
		return Fetch(t.Context(), structs.Artifact{Source: serve(t, tarOf(t, entries...)) + "/a.tar", Destination: "secrets"}, config)
	}
	must.NoError(t, fetch("d/a=1", "l->d/a"))
	must.ErrorContains(t, fetch("d/a=2", "z="+strings.Repeat("x", 100<<10)), `cannot put it in "secrets": no space left on device`)
	must.Eq(t, options{"web/secrets/d/a": "1", "web/secrets/l": "-> d/a"}, tree(t, config))
}

func TestChown(t *testing.T) {
	testutil.Need(t, os.Geteuid() == 0, "root")
	for chown, want := range map[bool]uint32{true: 7, false: 0} {
		config := newConfig(t)
		config.Owner = &Owner{UID: 7, GID: 7}
		a := structs.Artifact{Source: serve(t, tarOf(t, "d/a=1")) + "/a.tar", Destination: "new", Chown: chown}
		must.NoError(t, Fetch(t.Context(), a, config))
		for _, name := range []string{"new", "new/d", "new/d/a"} {
			must.Eq(t, want, files.Stat(t, config.Dirs.Task, name).Sys().(*syscall.Stat_t).Uid)
		}
	}
}
