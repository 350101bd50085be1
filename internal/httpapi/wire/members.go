package wire

import (
	"cmp"
	"net"
	"strconv"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/structs"
)

const raftProtocol = "3"

func memberName(m structs.Member, region string) string { return cmp.Or(m.Name, m.ID) + "." + region }

// FromMember returns a server as a member of the gossip that Nomad has.
func FromMember(m structs.Member, region string) *api.AgentMember {
	host, portText, _ := net.SplitHostPort(m.Address) // One that listens on nothing has neither.
	port, _ := strconv.ParseUint(portText, 10, 16)
	return &api.AgentMember{Name: memberName(m, region), Status: string(m.Status), Addr: host, Port: uint16(port), Tags: map[string]string{
		"role": "nomad", "id": m.ID, "region": region, "dc": m.Datacenter, "build": m.Version,
		"raft_vsn": raftProtocol, "raft_role": raftRole(m), "address": m.Address, "rpc_addr": host, "port": portText,
	}}
}

func raftRole(m structs.Member) string {
	switch {
	case m.Leader:
		return "leader"
	case m.Voter:
		return "follower"
	}
	return "non-voter"
}

// FromRaftMembers leaves out the servers that have yet to be added.
func FromRaftMembers(members []structs.Member, region string) api.RaftConfiguration {
	config := api.RaftConfiguration{Servers: []*api.RaftServer{}}
	for _, m := range members {
		if m.Status != structs.MemberJoining {
			config.Servers = append(config.Servers, &api.RaftServer{
				ID: m.ID, Node: memberName(m, region), Address: m.Address, Leader: m.Leader, Voter: m.Voter, RaftProtocol: raftProtocol,
			})
		}
	}
	return config
}

// FromHealth returns the leader's judgement of the servers.
func FromHealth(cluster structs.Membership, region string) *api.OperatorHealthReply {
	health := &api.OperatorHealthReply{Healthy: cluster.Healthy, FailureTolerance: cluster.FailureTolerance}
	for _, m := range cluster.Members {
		health.Servers = append(health.Servers, api.ServerHealth{
			ID: m.ID, Name: memberName(m, region), Address: m.Address, SerfStatus: string(m.Status), Version: m.Version,
			Leader: m.Leader, Voter: m.Voter, Healthy: m.Healthy, StableSince: m.StableSince,
			LastContact: m.LastContact, LastTerm: m.LastTerm, LastIndex: m.LastIndex,
		})
		if m.Leader {
			health.Leader = m.ID
		}
		if m.Voter {
			health.Voters = append(health.Voters, m.ID)
		}
	}
	return health
}
