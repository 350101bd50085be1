package bench

import (
	"cmp"
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/drover-sched/drover/structs"
)

const (
	bulkJobs   = 200
	trickleGap = 10 * time.Millisecond
)

func (t *trial) bulk(ctx context.Context) error {
	return t.onCluster(ctx, func(c *cluster) error {
		jobs, err := c.prepareServices(t.scaled(bulkJobs))
		if err != nil {
			return err
		}
		cpu, stopTrickle := c.server.cpuClock(), c.trickle()
		took, err := c.schedule("placing", jobs...)
		longest := stopTrickle()
		if err != nil {
			return err
		}
		t.result.add("", rate("placements", countAllocs(jobs...), took), seconds("all placed", took),
			millis("longest small write", longest), c.server.snapshots())
		t.result.add("", c.server.footprint(cpu)...)

		c.killServer()
		if took, err = c.step("restarting", 1, c.restart); err != nil {
			return err
		}
		t.result.add("", seconds("restart", took), c.server.peakMemory("peak memory of restart"))
		return c.audit(jobs) // only now, so that it also shows that nothing acknowledged was lost
	})
}

// restart returns once a new server has taken a write.
func (c *cluster) restart(done *atomic.Int64) error {
	if err := c.startServer(done); err != nil {
		return err
	}
	return c.smallWrite("restarted")
}

// smallWrite does not share the submitters' connection, so it queues only in the server.
func (c *cluster) smallWrite(text string) error {
	_, err := c.links[0].PutNamespace(c.ctx, structs.Namespace{Name: "trickle", Description: text})
	return err
}

// trickle makes small writes, at least one, until stop is called for the longest that any took.
func (c *cluster) trickle() (stop func() time.Duration) {
	wanted, cancel := context.WithCancel(c.ctx)
	result := make(chan time.Duration, 1)
	c.spawn(func() (err error) {
		var longest time.Duration
		defer func() { result <- longest }()
		for i := 0; ; i++ {
			start := time.Now()
			err = c.smallWrite(strconv.Itoa(i))
			longest = max(longest, time.Since(start))
			if cmp.Or(err, sleep(wanted, trickleGap)) != nil {
				return err
			}
		}
	})
	return func() time.Duration {
		cancel()
		return <-result
	}
}
