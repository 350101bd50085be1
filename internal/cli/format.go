package cli

import (
	"fmt"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
)

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print JSON, in the shape of the HTTP API")
}

// recordFormat is the flags that print records for a program to read.
type recordFormat struct {
	asJSON   *bool
	template *string
}

func addRecordFormat(cmd *cobra.Command) recordFormat {
	return recordFormat{jsonFlag(cmd), cmd.Flags().String("t", "", "print through this Go `TEMPLATE`")}
}

// forProgram reports whether either flag was given.
func (f recordFormat) forProgram() bool { return *f.asJSON || *f.template != "" }

// print calls forPeople if neither flag was given.
func (f recordFormat) print(out *output.Printer, records any, forPeople func()) error {
	if f.forProgram() {
		return f.printRecords(out, records)
	}
	forPeople()
	return nil
}

func (f recordFormat) printRecords(out *output.Printer, records any) error {
	switch {
	case *f.asJSON && *f.template != "":
		return usagef("give -json or -t, not both")
	case *f.asJSON:
		return out.JSON(records)
	}
	parsed, err := template.New("-t").Funcs(sprig.TxtFuncMap()).Parse(*f.template)
	if err != nil {
		return usageError{err}
	}
	if err := parsed.Execute(out, records); err != nil {
		return err
	}
	_, err = fmt.Fprintln(out)
	return err
}

// paging is the flags that choose a part of a list.
type paging struct {
	filter, token string
	perPage       int32
}

func addPaging(cmd *cobra.Command) *paging {
	p := &paging{}
	cmd.Flags().StringVar(&p.filter, "filter", "", "list only those that match this `EXPRESSION`")
	cmd.Flags().Int32Var(&p.perPage, "per-page", 0, "list at most this `NUMBER`")
	cmd.Flags().StringVar(&p.token, "page-token", "", "start at the page with this `TOKEN`")
	return p
}

func (p *paging) query(s *session) *api.QueryOptions {
	query := s.query()
	query.Filter, query.PerPage, query.NextToken = p.filter, p.perPage, p.token
	return query
}

// noneFor words an empty list, which says nothing of the rest if it was filtered.
func noneFor(query *api.QueryOptions, none string) string {
	if query.Filter != "" {
		return "None matches the filter"
	}
	return none
}

// offerNextPage uses standard error, so as not to spoil JSON.
func (s *session) offerNextPage(meta *api.QueryMeta) {
	if meta.NextToken != "" {
		s.err.Linef("There are more; add -page-token %s", meta.NextToken)
	}
}
