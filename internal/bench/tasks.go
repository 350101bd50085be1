package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/drover-sched/drover/structs"
)

const sleepingTasks = 200

func (t *trial) tasks(ctx context.Context) error {
	count := max(2, t.scaled(sleepingTasks))
	t.result.Size, t.dev = fmt.Sprintf("%d sleeping raw_exec tasks", count), true
	launched := time.Now()
	return t.onCluster(ctx, func(c *cluster) error {
		if _, err := c.runSleepers(1); err != nil {
			return err
		}
		t.result.add("", seconds("first task running after", time.Since(launched)))
		took, err := c.runSleepers(count)
		if err != nil {
			return err
		}
		bytes, err := familyMemory(c.server.process())
		t.result.add("", seconds("the rest running after", took), mebibytes("memory of all processes", bytes).unless(err))
		return nil
	})
}

// runSleepers returns when the job has that many tasks running.
func (c *cluster) runSleepers(count int) (time.Duration, error) {
	job := newJob(structs.JobTypeService, 0, 1, count)
	task := job.Groups[0].Tasks[0]
	job.Groups[0].Disk.SizeMB, task.Logs.MaxFiles, task.Logs.MaxFileSizeMB = 10, 1, 1
	task.Config, task.Resources = json.RawMessage(`{"command":"sleep","args":["86400"]}`), structs.Resources{CPU: 10, MemoryMB: 16}
	return c.step("starting tasks", count, func(done *atomic.Int64) error {
		if err := c.scheduleJob(c.ctx, job); err != nil {
			return err
		}
		for seen := uint64(0); int(done.Load()) < count; {
			allocs, index, err := c.user.JobAllocations(c.ctx, job.Key(), structs.Wait{After: seen})
			if seen = index; err != nil {
				return err
			}
			running := 0
			for _, alloc := range allocs {
				if alloc.Finished() {
					return auditf("allocation %s is %s", alloc.Name(), alloc.Client)
				} else if alloc.Client == structs.ClientRunning {
					running++
				}
			}
			done.Store(int64(running))
		}
		return nil
	})
}

// familyMemory counts a process and its descendants, and a page that they share only once.
func familyMemory(root *process.Process) (bytes uint64, _ error) {
	all, err := process.Processes()
	if err != nil {
		return 0, err
	}
	children := map[int32][]int32{}
	for _, p := range all {
		if parent, err := p.Ppid(); err == nil { // Others' processes come and go.
			children[parent] = append(children[parent], p.Pid)
		}
	}
	for family := []int32{root.Pid}; len(family) > 0; family = append(family[1:], children[family[0]]...) {
		share, err := proportionalBytes(int(family[0]))
		if err != nil {
			return 0, err
		}
		bytes += share
	}
	return bytes, nil
}
