package cli

import (
	"fmt"
	"net/url"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/httpapi/wire"
)

func (a *app) allocList() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [flags]", Short: "List allocations",
		Example: "  drover alloc list\n  drover alloc list -filter ClientStatus==failed -namespace team",
		Args:    takes(0, 0),
	}
	format, page := addRecordFormat(cmd), addPaging(cmd)
	return a.remote(cmd, func(s *session, _ []string) error { return s.listAllocs("/v1/allocations", page.query(s), format) })
}

func (a *app) jobAllocs() *cobra.Command {
	cmd := &cobra.Command{
		Use: "allocs [flags] JOB", Short: "List a job's allocations",
		Example: "  drover job allocs web",
		Args:    takes(1, 1),
	}
	format := addRecordFormat(cmd)
	all := cmd.Flags().Bool("all", false, "include those of a purged job that had the same ID")
	return a.onJob(cmd, func(s *session, id string, _ []string) error {
		return s.listAllocs(fmt.Sprintf("/v1/job/%s/allocations?all=%t", url.PathEscape(id), *all), s.query(), format)
	})
}

func (s *session) listAllocs(route string, query *api.QueryOptions, format recordFormat) error {
	allocs, meta, err := reader[[]*wire.AllocStub](s, route)(query)
	if err != nil {
		return err
	}
	s.doubtNamespace(len(allocs))
	defer s.offerNextPage(meta)
	return format.print(s.out, allocs, func() { s.printAllocs(allocs, noneFor(query, "No allocations")) })
}

func (s *session) printAllocs(allocs []*wire.AllocStub, none string) {
	stubs := make([]*api.AllocationListStub, len(allocs))
	for i, alloc := range allocs {
		stubs[i] = &alloc.AllocationListStub
	}
	s.out.List(s.allocTable(stubs), none)
	s.printAllocNotes(allocs)
}
