package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/structs"
)

const failovers = 10

// An outage takes the leader away, until it is mended.
type outage func(c *cluster) (mend func() error, _ error)

func (t *trial) failover(ctx context.Context) error {
	count := t.scaled(failovers)
	t.result.Size, t.withPeers = fmt.Sprintf("%d servers, whose leader is killed and then paused %d times", replicas, count), true
	return t.onCluster(ctx, func(c *cluster) error {
		f := &failoverRun{cluster: c}
		if err := f.measure("killed", count, (*cluster).killLeader); err != nil {
			return err
		}
		if err := f.measure("paused", count, (*cluster).pauseLeader); err != nil {
			return err
		}
		_, err := c.step("auditing", len(c.peers), f.audit)
		return err
	})
}

func (c *cluster) killLeader() (mend func() error, _ error) {
	leader := c.peers[0]
	leader.kill()
	c.peers = c.peers[1:]
	return func() error { return c.startPeer(leader.folder) }, nil
}

// pauseLeader stands for a machine that has lost power: it closes no connection.
func (c *cluster) pauseLeader() (mend func() error, _ error) {
	leader := c.peers[0].process()
	return leader.Resume, leader.Suspend()
}

// failoverRun makes writes that nothing overwrites.
type failoverRun struct {
	*cluster
	acknowledged []structs.VariableKey
}

func (f *failoverRun) measure(column string, count int, strike outage) error {
	var gaps []time.Duration
	_, err := f.step("the leader is "+column, count, func(done *atomic.Int64) error {
		for i := range count {
			gap, err := f.timeOutage(strike, f.peers[1+i%(replicas-1)])
			if err != nil {
				return err
			}
			gaps = append(gaps, gap)
			done.Add(1)
		}
		return nil
	})
	if err != nil {
		return err
	}
	slices.Sort(gaps)
	f.result.add(column, seconds("writes resume, at best", gaps[0]), seconds("median", gaps[count/2]), seconds("at worst", gaps[count-1]))
	return nil
}

// timeOutage returns the time from its start until a write through a survivor is acknowledged.
func (f *failoverRun) timeOutage(strike outage, survivor *server) (time.Duration, error) {
	user := client.New(client.Config{Servers: []string{survivor.rpc}})
	defer user.Close()
	if err := f.write(user); err != nil {
		return 0, err
	}
	struck := time.Now()
	mend, err := strike(f.cluster)
	if err == nil {
		err = f.write(user)
	}
	gap := time.Since(struck)
	if err == nil {
		err = mend()
	}
	if err == nil {
		err = f.awaitPeers()
	}
	return gap, err
}

// write returns once one is acknowledged.
func (f *failoverRun) write(user *client.Client) error {
	key := structs.VariableKey{Path: fmt.Sprintf("write/%d", len(f.acknowledged))}
	variable := structs.Variable{VariableInfo: structs.VariableInfo{VariableKey: key}, Items: map[string]string{"path": key.Path}}
	f.acknowledged = append(f.acknowledged, key)
	return f.until(func() (bool, error) {
		_, err := user.PutVariable(f.ctx, variable, structs.WriteOptions{})
		if errors.Is(err, structs.ErrUnavailable) {
			return false, nil
		}
		return true, err
	})
}

// audit demands every write of every server.
func (f *failoverRun) audit(done *atomic.Int64) error {
	for _, s := range f.peers {
		for _, key := range f.acknowledged {
			var stored struct{ Items map[string]string }
			if _, err := f.getFrom(s, "/v1/var/"+key.Path, &stored); err != nil || stored.Items["path"] != key.Path {
				return auditf("the server at %s has %v for the acknowledged variable %s: %v", s.rpc, stored.Items, key.Path, err)
			}
		}
		done.Add(1)
	}
	return nil
}
