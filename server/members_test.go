package server_test

import (
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

func TestServersWaitForAsManyAsTheyExpect(t *testing.T) {
	t.Parallel()
	c := &cluster{t: t, isolated: map[string]bool{}, links: map[*link]bool{}}
	expecting := func(config *server.Config) { config.Cluster.BootstrapExpect = 3 }
	first := c.add(expecting)
	c.add(expecting)
	must.ErrorContains(t, first.put("a", "1"), "found 2 of the 3 servers")
	for range 3 { // more than expected, and still one cluster
		c.add(expecting)
	}
	c.untilVoters(first, c.servers...)
	must.NoError(t, first.AwaitLeader(t.Context()))
	must.NoError(t, first.put("a", "1"))
	c.untilLevel(c.servers...)
}

func TestALoneServerGrowsAndHandsOnItsKeys(t *testing.T) {
	c := startCluster(t, 1)
	founder := c.servers[0]
	must.NoError(t, founder.put("secret", "kept"))
	c.add()
	waiting := c.add(func(config *server.Config) {
		config.Cluster = server.ClusterConfig{BootstrapExpect: 3, Advertise: config.Cluster.Advertise}
	})
	joined, err := founder.Join(t.Context(), []string{waiting.address()})
	must.NoError(t, err)
	must.EqOp(t, 1, joined)
	c.untilVoters(founder, c.servers...)

	must.NoError(t, founder.Leave(t.Context()))
	must.NoError(t, founder.Close())
	waiting.mustHave("secret", "kept")
	members, err := waiting.Members(t.Context(), structs.ReadOptions{})
	must.NoError(t, err)
	for _, m := range members.Members {
		must.Eq(t, m.ID != founder.ID(), m.Voter)
	}

	c.restart(founder)
	c.untilVoters(waiting, c.servers...)
}

func TestStrangersAreNotJoined(t *testing.T) {
	c := startCluster(t, 1, func(config *server.Config) { config.Cluster.JoinToken = "ours" })
	for want, differ := range map[string]func(*server.Config){
		"different clusters": func(config *server.Config) { config.Cluster.BootstrapExpect = 1 },
		"same join_token":    func(config *server.Config) { config.Cluster.JoinToken = "" },
		`region "elsewhere"`: func(config *server.Config) { config.Region = "elsewhere" },
	} {
		stranger := c.add(func(config *server.Config) {
			config.Cluster.Join, config.Cluster.JoinToken, config.Cluster.BootstrapExpect = nil, "ours", 2
		}, differ)
		_, err := stranger.Join(t.Context(), []string{c.servers[0].address()})
		must.ErrorContains(t, err, want)
	}
	c.untilVoters(c.servers[0], c.servers[0])
}

func TestLeadershipIsTransferred(t *testing.T) {
	c := startCluster(t, 3)
	c.untilLevel(c.servers...)
	chosen := c.other(c.leader())
	must.NoError(t, c.other(chosen).TransferLeadership(t.Context(), chosen.config.Cluster.Name))
	must.True(t, chosen.Leads())
	must.NoError(t, chosen.TransferLeadership(t.Context(), ""))
	must.False(t, chosen.Leads())
	must.ErrorIs(t, chosen.TransferLeadership(t.Context(), "nobody"), structs.ErrNotFound)
}

func TestOnlyWhatIsSafeIsRemoved(t *testing.T) {
	c := startCluster(t, 3)
	c.untilLevel(c.servers...)
	leader := c.leader()
	dead := c.other(leader)
	alive := c.other(leader, dead)
	must.ErrorContains(t, leader.RemoveServer(t.Context(), alive.ID()), "would join again")
	must.NoError(t, dead.Close())
	must.ErrorContains(t, alive.Leave(t.Context()), "would lose its quorum")

	must.NoError(t, alive.RemoveServer(t.Context(), dead.address()))
	c.untilVoters(leader, leader, alive)
}

func TestADeadServerIsRemovedOnceItIsReplaced(t *testing.T) {
	impatient := func(config *server.Config) { config.Cluster.Autopilot.DeadAfter = 3 * time.Second }
	c := startCluster(t, 3, impatient)
	dead := c.other(c.servers[0])
	must.NoError(t, dead.Close())
	next := c.add(impatient)
	c.untilVoters(next, c.servers[0], c.servers[2], next)
}

func TestAServerThatLostItsDataJoinsAsANewOne(t *testing.T) {
	c := startCluster(t, 3)
	must.NoError(t, c.leader().put("a", "kept"))
	wiped := c.servers[2]
	former := wiped.ID()
	wiped.config.DataDir = t.TempDir()
	c.restart(wiped)
	must.NotEq(t, former, wiped.ID())
	c.untilVoters(wiped, c.servers...)
	wiped.mustHave("a", "kept")
}

func TestFaultyClusterSettingsAreRefused(t *testing.T) {
	for want, config := range map[string]server.Config{
		"needs an RPC address":   {Cluster: server.ClusterConfig{BootstrapExpect: 3}},
		"address to advertise":   {RPCAddr: "0.0.0.0:0", Cluster: server.ClusterConfig{BootstrapExpect: 3}},
		"not a server's address": {RPCAddr: "127.0.0.1:0", Cluster: server.ClusterConfig{Join: []string{"no-port"}}},
		"1 to 9 servers":         {Cluster: server.ClusterConfig{BootstrapExpect: 100}},
	} {
		_, err := server.New(config)
		must.ErrorIs(t, err, structs.ErrInvalid)
		must.ErrorContains(t, err, want)
	}
}
