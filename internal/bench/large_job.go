package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/drover-sched/drover/structs"
)

const (
	wideGroups    = 2_000
	maxWideGroups = 10_000 // the most that a job may have
	tallCount     = 50_000 // the most that a job may have
)

func (t *trial) wide(ctx context.Context) error {
	full := min(t.scaled(wideGroups), maxWideGroups)
	t.result.Size = fmt.Sprintf("one service of %d groups of 1", full)
	return t.inProportion(ctx, full, "groups", func(size int) *structs.Job { return newJob(structs.JobTypeService, 0, size, 1) })
}

func (t *trial) tall(ctx context.Context) error {
	full := min(t.scaled(tallCount), tallCount)
	t.result.Size = fmt.Sprintf("one service with a group of %d", full)
	return t.inProportion(ctx, full, "allocations", func(size int) *structs.Job { return newJob(structs.JobTypeService, 0, 1, size) })
}

// inProportion measures a job at a quarter of its size and in full, each on a new server.
func (t *trial) inProportion(ctx context.Context, full int, unit string, jobOf func(size int) *structs.Job) error {
	for _, size := range []int{full / 4, full} {
		if size == 0 {
			continue
		}
		err := t.onCluster(ctx, func(c *cluster) error { return c.largeJob(fmt.Sprint(size, " ", unit), jobOf(size)) })
		if err != nil {
			return err
		}
	}
	return nil
}

// largeJob takes a job through its stages one at a time, so that each has its own figures.
func (c *cluster) largeJob(label string, job *structs.Job) error {
	if err := c.join(nodesFor(countAllocs(job)), nil); err != nil {
		return err
	}
	c.result.add(label, c.server.peakMemory("peak memory before"))
	record := func(stage string, took time.Duration) {
		c.result.add(label, seconds(stage, took), c.server.peakMemory("peak memory once "+stage))
	}

	placing, err := c.schedule("placing", job)
	if err != nil {
		return err
	}
	record("placed", placing)

	connecting, err := c.watch(c.turnHealthy)
	if err != nil {
		return err
	}
	deploying, err := c.awaitDeployments(0, job)
	if err != nil {
		return err
	}
	record("healthy", connecting+deploying)

	for _, group := range job.Groups {
		group.Reschedule = &structs.ReschedulePolicy{} // a change that restarts nothing
	}
	updating, err := c.schedule("updating in place", job)
	if err != nil {
		return err
	}
	if deploying, err = c.awaitDeployments(1, job); err != nil {
		return err
	}
	record("updated", updating+deploying)
	return c.audit([]*structs.Job{job}, healthyAt(1)) // Had any been replaced, there would be too many.
}
