package cli

import (
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/version"
)

func (a *app) version() *cobra.Command {
	cmd := &cobra.Command{Use: "version [flags]", Short: "Print drover's version", Example: "  drover version", Args: takes(0, 0)}
	format := addRecordFormat(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		build := version.Current()
		return format.print(a.out, build, func() {
			if a.out.Linef("Drover v%s", build.Version); build.Revision != "" {
				a.out.Linef("Revision %s", build.Revision)
			}
		})
	}
	return cmd
}
