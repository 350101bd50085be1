package cli

import (
	"fmt"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
)

func (a *app) jobDispatch() *cobra.Command {
	cmd := &cobra.Command{
		Use: "dispatch [flags] JOB [PAYLOAD]", Short: "Start a child of a parameterized job",
		Long:    "Start a child of a parameterized job, and follow it as `job run` does. PAYLOAD is a file, or - for standard input.",
		Example: "  drover job dispatch -meta name=ada report input.txt",
		Args:    takes(1, 2),
	}
	detach, flags := detachFlag(cmd), cmd.Flags()
	options := api.DispatchOptions{Meta: metaFlag(cmd, "for the child")}
	token := flags.String("idempotency-token", "", "start nothing if a child was dispatched with this `TOKEN` already")
	flags.StringVar(&options.IdPrefixTemplate, "id-prefix-template", "", "`TEXT` to put in the child's ID")
	flags.IntVar(&options.Priority, "priority", 0, "`PRIORITY` of the child, in place of the job's")
	return a.onJob(cmd, func(s *session, id string, args []string) (err error) {
		if options.JobID = id; len(args) > 0 {
			if _, options.Payload, err = a.readInput(args[0]); err != nil {
				return fmt.Errorf("cannot read the payload: %w", err)
			}
		}
		write := s.write()
		write.IdempotencyToken = *token
		reply, _, err := s.client.Jobs().DispatchOpts(&options, write)
		if err != nil {
			return err
		}
		return s.followDispatch(*detach, reply)
	})
}

func (s *session) followDispatch(detach bool, reply *api.JobDispatchResponse) error {
	id := reply.DispatchedJobID
	if reply.EvalID == "" { // it is a repeat, or the child is periodic
		child, _, err := s.client.Jobs().Info(id, s.query())
		if err != nil {
			return err
		}
		if !child.IsPeriodic() {
			s.out.linef("Job %q was already dispatched with this token", id)
			return nil
		}
	}
	s.out.linef("Dispatched job %q", id)
	return s.followVersion(detach, id, reply.EvalID)
}
