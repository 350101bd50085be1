package bench

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/structs"
)

// replicas is how many servers a replicated workload has.
const replicas = 3

// peers is the servers of a replicated cluster. The first led when they were last ranked.
type peers []*server

// startPeers returns once the servers have a leader, which the simulated nodes and users then take as theirs.
func (c *cluster) startPeers(done *atomic.Int64) error {
	for range replicas {
		folder, err := makeFolder(c.folder, c.settings+fmt.Sprintf("bootstrap_expect = %d\n", replicas))
		if err != nil {
			return err
		}
		if err := c.startPeer(folder); err != nil {
			return err
		}
	}
	if err := c.awaitPeers(); err != nil {
		return err
	}
	c.connect(c.peers[0])
	done.Add(1)
	return nil
}

// startPeer introduces a server to the others, as its port is new even if its folder is not.
func (c *cluster) startPeer(folder string) error {
	started, err := startServer(c.ctx, c.trial, folder, c.fail)
	if err != nil {
		return err
	}
	others := c.peers.addresses()
	if c.peers = append(c.peers, started); len(others) == 0 {
		return nil
	}
	user := client.New(client.Config{Servers: []string{started.rpc}})
	defer user.Close()
	_, err = user.Join(c.ctx, others)
	return err
}

func (p peers) addresses() (addresses []string) {
	for _, s := range p {
		addresses = append(addresses, s.rpc)
	}
	return addresses
}

// awaitPeers returns once the leader finds all healthy, and puts it first.
func (c *cluster) awaitPeers() error {
	user := client.New(client.Config{Servers: c.peers.addresses()})
	defer user.Close()
	return c.until(func() (bool, error) {
		known, err := user.Members(c.ctx, structs.ReadOptions{})
		if err != nil || !known.Healthy || known.FailureTolerance == 0 {
			return false, nil //nolint:nilerr // Having no leader is what it waits out.
		}
		for i, s := range c.peers {
			if slices.ContainsFunc(known.Members, func(m structs.Member) bool { return m.Leader && m.Address == s.rpc }) {
				c.peers[0], c.peers[i] = s, c.peers[0]
				return true, nil
			}
		}
		return false, nil
	})
}
