package cli

import (
	"fmt"
	"net/url"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

const maxStepsShown = 20

func (a *app) jobPlan() *cobra.Command {
	cmd := &cobra.Command{
		Use: "plan [flags] FILE", Short: "Show what running a job file would do",
		Long: `Show how a job file differs from the job that runs, and what the scheduler would do and why.

The exit code is 0 if no allocation would be created or stopped, 1 if any would, and 255 on an error.`,
		Example: "  drover job plan web.nomad.hcl",
		Args:    takes(1, 1),
	}
	inputs, asJSON := addVariableFlags(cmd), jsonFlag(cmd)
	diff := cmd.Flags().Bool("diff", true, "show how the job differs, unless =false")
	acceptFlag(cmd, "policy-override") // There are no Sentinel policies to override.
	return a.remote(cmd, func(s *session, args []string) error {
		file, err := a.loadJob(args[0], inputs)
		if err != nil {
			return err
		}
		s = s.scopeTo(file)
		plan, err := s.plan(file, *diff)
		if err != nil {
			return err
		}
		if !*asJSON {
			s.printPlan(file, plan)
		} else if err := s.out.JSON(plan); err != nil {
			return err
		}
		return planExit(plan)
	})
}

func (s *session) plan(file *jobFile, diff bool) (reply wire.Plan, err error) {
	request := struct {
		Job  *apijob.Job
		Diff bool
	}{file.job, diff}
	_, err = s.client.Raw().Write("/v1/job/"+url.PathEscape(*file.job.ID)+"/plan", request, &reply, s.write())
	s.relayWarnings(reply.Warnings, file.warned)
	return reply, err
}

func (s *session) printPlan(file *jobFile, reply wire.Plan) {
	if reply.Diff != nil {
		diffPrinter{out: s.out, verbose: s.verbose}.job(reply.Diff)
		s.out.Linef("")
	}
	if launch := launchText(reply.NextPeriodicLaunch); launch != "" {
		s.out.Linef("Next launch: %s", launch)
	}
	if isParent(file.job.Nomad()) {
		s.out.Linef("The job runs nothing itself. A child that started now would do this:")
	}
	if len(reply.Steps) > 0 || len(reply.FailedTGAllocs) == 0 {
		s.printSteps(reply.Steps)
	}
	s.printConsequences(valueOf(reply.Annotations))
	if s.printFailures(reply.FailedTGAllocs); len(reply.FailedTGAllocs) > 0 {
		s.printAdvice(*file.job.ID, file.job)
	}
	s.out.Heading("To apply this only if the job has not changed meanwhile, give `drover job run` the flag -check-index %d", reply.JobModifyIndex)
}

// planExit tells a script whether any allocation would be created or stopped.
func planExit(reply wire.Plan) error {
	for _, group := range valueOf(reply.Annotations).DesiredTGUpdates {
		if group.Place+group.Stop+group.Migrate+group.DestructiveUpdate+group.Canary > 0 {
			return exitPlanChanges
		}
	}
	return nil
}

// printConsequences sums up what a long list of steps could hide.
func (s *session) printConsequences(plan api.PlanAnnotations) {
	for _, name := range sortedKeys(plan.DesiredTGUpdates) {
		group := valueOf(plan.DesiredTGUpdates[name])
		if group.Canary > 0 {
			s.out.Linef("Group %q would start %s, and replace the rest after promotion.", name, words.Count(int(group.Canary), "canary allocation"))
		}
		if group.Preemptions > 0 {
			s.out.Linef("Group %q would preempt %s of lower priority.", name, words.Count(int(group.Preemptions), "allocation"))
		}
	}
}

func (s *session) printSteps(steps []structs.Step) {
	shown, printRest := firstOf(s, steps, maxStepsShown)
	rows := output.NewTable("Action", "Allocation", "Node", "Reason")
	for _, step := range shown {
		name := fmt.Sprintf("%s[%d]", step.Group, step.Index)
		if step.Action == structs.ActionEvict {
			name = step.Job.ID + "." + name
		}
		rows.Add(step.Action, name, step.NodeName, step.Reason)
	}
	s.out.List(rows, "No allocation would change.")
	printRest()
}
