package bench

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// replicated is the placing of [trial.bulk] on one server, and then on several.
func (t *trial) replicated(ctx context.Context) error {
	alone, err := t.timePlacing(ctx, "1 server")
	if err != nil {
		return err
	}
	t.withPeers = true
	column := fmt.Sprintf("%d servers", replicas)
	together, err := t.timePlacing(ctx, column)
	t.result.add(column, number("share of one server's rate", "%", 100*alone.Seconds()/together.Seconds()))
	return err
}

func (t *trial) timePlacing(ctx context.Context, column string) (took time.Duration, _ error) {
	err := t.onCluster(ctx, func(c *cluster) error {
		jobs, err := c.prepareServices(t.scaled(bulkJobs))
		if err != nil {
			return err
		}
		cpu, stopTrickle := c.cpuClock(), c.trickle()
		took, err = c.schedule("placing", jobs...)
		longest := stopTrickle()
		if err != nil {
			return err
		}
		used, err := cpu()
		t.result.add(column, rate("placements", countAllocs(jobs...), took), seconds("all placed", took),
			millis("longest small write", longest), seconds("CPU time", used).unless(err))
		if t.withPeers {
			c.killServer() // The leader dies, so the audit shows that the others have all that it acknowledged.
			c.connect(c.peers[1])
			if err := c.until(func() (bool, error) { return c.smallWrite("survived") == nil, nil }); err != nil {
				return err
			}
		}
		return c.audit(jobs)
	})
	return took, err
}

// cpuClock is [server.cpuClock] for all the servers together.
func (c *cluster) cpuClock() func() (time.Duration, error) {
	if !c.withPeers {
		return c.server.cpuClock()
	}
	var clocks []func() (time.Duration, error)
	for _, s := range c.peers {
		clocks = append(clocks, s.cpuClock())
	}
	return func() (total time.Duration, failures error) {
		for _, clock := range clocks {
			used, err := clock()
			total, failures = total+used, errors.Join(failures, err)
		}
		return total, failures
	}
}
