package cli

import "github.com/spf13/cobra"

func (a *app) alloc() *cobra.Command {
	return group("alloc", "Inspect and control allocations", "  drover alloc logs -job example",
		a.allocStatus(), a.allocExplain(), a.allocLogs(), a.allocFS(), a.allocExec(), a.allocChecks(), a.allocRestart(), a.allocSignal(), a.allocStop())
}
