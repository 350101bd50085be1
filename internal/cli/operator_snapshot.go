package cli

import "github.com/spf13/cobra"

func (a *app) operatorSnapshot() *cobra.Command {
	return group("snapshot", "Back up and restore the cluster's state", "  drover operator snapshot save backup.snap")
}
