package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/jobspec"
)

func (a *app) jobRun() *cobra.Command {
	cmd := &cobra.Command{
		Use: "run [flags] FILE", Short: "Start or update a job",
		Long: `Submit a job file, or standard input if FILE is -, and follow its rollout until it runs.

The exit code is 0 if it runs or its healthy canaries await promotion, 2 if some of it cannot be placed,
and 1 on any other failure, even one that is rolled back.
With -wait, it stays until batch work has ended, or a service is wholly healthy, and exits with 0 only for success.`,
		Example: "  drover job run web.nomad.hcl\n  drover job run -detach -var count=3 web.nomad.hcl\n  drover job run -wait -timeout 1h backup.nomad.hcl",
		Args:    takes(1, 1),
	}
	var options api.JobRegisterRequest
	inputs, patience, flags := addVariableFlags(cmd), addPatience(cmd), cmd.Flags()
	a.receiptFlag(cmd, "output")
	printOnly := flags.Bool("output", false, "print the job as JSON instead of submitting it; needs no agent")
	flags.Uint64Var(&options.JobModifyIndex, "check-index", 0, "submit only if the job's modify `INDEX` is this; 0 means that it is new")
	flags.BoolVar(&options.PreserveCounts, "preserve-counts", false, "keep the counts of the groups that exist")
	flags.BoolVar(&options.PreserveResources, "preserve-resources", false, "keep the resources of the tasks that exist")
	flags.IntVar(&options.EvalPriority, "eval-priority", 0, "`PRIORITY` of this evaluation, in place of the job's")
	acceptFlag(cmd, "policy-override") // There are no Sentinel policies to override.
	return a.remote(cmd, func(s *session, args []string) error {
		if *printOnly {
			return a.printJob(args[0], inputs)
		}
		if err := patience.check(); err != nil {
			return err
		}
		file, err := a.loadJob(args[0], inputs)
		if err != nil {
			return err
		} else if patience.wait && isParent(file.job.Nomad()) {
			return usagef("job %q runs nothing itself; leave out -wait, and give it to `job dispatch` or `job periodic force`", *file.job.ID)
		}
		s = s.scopeTo(file)
		s.noteJob(*file.job.ID)
		options.EnforceIndex = flags.Changed("check-index")
		evalID, err := s.submit(file, options)
		if err != nil {
			return err
		}
		return patience.follow(s, *file.job.ID, evalID)
	})
}

func (a *app) printJob(path string, inputs *jobInputs) error {
	file, err := a.parseJob(path, inputs)
	if err != nil {
		return err
	}
	return a.out.JSON(struct{ Job *jobspec.File }{file})
}

// submit returns the ID of the evaluation that the job called for, if any.
func (s *session) submit(file *jobFile, options api.JobRegisterRequest) (string, error) {
	options.Submission = &api.JobSubmission{
		Source: file.source.Text, Format: file.source.Format,
		VariableFlags: file.source.VariableFlags, Variables: file.source.VariableFiles,
	}
	var reply api.JobRegisterResponse
	_, err := s.client.Raw().Write("/v1/jobs", apijob.RegisterRequest{JobRegisterRequest: options, Job: file.job}, &reply, s.write())
	if refusal, ok := errors.AsType[api.UnexpectedResponseError](err); ok && strings.Contains(refusal.Body(), api.RegisterEnforceIndexErrPrefix) {
		return "", fmt.Errorf("%w\nNothing was changed; run `drover job plan` again", s.explain(err))
	} else if err != nil {
		return "", err
	}
	s.relayWarnings(reply.Warnings, file.warned)
	s.out.Linef("Submitted job %q", *file.job.ID)
	return reply.EvalID, nil
}
