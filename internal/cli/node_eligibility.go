package cli

import (
	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
)

func (a *app) nodeEligibility() *cobra.Command {
	cmd := &cobra.Command{
		Use: "eligibility -enable|-disable [flags] NODE", Short: "Allow or forbid new allocations on a node",
		Long:    "Allow or forbid new allocations on a node. Those that it has keep running.",
		Example: "  drover node eligibility -disable 5f3a\n  drover node eligibility -enable -self",
		Args:    takes(0, 1),
	}
	self := selfFlag(cmd)
	enable := cmd.Flags().Bool("enable", false, "allow new allocations")
	disable := cmd.Flags().Bool("disable", false, "forbid new allocations")
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		if *enable == *disable {
			return usagef("give either -enable or -disable")
		}
		name, err := s.nodeArgument(args, *self)
		if err != nil {
			return err
		}
		node, err := s.findNode(name)
		if err != nil {
			return err
		}
		s.receipt.NodeID = node.ID
		if _, err := s.client.Nodes().ToggleEligibility(node.ID, *enable, s.write()); err != nil {
			return err
		}
		eligibility := api.NodeSchedulingIneligible
		if *enable {
			eligibility = api.NodeSchedulingEligible
		}
		s.out.Linef("Node %s (%s) is %s for new allocations", s.id(node.ID), node.Name, eligibility)
		return nil
	})
}
