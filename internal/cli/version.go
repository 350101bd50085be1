package cli

import (
	"runtime/debug"

	"github.com/spf13/cobra"
)

const version = "0.1.0-dev"

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print drover's version",
		Example: "  drover version",
		Args:    takes(0, 0),
		Run: func(*cobra.Command, []string) {
			a.out.linef("Drover v%s", version)
			if build, ok := debug.ReadBuildInfo(); ok {
				for _, setting := range build.Settings {
					if setting.Key == "vcs.revision" {
						a.out.linef("Revision %s", setting.Value)
					}
				}
			}
		},
	}
}
