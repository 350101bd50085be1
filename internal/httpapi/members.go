package httpapi

import (
	"cmp"
	"net/http"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/hostport"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/structs"
)

func readLeader(c *call) error { return c.reply(c.Server.Leader()) }

func listPeers(c *call) error {
	known, err := c.Server.Members(c.ctx, structs.ReadOptions{Stale: true})
	if err != nil {
		return err
	}
	voters := []string{}
	for _, m := range known.Members {
		if m.Voter {
			voters = append(voters, m.Address)
		}
	}
	return c.reply(voters)
}

func listMembers(c *call) error {
	known, err := c.Server.Members(c.ctx, structs.ReadOptions{Stale: true})
	if err != nil {
		return err
	}
	reply := api.ServerMembers{ServerName: c.Name, ServerRegion: c.Server.Region(), ServerDC: c.Datacenter}
	for _, m := range known.Members {
		reply.Members = append(reply.Members, wire.FromMember(m, c.Server.Region()))
	}
	return c.reply(reply)
}

func joinServers(c *call) error {
	addresses := c.query["address"]
	for i, address := range addresses {
		addresses[i] = hostport.Complete(address, hostport.RPC)
	}
	joined, err := c.Server.Join(c.ctx, addresses)
	if err != nil {
		return err
	}
	return c.reply(struct {
		Joined int `json:"num_joined"`
	}{joined})
}

func leaveCluster(c *call) error {
	err := c.Server.Leave(c.ctx)
	if err == nil && c.Left != nil {
		c.Left()
	}
	return err
}

// chosenServer takes a name, an ID or an address under any of Nomad's parameters for one.
func (c *call) chosenServer() string {
	return cmp.Or(c.query.Get("id"), c.query.Get("address"), c.query.Get("node"))
}

func removeServer(c *call) error {
	if c.chosenServer() == "" {
		return structs.ErrInvalid.Withf("id: missing; give the server's ID, address or name")
	}
	return c.Server.RemoveServer(c.ctx, c.chosenServer())
}

func transferLeadership(c *call) error {
	from := c.Server.Leader()
	if err := c.Server.TransferLeadership(c.ctx, c.chosenServer()); err != nil {
		return err
	}
	type peer struct{ Address string }
	to := c.Server.Leader()
	return c.reply(struct {
		From, To peer
		Noop     bool
	}{peer{from}, peer{to}, from == to})
}

func readRaftConfig(c *call) error {
	stale, err := c.stale()
	if err != nil {
		return err
	}
	known, err := c.Server.Members(c.ctx, structs.ReadOptions{Stale: stale})
	if err != nil {
		return err
	}
	return c.reply(wire.FromRaftMembers(known.Members, c.Server.Region()))
}

// readAutopilotHealth has Nomad's status for an unhealthy cluster, which monitors look for.
func readAutopilotHealth(c *call) error {
	known, err := c.Server.Members(c.ctx, structs.ReadOptions{})
	if err != nil {
		return err
	}
	if !known.Healthy {
		c.w.Header().Set("Content-Type", "application/json")
		c.w.WriteHeader(http.StatusTooManyRequests)
	}
	return c.reply(wire.FromHealth(known, c.Server.Region()))
}
