//go:build linux

package faults

import (
	"context"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"
)

// fault is something that can be done to an agent, until it is healed.
type fault struct {
	name    string
	inflict func(c *cluster, victim *agent) (heal func())
}

var (
	kill  = fault{"kill", func(_ *cluster, a *agent) func() { a.end(syscall.SIGKILL); return a.start }}
	stop  = fault{"stop", func(_ *cluster, a *agent) func() { a.end(syscall.SIGTERM); return a.start }}
	pause = fault{"pause", func(_ *cluster, a *agent) func() {
		a.signal(syscall.SIGSTOP)
		return func() { a.signal(syscall.SIGCONT) }
	}}

	// The test's own clients are never cut off, so a deposed leader can still be asked.
	isolate = partition("isolate", func(_ *cluster, a *agent, f flow) bool { return f.touches(a) && f.dialer != nil })
	// These leave a server to its nodes, which must see for themselves that it is of no use.
	split    = amongServers("split off", func(a *agent, f flow) bool { return f.touches(a) })
	mute     = amongServers("mute", func(a *agent, f flow) bool { return f.from == a })
	deafen   = amongServers("deafen", func(a *agent, f flow) bool { return f.to == a })
	firewall = amongServers("firewall", func(a *agent, f flow) bool { return f.dialer == a })

	unlink = partition("cut one link of", func(c *cluster, a *agent, f flow) bool {
		return f.touches(a) && f.touches(c.servers[(slices.Index(c.servers, a)+1)%len(c.servers)])
	})

	transfer = fault{"hand the leadership to", func(c *cluster, a *agent) func() {
		ctx, cancel := context.WithTimeout(c.ctx, callTimeout)
		defer cancel()
		if err := c.admin.TransferLeadership(ctx, a.name); err != nil { // Another fault may be in its way.
			c.t.Logf("    refused: %v", err)
		}
		return func() {}
	}}

	serverFaults = []fault{kill, kill, stop, pause, pause, isolate, split, mute, deafen, firewall, unlink, transfer}
	nodeFaults   = []fault{kill, kill, stop, pause, isolate}
)

func (f flow) touches(a *agent) bool { return f.from == a || f.to == a }

func partition(name string, stops func(*cluster, *agent, flow) bool) fault {
	return fault{name, func(c *cluster, a *agent) func() {
		return c.network.partition(func(f flow) bool { return stops(c, a, f) })
	}}
}

func amongServers(name string, stops func(*agent, flow) bool) fault {
	return partition(name, func(c *cluster, a *agent, f flow) bool { return slices.Contains(c.servers, f.dialer) && stops(a, f) })
}

// blow is a fault, and whom it is for: the servers count from the leader, and the nodes follow.
type blow struct {
	fault  fault
	victim int
	then   time.Duration // the wait before the next blow, or before the healing
}

// round is blows to different agents, which are all healed together.
type round []blow

const (
	leader, follower = 0, 1
	brief            = 1500 * time.Millisecond
	long             = heartbeatTTL + heartbeatGrace + 2*time.Second
)

// opening has each main kind of fault, so that the shortest run does.
func opening(servers int) []round {
	node := servers + 1
	return []round{
		{{kill, node, 0}, {kill, leader, brief}},
		{{pause, node, 0}, {pause, leader, 2 * brief}},
		{{isolate, node, 0}, {split, leader, 2 * brief}},
		leaveBehind(stop, servers),
	}
}

// leaveBehind has one server miss many writes, and then all restart. It must be sent a
// snapshot, as only a restart makes raft-wal forget what was dropped from its newest file.
func leaveBehind(end fault, servers int) round {
	r := round{{end, follower, 3 * brief}, {end, leader, 0}}
	for victim := follower + 1; victim < servers; victim++ {
		r = append(r, blow{end, victim, 0})
	}
	return r
}

// sieges last until a node that had not found a working server would be down.
func sieges(servers int) []round {
	return []round{
		{{firewall, follower, long}}, {{firewall, follower + 1, long}}, {{mute, follower, long}}, {{deafen, leader, long}},
		{{split, leader, long}}, {{pause, leader, long}}, {{kill, leader, long}}, {{isolate, servers + 1, long}},
	}
}

// schedule returns rounds that have at least so many faults. It spares the first node.
func schedule(seed uint64, faults, servers, nodes int) []round {
	random, rounds := rand.New(rand.NewPCG(seed, 0)), opening(servers)
	if faults > countFaults(rounds) {
		rounds = append(rounds, sieges(servers)...)
	}
	for countFaults(rounds) < faults {
		rounds = append(rounds, drawRound(random, servers, nodes))
	}
	return rounds
}

func countFaults(rounds []round) int { return len(slices.Concat(rounds...)) }

func drawRound(random *rand.Rand, servers, nodes int) (r round) {
	if random.IntN(10) == 0 {
		return leaveBehind(kill, servers)
	}
	for size := 1 + random.IntN(servers); len(r) < size; {
		b := drawBlow(random, servers, nodes)
		if !slices.ContainsFunc(r, func(other blow) bool { return other.victim == b.victim }) {
			r = append(r, b)
		}
	}
	if random.IntN(16) == 0 {
		r[len(r)-1].then = long
	}
	return r
}

func drawBlow(random *rand.Rand, servers, nodes int) blow {
	b := blow{serverFaults[random.IntN(len(serverFaults))], leader, time.Duration(random.IntN(2500)) * time.Millisecond}
	switch random.IntN(4) {
	case 0:
		b.fault, b.victim = nodeFaults[random.IntN(len(nodeFaults))], servers+1+random.IntN(nodes-1)
	case 1:
		b.victim = follower + random.IntN(servers-1)
	case 2:
		b.victim = random.IntN(servers)
	}
	return b
}

// suffer returns the victims, once the faults are healed and every server has recovered.
func (c *cluster) suffer(r round) (victims []*agent) {
	agents := slices.Concat(c.ranked(), c.nodes)
	var heals []func()
	for _, b := range r {
		victim := agents[b.victim]
		c.t.Logf("%s %s %s, then wait %v (%s led)", time.Now().Format("15:04:05.000"), b.fault.name, victim, b.then, agents[0])
		victims, heals = append(victims, victim), append(heals, b.fault.inflict(c, victim))
		time.Sleep(b.then)
	}
	healed := time.Now()
	inParallel(heals, func(heal func()) { heal() })
	c.awaitHealth()
	c.t.Logf("%s     recovered in %v", time.Now().Format("15:04:05.000"), time.Since(healed).Round(time.Millisecond))
	return victims
}
