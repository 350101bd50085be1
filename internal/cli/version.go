package cli

import (
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/version"
)

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print drover's version",
		Example: "  drover version",
		Args:    takes(0, 0),
		Run: func(*cobra.Command, []string) {
			build := version.Current()
			a.out.linef("Drover v%s", build.Version)
			if build.Revision != "" {
				a.out.linef("Revision %s", build.Revision)
			}
		},
	}
}
