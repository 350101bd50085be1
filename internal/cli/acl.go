package cli

import "github.com/spf13/cobra"

func (a *app) acl() *cobra.Command {
	return group("acl", "Manage access control", "  drover acl bootstrap")
}
