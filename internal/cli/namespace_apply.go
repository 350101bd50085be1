package cli

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/agentconfig"
	"github.com/drover-sched/drover/internal/cli/connection"
	"github.com/drover-sched/drover/internal/httpapi/wire"
)

func (a *app) namespaceApply() *cobra.Command {
	cmd := &cobra.Command{
		Use: "apply [flags] NAMESPACE|FILE", Short: "Create or update a namespace",
		Long: "Create or update a namespace. A name keeps whatever the flags leave out. A file in HCL or JSON,\n" +
			"or - for standard input, replaces the whole namespace.",
		Example: "  drover namespace apply -description Storefront web\n  drover namespace apply -quota-memory 8192 -weight 2 web\n" +
			"  drover namespace apply web.hcl",
		Args: takes(1, 1),
	}
	description := cmd.Flags().String("description", "", "`TEXT` that says what the namespace is for")
	weight := cmd.Flags().Int("weight", 1, "the `WEIGHT` of its share of a full cluster (at first 1)")
	limits := addQuotaFlags(cmd)
	quota := cmd.Flags().String("quota", "", "") // for the server to say why not
	cmd.Flags().Lookup("quota").Hidden = true
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		read, whole := s.namespaceByName, namesAFile(args[0])
		if whole {
			read = s.namespaceInFile
		}
		namespace, err := read(args[0])
		if err != nil {
			return err
		}
		s.receipt.Name = namespace.Name
		if namespace.Quota = *quota; cmd.Flags().Changed("description") {
			namespace.Description = *description
		}
		// What is left out is kept, even if another has changed it since it was read.
		if namespace.QuotaLimits = limits.applyTo(valueOf(namespace.QuotaLimits)); !whole && len(limits) == 0 {
			namespace.QuotaLimits = nil
		}
		if cmd.Flags().Changed("weight") {
			namespace.Weight = weight
		} else if !whole {
			namespace.Weight = nil
		}
		if _, err := s.client.Raw().Write("/v1/namespace", namespace, nil, s.write()); err != nil {
			return err
		}
		s.out.Linef("Applied namespace %q", namespace.Name)
		return nil
	})
}

func (s *session) namespaceInFile(path string) (*wire.Namespace, error) {
	name, text, err := s.readInput(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the namespace's file: %w", err)
	}
	spec, err := agentconfig.ParseNamespace(name, text)
	namespace := wire.FromNamespace(&spec)
	namespace.Weight = new(max(1, spec.Weight)) // Left out, it would keep the weight that is there.
	return namespace, err
}

// namespaceByName returns the namespace as it is, or else a new one.
func (s *session) namespaceByName(name string) (*wire.Namespace, error) {
	if err := checkNamespaceName(name); err != nil {
		return nil, err
	}
	namespace, _, err := reader[*wire.Namespace](s, "/v1/namespace/"+name)(s.query())
	if connection.IsNotFound(err) {
		return &wire.Namespace{Namespace: api.Namespace{Name: name}}, nil
	}
	return namespace, err
}

// checkNamespaceName keeps "team?" from meaning "team", as the API's client puts names in URLs as they are.
func checkNamespaceName(name string) error {
	if name == "" || strings.Contains(name, ".") || url.PathEscape(name) != name {
		return usagef("%q is not a namespace's name; use letters, digits and dashes", name)
	}
	return nil
}
