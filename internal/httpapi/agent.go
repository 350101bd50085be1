package httpapi

import (
	"cmp"
	"net/http"
	"net/netip"
	"strconv"

	"github.com/hashicorp/nomad/api"
)

const raftProtocol = "3"

// address is how peers know the server: by its RPC address, if it has one.
func (c *call) address() string { return cmp.Or(c.Server.RPCAddr(), c.Server.ID()) }

func (c *call) leader() string {
	if c.Server.Leads() {
		return c.address()
	}
	return ""
}

func readLeader(c *call) error { return c.reply(c.leader()) }

func listPeers(c *call) error { return c.reply([]string{c.address()}) }

func listRegions(c *call) error { return c.reply([]string{c.Server.Region()}) }

func (c *call) member() *api.AgentMember {
	member := &api.AgentMember{
		Name: c.Name + "." + c.Server.Region(), Status: "alive",
		Tags: map[string]string{
			"role": "nomad", "id": c.Server.ID(), "region": c.Server.Region(), "dc": c.Datacenter, "build": c.Version, "raft_vsn": raftProtocol,
		},
	}
	if rpc, err := netip.ParseAddrPort(c.Server.RPCAddr()); err == nil {
		member.Addr, member.Port = rpc.Addr().String(), rpc.Port()
		member.Tags["rpc_addr"], member.Tags["port"] = member.Addr, strconv.Itoa(int(member.Port))
	}
	return member
}

func listMembers(c *call) error {
	return c.reply(api.ServerMembers{
		ServerName: c.Name, ServerRegion: c.Server.Region(), ServerDC: c.Datacenter, Members: []*api.AgentMember{c.member()},
	})
}

type selfConfig struct {
	NodeName, Region, Datacenter string
	Version                      struct{ Version string }
	Server, Client, ACL          struct{ Enabled bool }
}

func readSelf(c *call) error {
	config := selfConfig{NodeName: c.Name, Region: c.Server.Region(), Datacenter: c.Datacenter}
	config.Version.Version, config.Server.Enabled, config.Client.Enabled = c.Version, true, c.Agent != nil
	stats := map[string]map[string]string{
		"nomad": {"server": "true", "leader": strconv.FormatBool(c.Server.Leads()), "leader_addr": c.leader(), "known_regions": "1"},
	}
	if c.Agent != nil {
		stats["client"] = map[string]string{"node_id": c.Agent.NodeID()}
	}
	return c.reply(struct {
		Config selfConfig                   `json:"config"`
		Member *api.AgentMember             `json:"member"`
		Stats  map[string]map[string]string `json:"stats"`
	}{config, c.member(), stats})
}

func readHealth(c *call) error {
	ok := &api.AgentHealth{Ok: true, Message: "ok"}
	var health api.AgentHealthResponse
	if c.Agent != nil {
		health.Client = ok
	}
	switch {
	case c.Server == nil:
	case c.Server.Leads():
		health.Server = ok
	default:
		health.Server = &api.AgentHealth{Message: "no leader"}
		c.w.Header().Set("Content-Type", "application/json")
		c.w.WriteHeader(http.StatusServiceUnavailable)
	}
	return c.reply(health)
}
