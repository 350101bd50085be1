//go:build unix

package agent_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/structs"
)

// sluggard is a driver on a machine so busy that it takes ten seconds to answer.
type sluggard struct{ puppets }

func (s sluggard) Status(ctx context.Context) structs.DriverStatus {
	select {
	case <-time.After(10 * time.Second):
		return s.puppets.Status(ctx)
	case <-ctx.Done():
		return structs.DriverStatus{Description: "out of time"}
	}
}

func TestSlowDriverJoinsAsSoonAsItCan(t *testing.T) {
	inVirtualTime(t, func(c *cluster, _ <-chan *puppet) {
		var log strings.Builder
		c.config.Logger = hclog.New(&hclog.LoggerOptions{Output: &log})
		c.config.Drivers = map[string]driver.Driver{"puppet": sluggard{make(puppets, 1)}}
		c.config.EnableRawExec = false
		began := time.Now()
		a := c.startAgent()
		must.Eq(c, 5*time.Second, time.Since(began))
		must.SliceEmpty(c, a.Drivers())
		synctest.Wait()
		must.StrContains(c, log.String(), `a driver cannot run tasks: driver=puppet cause="out of time"`)

		c.submit(puppetJob(structs.JobTypeService))
		c.allocThat(isRunning)
		must.Less(c, 20*time.Second, time.Since(began))
	})
}
