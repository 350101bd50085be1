package bench

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/internal/ids"
	"github.com/drover-sched/drover/structs"
)

const (
	// allocsPerNode sizes a cluster for its jobs, which then take a third of it.
	allocsPerNode = 20
	joiners       = 256
	watchTimeout  = time.Minute // as an agent's
)

var nodeSize = structs.Size{CPU: 32_000, MemoryMB: 65_536, DiskMB: 1 << 20}

// node is a simulated one: it speaks the node protocol, and runs nothing.
type node struct {
	auth structs.NodeAuth
	link *client.Client
}

func nodesFor(allocs int) int { return (allocs + allocsPerNode - 1) / allocsPerNode }

// join makes so many nodes ready. If joined is given, it is called for each with its first TTL.
func (c *cluster) join(count int, joined func(i int, ttl time.Duration)) error {
	source := ids.Seeded(1, 2)
	for i := range count {
		c.nodes = append(c.nodes, node{structs.NodeAuth{ID: source.New(), Secret: source.New()}, c.links[i%len(c.links)]})
	}
	_, err := c.step("registering nodes", count, func(done *atomic.Int64) error {
		return c.inParallel(count, joiners, func(ctx context.Context, i int) error {
			ttl, err := c.nodes[i].join(ctx, fmt.Sprintf("node-%06d", i))
			if err != nil {
				return fmt.Errorf("registering a node: %w", err)
			}
			if done.Add(1); joined != nil {
				joined(i, ttl)
			}
			return nil
		})
	})
	return err
}

func (n node) join(ctx context.Context, name string) (ttl time.Duration, err error) {
	_, err = n.link.RegisterNode(ctx, n.auth, structs.NodeSpec{
		Name: name, Capacity: nodeSize,
		Attributes: map[string]string{"kernel.name": "linux", "cpu.arch": "amd64", "unique.hostname": name},
		Drivers:    map[string]structs.DriverStatus{driver: {Detected: true, Healthy: true}},
	})
	if err != nil {
		return 0, err
	}
	return n.link.Heartbeat(ctx, n.auth)
}

// A behaviour is what a node does each time that it is told its allocations.
type behaviour func(node, []*structs.Allocation) error

// watch has every node follow its allocations by blocking query, and returns
// once each has acted on its first answer.
func (c *cluster) watch(act behaviour) (time.Duration, error) {
	return c.step("connecting nodes", len(c.nodes), func(done *atomic.Int64) error {
		for _, n := range c.nodes {
			c.spawn(func() error { return n.watch(c.ctx, act, done) })
		}
		return c.until(func() (bool, error) { return int(done.Load()) == len(c.nodes), nil })
	})
}

func (n node) watch(ctx context.Context, act behaviour, connected *atomic.Int64) error {
	for seen := uint64(0); ; {
		allocs, index, err := n.link.AssignedAllocations(ctx, n.auth, structs.Wait{After: seen, Timeout: watchTimeout})
		if err != nil {
			return fmt.Errorf("watching a node's allocations: %w", err)
		}
		if err := act(n, allocs); err != nil {
			return err
		}
		if seen == 0 {
			connected.Add(1)
		}
		seen = max(index, 1) // 0 would not block
	}
}

// turnHealthy is the behaviour of a node whose services are healthy at once.
func (c *cluster) turnHealthy(n node, allocs []*structs.Allocation) error {
	var reports []structs.AllocReport
	for _, alloc := range allocs {
		if alloc.Live() && !alloc.Available() {
			reports = append(reports, structs.AllocReport{
				ID: alloc.ID, Status: structs.ClientRunning, Health: structs.Healthy, JobVersion: &alloc.Job.Version,
				Tasks: taskStates(structs.TaskRunning, "Started"),
			})
		}
	}
	err := n.report(c.ctx, reports)
	if err == nil {
		c.healthy.Add(int64(len(reports)))
	}
	return err
}

func taskStates(phase structs.TaskPhase, event string) map[string]structs.TaskState {
	now := time.Now()
	return map[string]structs.TaskState{
		taskName: {Phase: phase, StartedAt: now, Events: []structs.TaskEvent{{Type: event, Time: now}}},
	}
}

func (n node) report(ctx context.Context, reports []structs.AllocReport) error {
	if len(reports) == 0 {
		return nil
	}
	if _, err := n.link.ReportAllocations(ctx, n.auth, reports); err != nil {
		return fmt.Errorf("reporting on allocations: %w", err)
	}
	return nil
}
