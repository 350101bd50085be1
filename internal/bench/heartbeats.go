package bench

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/drover-sched/drover/internal/heartbeat"
	"github.com/drover-sched/drover/structs"
)

const (
	heartbeatNodes = 10_000

	windowTTLs = 3
)

// pulse is the heartbeats of a cluster's nodes.
type pulse struct {
	*cluster
	sent atomic.Int64
	ttl  atomic.Int64 // the latest granted

	silence  atomic.Bool    // asks for the next node to heartbeat to fall silent
	silenced chan lastWords // by that node
}

type lastWords struct {
	nodeID string
	sent   time.Time
}

func (t *trial) heartbeats(ctx context.Context) error {
	count := max(2, t.scaled(heartbeatNodes))
	t.result.Size = fmt.Sprintf("%d nodes", count)
	return t.onCluster(ctx, func(c *cluster) error {
		p := &pulse{cluster: c, silenced: make(chan lastWords, 1)}
		err := c.join(count, func(i int, ttl time.Duration) {
			p.ttl.Store(int64(ttl))
			// Nodes that join together would beat together, as real ones do not.
			c.spawn(func() error { return p.beat(c.nodes[i], heartbeat.Interval(ttl)*time.Duration(i)/time.Duration(count)) })
		})
		if err != nil {
			return err
		}
		_, settled, err := c.user.Nodes(c.ctx, structs.Wait{})
		if err != nil {
			return err
		}
		if err := p.measureCost(); err != nil {
			return err
		}
		silent, err := p.measureDetection()
		if err != nil {
			return err
		}
		nodes, _, err := c.user.Nodes(c.ctx, structs.Wait{})
		if err != nil {
			return err
		}
		return auditNodes(nodes, count, silent, settled)
	})
}

func (p *pulse) beat(n node, wait time.Duration) error {
	for {
		if err := sleep(p.ctx, wait); err != nil {
			return err
		}
		last, sent := p.silence.CompareAndSwap(true, false), time.Now()
		ttl, err := n.link.Heartbeat(p.ctx, n.auth)
		if err != nil {
			return fmt.Errorf("sending a heartbeat: %w", err)
		}
		if last {
			p.silenced <- lastWords{n.auth.ID, sent}
			return nil
		}
		p.sent.Add(1)
		p.ttl.Store(int64(ttl))
		wait = heartbeat.Interval(ttl)
	}
}

func (p *pulse) measureCost() error {
	ttl := time.Duration(p.ttl.Load())
	if _, err := p.wait("settling", heartbeat.Interval(ttl)); err != nil {
		return err
	}
	cpu, before := p.server.cpuClock(), p.sent.Load()
	window, err := p.wait("measuring", windowTTLs*ttl)
	if err != nil {
		return err
	}
	used, unknown := cpu()
	p.result.add("", seconds("window", window), rate("heartbeats", int(p.sent.Load()-before), window),
		number("CPU", "% of a core", 100*used.Seconds()/window.Seconds()).unless(unknown), p.server.memory())
	return nil
}

// wait is a step that only lets time pass.
func (p *pulse) wait(step string, d time.Duration) (time.Duration, error) {
	const parts = 100
	return p.step(step, parts, func(done *atomic.Int64) (err error) {
		for start := time.Now(); done.Load() < parts && err == nil; {
			err = sleep(p.ctx, time.Until(start.Add(d*time.Duration(done.Add(1))/parts)))
		}
		return err
	})
}

// measureDetection counts from a node's last heartbeat, which is the worst moment for it to die.
func (p *pulse) measureDetection() (nodeID string, err error) {
	var last lastWords
	_, err = p.step("waiting for a silent node to be down", 1, func(done *atomic.Int64) error {
		p.silence.Store(true)
		select {
		case last = <-p.silenced:
		case <-p.ctx.Done():
			return p.ctx.Err()
		}
		for seen := uint64(0); ; {
			n, index, err := p.user.Node(p.ctx, last.nodeID, structs.Wait{After: seen})
			if seen = index; err != nil {
				return err
			}
			if n.Status == structs.NodeDown {
				p.result.add("", seconds("silent node down after", time.Since(last.sent)))
				done.Add(1)
				return nil
			}
		}
	})
	return last.nodeID, err
}

// auditNodes demands that all but the silent node have been ready since an index.
func auditNodes(nodes []*structs.Node, count int, silent string, since uint64) error {
	if len(nodes) != count {
		return auditf("there are %d nodes, not %d", len(nodes), count)
	}
	for _, n := range nodes {
		if n.ID != silent && (n.Status != structs.NodeReady || n.ModifyIndex > since) {
			return auditf("node %s did not stay ready, though it sent its heartbeats", n.ID)
		}
	}
	return nil
}
