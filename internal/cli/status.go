package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"
)

func (a *app) status() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status [flags] [ID]", Short: "List jobs, or show a job, allocation, node, evaluation or deployment",
		Example: "  drover status\n  drover status 5f3a9c21",
		Args:    takes(0, 1),
	}
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		if len(args) == 0 {
			return s.listJobs("/v1/jobs", &paging{}, format)
		}
		showJob := func(prefix string, format recordFormat) error { return s.showJob(prefix, format, false) }
		var first error
		for _, show := range []func(string, recordFormat) error{showJob, s.showAlloc, s.showNode, s.showEval, s.showDeployment} {
			err := show(args[0], format)
			if !isNoMatch(err) {
				return err
			}
			first = cmp.Or(first, err)
		}
		return fmt.Errorf("%w\nNor does any allocation, node, evaluation or deployment", first)
	})
}
