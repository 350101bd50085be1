package bench

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/drover-sched/drover/structs"
)

const refills = 200

// refill times how soon one freed slot of a full cluster goes to the first of a long queue.
func (t *trial) refill(ctx context.Context) error {
	return t.onCluster(ctx, func(c *cluster) error {
		nodes, waiting := t.scaled(1000), max(refills, t.scaled(50_000))
		c.result.Size = fmt.Sprintf("%d jobs waiting on %d full nodes", waiting, nodes)
		if err := c.fillUp(nodes); err != nil {
			return err
		}
		queued, err := c.enqueue(nodes, waiting)
		if err != nil {
			return err
		}
		began := time.Now()
		queue, err := c.user.Queue(c.ctx)
		if err != nil {
			return err
		}
		listed := time.Since(began)
		if len(queue.Entries) != waiting {
			return auditf("%d jobs wait, and not %d", len(queue.Entries), waiting)
		}
		times, err := c.timeRefills(queue.Entries[:refills])
		if err != nil {
			return err
		}
		slices.Sort(times)
		c.result.add("", rate("jobs queued", waiting, queued), millis("listing the queue", listed),
			millis("refill, median", times[refills/2]), millis("refill, 99th percentile", times[refills*99/100-1]), millis("refill, worst", times[refills-1]))
		return nil
	})
}

// fillUp leaves so many nodes no room, with a batch job for each.
func (c *cluster) fillUp(nodes int) error {
	if err := c.join(nodes, nil); err != nil {
		return err
	}
	jobs := make([]*structs.Job, nodes)
	for i := range jobs {
		jobs[i] = newJob(structs.JobTypeBatch, i, 1, nodeSize.CPU/allocSize.CPU)
	}
	_, err := c.schedule("filling the nodes", jobs...)
	return err
}

// enqueue submits jobs of one allocation, numbered from first, and returns once each is blocked.
func (c *cluster) enqueue(first, count int) (time.Duration, error) {
	return c.step("queueing jobs", count, func(done *atomic.Int64) error {
		return c.inParallel(count, submitters, func(ctx context.Context, i int) error {
			receipt, err := c.user.SubmitJob(ctx, newJob(structs.JobTypeBatch, first+i, 1, 1), structs.SubmitOptions{})
			if err == nil {
				_, err = c.user.AwaitEvaluation(ctx, receipt.EvalID())
			}
			done.Add(1)
			return err
		})
	})
}

func (c *cluster) timeRefills(next []structs.QueueEntry) (times []time.Duration, err error) {
	_, err = c.step("freeing slots", len(next), func(done *atomic.Int64) error {
		for i, entry := range next {
			took, err := c.nodes[i%len(c.nodes)].freeSlot(c.ctx, entry.Evaluation.Job)
			if err != nil {
				return err
			}
			times = append(times, took)
			done.Add(1)
		}
		return nil
	})
	return times, err
}

// freeSlot completes one allocation, and returns the time from sending that report until the node has the next.
func (n node) freeSlot(ctx context.Context, next structs.JobKey) (time.Duration, error) {
	before, index, err := n.link.AssignedAllocations(ctx, n.auth, structs.Wait{})
	if err != nil {
		return 0, err
	}
	began, known := time.Now(), index
	done := before[slices.IndexFunc(before, (*structs.Allocation).Live)]
	if err := n.report(ctx, []structs.AllocReport{{ID: done.ID, Status: structs.ClientComplete}}); err != nil {
		return 0, err
	}
	for {
		var after []*structs.Allocation
		if after, index, err = n.link.AssignedAllocations(ctx, n.auth, structs.Wait{After: index, Timeout: watchTimeout}); err != nil {
			return 0, err
		}
		if i := slices.IndexFunc(after, func(a *structs.Allocation) bool { return a.CreateIndex > known }); i >= 0 {
			if got := after[i].Job.Key(); got != next {
				return 0, auditf("the slot went to %s, though %s was first in the queue", got.ID, next.ID)
			}
			return time.Since(began), nil
		}
	}
}
