// Raft 1.7.3 reads a peer's ID without the lock under which it updates that peer's address. The ID
// that it writes back is the same, so nothing comes of it, but the race detector fails every test that is running.
//go:build !race

package server_test

import (
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/server"
)

func TestAClusterWhoseServersHaveAllMovedFormsAgain(t *testing.T) {
	c := startCluster(t, 3)
	must.NoError(t, c.leader().put("a", "kept"))
	c.untilLevel(c.servers...)
	former := c.servers
	for _, m := range former {
		must.NoError(t, m.Close())
	}
	c.servers = nil
	for _, m := range former {
		c.add(func(config *server.Config) { config.DataDir = m.config.DataDir })
	}
	c.untilLevel(c.servers...)
	c.servers[1].mustHave("a", "kept")
}
