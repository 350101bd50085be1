package cli

import "github.com/spf13/cobra"

func (a *app) node() *cobra.Command {
	return group("node", "Inspect and manage nodes", "  drover node status",
		a.nodeStatus(), a.nodeEligibility(), a.nodeDrain(), a.nodeReconcile(),
		group("meta", "Read and change the metadata of a running node", "  drover node meta apply rack=r7", a.nodeMetaRead(), a.nodeMetaApply()))
}
