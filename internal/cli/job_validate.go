package cli

import "github.com/spf13/cobra"

func (a *app) jobValidate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "validate [flags] FILE", Short: "Check a job file",
		Long:    "Check a job file, or standard input if FILE is -. No agent is needed, and none is asked.",
		Example: "  drover job validate -var count=3 web.nomad.hcl",
		Args:    takes(1, 1),
	}
	inputs := addVariableFlags(cmd)
	a.receiptFlag(cmd)
	// It is remote only so that a script may give it the flags that it gives `job run`.
	return a.remote(cmd, func(_ *session, args []string) error {
		file, err := a.loadJob(args[0], inputs)
		if err != nil {
			return err
		}
		a.receipt.JobID = *file.job.ID
		a.out.Linef("Job %q is valid", *file.job.ID)
		return nil
	})
}
