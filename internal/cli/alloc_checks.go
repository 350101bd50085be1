package cli

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
)

func (a *app) allocChecks() *cobra.Command {
	cmd := &cobra.Command{
		Use: "checks [flags] ALLOC", Short: "Show the latest result of each of an allocation's checks",
		Example: "  drover alloc checks 5f3a",
		Args:    takes(1, 1),
	}
	format := addRecordFormat(cmd)
	return a.onAlloc(cmd, func(s *session, alloc *api.Allocation, _ []string) error {
		checks, err := s.client.Allocations().Checks(alloc.ID, s.query())
		if err != nil {
			return err
		}
		return format.print(s.out, checks, func() { s.out.List(checkTable(checks), "No checks") })
	})
}

func checkTable(checks api.AllocCheckStatuses) *output.Table {
	rows := output.NewTable("Service", "Task", "Check", "Status", "Checked", "Output")
	for _, check := range slices.SortedFunc(maps.Values(checks), func(a, b api.AllocCheckStatus) int {
		return cmp.Or(cmp.Compare(a.Service, b.Service), cmp.Compare(a.Check, b.Check), cmp.Compare(a.ID, b.ID))
	}) {
		checked := ""
		if check.Timestamp != 0 {
			checked = clockText(time.Unix(check.Timestamp, 0))
		}
		rows.Add(check.Service, check.Task, check.Check, check.Status, checked, strings.Join(strings.Fields(check.Output), " "))
	}
	return rows
}
