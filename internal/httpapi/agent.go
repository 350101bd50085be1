package httpapi

import (
	"slices"
	"strconv"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/structs"
)

func listRegions(c *call) error { return c.reply([]string{c.Server.Region()}) }

type selfConfig struct {
	NodeName, Region, Datacenter string
	Version                      struct{ Version string }
	Server, Client, ACL          struct{ Enabled bool }
}

func readSelf(c *call) error {
	known, err := c.Server.Members(c.ctx, structs.ReadOptions{Stale: true})
	if err != nil {
		return err
	}
	self := structs.Member{ID: c.Server.ID(), Name: c.Name}
	if i := slices.IndexFunc(known.Members, func(m structs.Member) bool { return m.ID == self.ID }); i >= 0 {
		self = known.Members[i]
	}
	config := selfConfig{NodeName: c.Name, Region: c.Server.Region(), Datacenter: c.Datacenter}
	config.Version.Version, config.Server.Enabled, config.Client.Enabled = c.Version, true, c.Agent != nil
	if config.ACL.Enabled, err = c.Server.ACLEnabled(c.ctx); err != nil {
		return err
	}
	stats := map[string]map[string]string{
		"nomad": {"server": "true", "leader": strconv.FormatBool(c.Server.Leads()), "leader_addr": c.Server.Leader(), "known_regions": "1"},
	}
	if c.Agent != nil {
		stats["client"] = map[string]string{"node_id": c.Agent.NodeID()}
	}
	return c.reply(struct {
		Config selfConfig                   `json:"config"`
		Member *api.AgentMember             `json:"member"`
		Stats  map[string]map[string]string `json:"stats"`
	}{config, wire.FromMember(self, c.Server.Region()), stats})
}
