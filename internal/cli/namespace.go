package cli

import (
	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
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
			rows := output.NewTable("Name", "Description")
			for _, namespace := range namespaces {
				rows.Add(namespace.Name, namespace.Description)
			}
			s.out.List(rows, "No namespaces")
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
			kind: "namespace", list: s.listNamespaces, suggests: true,
			id:       func(namespace *wire.Namespace) string { return namespace.Name },
			describe: func(namespace *wire.Namespace) string { return words.OneLine(namespace.Description) },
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
	fields := &output.Table{}
	fields.Field("Name", namespace.Name)
	fields.Field("Description", namespace.Description)
	fields.Field("Weight", max(1, valueOf(namespace.Weight)))
	fields.Field("Share", shareText(usage))
	s.out.Table(fields)
	if usage != nil {
		s.printNamespaceUsage(usage)
	}
	if len(namespace.Meta) > 0 {
		s.out.Heading("Metadata")
		s.out.Table(output.Fields(namespace.Meta))
	}
}

func (a *app) namespaceDelete() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete [flags] NAMESPACE", Short: "Delete a namespace",
		Long:    "Delete a namespace that is no longer in use. Give its whole name.",
		Example: "  drover namespace delete team",
		Args:    takes(1, 1),
	}
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		s.receipt.Name = args[0]
		if err := checkNamespaceName(args[0]); err != nil {
			return err
		}
		if _, err := s.client.Namespaces().Delete(args[0], s.write()); err != nil {
			return err
		}
		s.out.Linef("Deleted namespace %q", args[0])
		return nil
	})
}
