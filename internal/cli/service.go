package cli

import "github.com/spf13/cobra"

func (a *app) service() *cobra.Command {
	return group("service", "Find the instances of services", "  drover service list")
}
