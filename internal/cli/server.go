package cli

import (
	"net/url"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/words"
)

func (a *app) server() *cobra.Command {
	return group("server", "List the servers, and add or remove one", "  drover server members",
		a.serverMembers(), a.serverJoin(), a.serverLeave(), a.removeServer("force-leave", "  drover server force-leave s3"))
}

func (a *app) serverMembers() *cobra.Command {
	cmd := &cobra.Command{
		Use: "members [flags]", Short: "List the servers",
		Long:    "List the servers as the one that answers knows them. It needs no leader.",
		Example: "  drover server members",
		Args:    takes(0, 0),
	}
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, _ []string) error {
		var known api.ServerMembers
		if _, err := s.client.Raw().Query("/v1/agent/members", &known, s.query()); err != nil {
			return err
		}
		return format.print(s.out, known.Members, func() {
			rows := output.NewTable("Name", "Address", "Status", "Role", "Datacenter", "Version")
			for _, m := range known.Members {
				rows.Add(m.Name, m.Tags["address"], m.Status, m.Tags["raft_role"], m.Tags["dc"], m.Tags["build"])
			}
			s.out.List(rows, "No servers")
		})
	})
}

func (a *app) serverJoin() *cobra.Command {
	cmd := &cobra.Command{
		Use: "join [flags] ADDRESS...", Short: "Introduce servers to each other",
		Long:    "Introduce the server that answers to others, by their RPC addresses.\nThose that have no cluster yet are added to that of the rest.",
		Example: "  drover server join 10.0.0.4:4647",
		Args:    cobra.MinimumNArgs(1),
	}
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, addresses []string) error {
		var reply struct {
			Joined int `json:"num_joined"`
		}
		if _, err := s.client.Raw().Write("/v1/agent/join?"+url.Values{"address": addresses}.Encode(), nil, &reply, s.write()); err != nil {
			return err
		}
		s.out.Linef("Reached %s", words.Count(reply.Joined, "server"))
		return nil
	})
}

func (a *app) serverLeave() *cobra.Command {
	cmd := &cobra.Command{
		Use: "leave [flags]", Short: "Take a running server out of its cluster",
		Long:    "Take the server that answers out of its cluster, and stop its agent. If it is started again, it joins again.",
		Example: "  drover server leave -address http://10.0.0.3:4646",
		Args:    takes(0, 0),
	}
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, _ []string) error {
		if _, err := s.client.Raw().Write("/v1/agent/leave", nil, nil, s.write()); err != nil {
			return err
		}
		s.out.Linef("The server has left its cluster, and is stopping")
		return nil
	})
}

// removeServer has two names, as in Nomad.
func (a *app) removeServer(name, example string) *cobra.Command {
	cmd := &cobra.Command{
		Use: name + " [flags] SERVER", Short: "Remove a server that has stopped for good",
		Long:    "Remove a server that has stopped for good, by its name, ID or address. The cluster then needs fewer for a quorum.",
		Example: example,
	}
	chosen := serverArgument(cmd)
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		server := chosen(args)
		if server == "" {
			return usagef("name the server; `drover server members` lists them")
		}
		s.receipt.Name = server
		if _, err := s.client.Raw().Delete("/v1/operator/raft/peer?id="+url.QueryEscape(server), nil, s.write()); err != nil {
			return err
		}
		s.out.Linef("Removed server %q", server)
		return nil
	})
}

// serverArgument also takes Nomad's flags in its place.
func serverArgument(cmd *cobra.Command) (chosen func(args []string) string) {
	var flagged string
	cmd.Args = takes(0, 1)
	cmd.Flags().StringVar(&flagged, "peer-id", "", "the server's `ID`")
	cmd.Flags().StringVar(&flagged, "peer-address", "", "the server's RPC `ADDRESS`")
	return func(args []string) string {
		if len(args) > 0 {
			return args[0]
		}
		return flagged
	}
}
