package cli

import (
	"io"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/cli/output"
)

func TestAWatcherOutlastsAShortOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stderr strings.Builder
		var back time.Time
		down := &url.Error{Op: "Get", Err: io.EOF}
		w := watch(&session{app: &app{err: output.New(&stderr)}, ctx: t.Context()}, func(q *api.QueryOptions) (uint64, *api.QueryMeta, error) {
			if time.Now().Before(back) {
				return 0, nil, down
			}
			return q.WaitIndex, &api.QueryMeta{LastIndex: q.WaitIndex + 1}, nil
		})
		afterOutage := func(length time.Duration) (uint64, error) {
			back = time.Now().Add(length)
			return w.next(0)
		}

		_, err := afterOutage(time.Millisecond)
		must.ErrorIs(t, err, down, must.Sprint("an agent that has never answered is not waited for"))
		_, err = afterOutage(0)
		must.NoError(t, err)

		asked, err := afterOutage(outagePatience)
		must.NoError(t, err)
		must.Eq(t, 1, asked)
		must.Eq(t, 1, strings.Count(stderr.String(), "lost touch"))

		_, err = afterOutage(2 * outagePatience)
		must.ErrorContains(t, err, "whatever the server has accepted goes on")
	})
}
