package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
)

func (a *app) jobStop() *cobra.Command {
	cmd := &cobra.Command{
		Use: "stop [flags] JOB...", Short: "Stop jobs",
		Long:    "Stop jobs, and wait until their allocations have exited. Running a job again starts it afresh.",
		Example: "  drover job stop web\n  drover job stop -purge web",
		Args:    takes(1, math.MaxInt),
	}
	var options api.DeregisterOptions
	detach := detachFlag(cmd)
	byPrefix := cmd.Flags().Bool("yes", false, "accept the start of a job's ID for the whole")
	cmd.Flags().BoolVar(&options.Purge, "purge", false, "also forget the job and its versions")
	cmd.Flags().BoolVar(&options.NoShutdownDelay, "no-shutdown-delay", false, "skip the groups' and tasks' shutdown_delay, or what is left of it")
	cmd.Flags().IntVar(&options.EvalPriority, "eval-priority", 0, "`PRIORITY` of this evaluation, in place of the job's")
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		// All are found first, so that a mistyped one stops none.
		var stops []func() error
		for _, name := range args {
			scoped, id, err := s.findJob(name)
			if err != nil {
				return err
			}
			if id != name && !*byPrefix {
				return fmt.Errorf("no job is called %q; to stop %q, give its ID in full or add -yes", name, id)
			}
			stops = append(stops, func() error { return scoped.stopJob(id, options, *detach) })
		}
		for i, stop := range stops {
			if i > 0 { // Each job has a receipt. The last is issued as the command ends.
				if err := s.receipt.issue(); err != nil {
					return err
				}
			}
			if err := stop(); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *session) stopJob(id string, options api.DeregisterOptions, detach bool) error {
	s.noteJob(id)
	evalID, _, err := s.client.Jobs().DeregisterOpts(id, &options, s.write())
	if err != nil {
		return err
	}
	s.receipt.EvalID = evalID
	s.out.Linef("Stopping job %q", id)
	if detach {
		return s.followUnless(detach, evalID)
	}
	if err := s.awaitExit(id); err != nil {
		return err
	}
	s.out.Linef("Job %q has stopped", id)
	return nil
}

// awaitExit waits for the allocations that a job has now. Later ones belong to
// whoever started it again.
func (s *session) awaitExit(jobID string) error {
	allocs := watch(s, func(q *api.QueryOptions) ([]*api.AllocationListStub, *api.QueryMeta, error) {
		return s.client.Jobs().Allocations(jobID, true, q) // with those of a purged job
	})
	var stoppedAt uint64
	_, err := allocs.until(func(list []*api.AllocationListStub) bool {
		stoppedAt = cmp.Or(stoppedAt, allocs.index)
		return !slices.ContainsFunc(list, func(alloc *api.AllocationListStub) bool {
			return alloc.CreateIndex <= stoppedAt && !hasEnded(alloc) && alloc.ClientStatus != api.AllocClientStatusUnknown
		})
	})
	return err
}
