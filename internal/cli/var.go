package cli

import "github.com/spf13/cobra"

func (a *app) variable() *cobra.Command {
	return group("var", "Keep secrets and settings for templates", "  drover var list")
}
