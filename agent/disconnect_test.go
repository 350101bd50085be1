//go:build unix

package agent_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/structs"
)

const shortGrace = 600 * time.Millisecond

// politeScript says "up", and on its signal says "bye" and exits with success.
const politeScript = `trap 'trap "" TERM; echo bye; exit 0' TERM; echo up; sleep 600 & wait`

func disconnecting(job *structs.Job, policy structs.DisconnectPolicy) *structs.Job {
	job.Groups[0].Disconnect = &policy
	return job
}

// waitedFor is the policy of an allocation that is neither lost nor replaced.
var waitedFor = structs.DisconnectPolicy{LostAfter: time.Hour, NoReplace: true}

func (c *cluster) allocIs(status structs.ClientStatus) *structs.Allocation {
	c.Helper()
	return c.allocThat(func(a *structs.Allocation) bool { return a.Client == status })
}

func (c *cluster) untilReady(a *agent.Agent) {
	c.Helper()
	c.until(func() bool {
		node, _, err := c.server.Node(c.Context(), a.NodeID(), structs.Wait{})
		return err == nil && node.Status == structs.NodeReady
	})
}

func TestUnknownAllocationIsReportedAgain(t *testing.T) {
	c, relay := newRelayedCluster(t, shortGrace)
	a := c.startAgent()
	c.submit(disconnecting(shellJob(structs.JobTypeBatch, "sleep 600"), waitedFor))
	before := c.allocThat(isRunning)
	for range 2 {
		relay.cut()
		c.allocIs(structs.ClientUnknown)
		relay.restore()
		c.untilReady(a)
		after := c.allocThat(isRunning)
		must.Eq(t, before.ID, after.ID)
		must.Eq(t, before.Tasks, after.Tasks)
	}
}

func TestUnknownAllocationThatEndedHasItsTrueOutcome(t *testing.T) {
	c, relay := newRelayedCluster(t, shortGrace)
	a := c.startAgent()
	c.submit(disconnecting(shellJob(structs.JobTypeBatch, untilReleased), waitedFor))
	alloc := c.allocThat(isRunning)
	relay.cut()
	c.release(alloc)
	c.expectEnd(c.follow(a, alloc), "")
	c.allocIs(structs.ClientUnknown)
	relay.restore()
	c.untilReady(a)
	must.Eq(t, alloc.ID, c.allocIs(structs.ClientComplete).ID)
}

func TestUnknownAllocationThatNeverArrivedIsRun(t *testing.T) {
	c, relay := newRelayedCluster(t, shortGrace)
	a := c.startAgent()
	relay.cut()
	c.submit(disconnecting(shellJob(structs.JobTypeBatch, "true"), waitedFor))
	alloc := c.allocIs(structs.ClientUnknown)
	relay.restore()
	c.untilReady(a)
	must.Eq(t, alloc.ID, c.allocIs(structs.ClientComplete).ID)
}

func TestUnknownAllocationThatLeftNoTraceIsLost(t *testing.T) {
	c, relay := newRelayedCluster(t, shortGrace)
	a := c.startAgent()
	c.submit(disconnecting(shellJob(structs.JobTypeBatch, "sleep 600"), waitedFor))
	c.allocThat(isRunning)
	relay.cut()
	must.NoError(t, a.Close())
	must.NoError(t, os.RemoveAll(filepath.Join(c.config.DataDir, "records")))
	c.allocIs(structs.ClientUnknown)
	relay.restore()
	c.untilReady(c.startAgent())
	must.NotEq(t, "", eventOf(c.allocIs(structs.ClientLost), "Lost"))
}

func TestLostAllocationIsStoppedBeforeAnotherJobHasItsRoom(t *testing.T) {
	c, relay := newRelayedCluster(t, shortGrace)
	a := c.startAgent()
	job := shellJob(structs.JobTypeService, `trap 'echo bye' TERM; echo up; `+untilReleased)
	c.submit(disconnecting(job, structs.DisconnectPolicy{LostAfter: time.Millisecond}))
	alloc := c.allocThat(isRunning)
	logs := c.follow(a, alloc)
	c.expect(logs, "up\n")
	relay.cut()
	c.allocIs(structs.ClientLost)
	relay.restore()
	c.expect(logs, "bye\n")

	other := shellJob(structs.JobTypeBatch, "true")
	other.ID, c.job.ID = "other", "other"
	c.submit(other)
	c.allocThat(isWaiting)
	_, err := c.server.StopJob(t.Context(), jobKey, structs.StopOptions{})
	must.NoError(t, err)
	c.release(alloc)
	c.allocIs(structs.ClientComplete)
}

func TestStopOnClientAfterFailsWorkThatTheServerStillWants(t *testing.T) {
	for name, breakRelay := range map[string]func(*relay){"calls fail": (*relay).cut, "calls hang": (*relay).stall} {
		t.Run(name, func(t *testing.T) {
			c, relay := newRelayedCluster(t, time.Hour)
			a := c.startAgent()
			bystander := shellJob(structs.JobTypeBatch, "sleep 600")
			bystander.ID = "bystander"
			c.submit(bystander)
			job := shellJob(structs.JobTypeBatch, politeScript)
			job.Groups[0].ShutdownDelay, job.Groups[0].Tasks[0].ShutdownDelay = time.Hour, time.Hour
			c.submit(disconnecting(job, structs.DisconnectPolicy{StopOnClientAfter: 200 * time.Millisecond}))
			logs := c.follow(a, c.allocThat(isRunning))
			c.expect(logs, "up\n")

			breakRelay(relay)
			c.expectEnd(logs, "bye\n")
			relay.restore()
			alloc := c.allocThat((*structs.Allocation).Finished)
			must.Eq(t, structs.ClientFailed, alloc.Client)
			must.StrContains(t, eventOf(alloc, "Disconnected"), "stop_on_client_after of 200ms")
			c.job = bystander.Key()
			must.Eq(t, "", eventOf(c.allocThat(isRunning), "Disconnected"))
		})
	}
}

func TestStopOnClientAfterSparesANodeThatIsInTouch(t *testing.T) {
	c := newCluster(t)
	c.link.ttl = 1500 * time.Millisecond
	c.startAgent()
	job := shellJob(structs.JobTypeService, "sleep 600")
	job.Groups[0].Update = &structs.UpdatePolicy{MaxParallel: 1, MinHealthyTime: c.link.ttl + time.Second/2}
	c.submit(disconnecting(job, structs.DisconnectPolicy{StopOnClientAfter: time.Nanosecond}))
	must.True(t, c.allocThat(isJudged).Available())
}
