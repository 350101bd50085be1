package cli

import (
	"fmt"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/httpapi/wire"
)

func (a *app) namespaces() *cobra.Command {
	return group("namespace", "Manage namespaces", "  drover namespace list",
		a.namespaceList(), a.namespaceStatus(), a.namespaceApply(), a.namespaceDelete())
}

func (s *session) listNamespaces(q *api.QueryOptions) ([]*wire.Namespace, *api.QueryMeta, error) {
	return reader[[]*wire.Namespace](s, "/v1/namespaces")(q)
}

func (a *app) namespaceList() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [flags]", Short: "List namespaces",
		Example: "  drover namespace list",
		Args:    takes(0, 0),
	}
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, _ []string) error {
		namespaces, _, err := s.listNamespaces(s.query())
		if err != nil {
			return err
		}
		return format.print(s.out, namespaces, func() {
			rows := newTable("Name", "Description")
			for _, namespace := range namespaces {
				rows.add(namespace.Name, namespace.Description)
			}
			s.out.list(rows, "No namespaces")
		})
	})
}

func (a *app) namespaceStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status [flags] NAMESPACE", Short: "Show a namespace, and its use against its quota",
		Example: "  drover namespace status team",
		Args:    takes(1, 1),
	}
	format := addRecordFormat(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		namespace, err := lookup[*wire.Namespace]{
			kind: "namespace", list: s.listNamespaces,
			id:       func(namespace *wire.Namespace) string { return namespace.Name },
			describe: func(namespace *wire.Namespace) string { return oneLine(namespace.Description) },
			advice:   "`drover namespace list` lists them",
		}.find(s, args[0])
		if err != nil {
			return err
		}
		usage, err := s.namespaceUsage(namespace.Name)
		if err != nil {
			return err
		}
		report := struct {
			*wire.Namespace
			Usage *wire.NamespaceUsage `json:",omitempty"`
		}{namespace, usage}
		return format.print(s.out, report, func() { s.printNamespace(namespace, usage) })
	})
}

func (s *session) printNamespace(namespace *wire.Namespace, usage *wire.NamespaceUsage) {
	fields := &table{}
	fields.field("Name", namespace.Name)
	fields.field("Description", namespace.Description)
	fields.field("Weight", max(1, valueOf(namespace.Weight)))
	fields.field("Share", shareText(usage))
	s.out.table(fields)
	if usage != nil {
		s.printNamespaceUsage(usage)
	}
	if len(namespace.Meta) > 0 {
		s.out.heading("Metadata")
		s.out.table(fieldsOf(namespace.Meta))
	}
}

func (a *app) namespaceDelete() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete [flags] NAMESPACE", Short: "Delete a namespace",
		Long:    "Delete a namespace that is no longer in use. Give its whole name.",
		Example: "  drover namespace delete team",
		Args:    takes(1, 1),
	}
	return a.remote(cmd, func(s *session, args []string) error {
		if err := checkNamespaceName(args[0]); err != nil {
			return err
		}
		if _, err := s.client.Namespaces().Delete(args[0], s.write()); err != nil {
			return err
		}
		s.out.linef("Deleted namespace %q", args[0])
		return nil
	})
}

// recordFormat is the flags that print records for a program to read.
type recordFormat struct {
	asJSON   *bool
	template *string
}

func addRecordFormat(cmd *cobra.Command) recordFormat {
	return recordFormat{jsonFlag(cmd), cmd.Flags().String("t", "", "print through this Go `TEMPLATE`")}
}

// print calls forPeople if neither flag was given.
func (f recordFormat) print(out *printer, records any, forPeople func()) error {
	switch {
	case *f.asJSON && *f.template != "":
		return usagef("give -json or -t, not both")
	case *f.asJSON:
		return out.json(records)
	case *f.template == "":
		forPeople()
		return nil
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
