package bench

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/drover-sched/drover/structs"
)

const (
	churnJobs  = 500_000
	churnNodes = 100
	// churnBacklog bounds the jobs that are submitted and not complete, so that
	// memory shows what the server keeps, and not a queue.
	churnBacklog    = 512
	churnSubmitters = 64
	churnSamples    = 10
)

const eagerGC = `job_gc_threshold = "1s"
eval_gc_threshold = "1s"
job_gc_interval = "1s"
`

// flow is a stream of short jobs. As the server forgets them, the nodes keep the count.
type flow struct {
	*cluster
	backlog   chan struct{}
	runs      []atomic.Int32 // by job number
	completed atomic.Int64
}

func (t *trial) churn(ctx context.Context) error {
	count := max(churnSamples, t.scaled(churnJobs))
	t.result.Size = fmt.Sprintf("%d batch jobs of 1, on %d nodes", count, churnNodes)
	return t.onCluster(ctx, func(c *cluster) error {
		f := &flow{cluster: c, backlog: make(chan struct{}, churnBacklog), runs: make([]atomic.Int32, count)}
		if err := c.join(churnNodes, nil); err != nil {
			return err
		}
		if _, err := c.watch(f.completeAtOnce); err != nil {
			return err
		}
		cpu := c.server.cpuClock()
		c.spawn(func() error { return c.inParallel(count, churnSubmitters, f.submit) })
		took, err := c.step("running jobs", count, f.sample)
		if err != nil {
			return err
		}
		t.result.add("", rate("jobs", count, took))
		t.result.add("", c.server.footprint(cpu)...)
		if _, err := c.step("waiting for the last to be collected", 1, f.awaitCollection); err != nil {
			return err
		}
		return auditRuns(f.runs)
	})
}

func (f *flow) submit(ctx context.Context, number int) error {
	select {
	case f.backlog <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	_, err := f.user.SubmitJob(ctx, newJob(structs.JobTypeBatch, number, 1, 1), structs.SubmitOptions{})
	return err
}

// completeAtOnce is the behaviour of a node whose tasks take no time.
func (f *flow) completeAtOnce(n node, allocs []*structs.Allocation) error {
	var reports []structs.AllocReport
	held := newTally([]node{n})
	for _, alloc := range allocs {
		if !alloc.Live() {
			continue
		}
		if err := held.add(alloc); err != nil {
			return err
		}
		var number uint
		if _, err := fmt.Sscanf(alloc.Job.ID, jobIDFormat, &number); err != nil || number >= uint(len(f.runs)) {
			return auditf("%s was not asked for", alloc.Name())
		}
		f.runs[number].Add(1)
		reports = append(reports, structs.AllocReport{
			ID: alloc.ID, Status: structs.ClientComplete, Tasks: taskStates(structs.TaskDead, "Terminated"),
		})
	}
	if err := n.report(f.ctx, reports); err != nil {
		return err
	}
	f.completed.Add(int64(len(reports)))
	for range reports {
		select {
		case <-f.backlog:
		default: // A job ran twice, which the audit will say.
		}
	}
	return nil
}

// sample takes figures as each part of the jobs completes, and returns after the last.
func (f *flow) sample(done *atomic.Int64) error {
	start := time.Now()
	for part := 1; part <= churnSamples; part++ {
		goal := len(f.runs) * part / churnSamples
		err := f.until(func() (bool, error) {
			done.Store(f.completed.Load())
			return int(done.Load()) >= goal, nil
		})
		if err != nil {
			return err
		}
		f.result.add(fmt.Sprintf("%d%%", 100*part/churnSamples), seconds("elapsed", time.Since(start)), f.server.memory(), f.server.disk())
	}
	return nil
}

func (f *flow) awaitCollection(done *atomic.Int64) error {
	for {
		var left []record
		if _, err := f.get("/v1/jobs?per_page=1", &left); err != nil {
			return err
		}
		if len(left) == 0 {
			done.Add(1)
			return nil
		}
		if err := sleep(f.ctx, progressGap); err != nil {
			return err
		}
	}
}

func auditRuns(runs []atomic.Int32) error {
	for number := range runs {
		if count := runs[number].Load(); count != 1 {
			return auditf(jobIDFormat+" ran %d times", number, count)
		}
	}
	return nil
}
