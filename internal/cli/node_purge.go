package cli

import (
	"fmt"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/words"
)

func (a *app) nodePurge() *cobra.Command {
	cmd := &cobra.Command{
		Use: "purge [flags] NODE", Short: "Forget a node that is gone for good",
		Long:    "Forget a node. Its allocations are lost, and are replaced elsewhere. If its agent still runs, it registers again.",
		Example: "  drover node purge n7",
		Args:    takes(1, 1),
	}
	a.receiptFlag(cmd)
	yes := cmd.Flags().Bool("yes", false, "purge it even if it is not down, and accept fewer than eight characters of its ID")
	return a.remote(cmd, func(s *session, args []string) error {
		node, err := s.findNode(args[0])
		if err != nil {
			return err
		}
		label := words.Aside(s.id(node.ID), node.Name)
		if s.receipt.NodeID = node.ID; !*yes {
			if err := s.refuseShortID(args[0], node); err != nil {
				return err
			} else if node.Status != api.NodeStatusDown {
				return fmt.Errorf("node %s is %s, and purging it would lose its allocations\nMove them with `drover node drain -enable %s`, or add -yes",
					words.OneLine(label), node.Status, s.id(node.ID))
			}
		}
		if _, err := s.client.Raw().Write("/v1/node/"+inPath(node.ID)+"/purge", nil, nil, s.write()); err != nil {
			return err
		}
		s.out.Linef("Purged node %s", label)
		return nil
	})
}
