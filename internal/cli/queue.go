package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
)

const (
	defaultQueueRows = 50
	maxNamesShown    = 10
)

func (a *app) queue() *cobra.Command {
	cmd := &cobra.Command{
		Use: "queue [flags]", Short: "List the jobs that wait, and what for",
		Long: `List the jobs that wait, in the order in which freed room is offered to them. Those that wait for
another job or for a turn come last. Every namespace is listed, unless one is chosen.`,
		Example: "  drover queue\n  drover queue -namespace team -filter 'Cause==quota'",
		Args:    takes(0, 0),
	}
	format, flags := addRecordFormat(cmd), cmd.Flags()
	filter := flags.String("filter", "", "only those that match this `EXPRESSION`")
	perPage := flags.Int32("per-page", defaultQueueRows, fmt.Sprintf("list at most this `NUMBER` (default %d)", defaultQueueRows))
	page := flags.String("page-token", "", "start at this `POSITION`")
	return a.remote(cmd, func(s *session, _ []string) error {
		if *perPage < 1 {
			return usagef("-per-page must be 1 or more")
		}
		query := s.anywhere().query()
		query.Filter, query.PerPage, query.NextToken = *filter, *perPage, *page
		queue, meta, err := reader[wire.Queue](s, "/v1/queue")(query)
		if err != nil {
			return err
		}
		if meta.NextToken != "" {
			defer s.err.Linef("%d jobs wait in all. For more, add -page-token %s", queue.Total, meta.NextToken)
		}
		return format.print(s.out, queue, func() { s.printQueue(queue) })
	})
}

func (s *session) printQueue(queue wire.Queue) {
	rows := output.NewTable("Position", "Job", "Namespace", "Priority", "Waited", "Unplaced", "Cause", "Detail")
	for _, e := range queue.Entries {
		rows.Add(e.Position, e.JobID, e.Namespace, e.Priority, e.Wait.Round(time.Second), e.Unplaced, e.Cause, e.WaitsFor)
	}
	if queue.Total > 0 {
		s.out.List(rows, "No such job is waiting")
	} else {
		s.out.Linef("No job is waiting")
	}
	for _, e := range queue.Entries {
		if len(e.Reserved) > 0 {
			s.out.Heading("Job %q reserves the room that is freed on %s: %s", e.JobID, words.Count(len(e.Reserved), "node"), s.someOf(e.Reserved))
		}
	}
	s.printShares(queue)
}

// printShares shows what orders the namespaces, if several are listed.
func (s *session) printShares(queue wire.Queue) {
	listed := map[string]bool{}
	for _, e := range queue.Entries {
		listed[e.Namespace] = true
	}
	if len(listed) < 2 {
		return
	}
	rows := output.NewTable("Namespace", "Weight", "Weighted Share")
	for _, usage := range queue.Namespaces {
		if listed[usage.Name] {
			rows.Add(usage.Name, usage.Weight, percentText(usage.Share))
		}
	}
	s.out.Heading("Among equal priorities, the least share goes first")
	s.out.Table(rows)
}

func percentText(part float64) string { return fmt.Sprintf("%.1f%%", 100*part) }

// someOf lists the first few names, or all with -verbose.
func (s *session) someOf(names []string) string {
	if more := len(names) - maxNamesShown; more > 0 && !s.verbose {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNamesShown], ", "), more)
	}
	return strings.Join(names, ", ")
}
