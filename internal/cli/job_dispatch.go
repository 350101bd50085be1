package cli

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
)

func (a *app) jobDispatch() *cobra.Command {
	cmd := &cobra.Command{
		Use: "dispatch [flags] JOB [PAYLOAD]", Short: "Start a child of a parameterized job",
		Long:    "Start a child of a parameterized job, and follow it as `job run` does. PAYLOAD is a file, or - for standard input.",
		Example: "  drover job dispatch -meta name=ada report input.txt\n  drover job dispatch -wait report",
		Args:    takes(1, 2),
	}
	patience, flags := addPatience(cmd), cmd.Flags()
	options := api.DispatchOptions{Meta: metaFlag(cmd, "for the child")}
	token := flags.String("idempotency-token", "", "start nothing if a child was dispatched with this `TOKEN` already")
	flags.StringVar(&options.IdPrefixTemplate, "id-prefix-template", "", "`TEXT` to put in the child's ID")
	flags.IntVar(&options.Priority, "priority", 0, "`PRIORITY` of the child, in place of the job's")
	a.receiptFlag(cmd)
	return a.onJob(cmd, func(s *session, id string, args []string) (err error) {
		if err := patience.check(); err != nil {
			return err
		}
		if options.JobID = id; len(args) > 0 {
			if _, options.Payload, err = a.readInput(args[0]); err != nil {
				return fmt.Errorf("cannot read the payload: %w", err)
			}
		}
		write := s.write()
		write.IdempotencyToken = *token
		reply, _, err := s.client.Jobs().DispatchOpts(&options, write)
		if err != nil {
			return s.adviseOnMeta(err, &options)
		}
		return s.followDispatch(patience, reply)
	})
}

// adviseOnMeta adds to a refusal the flags that the job requires and was not given.
func (s *session) adviseOnMeta(refusal error, options *api.DispatchOptions) error {
	if answer, ok := errors.AsType[api.UnexpectedResponseError](refusal); !ok || answer.StatusCode() != http.StatusBadRequest {
		return refusal
	}
	job, _, _ := s.client.Jobs().Info(options.JobID, s.query()) // A token may dispatch what it cannot read.
	var missing []string
	for _, key := range valueOf(valueOf(job).ParameterizedJob).MetaRequired {
		if _, given := options.Meta[key]; !given {
			missing = append(missing, "-meta "+key+"=VALUE")
		}
	}
	if len(missing) == 0 {
		return refusal
	}
	return fmt.Errorf("%w\nAdd %s", s.explain(refusal), strings.Join(missing, " "))
}

func (s *session) followDispatch(p *patience, reply *api.JobDispatchResponse) error {
	id := reply.DispatchedJobID
	s.noteJob(id)
	if reply.EvalID == "" { // it is a repeat, or the child is periodic
		child, _, err := s.client.Jobs().Info(id, s.query())
		if err != nil {
			return err
		}
		if !child.IsPeriodic() {
			s.out.Linef("Job %q was already dispatched with this token", id)
			if p.wait {
				return p.follow(s, id, "")
			}
			return nil
		}
	}
	s.out.Linef("Dispatched job %q", id)
	return p.follow(s, id, reply.EvalID)
}
