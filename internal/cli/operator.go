package cli

import (
	"net/http"
	"net/url"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
)

func (a *app) operator() *cobra.Command {
	return group("operator", "Look after the servers and their data", "  drover operator raft list-peers",
		group("raft", "Inspect and change raft's members", "  drover operator raft list-peers",
			a.listPeers(), a.removeServer("remove-peer", "  drover operator raft remove-peer s3"), a.transferLeadership(), a.operatorRecover()),
		group("autopilot", "Inspect the servers' health", "  drover operator autopilot health", a.autopilotHealth()),
		a.operatorScheduler(), a.operatorSnapshot(), a.operatorMetrics(), a.operatorProfile(), a.operatorAPI())
}

func (a *app) listPeers() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list-peers [flags]", Short: "List raft's members",
		Example: "  drover operator raft list-peers -stale",
		Args:    takes(0, 0),
	}
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, _ []string) error {
		config, err := s.client.Operator().RaftGetConfiguration(s.query())
		if err != nil {
			return err
		}
		return format.print(s.out, config.Servers, func() {
			rows := output.NewTable("Node", "ID", "Address", "Leader", "Voter")
			for _, peer := range config.Servers {
				rows.Add(peer.Node, peer.ID, peer.Address, peer.Leader, peer.Voter)
			}
			s.out.List(rows, "The server belongs to no cluster yet")
		})
	})
}

func (a *app) transferLeadership() *cobra.Command {
	cmd := &cobra.Command{
		Use: "transfer-leadership [flags] [SERVER]", Short: "Have another server lead",
		Long:    "Hand the leadership to a server, by its name, ID or address, or else to any other.",
		Example: "  drover operator raft transfer-leadership s2",
	}
	chosen := serverArgument(cmd)
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		var reply struct{ To struct{ Address string } }
		if _, err := s.client.Raw().Write("/v1/operator/raft/transfer-leadership?id="+url.QueryEscape(chosen(args)), nil, &reply, s.write()); err != nil {
			return err
		}
		s.receipt.Name = reply.To.Address
		s.out.Linef("The server at %s leads", reply.To.Address)
		return nil
	})
}

func (a *app) autopilotHealth() *cobra.Command {
	cmd := &cobra.Command{
		Use: "health [flags]", Short: "Show the servers' health",
		Long:    "Show the servers' health as the leader judges it. The exit code is 2 if any is unhealthy.",
		Example: "  drover operator autopilot health",
		Args:    takes(0, 0),
	}
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, _ []string) error {
		health, _, err := s.client.Operator().AutopilotServerHealth(s.query())
		if err = readBadNews(err, http.StatusTooManyRequests, &health); err == nil {
			err = format.print(s.out, health, func() { s.printHealth(health) })
		}
		if err == nil && !health.Healthy {
			return exitUnhealthy
		}
		return err
	})
}

func (s *session) printHealth(health *api.OperatorHealthReply) {
	fields := &output.Table{}
	fields.Field("Healthy", health.Healthy)
	fields.Field("Failure Tolerance", health.FailureTolerance)
	s.out.Table(fields)
	s.out.Heading("Servers")
	rows := output.NewTable("Name", "Address", "Healthy", "Leader", "Voter", "Last Index", "Stable Since")
	for _, m := range health.Servers {
		rows.Add(m.Name, m.Address, m.Healthy, m.Leader, m.Voter, m.LastIndex, timeText(m.StableSince))
	}
	s.out.Table(rows)
}
