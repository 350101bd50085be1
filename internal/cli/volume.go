package cli

import "github.com/spf13/cobra"

func (a *app) volume() *cobra.Command {
	return group("volume", "Manage host volumes", "  drover volume list")
}
