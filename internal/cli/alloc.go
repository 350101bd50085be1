package cli

import "github.com/spf13/cobra"

func (a *app) alloc() *cobra.Command {
	return group("alloc", "Inspect and stop allocations", "  drover alloc logs -job example",
		a.allocStatus(), a.allocLogs(), a.allocStop())
}
