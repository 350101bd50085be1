package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/drover-sched/drover/structs"
)

const (
	driver   = "raw_exec"
	taskName = "main"

	jobIDFormat = "job-%08d" // of one width, so that none is a prefix of another
	serviceSize = 500
	submitters  = 32
)

// allocSize is what every allocation asks for.
var allocSize = structs.Size{CPU: 500, MemoryMB: 1024, DiskMB: 300}

// newJob returns a job of so many groups, each of the same count.
func newJob(kind structs.JobType, number, groups, count int) *structs.Job {
	job := &structs.Job{ID: fmt.Sprintf(jobIDFormat, number), Type: kind}
	for i := range groups {
		job.Groups = append(job.Groups, &structs.Group{
			Name: fmt.Sprintf("group-%d", i), Count: count, Disk: structs.EphemeralDisk{SizeMB: allocSize.DiskMB},
			Tasks: []*structs.Task{{
				Name: taskName, Driver: driver, Config: json.RawMessage(`{"command":"app"}`),
				Resources: structs.Resources{CPU: allocSize.CPU, MemoryMB: allocSize.MemoryMB},
			}},
		})
	}
	return job
}

func countAllocs(jobs ...*structs.Job) (count int) {
	for _, job := range jobs {
		for _, group := range job.Groups {
			count += group.Count
		}
	}
	return count
}

// prepareServices returns so many jobs, once there are nodes for them.
func (c *cluster) prepareServices(count int) ([]*structs.Job, error) {
	jobs := make([]*structs.Job, count)
	for i := range jobs {
		jobs[i] = newJob(structs.JobTypeService, i, 1, serviceSize)
	}
	nodes := nodesFor(countAllocs(jobs...))
	c.result.Size = fmt.Sprintf("%d allocations, in services of %d, on %d nodes", countAllocs(jobs...), serviceSize, nodes)
	return jobs, c.join(nodes, nil)
}

// schedule submits jobs, and returns when all their plans are committed.
func (c *cluster) schedule(step string, jobs ...*structs.Job) (time.Duration, error) {
	return c.step(step, countAllocs(jobs...), func(done *atomic.Int64) error {
		return c.inParallel(len(jobs), submitters, func(ctx context.Context, i int) error {
			if err := c.scheduleJob(ctx, jobs[i]); err != nil {
				return fmt.Errorf("%s: %w", jobs[i].ID, err)
			}
			done.Add(int64(countAllocs(jobs[i])))
			return nil
		})
	})
}

func (c *cluster) scheduleJob(ctx context.Context, job *structs.Job) error {
	receipt, err := c.user.SubmitJob(ctx, job, structs.SubmitOptions{})
	if err != nil {
		return err
	}
	eval, err := c.user.AwaitEvaluation(ctx, receipt.EvalID())
	if err == nil && (eval.Status != structs.EvalComplete || len(eval.Failures) > 0) {
		return auditf("its evaluation is %s, with %d groups unplaced", eval.Status, len(eval.Failures))
	}
	return err
}

// awaitDeployments returns when that version of each job is deployed. So as not
// to load the server, it asks only once the nodes have reported on everything.
func (c *cluster) awaitDeployments(version uint64, jobs ...*structs.Job) (time.Duration, error) {
	total := countAllocs(jobs...)
	return c.step("deploying", total, func(done *atomic.Int64) error {
		err := c.until(func() (bool, error) {
			done.Store(c.healthy.Load() - int64(version)*int64(total))
			return int(done.Load()) >= total, nil
		})
		for i := 0; i < len(jobs) && err == nil; i++ {
			err = c.until(func() (bool, error) { return c.deployed(jobs[i], version) })
		}
		return err
	})
}

func (c *cluster) deployed(job *structs.Job, version uint64) (bool, error) {
	var latest struct {
		JobVersion uint64
		Status     structs.DeploymentStatus
	}
	if _, err := c.get("/v1/job/"+job.ID+"/deployment", &latest); err != nil {
		return false, err
	}
	succeeded := latest.Status == structs.DeploymentSuccessful
	if latest.JobVersion != version || !succeeded && latest.Status != structs.DeploymentRunning {
		return false, auditf("%s should be deploying version %d, but its deployment of version %d is %q",
			job.ID, version, latest.JobVersion, latest.Status)
	}
	return succeeded, nil
}
