//go:build unix

package agent_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/structs"
)

func disconnecting(job *structs.Job, policy structs.DisconnectPolicy) *structs.Job {
	job.Groups[0].Disconnect = &policy
	return job
}

// waitedFor is the policy of an allocation that is neither lost nor replaced.
var waitedFor = structs.DisconnectPolicy{LostAfter: time.Hour, NoReplace: true}

// reconnect returns once the server has the node ready again.
func (c *cluster) reconnect(a *agent.Agent) {
	c.Helper()
	c.link.connect(c.server)
	c.until(func() bool {
		node, _, err := c.server.Node(c.Context(), a.NodeID(), structs.Wait{})
		return err == nil && node.Status == structs.NodeReady
	})
}

func TestUnknownAllocationIsReportedAgain(t *testing.T) {
	inVirtualTime(t, func(c *cluster, _ <-chan *puppet) {
		a := c.startAgent()
		c.submit(disconnecting(puppetJob(structs.JobTypeBatch), waitedFor))
		before := c.allocThat(isRunning)
		for range 2 {
			c.link.connect(nil)
			c.allocIs(structs.ClientUnknown)
			c.reconnect(a)
			after := c.allocThat(isRunning)
			must.Eq(c, before.ID, after.ID)
			must.Eq(c, before.Tasks, after.Tasks)
		}
	})
}

func TestUnknownAllocationThatEndedHasItsTrueOutcome(t *testing.T) {
	inVirtualTime(t, func(c *cluster, started <-chan *puppet) {
		a := c.startAgent()
		c.submit(disconnecting(puppetJob(structs.JobTypeBatch), waitedFor))
		alloc := c.allocThat(isRunning)
		c.link.connect(nil)
		(<-started).exit()
		c.allocIs(structs.ClientUnknown)
		c.reconnect(a)
		must.Eq(c, alloc.ID, c.allocIs(structs.ClientComplete).ID)
	})
}

func TestUnknownAllocationThatNeverArrivedIsRun(t *testing.T) {
	inVirtualTime(t, func(c *cluster, started <-chan *puppet) {
		a := c.startAgent()
		c.link.connect(nil)
		synctest.Wait() // until the call that the cut has interrupted is over
		c.submit(disconnecting(puppetJob(structs.JobTypeBatch), waitedFor))
		alloc := c.allocIs(structs.ClientUnknown)
		must.Zero(c, len(started))
		c.reconnect(a)
		must.Eq(c, alloc.ID, c.allocThat(isRunning).ID)
		(<-started).exit()
		must.Eq(c, alloc.ID, c.allocIs(structs.ClientComplete).ID)
	})
}

func TestUnknownAllocationThatLeftNoTraceIsLost(t *testing.T) {
	inVirtualTime(t, func(c *cluster, _ <-chan *puppet) {
		a := c.startAgent()
		c.submit(disconnecting(puppetJob(structs.JobTypeBatch), waitedFor))
		c.allocThat(isRunning)
		c.link.connect(nil)
		must.NoError(c, a.Close())
		must.NoError(c, os.RemoveAll(filepath.Join(c.config.DataDir, "records")))
		c.allocIs(structs.ClientUnknown)
		c.reconnect(c.startAgent())
		must.NotEq(c, "", eventOf(c.allocIs(structs.ClientLost), "Lost"))
	})
}

func TestLostAllocationIsStoppedBeforeAnotherJobHasItsRoom(t *testing.T) {
	inVirtualTime(t, func(c *cluster, started <-chan *puppet) {
		a := c.startAgent()
		c.submit(disconnecting(puppetJob(structs.JobTypeService), structs.DisconnectPolicy{LostAfter: time.Millisecond}))
		c.allocThat(isRunning)
		lost := <-started
		lost.stubborn.Store(true)
		c.link.connect(nil)
		c.allocIs(structs.ClientLost)
		_, err := c.server.StopJob(c.Context(), jobKey, structs.StopOptions{}) // so that it is not replaced
		must.NoError(c, err)
		c.reconnect(a)
		must.Eq(c, "SIGTERM", <-lost.signals)

		other := puppetJob(structs.JobTypeBatch)
		other.ID, c.job.ID = "other", "other"
		c.submit(other)
		c.allocThat(isWaiting)
		synctest.Wait()
		must.Zero(c, len(started))
		lost.exit()
		c.allocThat(isRunning)
	})
}

func TestStopOnClientAfterSparesANodeThatIsInTouch(t *testing.T) {
	inVirtualTime(t, func(c *cluster, started <-chan *puppet) {
		c.startAgent()
		c.submit(disconnecting(puppetJob(structs.JobTypeService), structs.DisconnectPolicy{StopOnClientAfter: time.Nanosecond}))
		run := <-started
		select {
		case <-run.signals:
			c.Fatal("the task was stopped")
		case <-time.After(3 * time.Minute): // many heartbeats
		}
		c.allocThat((*structs.Allocation).Available)
	})
}
